"""Taking an event in: it is redacted, then shortened, then recorded and shown to the monitors."""

import time
from typing import Any, TypeVar

from .._model._event_log import log_form
from .._model._events import Event
from .._model._text import clip
from .._monitors import Finding
from ._context import Context

_E = TypeVar("_E", bound=Event)
LONGEST_TEXT = 128_000
_VERBATIM = frozenset({"time", "usage", "id", "run", "parent", "status", "role", "effect", "controls"})


def _shortened(value: Any) -> Any:
    if isinstance(value, str):
        return clip(value, LONGEST_TEXT)
    if isinstance(value, dict):
        return {key: _shortened(item) for key, item in value.items()}
    return [_shortened(item) for item in value] if isinstance(value, list | tuple) else value


def cleaned(context: Context, event: _E) -> _E:
    """All that is stored, sent or shown comes from this form, so an exported log replays as the run went."""
    redact = context.redactor.value
    changes = {
        name: _shortened(redact(value)) for name, value in vars(event).items() if value and name not in _VERBATIM
    }
    if event.usage:
        changes["usage"] = {
            key: event.usage[key] for key in ("input_tokens", "output_tokens", "cost") if key in event.usage
        }
    if event.time is None and context.live:
        changes["time"] = round(time.time(), 3)
    copy = object.__new__(type(event))  # `dataclasses.replace` would cost as much as the redaction
    vars(copy).update(vars(event), **changes)
    return copy


def take(context: Context, event: Event) -> list[Finding]:
    """Record an event that is already cleaned, and return what the monitors make of it."""
    context.progress.events += 1
    context.progress.last_type = event.type
    context.journal.add("event", log_form(event))
    return context.monitors.tell("on_event", event) + context.monitors.tell_users(event)
