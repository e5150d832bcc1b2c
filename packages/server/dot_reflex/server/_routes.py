"""The routes of the HTTP service."""

import asyncio
import logging
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any

from fastapi import APIRouter, FastAPI, HTTPException, Request, Response
from fastapi.responses import RedirectResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from .. import __version__
from .._flow._control import RunControl
from .._flow._run import Run
from .._jsonable import jsonable
from .._model._contracts import Decision, check_trajectory
from .._model._errors import InputError, ReflexError
from .._model._events import Event
from .._model._text import one_line
from .._model._verdicts import Verdict
from .._model._vocabulary import ACTIONS
from ..client._prompt import fewest_tokens, load_template, reject_oversized
from . import _bodies
from ._bodies import takes
from ._guard import PAGE_PATH, Guard, Policy, json_response, read_body
from ._health import StoreHealth
from ._live_runs import LiveRuns, NotTheApprover, UnknownRunError
from ._question_routes import question_routes
from ._served_decider import ServedDecider
from ._watching import page_of

_log = logging.getLogger("dot_reflex")
_PROBLEMS = {
    401: "No valid bearer token",
    403: "A browser, or a host name that is not loopback, on a server without a token, or a route that needs one",
    404: "No such run",
    408: "The body did not arrive",
    422: "Invalid or oversized input",
    429: "The queue is full; nothing was done",
    503: "The decider or the store failed",
    504: "The decider took too long",
}
_NO_QUESTION = "No open question matches that answer."
_STATUSES = {UnknownRunError: 404, InputError: 422, ReflexError: 503}


def _problems(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": _bodies.Problem, "description": _PROBLEMS[status]} for status in statuses}


def build(served: ServedDecider, runs: LiveRuns, policy: Policy) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with runs.serving():
            yield

    async def refuse(_: Request, error: Exception) -> Response:
        status = next(status for kind, status in _STATUSES.items() if isinstance(error, kind))
        return json_response({"detail": one_line(str(error), 1000)}, status)

    # FastAPI's documentation pages load scripts from a CDN, so they are off.
    app = FastAPI(title="dot-reflex", version=__version__, lifespan=lifespan, docs_url=None, redoc_url=None)
    app.router.redirect_slashes = False
    app.add_middleware(Guard, policy=policy, metrics=served.metrics)
    app.add_exception_handler(ReflexError, refuse)
    health = StoreHealth(runs.store.check_writable)
    for router in (_decision_routes(served, health, policy), _run_routes(served, runs, policy)):
        app.include_router(router, responses=_problems(401, 403))
    app.mount(PAGE_PATH, page_of(runs.store, policy))
    app.add_route(PAGE_PATH, lambda _: RedirectResponse(f".{PAGE_PATH}/"), include_in_schema=False)
    app.include_router(question_routes(runs, policy), responses=_problems(401, 403, 422, 429, 503))
    served.metrics.live_runs.set_function(runs.count)
    document = app.openapi()
    document["components"]["schemas"] |= _bodies.request_schemas()
    document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    if policy.token:
        document["security"] = [{"token": []}]
        document["paths"]["/healthz"]["get"]["security"] = []
    app.openapi = lambda: document  # type: ignore[method-assign]
    return app


def _decision_routes(served: ServedDecider, store: StoreHealth, policy: Policy) -> APIRouter:
    router = APIRouter(generate_unique_id_function=lambda route: route.name)
    invalid = {"model": _bodies.InvalidGeneration, "description": "The generation was invalid"}

    @router.post(
        "/v1/decision",
        response_model=Decision,
        responses=_problems(408, 422, 429, 503, 504) | {502: invalid},
        openapi_extra=takes("Trajectory"),
    )
    async def decide(request: Request) -> Response:
        trajectory = await read_body(request, policy.body_bytes, _checked)
        try:
            async with asyncio.timeout(served.seconds):
                decision = await served.apredict(trajectory)
        except TimeoutError:
            raise HTTPException(504, f"no decision came in {served.seconds:g} s") from None
        except ValueError as error:  # how the publisher's runtime, and ours, refuse an oversized prompt
            raise InputError(str(error)) from None
        except Exception as error:
            _log.warning("the decider failed: %s", one_line(f"{type(error).__name__}: {error}", 600))
            raise HTTPException(503, f"the decider failed with {type(error).__name__}; see the server's log") from None
        return json_response(decision) if decision["parse_valid"] else json_response({"detail": decision}, 502)

    @router.get("/healthz", response_model=_bodies.Health, responses=_problems(503))
    async def health() -> Response:
        if not await store.is_writable():
            raise HTTPException(503, "the store cannot be written; see the server's log")
        identity = getattr(served.decider, "identity", None)
        known = identity if isinstance(identity, Mapping) else {}
        model = {key: known[key] for key in ("adapter", "base_model", "base_revision") if key in known}
        return json_response({"status": "ok", "actions": ACTIONS, **model})

    @router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
    async def metrics() -> Response:
        return Response(generate_latest(served.metrics.registry), media_type=CONTENT_TYPE_LATEST)

    return router


def _checked(body: object) -> dict[str, Any]:
    trajectory = check_trajectory(jsonable(body))
    reject_oversized(fewest_tokens(load_template().fill(trajectory)))
    return trajectory


def _run_routes(served: ServedDecider, runs: LiveRuns, policy: Policy) -> APIRouter:
    router = APIRouter(
        prefix="/v1/runs", responses=_problems(422, 429, 503), generate_unique_id_function=lambda route: route.name
    )

    @router.post(
        "",
        status_code=201,
        response_model=_bodies.RunStatus,
        responses=_problems(408),
        openapi_extra=takes("NewRun", required=False),
    )
    async def start_run(request: Request) -> Response:
        new = await read_body(request, policy.body_bytes, _bodies.new_run)
        return json_response(_status(await runs.start(*new)), 201)

    @router.get("", response_model=_bodies.Runs, openapi_extra=_bodies.RUN_FILTERS)
    async def list_runs(request: Request) -> Response:
        """The served runs that have every `label`, the last written first."""
        if policy.token is None:  # whoever knows a run's id can approve its questions
            raise HTTPException(403, "listing runs needs a server with a token")
        found = await runs.find(*_bodies.run_filters(request.query_params))
        return json_response({"runs": [entry._asdict() for entry in found]})

    @router.post(
        "/{run}/events", response_model=_bodies.Verdicts, responses=_problems(404, 408), openapi_extra=takes("Events")
    )
    async def observe_events(run: str, request: Request) -> Response:
        """Gives a verdict for each event, in order. An event of an unknown type is skipped, with a warning."""
        warnings: list[str] = []
        events = await read_body(request, policy.body_bytes, lambda body: _bodies.events_in(body, warnings))
        async with runs.using(run) as live:
            verdicts = [await _verdict(runs, live, index, event, warnings) for index, event in enumerate(events)]
            for verdict in verdicts:
                served.metrics.verdicts.labels(verdict.directive).inc()
            if not RunControl(live).is_recorded:
                warnings.append("the store is failing: these events are not recorded yet")
            bodies = [vars(verdict) | {"question": _fields(verdict.question)} for verdict in verdicts]
            return json_response({"verdicts": bodies, "warnings": warnings, **_status(live)})

    @router.get("/{run}", response_model=_bodies.RunStatus, responses=_problems(404))
    async def read_run(run: str) -> Response:
        async with runs.using(run, only_reading=True) as live:
            return json_response(_status(live))

    return router


async def _verdict(runs: LiveRuns, run: Run, index: int, event: Event | None, warnings: list[str]) -> Verdict:
    try:
        return await runs.observe(run, event) if event else Verdict()
    except InputError as error:  # an answer to no open question; a 422 would lose the verdicts before it
        warnings.append(f"events.{index}: {error}")
        why = "Only the approver can approve it." if isinstance(error, NotTheApprover) else _NO_QUESTION
        return Verdict("ask_human", "block", f"[dot-reflex] {why}")


def _status(run: Run) -> dict[str, Any]:
    outcome, question = _fields(run.outcome), _fields(run.question)
    return {
        "run": run.id,
        "outcome": outcome,
        "question": question,
        "holds_answer": run.holds_answer,
        "labels": run.labels,
    }


def _fields(value: object) -> dict[str, Any] | None:
    return None if value is None else vars(value)
