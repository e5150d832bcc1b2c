"""Receipts, saved state and open questions, in one SQLite file in the state folder."""

import json
import os
import sqlite3
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

from .._host._folders import state_folder
from .._model._errors import StoreError
from .._model._settings import Receipts
from .._model._verdicts import Question
from . import _chain, _full_disk, _retention, _runs
from ._database import transact
from ._disk import keep_reserve
from ._metadata import metadata
from ._retention import Bounds, Tombstone
from ._runs import RunEntry

_T = TypeVar("_T")
_DEFAULTS = Receipts()
_HURRIED_SECONDS = 1.0
_MEGABYTE = 2**20
_RESERVE_STRIDE = 2**16
_SWEEP_SECONDS = 0.1  # the longest that pruning holds the write lock, give or take one run


def _key(name: str) -> str:
    """An id in a form that SQLite takes: it refuses lone surrogates."""
    return name if name.isascii() else name.encode(errors="backslashreplace").decode()


class SqliteStore:
    """Safe to share between threads, processes and forks. Making one does no I/O, and reading creates nothing."""

    def __init__(self, settings: Receipts = _DEFAULTS, *, folder: str | None = None, wait: float = 5) -> None:
        self.settings = settings
        self.path = os.path.join(os.path.abspath(folder or state_folder()), "receipts", "receipts.sqlite3")
        self.wait = wait
        self._failed_at = -_HURRIED_SECONDS

    def append(
        self,
        run: str,
        records: Sequence[tuple[str, Mapping[str, Any]]],
        *,
        durable: bool = False,
        state: str | None = None,
    ) -> None:
        """Store redacted (kind, body) records, and the state that goes with them, all or nothing.

        Every commit survives the death of the process. A `durable` one survives a power cut too.
        """
        run = _key(run)
        if self.settings.keep != "full":
            records = [(kind, metadata(kind, body)) for kind, body in records if self.settings.keep == "metadata"]
        if not records and state is None:
            return
        encoded = [(kind, body, _chain.encode(body)) for kind, body in records]
        limit = self.settings.megabytes * _MEGABYTE
        stride = max(min(limit / 20, _MEGABYTE), 1)

        def write(connection: sqlite3.Connection) -> tuple[bool, bool]:
            """Whether the run has grown enough for a look at the reserve, and whether a sweep is due."""
            before, after = _runs.extend(connection, run, encoded, self.settings.days)
            if state is not None:
                saved = state.encode(errors="surrogatepass")
                connection.execute("INSERT OR REPLACE INTO states VALUES (?, ?)", (run, saved))
            due = _passes_a_mark(before, after, stride) and _retention.is_due(connection, limit)
            return _passes_a_mark(before, after, _RESERVE_STRIDE), due

        # After a failure, other runs do not each wait out the same lock. Their records are tried again later.
        hurried = not durable and state is None and time.monotonic() < self._failed_at + _HURRIED_SECONDS
        try:
            grown, due = transact(self.path, write, "durable" if durable else "write", 0 if hurried else self.wait)
        except StoreError:
            self._failed_at = time.monotonic()
            raise
        self._failed_at = -_HURRIED_SECONDS
        if grown:
            keep_reserve(self.path)
        if due:
            self._tidy(Bounds(None, limit, spare=run))

    def check_writable(self) -> None:
        """Raise StoreError unless a write succeeds now. It writes one page, and changes nothing."""

        def write(connection: sqlite3.Connection) -> None:
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            connection.execute(f"PRAGMA user_version = {version}")

        transact(self.path, write, "write", self.wait)

    def save_state(self, run: str, state: str) -> None:
        self.append(run, (), state=state)

    def load_state(self, run: str) -> str | None:
        def load(connection: sqlite3.Connection) -> str | None:
            row = connection.execute("SELECT state FROM states WHERE run = ?", (_key(run),)).fetchone()
            return str(row[0], errors="surrogatepass") if row else None

        return self._read(load, None)

    def receipts(self, run: str) -> list[dict[str, Any]]:
        return self._read(lambda connection: _chain.read(connection, _key(run)), [])

    def runs(self) -> list[RunEntry]:
        """The runs that have receipts, the last written first."""
        return self._read(_runs.entries, [])

    def verify(self, run: str | None = None) -> dict[str, str | None]:
        """Each run (or just this one), with what is wrong with its chain, or None."""

        def names(connection: sqlite3.Connection) -> list[str]:
            if connection.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
                raise ValueError("the file fails SQLite's own check")
            query = "SELECT id FROM runs WHERE count > 0 UNION SELECT run FROM receipts"
            return [name for (name,) in connection.execute(query)]

        def fault(name: str) -> str | None:
            return self._read(lambda connection: _chain.fault(connection, name), None)

        chosen: list[str] = self._read(names, []) if run is None else [_key(run)]
        return {name: fault(name) for name in chosen}

    def prune(self, *, days: float | None = None, megabytes: float | None = None) -> list[Tombstone]:
        """Drop the runs that are too old or do not fit. Without `days`, each run has the age limit it was given."""
        bounds = Bounds(days, (self.settings.megabytes if megabytes is None else megabytes) * _MEGABYTE)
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

    def remove(self, run: str) -> Tombstone:
        """Drop one run now, unless it waits for an answer."""

        def drop(connection: sqlite3.Connection) -> Tombstone:
            if not connection.execute("SELECT 1 FROM runs WHERE id = ?", (_key(run),)).fetchone():
                raise StoreError(f"there is no run {run!r}")
            if any(question.run == _key(run) for question in _pending(connection)):
                raise StoreError(f"run {run!r} has an open question: approve or deny it first")
            return _retention.drop(connection, _key(run), "request")

        tombstone = _full_disk.removing(self.path, drop, drop, self.wait)
        _full_disk.shrink(self.path, self.wait)
        return tombstone

    def tombstones(self) -> list[Tombstone]:
        """The runs that were pruned, the latest first."""
        return self._read(_retention.tombstones, [])

    def ask(self, question: Question, expires: float) -> None:
        """Open a question until `expires`, in epoch seconds. Asking it again changes nothing."""
        body = _chain.encode({"text": question.text, "tool": question.tool, "arguments": question.arguments})
        row = (_key(question.id), _key(question.run), time.time(), expires, body)

        def write(connection: sqlite3.Connection) -> None:
            _runs.extend(connection, _key(question.run), (), self.settings.days)
            connection.execute("INSERT OR IGNORE INTO questions VALUES (?, ?, ?, ?, NULL, ?, 0)", row)

        transact(self.path, write, "durable", self.wait)

    def answer(self, question_id: str, approved: bool) -> bool:
        """Whether this answer counts: the first one wins, and none does after the question has expired."""

        def write(connection: sqlite3.Connection) -> bool:
            now = time.time()
            query = "UPDATE questions SET approved = ?, body = NULL WHERE id = ? AND approved IS NULL AND expires > ?"
            if not connection.execute(query, (bool(approved), _key(question_id), now)).rowcount:
                return False
            # The run must outlive its answer for long enough to be resumed.
            query = "UPDATE runs SET last = ? WHERE id = (SELECT run FROM questions WHERE id = ?)"
            connection.execute(query, (now, _key(question_id)))
            return True

        return os.path.exists(self.path) and transact(self.path, write, "durable", self.wait)

    def answer_to(self, question_id: str) -> bool | None:
        """None while the question is open or unknown. One that expired unanswered is a no."""

        def look(connection: sqlite3.Connection) -> bool | None:
            query = "SELECT approved, expires FROM questions WHERE id = ?"
            row = connection.execute(query, (_key(question_id),)).fetchone()
            return None if row is None or (row[0] is None and row[1] > time.time()) else bool(row[0])

        return self._read(look, None)

    def use_answer(self, question_id: str, approved: bool) -> bool:
        """Close a question, with this answer if it has none. True for the one caller that may act on a yes."""

        def write(connection: sqlite3.Connection) -> bool:
            query = "SELECT approved, expires, used FROM questions WHERE id = ?"
            row = connection.execute(query, (_key(question_id),)).fetchone()
            if row is None:  # it could not be stored, so only the asking process knows of it
                return approved
            answer = bool(row[0]) if row[0] is not None else approved and row[1] > time.time()
            query = "UPDATE questions SET approved = ?, body = NULL, used = 1 WHERE id = ?"
            connection.execute(query, (answer, _key(question_id)))
            return answer and approved and not row[2]

        return transact(self.path, write, "durable", self.wait)

    def pending(self) -> list[Question]:
        """The open questions, oldest first."""
        return self._read(_pending, [])

    def _read(self, work: Callable[[sqlite3.Connection], _T], empty: _T) -> _T:
        try:
            os.stat(self.path)
        except FileNotFoundError:
            return empty
        except OSError:
            pass  # the transaction meets the same fault, and names it
        return transact(self.path, work, "read", self.wait)

    def _tidy(self, bounds: Bounds) -> None:
        sweep = partial(_retention.sweep, bounds=bounds, seconds=_SWEEP_SECONDS)
        try:
            transact(self.path, sweep, "write", min(self.wait, _SWEEP_SECONDS))
        except StoreError:
            return  # the records are safe, and the next run sweeps


def _passes_a_mark(before: int, after: int, stride: float) -> bool:
    return not before or before // stride < after // stride


def _pending(connection: sqlite3.Connection) -> list[Question]:
    query = "SELECT id, run, body FROM questions WHERE approved IS NULL AND expires > ? ORDER BY rowid"
    return [Question(name, run, **json.loads(body)) for name, run, body in connection.execute(query, (time.time(),))]
