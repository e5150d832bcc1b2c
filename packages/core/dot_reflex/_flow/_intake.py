"""Taking an event in: it is redacted, then shortened, then recorded and shown to the monitors."""

import time
from collections.abc import Mapping
from typing import Any, TypeVar

from .._model._event_log import log_form
from .._model._events import Event
from .._model._ports import Redactor
from .._model._text import clip
from .._monitors import Finding, Monitors
from ._drivers import Flow, compute
from ._journal import Journal
from ._terms import Terms

_E = TypeVar("_E", bound=Event)
LONGEST_TEXT = 128_000
_USAGE = ("input_tokens", "output_tokens", "cost")
_VERBATIM = frozenset({"time", "usage", "id", "run", "parent", "status", "role", "effect", "controls", "labels", "by"})


def _shortened(value: Any) -> Any:
    if isinstance(value, str):
        return clip(value, LONGEST_TEXT)
    if isinstance(value, dict):
        return {key: _shortened(item) for key, item in value.items()}
    return [_shortened(item) for item in value] if isinstance(value, list | tuple) else value


class Intake:
    def __init__(self, redactor: Redactor, journal: Journal, monitors: Monitors, terms: Terms) -> None:
        self._redactor, self._journal, self._monitors, self._live = redactor, journal, monitors, terms.live
        self.is_large = terms.parts.ports.is_large
        self.count, self.last_type = 0, ""

    def cleaned(self, raw: _E, large: bool | None = None) -> Flow[_E]:
        """All that is stored, sent or shown comes from this form, so an exported log replays as the run went."""
        return compute(lambda: self._clean(raw), self.is_large(raw) if large is None else large)

    def take(self, event: Event) -> list[Finding]:
        """Record an event that is already cleaned, and return what the monitors make of it."""
        self.count += 1
        self.last_type = event.type
        self._journal.add("event", log_form(event))
        return self._monitors.tell("on_event", event) + self._monitors.tell_users(event)

    def record(self, raw: Event) -> Flow[None]:
        """For an event that no decision follows."""
        self.take((yield from self.cleaned(raw)))

    def _clean(self, event: _E) -> _E:
        redact = self._redactor.value
        changes = {
            name: _shortened(redact(value)) for name, value in vars(event).items() if value and name not in _VERBATIM
        }
        if event.usage:
            changes["usage"] = {key: event.usage[key] for key in _USAGE if event.usage.get(key) is not None}
        if event.time is None and self._live:
            changes["time"] = round(time.time(), 3)
        copy = object.__new__(type(event))  # `dataclasses.replace` would cost as much as the redaction
        vars(copy).update(vars(event), **changes)
        return copy

    def dump(self) -> dict[str, Any]:
        return {"events": self.count, "last_type": self.last_type}

    def load(self, saved: Mapping[str, Any]) -> None:
        self.count, self.last_type = saved["events"], saved["last_type"]
