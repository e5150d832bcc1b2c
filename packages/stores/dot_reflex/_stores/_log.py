"""When a commit needs no flush of the disk, so that an event loop can make it.

SQLite flushes when a commit folds the write-ahead log into the file, and when the next commit begins the log again.
So folding is held off for some pages at a time, and a thread makes the first commit after any that may have folded.
"""

import sqlite3
import time
from collections.abc import Callable
from typing import TypeVar

_T = TypeVar("_T")
Work = Callable[[sqlite3.Connection], _T]

_ROOM = 300  # pages that are added with folding held off
_FOLDS_AT = 700  # with those, SQLite's own 1,000
_SLOW_SECONDS = 0.02
_REST = 20  # times as long as a slow commit took, so that a struggling disk gets a twentieth of the loop at most


class Log:
    """Of a connection that an event loop has wanted to write to. Its user holds the connection's lock."""

    def __init__(self) -> None:
        self._room = 0
        self._folds_at: int | None = None
        self._calm_at: int | None = None  # the `data_version` at which the log is known to be in use
        self._rests_until = 0.0

    def waiting(self, connection: sqlite3.Connection, work: Work[_T], pages: int | None) -> Work[_T]:
        """Prepare for a write that may wait, and give what it is to do. `pages` is its size, if that is known."""
        self._calm_at = None
        if pages is None or pages > self._room:
            self._room = _ROOM
            self._fold_at(connection, _FOLDS_AT)
            return work
        self._room -= pages
        self._fold_at(connection, 0)

        def noting(connection: sqlite3.Connection) -> _T:
            changes, result = connection.total_changes, work(connection)
            if connection.total_changes > changes and connection.execute("PRAGMA journal_mode").fetchone() == ("wal",):
                self._calm_at = _data_version(connection)
            return result

        return noting

    def at_once(self, connection: sqlite3.Connection, work: Work[bool], pages: int) -> bool:
        """Whether `work` was committed. It is not if another process has written since, and so may have folded."""
        started = time.monotonic()
        if self._calm_at is None or pages > self._room or started < self._rests_until:
            return False
        self._room -= pages
        try:
            connection.execute("BEGIN IMMEDIATE")
            if _data_version(connection) != self._calm_at or not work(connection):
                return False
            connection.execute("COMMIT")  # unlike `commit()`, this is prepared only once
            return True
        finally:
            if connection.in_transaction:
                connection.rollback()
            if (took := time.monotonic() - started) > _SLOW_SECONDS:
                self._rests_until = started + took * _REST

    def _fold_at(self, connection: sqlite3.Connection, pages: int) -> None:
        if pages != self._folds_at:
            connection.execute(f"PRAGMA wal_autocheckpoint = {pages}").fetchone()
            self._folds_at = pages


def _data_version(connection: sqlite3.Connection) -> int:
    version: int = connection.execute("PRAGMA data_version").fetchone()[0]
    return version
