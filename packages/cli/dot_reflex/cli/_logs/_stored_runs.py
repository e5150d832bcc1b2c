"""A stored run, as a log to replay."""

from collections.abc import Iterator
from typing import NamedTuple

from ..._model._errors import InputError, ReflexError
from ..._model._event_log import parse_event
from ..._stores._store import Store
from ._model import Log


class StoredRun(NamedTuple):
    """It stands where a `Found` does."""

    path: str  # the run's id
    store: Store

    def runs(self) -> Iterator[tuple[str, Log | Exception]]:
        log: Log | Exception
        try:
            bodies = (receipt["body"] for receipt in self.store.receipts(self.path) if receipt["kind"] == "event")
            log = Log(list(map(parse_event, bodies)), "receipts")
        except ReflexError as error:
            log = InputError(f"run {self.path} cannot be replayed, as when only metadata was kept: {error}")
        yield self.path, log
