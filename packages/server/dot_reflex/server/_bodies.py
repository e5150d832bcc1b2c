"""The bodies of the run routes, and their place in the OpenAPI document."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel, TypeAdapter
from starlette.datastructures import QueryParams

from .._host._arguments import check_key, check_labels, labels_in
from .._model._contracts import Decision, Trajectory
from .._model._errors import InputError
from .._model._event_log import EVENT_TYPES, UnknownEventError, parse_event
from .._model._events import Event
from .._model._verdicts import Outcome, Question, Verdict

MOST_EVENTS = 1000
_USUAL_RUNS, _MOST_RUNS = 100, 1000
_TEXT = {"type": "string", "minLength": 1}
RUN_FILTERS = {
    "parameters": [
        {"name": "label", "in": "query", "description": "NAME=VALUE", "schema": {"type": "array", "items": _TEXT}},
        {"name": "limit", "in": "query", "schema": {"type": "integer", "minimum": 1, "maximum": _MOST_RUNS}},
    ]
}
_REFERENCE = "#/components/schemas/{model}"


class Problem(BaseModel):
    detail: str


class InvalidGeneration(BaseModel):
    detail: Decision


class Health(BaseModel):
    status: Literal["ok"]
    actions: list[str]
    adapter: str | None = None
    base_model: str | None = None
    base_revision: str | None = None


class RunStatus(BaseModel):
    run: str
    outcome: Outcome | None
    question: Question | None
    holds_answer: bool
    labels: dict[str, str]


class Verdicts(RunStatus):
    verdicts: list[Verdict]
    warnings: list[str]


class RunSummary(BaseModel):
    id: str
    started: float
    last: float
    task: str | None
    outcome: str | None
    receipts: int
    events: int
    decisions: int
    interventions: int
    labels: dict[str, str]


class Runs(BaseModel):
    runs: list[RunSummary]


def new_run(body: object) -> tuple[str, str | None, dict[str, str]]:
    """Who to ask, the key and the labels."""
    given = {} if body is None else body
    if not isinstance(given, dict) or given.keys() - {"ask", "key", "labels"} or None in given.values():
        raise InputError('a new run takes only "ask", "key" and "labels"')
    if given.get("ask", "nobody") not in ("nobody", "pause"):
        raise InputError('a new run\'s "ask" is "nobody" or "pause"')
    check_key(given.get("key"))
    check_labels(given.get("labels"))
    return given.get("ask", "nobody"), given.get("key"), given.get("labels", {})


def run_filters(query: QueryParams) -> tuple[dict[str, str], int]:
    limit = query.get("limit", str(_USUAL_RUNS))
    if query.keys() - {"label", "limit"}:  # a misspelt filter must not list every tenant's runs
        raise InputError('runs are listed by "label" and "limit" only')
    if not (limit.isascii() and limit.isdigit() and len(limit) < 9 and 0 < int(limit) <= _MOST_RUNS):
        raise InputError(f"limit must be a whole number from 1 to {_MOST_RUNS}")
    return labels_in(query.getlist("label")), int(limit)


def events_in(body: object, warnings: list[str]) -> list[Event | None]:
    """Every event is checked before any is observed. One of an unknown type is None."""
    entries = body.get("events") if isinstance(body, Mapping) else None
    if not isinstance(entries, list) or len(entries) > MOST_EVENTS:
        raise InputError(f'the body must be {{"events": [...]}}, with at most {MOST_EVENTS:,} events')
    events: list[Event | None] = []
    for index, entry in enumerate(entries):
        try:
            events.append(parse_event(entry))
        except UnknownEventError as error:
            events.append(None)
            warnings.append(f"events.{index}: {error}; it was skipped")
        except InputError as error:
            raise InputError(f"events.{index}: {error}") from None
    return events


def takes(name: str, *, required: bool = True) -> dict[str, Any]:
    """Bodies are read by hand, so that every refusal is `{"detail": text}`; this tells OpenAPI of them."""
    schema = {"$ref": _REFERENCE.format(model=name)}
    return {"requestBody": {"required": required, "content": {"application/json": {"schema": schema}}}}


def request_schemas() -> dict[str, Any]:
    trajectory = Trajectory.model_json_schema(ref_template=_REFERENCE)
    event = {"oneOf": [_event_schema(kind) for kind in EVENT_TYPES.values()]}
    events = {"type": "array", "items": event, "maxItems": MOST_EVENTS}
    ask = {"enum": ["nobody", "pause"], "default": "nobody"}
    labels = {"type": "object", "additionalProperties": _TEXT}
    items: dict[str, Any] = trajectory.pop("$defs")
    return items | {
        "Trajectory": trajectory,
        "NewRun": {
            "type": "object",
            "properties": {"ask": ask, "key": _TEXT, "labels": labels},
            "additionalProperties": False,
        },
        "Events": {"type": "object", "properties": {"events": events}, "required": ["events"]},
    }


def _event_schema(kind: type[Event]) -> dict[str, Any]:
    schema = TypeAdapter(kind).json_schema()
    schema["properties"] = {"type": {"const": kind.type}} | schema["properties"]
    return schema | {"required": ["type", *schema.get("required", ())]}
