"""What stands before every route: who may ask, how many at once, and how much they may send."""

import asyncio
import json
from collections.abc import Callable
from hmac import compare_digest
from typing import Any, NamedTuple, NoReturn, TypeVar

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .._jsonable import jsonable
from .._model._errors import InputError
from ..client._address import is_loopback
from ._metrics import Metrics

BODY_SECONDS = 30.0  # a slow sender holds a place in the queue no longer than this
_SMALL_BODY_BYTES = 20_000  # read sooner than a thread could take it over
PAGE_PATH = "/watch"  # it guards itself, since browsers must reach it
QUESTIONS_PATH = "/v1/questions"
_OPEN_PATHS = ("/healthz", "/openapi.json")
_Value = TypeVar("_Value")


class Policy(NamedTuple):
    token: str | None
    capacity: int
    body_bytes: int
    page_token: str | None = None
    approver_token: str | None = None  # with one, only its holder sees and answers questions


def json_response(body: object, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    """ASCII, because a caller's lone surrogate has no UTF-8 form."""
    return Response(json.dumps(jsonable(body)), status, headers, "application/json")


class Guard:
    def __init__(self, app: ASGIApp, policy: Policy, metrics: Metrics) -> None:
        self._app, self._policy, self._metrics = app, policy, metrics
        self._admitted = 0
        metrics.admitted.set_function(lambda: self._admitted)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def counted(message: Message) -> None:
            if message["type"] == "http.response.start":
                route = getattr(scope.get("route"), "path", "none")
                self._metrics.requests.labels(route, message["status"]).inc()
            await send(message)

        path = scope["path"].removeprefix(scope.get("root_path", ""))
        queued = path.startswith("/v1/")
        refusal = self._refusal(path, Headers(scope=scope))
        if refusal is None and queued and self._admitted >= self._policy.capacity:
            refusal = json_response({"detail": "the queue is full"}, 429, {"Retry-After": "1"})
        if refusal or not queued:
            await (refusal or self._app)(scope, receive, counted)
            return
        self._admitted += 1
        try:
            await self._app(scope, receive, counted)
        finally:
            self._admitted -= 1

    def _refusal(self, path: str, headers: Headers) -> Response | None:
        if path == PAGE_PATH or path.startswith(f"{PAGE_PATH}/"):
            return None
        is_approvers = self._policy.approver_token and f"{path}/".startswith(f"{QUESTIONS_PATH}/")
        token = self._policy.approver_token if is_approvers else self._policy.token
        if token is None:
            # Any web page can post to loopback, and one whose name is rebound to 127.0.0.1 can read the answer.
            if "origin" in headers or not is_loopback(_host_name(headers.get("host", ""))):
                return json_response({"detail": "without a token, only programs on this machine are served"}, 403)
            return None
        scheme, _, given = headers.get("authorization", "").partition(" ")
        right = compare_digest(given.strip().encode("latin-1"), token.encode())
        if path in _OPEN_PATHS or (right and scheme.lower() == "bearer"):
            return None
        return json_response({"detail": "a valid bearer token is needed"}, 401, {"WWW-Authenticate": "Bearer"})


def _host_name(host: str) -> str:
    return host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]


async def read_body(request: Request, limit: int, read: Callable[[Any], _Value]) -> _Value:
    """`read` is given the body's JSON value, or None if there is no body.

    The contract answers an oversized body with 422, not 413.
    """
    data = bytearray()
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for chunk in request.stream():
                data += chunk
                if len(data) > limit:
                    raise InputError(f"the body is larger than {limit:,} bytes")
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(408, "the body did not arrive") from None
    if len(data) <= _SMALL_BODY_BYTES:
        return read(_parsed(data))
    return await asyncio.to_thread(lambda: read(_parsed(data)))


def _parsed(data: bytearray) -> Any:
    try:
        return json.loads(data, parse_constant=_no_constant) if data else None
    except RecursionError:
        raise InputError("the body is nested too deeply") from None
    except ValueError as error:
        raise InputError(f"the body is not JSON: {error}") from None


def _no_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a number")
