"""Removing runs when the disk has no room left, not even for the log of their removal."""

import sqlite3
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from ._database import Access, DiskFullError, transact, transact_in_place
from ._disk import release_reserve

_T = TypeVar("_T")
Work = Callable[[sqlite3.Connection], _T]
_PAGES_IN_A_STEP = 16


def removing(path: str, work: Work[_T], smaller: Work[_T], wait: float) -> _T:
    """Do `work`. If it does not fit, do `smaller` in the reserve's space; if that does not, `work` in place."""

    def without_wiping(connection: sqlite3.Connection) -> _T:
        # Wiping would put every freed page in the log. They are cut off the file next.
        (wiping,) = connection.execute("PRAGMA secure_delete").fetchone()
        connection.execute("PRAGMA secure_delete = OFF")
        try:
            return smaller(connection)
        finally:
            connection.execute(f"PRAGMA secure_delete = {wiping}")

    return _first_that_fits(path, "write", work, without_wiping, work, wait)


def shrink(path: str, wait: float) -> None:
    """Give the freed pages back to the disk."""
    _first_that_fits(path, "bare", _shrink_at_once, _shrink_in_steps, lambda connection: None, wait)


def _first_that_fits(path: str, access: Access, usual: Work[_T], frugal: Work[_T], last: Work[_T], wait: float) -> _T:
    with suppress(DiskFullError):
        return transact(path, usual, access, wait)
    release_reserve(path)
    with suppress(DiskFullError):
        transact(path, _shrink_in_steps, "bare", wait)
    with suppress(DiskFullError):
        return transact(path, frugal, access, wait)

    def and_shrink(connection: sqlite3.Connection) -> _T:
        result = last(connection)
        while _free_pages(connection):
            connection.execute("PRAGMA incremental_vacuum").fetchall()
        return result

    return transact_in_place(path, and_shrink)


def _free_pages(connection: sqlite3.Connection) -> int:
    """Those that can be cut off: none, if someone rebuilt the file without that ability."""
    query = "SELECT freelist_count FROM pragma_freelist_count, pragma_auto_vacuum WHERE auto_vacuum"
    return sum(count for (count,) in connection.execute(query))


def _shrink_at_once(connection: sqlite3.Connection) -> None:
    connection.executescript("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE);")


def _shrink_in_steps(connection: sqlite3.Connection) -> None:
    with suppress(sqlite3.OperationalError):  # the file may be unable to grow by what the log holds
        connection.executescript("PRAGMA wal_checkpoint(TRUNCATE);")
    while _free_pages(connection):
        connection.executescript(f"PRAGMA incremental_vacuum({_PAGES_IN_A_STEP}); PRAGMA wal_checkpoint(TRUNCATE);")
