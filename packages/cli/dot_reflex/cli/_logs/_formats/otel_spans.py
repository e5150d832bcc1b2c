"""OpenTelemetry spans in one shape, from OTLP's JSON or from what the SDKs' console exporters print."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ...._model._event_log import EVENT_TYPES
from .._fields import dig, integer, number, object_at, objects_at, seconds, word

_BATCHES = ("resourceSpans", "resource_spans", "batches")


class Span(NamedTuple):
    trace: str
    id: str
    parent: str
    start: float
    end: float
    attributes: dict[str, Any]
    events: list[tuple[str, dict[str, Any]]]  # each with its attributes
    error: str | None  # None unless it failed


def holds_spans(entry: dict[str, Any]) -> bool:
    """Our own events and chat messages may carry the ids of a trace too."""
    has_ids = {"traceId", "spanId"} <= entry.keys() or {"trace_id", "span_id"} <= entry.keys()
    is_event = word(entry, "type") in EVENT_TYPES or "role" in entry
    is_span = (has_ids or bool(word(entry, "context", "span_id"))) and "name" in entry and not is_event
    return is_span or "resourceSpans" in entry or "resource_spans" in entry


def spans_in(entry: dict[str, Any]) -> Iterator[Span]:
    if not any(key in entry for key in _BATCHES):
        yield _span(entry)
    for resource in (resource for key in _BATCHES for resource in objects_at(entry, key)):
        for scope in objects_at(resource, "scopeSpans") or objects_at(resource, "scope_spans"):
            yield from map(_span, objects_at(scope, "spans"))


def _span(given: dict[str, Any]) -> Span:
    data = _snake_cased(given) | object_at(given, "context")
    attributes = _attributes(data)
    events = [(word(event, "name"), _attributes(event)) for event in objects_at(data, "events")]
    status = object_at(data, "status")
    error = None
    if status.get("code", status.get("status_code")) in (2, "STATUS_CODE_ERROR", "ERROR") or "error.type" in attributes:
        raised = next((word(found, "exception.message") for name, found in events if name == "exception"), "")
        error = raised or word(status, "message") or word(status, "description") or word(attributes, "error.type")
    start = _time(data, "start")
    ids = word(data, "trace_id"), word(data, "span_id"), word(data, "parent_span_id") or word(data, "parent_id")
    return Span(*ids, start, _time(data, "end") or start, attributes, events, error)


def _snake_cased(data: dict[str, Any]) -> dict[str, Any]:
    return {re.sub("[A-Z]", r"_\g<0>", key).lower(): value for key, value in data.items()}


def _time(data: dict[str, Any], edge: str) -> float:
    nanoseconds = str(data.get(f"{edge}_time_unix_nano"))
    if re.fullmatch(r"[0-9]{1,20}", nanoseconds):
        return int(nanoseconds) / 1e9
    return seconds(data.get(f"{edge}_time")) or 0


def _attributes(data: dict[str, Any], key: str = "attributes") -> dict[str, Any]:
    if not isinstance(data.get(key), list):
        return object_at(data, key)
    return {word(pair, "key"): _value(object_at(pair, "value")) for pair in objects_at(data, key)}


def _value(typed: dict[str, Any]) -> Any:
    """OTLP wraps each value in the name of its type, and writes integers as text."""
    match _snake_cased(typed):
        case {"array_value": dict() as array}:
            return [_value(item) for item in objects_at(array, "values")]
        case {"kvlist_value": dict() as table}:
            return _attributes(table, "values")
        case {"int_value": value}:
            return integer(value)
        case {"double_value": value}:
            return number(value)
        case other:
            return dig(other, "string_value") if "string_value" in other else dig(other, "bool_value")
