"""The default store: one SQLite file in the state folder."""

import json
import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from .._host._folders import state_folder
from .._model._errors import StoreError
from .._model._settings import Receipts
from . import _full_disk, _retention
from ._database import DiskFullError, transact, transact_at_once
from ._disk import keep_reserve
from ._retention import Bounds
from ._rows import QuestionRow, ReceiptRow, RunRow, Tombstone, Write, has_labels, storable
from ._store import MEGABYTE, Store

_T = TypeVar("_T")
_HURRIED_SECONDS = 1.0
_RESERVE_STRIDE = 2**16
_PAGE = 4096
_PAGES_OF_ANY_WRITE = 4  # the run's row, the last receipts, their index, and now and then the file's header
_SWEEP_SECONDS = 0.1  # the longest that pruning holds the write lock, give or take one run

_RUN_COLUMNS = ["count" if name == "receipts" else name for name in RunRow._fields]
_ADD_RUN = f"INSERT OR IGNORE INTO runs VALUES ({','.join('?' * len(_RUN_COLUMNS))})"
# Release 0.1.0 may still have the file open. It writes no stamp, so the count is compared too.
_REPLACE_RUN = f"UPDATE runs SET {'=?,'.join(_RUN_COLUMNS[1:])}=? WHERE id=? AND stamp=? AND count=?"
_ADD_QUESTION = f"INSERT OR IGNORE INTO questions VALUES ({','.join('?' * len(QuestionRow._fields))})"
_REPLACE_QUESTION = f"UPDATE questions SET {'=?,'.join(QuestionRow._fields)}=? WHERE id=? AND approved IS ? AND used=?"


class SqliteStore(Store):
    """Safe to share between threads, processes and forks. Making one does no I/O, and reading creates nothing."""

    def __init__(
        self, settings: Receipts = Store.settings, *, folder: str | None = None, path: str = "", wait: float = 5
    ) -> None:
        self.settings = settings
        self.path = os.path.abspath(path or os.path.join(folder or state_folder(), "receipts", "receipts.sqlite3"))
        self.wait = wait
        self._failed_at = -_HURRIED_SECONDS

    def __str__(self) -> str:
        return self.path

    def read_run(self, run: str) -> RunRow | None:
        return next(iter(self._select(_run_row, "SELECT * FROM runs WHERE id = ?", run)), None)

    def load_state(self, run: str) -> str | None:
        query = "SELECT state FROM states WHERE run = ?"
        return next(iter(self._select(lambda row: str(row[0], errors="surrogatepass"), query, storable(run))), None)

    def read_receipts(self, run: str) -> list[ReceiptRow]:
        query = "SELECT seq, version, time, kind, hash, body FROM receipts WHERE run = ? ORDER BY seq"
        return self._select(ReceiptRow._make, query, run)

    def find_runs(self, labels: Mapping[str, str], limit: int | None = None) -> list[RunRow]:
        rows = self._select(_run_row, "SELECT * FROM runs ORDER BY last DESC, id")
        return [row for row in rows if has_labels(row, labels)][:limit]

    def write_run(self, write: Write) -> bool:
        """Every write survives the death of the process. A `durable` one survives a power cut too."""
        sizes = write.old.bytes if write.old else 0, write.new.bytes
        limit = self.settings.megabytes * MEGABYTE
        looks = _passes_a_mark(*sizes, self._sweep_stride)

        def work(connection: sqlite3.Connection) -> tuple[bool, bool]:
            """Whether it was written, and whether a sweep is due."""
            written = _write_run(connection, write)
            return written, written and looks and _retention.is_due(connection, limit)

        # After a failure, other runs do not each wait out the same lock. Their records are tried again later.
        hurried = not write.durable and write.state is None and time.monotonic() < self._failed_at + _HURRIED_SECONDS
        try:
            written, due = transact(
                self.path, work, "durable" if write.durable else "write", 0 if hurried else self.wait, _pages_of(write)
            )
        except StoreError:
            self._failed_at = time.monotonic()
            raise
        self._failed_at = -_HURRIED_SECONDS
        if _passes_a_mark(*sizes, _RESERVE_STRIDE):
            keep_reserve(self.path)
        if due:
            sweep = partial(_retention.sweep, bounds=Bounds(None, limit, write.new.id), seconds=_SWEEP_SECONDS)
            with suppress(StoreError):  # the records are safe, and the next run sweeps
                transact(self.path, sweep, "write", min(self.wait, _SWEEP_SECONDS))
        return written

    def writes_at_once(self) -> bool:
        return type(self).write_run is SqliteStore.write_run  # a subclass's own must see every write

    def write_run_at_once(self, write: Write) -> bool:
        """Not one that must be flushed, or that is followed by upkeep."""
        sizes = write.old.bytes if write.old else 0, write.new.bytes
        if write.durable or _passes_a_mark(*sizes, _RESERVE_STRIDE) or _passes_a_mark(*sizes, self._sweep_stride):
            return False
        return transact_at_once(self.path, lambda connection: _write_run(connection, write), _pages_of(write))

    @property
    def _sweep_stride(self) -> float:
        return max(min(self.settings.megabytes * MEGABYTE / 20, MEGABYTE), 1)

    def drop_run(self, tombstone: Tombstone) -> bool:
        def drop(connection: sqlite3.Connection) -> bool:
            if connection.execute(
                "SELECT 1 FROM runs WHERE id = ? AND head != ?", (tombstone.run, tombstone.head)
            ).fetchone():
                return False
            _retention.drop(connection, tombstone)
            return True

        return _full_disk.removing(self.path, drop, drop, self.wait)

    def tombstones(self, run: str | None = None) -> list[Tombstone]:
        query = "SELECT * FROM tombstones WHERE run = coalesce(?, run) ORDER BY rowid DESC"
        return self._select(Tombstone._make, query, run)

    def read_question(self, id: str) -> QuestionRow | None:
        return next(iter(self._select(_question_row, "SELECT * FROM questions WHERE id = ?", id)), None)

    def find_questions(self, *, unanswered: bool) -> list[QuestionRow]:
        query = "SELECT * FROM questions WHERE approved IS NULL OR NOT ? ORDER BY rowid"
        return self._select(_question_row, query, unanswered)

    def write_question(self, old: QuestionRow | None, new: QuestionRow) -> bool:
        query, values = (_REPLACE_QUESTION, (*new, old.id, old.approved, old.used)) if old else (_ADD_QUESTION, new)
        return transact(
            self.path, lambda connection: connection.execute(query, values).rowcount > 0, "durable", self.wait
        )

    def check_writable(self) -> None:
        """It writes one page, and changes nothing."""

        def write(connection: sqlite3.Connection) -> None:
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            connection.execute(f"PRAGMA user_version = {version}")

        transact(self.path, write, "write", self.wait)

    def prune(self, *, days: float | None = None, megabytes: float | None = None) -> list[Tombstone]:
        """The size is that of the file, and its limit is by default the one in the settings."""
        bounds = Bounds(days, (self.settings.megabytes if megabytes is None else megabytes) * MEGABYTE)
        dropped: list[Tombstone] = []
        a_batch = partial(_retention.sweep, bounds=bounds, seconds=_SWEEP_SECONDS)
        one_run = partial(_retention.sweep, bounds=bounds, seconds=0)
        while os.path.exists(self.path):
            batch, finished = _full_disk.removing(self.path, a_batch, one_run, self.wait)
            dropped += batch
            if finished:
                _full_disk.shrink(self.path, self.wait)
                break
            time.sleep(0.01)  # live runs get their turn
        return dropped

    def _drop_each(self, runs: Iterable[str], reason: str) -> list[Tombstone]:
        dropped = super()._drop_each(runs, reason)
        if dropped and reason == "erased":  # old text can linger in the unused parts of pages
            with suppress(DiskFullError):
                transact(self.path, lambda connection: connection.execute("VACUUM").close(), "bare", self.wait)
        if dropped:
            _full_disk.shrink(self.path, self.wait)
        return dropped

    def _chains(self) -> list[str]:
        if self._select(tuple, "PRAGMA quick_check(1)") not in ([], [("ok",)]):
            raise StoreError(f"cannot use the store {self.path}: it is damaged; move its folder aside to start anew")
        return self._select(lambda row: row[0], "SELECT id FROM runs WHERE count > 0 UNION SELECT run FROM receipts")

    def _select(self, make: Callable[[Sequence[Any]], _T], query: str, *values: object) -> list[_T]:
        try:
            os.stat(self.path)
        except FileNotFoundError:
            return []
        except OSError:
            pass  # the transaction meets the same fault, and names it
        return transact(
            self.path, lambda connection: [*map(make, connection.execute(query, values))], "read", self.wait
        )


def _write_run(connection: sqlite3.Connection, write: Write) -> bool:
    old, new = write.old, write.new
    fields = (*new[1:-1], json.dumps(dict(new.labels)) if new.labels else "")
    query, values = (_REPLACE_RUN, (*fields, old.id, old.stamp, old.receipts)) if old else (_ADD_RUN, (new.id, *fields))
    if not connection.execute(query, values).rowcount:
        return False
    for receipt in write.receipts:
        connection.execute("INSERT INTO receipts VALUES (?,?,?,?,?,?,?)", (new.id, *receipt))
    if write.state is not None:
        saved = write.state.encode(errors="surrogatepass")
        if not connection.execute("UPDATE states SET state = ? WHERE run = ?", (saved, new.id)).rowcount:
            connection.execute("INSERT INTO states VALUES (?, ?)", (new.id, saved))
    return True


def _pages_of(write: Write) -> int:
    added = write.new.bytes - (write.old.bytes if write.old else 0) + len(write.state or "")
    return _PAGES_OF_ANY_WRITE + added // _PAGE


def _run_row(values: Sequence[Any]) -> RunRow:
    return RunRow._make((*values[:-1], json.loads(values[-1]) if values[-1] else {}))


def _question_row(values: Sequence[Any]) -> QuestionRow:
    row = QuestionRow._make(values)
    return row._replace(approved=None if row.approved is None else bool(row.approved), used=bool(row.used))


def _passes_a_mark(before: int, after: int, stride: float) -> bool:
    return not before or before // stride < after // stride
