"""A run's receipts on their way to the store, and its faults."""

import time
from collections.abc import Callable
from typing import Any

from .._model._ports import Record, Store, Telemetry
from .._model._text import one_line
from ._drivers import Flow, perform

_MOST_WAITING = 2000
_SECONDS_AFTER_A_FAULT = 10


class Journal:
    """Records that cannot be written wait for the next try. With no store, they wait for whoever replays the run."""

    def __init__(
        self, run: str, store: Store | None, redact: Callable[[str], str], telemetry: Telemetry | None
    ) -> None:
        self.run, self.store = run, store
        self.waiting: list[Record] = []
        self._telemetry = telemetry
        self._redact = redact
        self._warned: set[str] = set()
        self._retry_at = 0.0

    def add(self, kind: str, body: dict[str, Any]) -> None:
        self.waiting.append((kind, body))
        if telemetry := self._telemetry:
            try:
                telemetry.record(kind, body)
            except Exception as error:  # the user's own span processors run in there
                self._telemetry = None
                self.fault("telemetry", error)

    def note(self, text: str) -> None:
        self.add("note", {"text": self._redact(text)})

    def fault(self, where: str, error: Exception) -> None:
        """Faults go on the record, and are logged once for each place."""
        text = one_line(self._redact(f"{where} failed: {type(error).__name__}: {error}"), 500)
        self.note(text)
        if self._telemetry:
            self._telemetry.fault(where)
        if where not in self._warned:
            import logging

            self._warned.add(where)
            logging.getLogger("dot_reflex").warning("%s", text)

    def flush(self, *, durable: bool = False, insist: bool = False, state: str | None = None) -> Flow[bool]:
        """Whether all is written. After a fault only what matters waits on the store, so that work is not slowed."""
        store, records = self.store, self.waiting
        if store is None or not (records or state):
            return True
        if not (durable or insist or state) and time.monotonic() < self._retry_at:
            return False
        self.waiting = []
        try:
            yield from perform(lambda: store.append(self.run, records, durable=durable, state=state))
        except Exception as error:
            self._retry_at = time.monotonic() + _SECONDS_AFTER_A_FAULT
            self.waiting = records[-_MOST_WAITING:]
            if len(records) > _MOST_WAITING:
                self.note(f"{len(records) - _MOST_WAITING} receipts were dropped while the store was failing")
            self.fault("writing receipts", error)
            return False
        return True
