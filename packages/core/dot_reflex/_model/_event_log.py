"""Events to and from their log form. Checked by hand, since a hook process cannot afford to import pydantic."""

import json
from collections.abc import Callable, Mapping
from dataclasses import MISSING, fields
from functools import cache
from math import isfinite
from typing import Any

from . import _events
from ._errors import InputError
from ._events import Event
from ._vocabulary import ACTIONS, CHECK_STATUSES, EFFECTS, STATUSES

LOG_VERSION = 1
EVENT_TYPES: dict[str, type[Event]] = {
    kind.type: kind
    for kind in vars(_events).values()
    if isinstance(kind, type) and issubclass(kind, Event) and kind is not Event
}

Rule = tuple[str, Callable[[Any], bool]]


class UnknownEventError(InputError):
    """The event's type is not one that this release knows. Readers count it, warn and go on."""


def _is_number(value: Any) -> bool:
    if isinstance(value, float):
        return isfinite(value)
    return isinstance(value, int) and not isinstance(value, bool) and abs(value) < 2**63


def _is_usage(value: Any) -> bool:
    keys = ("input_tokens", "output_tokens", "cost")
    return isinstance(value, Mapping) and all(value.get(key) is None or _is_number(value[key]) for key in keys)


def _is_label(name: Any, value: Any) -> bool:
    is_text = all(isinstance(text, str) and 0 < len(text) <= 200 and text.isprintable() for text in (name, value))
    return is_text and "=" not in name


def _one_of(*names: str) -> Rule:
    return f"one of {', '.join(names)}", lambda value: isinstance(value, str) and value in names


def _list_of(rule: Rule) -> Rule:
    return f"a list, each item {rule[0]}", lambda value: isinstance(value, list | tuple) and all(map(rule[1], value))


_TEXT: Rule = ("a string", lambda value: isinstance(value, str))
_FLAG: Rule = ("true or false", lambda value: isinstance(value, bool))
_OBJECT: Rule = ("an object", lambda value: isinstance(value, Mapping))
_RULES: dict[str, Rule] = {
    "time": ("a number of seconds", _is_number),
    "usage": ("an object of numbers", _is_usage),
    "version": (
        f"{LOG_VERSION}, the version that this release reads",
        lambda value: _is_number(value) and value == LOG_VERSION,
    ),
    "exit_code": ("an integer", lambda value: _is_number(value) and value == int(value)),
    "arguments": _OBJECT,
    "annotations": _OBJECT,
    "labels": (
        'at most 32 names, without "=", and their values, all printable strings of 1 to 200 characters',
        lambda labels: (
            isinstance(labels, Mapping) and len(labels) <= 32 and all(map(_is_label, labels, labels.values()))
        ),
    ),
    "effect": _one_of(*EFFECTS),
    "role": _one_of("user", "agent", "harness"),
    "tool_result.status": _one_of(*STATUSES),
    "check.status": _one_of(*CHECK_STATUSES),
    "controls": _list_of(_one_of(*ACTIONS)),
    "changed": _list_of(_TEXT),
    "existing": _list_of(_TEXT),
    "failures": _list_of(_TEXT),
    "delivered": _FLAG,
    "approved": _FLAG,
    "trusted": _FLAG,
    "unseen": _FLAG,
}


@cache
def _fields(event_type: str) -> list[tuple[str, bool, Rule]]:
    """Each field's name, whether it is required, and its rule, with the fields common to all events last."""
    return [
        (
            field.name,
            field.default is MISSING and field.default_factory is MISSING,
            _RULES.get(f"{event_type}.{field.name}") or _RULES.get(field.name, _TEXT),
        )
        for field in sorted(fields(EVENT_TYPES[event_type]), key=lambda field: bool(field.kw_only))
    ]


def as_text(value: object) -> str:
    """A tool's return value as the text that a model would be shown."""
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    try:
        return json.dumps(value, ensure_ascii=False, default=str)
    except (TypeError, ValueError, RecursionError):
        return f"<{type(value).__name__} that has no JSON form>"


def parse_event(data: Event | Mapping[str, Any]) -> Event:
    """Check an event or its log form. Unknown keys are ignored, and null means absent."""
    if isinstance(data, Event):
        data = {"type": getattr(data, "type", None), **vars(data)}
    if not isinstance(data, Mapping):
        raise InputError(f"an event must be an object, not {type(data).__name__}")
    name = data.get("type")
    if not isinstance(name, str):
        raise InputError('an event needs a "type" that is a string')
    kind = EVENT_TYPES.get(name)
    if kind is None:
        raise UnknownEventError(f"unknown event type {name[:60]!r}")
    values: dict[str, Any] = {}
    for key, required, (expected, accepts) in _fields(name):
        value = data.get(key)
        if value is None:
            if required:
                raise InputError(f'a {name} event needs "{key}"')
            continue
        if key == "output" or (key == "id" and type(value) is int):
            value = as_text(value)
        if not accepts(value):
            raise InputError(f'"{key}" of a {name} event must be {expected}')
        values[key] = value
    return kind(**values)


def log_form(event: Event) -> dict[str, Any]:
    values = vars(event)
    return {"type": event.type} | {key: values[key] for key, _, _ in _fields(event.type) if values[key] is not None}
