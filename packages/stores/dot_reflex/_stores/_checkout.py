"""One run in a store, as one reader last saw it. Its commits count only while nobody else has saved the run."""

import threading
import time
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from .._model._errors import InputError
from .._model._ports import Sharing
from .._model._settings import Receipts
from .._model._text import quoted
from . import _runs
from ._metadata import metadata
from ._rows import RunRow, Write, has_labels
from ._runs import Records
from ._tables import Tables

if TYPE_CHECKING:
    from ._lease import Lease

_LONGEST_PAUSE = 0.2


class Checkout:
    """It remembers the run's row, so that a commit is usually one round trip.

    Versions are random and not counted, so that a run that was dropped and begun again cannot repeat one.
    """

    def __init__(
        self, tables: Tables, run: str, labels: Mapping[str, str], sharing: Sharing, settings: Receipts | None
    ) -> None:
        self._tables, self._run, self._settings, self.labels, self._sharing = tables, run, settings, labels, sharing
        self.version = "" if sharing == "always" else None
        self.state: str | None = None
        self._row: RunRow | None = None
        self._lease: Lease | None = None
        self._wanted: Lease | None = None  # by the event in hand
        self._lock = threading.Lock()  # a cancelled task's commit or lease may still be under way
        self._unsure: tuple[Write, Records] | None = None  # a write that raised, and may have been made all the same
        self._stored: Records = ()  # by such a write; the caller will bring them again

    def reread(self, *, wait: bool = False) -> "Checkout":
        """A new checkout with the latest state. With `wait`, once nobody has a lease on the run."""
        pause = 0.002
        while (row := self._read()) and wait and self._is_leased_to_another(row):
            time.sleep(pause := min(pause * 1.5, _LONGEST_PAUSE))
        theirs = row.labels if row else {}
        for name, value in self.labels.items():
            if theirs.get(name, value) != value:
                raise InputError(f"run {quoted(self._run)} has another value for the label {quoted(name)}")
        latest = Checkout(self._tables, self._run, {**self.labels, **theirs}, self._sharing, self._settings)
        latest._row = row
        if row and row.version:
            # A state that is newer than the row can only make the next commit fail.
            latest.state = self.state if row.version == self.version else self._tables.load_state(self._run)
            latest.version = None if self._sharing == "never" else row.version
        return latest

    def commit(self, records: Records, state: str | None = None, durable: bool = False) -> bool:
        """Store redacted records and the state that goes with them. False if another has saved or leased the run."""
        with self._lock:
            if self._must_look(records, state):
                self._look()
            while not self._is_behind():
                write = self._plan(records, state, durable)
                # A store that lost its connection may try twice, and then the look shows that the first try worked.
                if write is None or self._tables.write_run(write) or self._look():
                    return self._made(write)
            return False

    def commit_at_once(self, records: Records, state: str | None = None, durable: bool = False) -> bool | None:
        """True if the usual commit could be made with no wait. None leaves it to `acommit`."""
        if not self._tables.writes_at_once() or self._lock.locked() or self._must_look(records, state):
            return None
        write = self._plan(records, state, durable)
        return self._made(write) if write is None or self._tables.write_run_at_once(write) else None

    async def acommit(self, records: Records, state: str | None = None, durable: bool = False) -> bool:
        """The usual commit is made on the event loop, if the store can do that. Any other goes to a thread."""
        import asyncio

        if self._tables.writes_on_this_loop() and not (self._lock.locked() or self._must_look(records, state)):
            write = self._plan(records, state, durable)
            if write is None or await self._tables.awrite_run(write):
                return self._made(write)
        return await asyncio.get_running_loop().run_in_executor(None, self.commit, records, state, durable)

    def lease(self) -> Callable[[], bool]:
        """The call that keeps all others from the run until the next commit. False if another has saved or leased it.

        It may be made in a thread, and even after `release`, which then undoes it.
        """
        if self.version is None:  # there are no others
            return lambda: True
        from ._lease import Lease

        lease = self._wanted = self._wanted or Lease(self._tables, self._run)

        def take() -> bool:
            with self._lock:
                while lease is not self._lease:
                    self._look()
                    if self._row and self._row.holder == lease.holder:  # the store tried twice
                        self._lease = lease.kept_alive()
                    elif self._is_behind():
                        return False
                    elif self._tables.write_run(write := Write(self._row, lease.on(self._row or self._first_row()))):
                        self._row, self._lease = write.new, lease.kept_alive()
                return True

        return take

    def release(self) -> None:
        """It never blocks."""
        if self._wanted:
            self._wanted.end(is_cleared=False)
            self._wanted = None

    def _read(self) -> RunRow | None:
        row = self._tables.read_run(self._run)
        if row is None and self._row and any(gone.reason == "erased" for gone in self._tables.tombstones(self._run)):
            raise InputError(f"run {quoted(self._run)} was erased")  # what is in memory must not bring it back
        return row

    def _must_look(self, records: Records, state: str | None) -> bool:
        """With nothing to write, only a look would show a newer state."""
        is_idle = self.version is not None and not records and state in (None, self.state)
        return is_idle or self._unsure is not None or self._is_behind()

    def _look(self) -> bool:
        """Read the run's row. True if that shows that a write which was in doubt was made."""
        self._row, unsure = self._read(), self._unsure
        self._unsure = None
        if not (unsure and self._row and self._row.stamp == unsure[0].new.stamp):
            return False
        self._made(unsure[0])
        self._stored = unsure[1]
        return True

    def _is_behind(self) -> bool:
        row = self._row
        if row is None or self.version is None:
            return False
        return row.version not in ("", self.version) or self._is_leased_to_another(row)

    def _is_leased_to_another(self, row: RunRow) -> bool:
        return row.leased_until > time.time() and not (self._lease and self._lease.holder == row.holder)

    def _first_row(self) -> RunRow:
        now = time.time()
        return RunRow(self._run, now, now, (self._settings or self._tables.settings).days, labels=self.labels)

    def _plan(self, given: Records, state: str | None, durable: bool) -> Write | None:
        """None if there is nothing to write."""
        settings, records = self._settings or self._tables.settings, given
        if self._stored:
            stored = set(map(id, self._stored))
            records = [record for record in records if id(record) not in stored]
        if settings.keep != "full":
            records = [(kind, metadata(kind, body)) for kind, body in records if settings.keep == "metadata"]
        row = self._row or self._first_row()
        if state == self.state and row.version == self.version:
            state = None
        if not records and state is None:
            return None
        new, receipts = _runs.extended(row, records, settings.days, with_state=state is not None)
        if self._lease and self._lease.holder == row.holder:
            new = new._replace(holder="", leased_until=0.0)
        if self.labels and not has_labels(row, self.labels):
            new = new._replace(labels={**self.labels, **row.labels})
        write = Write(self._row, new, receipts, state, durable)
        self._unsure = write, given
        return write

    def _made(self, write: Write | None) -> bool:
        self._unsure, self._stored = None, ()
        if write is None:
            return True
        self._row = write.new
        if write.state is not None and self._sharing != "never":
            self.version, self.state = write.new.version, write.state
        if self._lease:
            self._lease.end(is_cleared=True)
            self._lease = self._wanted = None
        return True
