"""Transactions on the SQLite file. A process holds one connection to it, however many stores it makes."""

import atexit
import os
import sqlite3
import time
from _thread import allocate_lock
from collections.abc import Callable
from typing import Literal, TypeVar

from .._host._folders import private_folder
from .._model._errors import StoreError
from .._model._text import one_line
from ._format import upgrade

_T = TypeVar("_T")
Access = Literal["read", "write", "durable", "bare"]

_MAX_OPEN = 4
_BEGIN = {"read": "BEGIN", "write": "BEGIN IMMEDIATE", "durable": "BEGIN IMMEDIATE"}
_CONTENDED = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PROTOCOL)
_DAMAGED = "it is damaged; move its folder aside to start a new one"
_CAUSES = {
    **dict.fromkeys(_CONTENDED, "another process keeps it locked"),
    sqlite3.SQLITE_FULL: "the disk is full; free some space or run `dot-reflex receipts prune`",
    sqlite3.SQLITE_IOERR: "the disk is full or failing",
    sqlite3.SQLITE_READONLY: "it is read-only; set DOT_REFLEX_HOME to a folder that can be written",
    sqlite3.SQLITE_CANTOPEN: "it cannot be opened; check its permissions, or set DOT_REFLEX_HOME",
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_NOTADB: _DAMAGED,
}

_lock = allocate_lock()
_open: dict[str, tuple[sqlite3.Connection, int]] = {}  # by path, with the file's inode


def transact(path: str, work: Callable[[sqlite3.Connection], _T], access: Access, wait: float) -> _T:
    """Run `work` in one transaction (or none, if "bare"), trying again for `wait` seconds while others write.

    SQLite's own waiting backs off to 100 ms, which starves a writer among busy ones, and does not cover the switch
    to WAL.
    """
    deadline = time.monotonic() + wait
    pause = 0.0002
    while _lock.acquire(timeout=min(max(deadline - time.monotonic(), 0), 3600)):
        try:
            return _attempt(_connection(path), work, access)
        except sqlite3.Error as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code not in _CONTENDED:
                _close(path)  # so that a repaired file is seen
                raise _failure(path, _CAUSES.get(code, str(error))) from error
        except OSError as error:
            raise _failure(path, error.strerror or str(error)) from error
        except (ValueError, TypeError) as error:  # a row that is not what we wrote
            raise _failure(path, _DAMAGED) from error
        finally:
            _lock.release()
        if time.monotonic() >= deadline:
            break
        time.sleep(pause)
        pause = min(pause * 1.5, 0.005)
    raise _failure(path, _CAUSES[sqlite3.SQLITE_BUSY])


def _failure(path: str, cause: str) -> StoreError:
    return StoreError(one_line(f"cannot use the store {path}: {cause}", 600))


def _attempt(connection: sqlite3.Connection, work: Callable[[sqlite3.Connection], _T], access: Access) -> _T:
    if access == "bare":
        return work(connection)
    if access == "durable":
        connection.execute("PRAGMA synchronous = FULL")
    try:
        connection.execute(_BEGIN[access])
        result = work(connection)
        connection.execute("COMMIT")
        return result
    finally:
        if connection.in_transaction:
            connection.rollback()
        if access == "durable":
            connection.execute("PRAGMA synchronous = NORMAL")


def _connection(path: str) -> sqlite3.Connection:
    try:
        inode = os.stat(path).st_ino
    except FileNotFoundError:
        inode = None
    if path in _open:
        if _open[path][1] == inode:
            return _open[path][0]
        _close(path)  # the file was deleted or replaced, and writing to the old one would lose everything
    if len(_open) >= _MAX_OPEN:
        _close(next(iter(_open)))
    if inode is None:
        private_folder(os.path.dirname(path))
        os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))  # SQLite gives its side files the same mode
        inode = os.stat(path).st_ino
    connection = sqlite3.connect(path, timeout=0, isolation_level=None, check_same_thread=False)
    try:
        connection.execute("PRAGMA synchronous = NORMAL")
        connection.execute("PRAGMA fullfsync = ON")  # a plain fsync on macOS stops at the drive's cache
        connection.execute("PRAGMA journal_size_limit = 8388608")
        upgrade(connection, path)
    except BaseException:
        connection.close()
        raise
    _open[path] = connection, inode
    return connection


def _close(path: str) -> None:
    if entry := _open.pop(path, None):
        entry[0].close()


def _hold_closed() -> None:
    """A child must not inherit a connection: it would believe that it holds its parent's file locks."""
    _lock.acquire()
    for path in list(_open):
        _close(path)


@atexit.register
def close_all() -> None:
    """Fold the write-ahead log into the file and let go of it. The next transaction opens it again."""
    _hold_closed()
    _lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_hold_closed, after_in_parent=_lock.release, after_in_child=_lock.release)
