"""A run's receipts on their way to the store, and its faults."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

from .._model._ports import Checkout, Record, Telemetry
from .._model._text import one_line
from ._drivers import Flow, Work, perform

_MOST_WAITING = 2000
_SECONDS_AFTER_A_FAULT = 10


class Stale(BaseException):
    """Another has saved the run, so the event in hand must be judged again. No handler of faults may catch this."""


class Journal:
    """Records that cannot be written wait for the next try. With no store, they wait for whoever replays the run."""

    def __init__(self, checkout: Checkout | None, redact: Callable[[str], str], telemetry: Telemetry | None) -> None:
        self.checkout = checkout
        self.waiting: list[Record] = []
        self._earlier = 0  # how many of those belong to events that are over
        self._has_committed = False  # for the event in hand
        self._telemetry = telemetry
        self._redact = redact
        self._warned: set[str] = set()
        self._retry_at = 0.0

    @property
    def is_shared(self) -> bool:
        return self.checkout is not None and self.checkout.version is not None

    def begin_event(self) -> None:
        self._earlier, self._has_committed = len(self.waiting), False

    def lease(self) -> Flow[None]:
        """Before whatever must not be done twice. The commit that follows can then meet no conflict."""
        try:
            is_ours = not self.checkout or (yield from perform(self.checkout.lease()))
        except Exception as error:
            return self.fault("taking a lease", error)
        if not is_ours:
            del self.waiting[self._earlier :]
            raise Stale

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
        checkout, records = self.checkout, self.waiting
        if checkout is None or not (records or (state and not (self._has_committed and state == checkout.state))):
            return True
        if not (durable or insist) and time.monotonic() < self._retry_at:
            return False
        self.waiting, change = [], (records, state, durable)
        commit, acommit = partial(checkout.commit, *change), partial(checkout.acommit, *change)
        try:
            self._has_committed = yield Work(commit, acommit, at_once=partial(checkout.commit_at_once, *change))
        except Exception as error:
            self._retry_at = time.monotonic() + _SECONDS_AFTER_A_FAULT
            self.waiting = records[-_MOST_WAITING:]
            if len(records) > _MOST_WAITING:
                self.note(f"{len(records) - _MOST_WAITING} receipts were dropped while the store was failing")
            self.fault("writing receipts", error)
            return False
        if not self._has_committed:
            self.waiting = records[: self._earlier]
            raise Stale
        self._earlier, self._retry_at = 0, 0.0
        return True
