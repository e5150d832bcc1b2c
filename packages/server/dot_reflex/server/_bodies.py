"""The bodies of the run routes, and their place in the OpenAPI document."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel, TypeAdapter

from .._model._contracts import Decision, Trajectory
from .._model._errors import InputError
from .._model._event_log import EVENT_TYPES, UnknownEventError, parse_event
from .._model._events import Event
from .._model._verdicts import Outcome, Question, Verdict

MOST_EVENTS = 1000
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


class Verdicts(RunStatus):
    verdicts: list[Verdict]
    warnings: list[str]


def who_to_ask(body: object) -> str:
    if body is None or body == {}:
        return "nobody"
    if body not in ({"ask": "nobody"}, {"ask": "pause"}):
        raise InputError('a new run takes only "ask", which is "nobody" or "pause"')
    assert isinstance(body, dict)
    return str(body["ask"])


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
    items: dict[str, Any] = trajectory.pop("$defs")
    return items | {
        "Trajectory": trajectory,
        "NewRun": {"type": "object", "properties": {"ask": ask}, "additionalProperties": False},
        "Events": {"type": "object", "properties": {"events": events}, "required": ["events"]},
    }


def _event_schema(kind: type[Event]) -> dict[str, Any]:
    schema = TypeAdapter(kind).json_schema()
    schema["properties"] = {"type": {"const": kind.type}} | schema["properties"]
    return schema | {"required": ["type", *schema.get("required", ())]}
