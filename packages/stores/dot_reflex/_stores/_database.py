"""Transactions on the SQLite file. A process holds one connection to it, however many stores it makes."""

import atexit
import os
import sqlite3
import time
from _thread import allocate_lock
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Literal, TypeVar

from .._host._folders import private_folder
from .._host._mounts import network_file_system
from .._model._errors import StoreError
from .._model._text import one_line
from ._format import check_version, upgrade
from ._log import Log

_T = TypeVar("_T")
Access = Literal["read", "write", "durable", "bare"]

_MAX_OPEN = 4
_BEGIN = {"read": "BEGIN", "write": "BEGIN IMMEDIATE", "durable": "BEGIN IMMEDIATE"}
_CONTENDED = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PROTOCOL)
_NO_ROOM = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
_DAMAGED = "it is damaged; move its folder aside to start a new one"
_MAKE_ROOM = "free some space, or drop old runs with `dot-reflex receipts prune --megabytes N`"
_CAUSES = {
    **dict.fromkeys(_CONTENDED, "another process keeps it locked"),
    sqlite3.SQLITE_FULL: f"the disk is full; {_MAKE_ROOM}",
    sqlite3.SQLITE_IOERR: f"the disk is full or failing; {_MAKE_ROOM}",
    sqlite3.SQLITE_READONLY: "it is read-only; set DOT_REFLEX_HOME to a folder that can be written",
    sqlite3.SQLITE_CANTOPEN: "it cannot be opened; check its permissions, or set DOT_REFLEX_HOME",
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_NOTADB: _DAMAGED,
}

_lock = allocate_lock()
_open: dict[str, tuple[sqlite3.Connection, int]] = {}  # by path, with the file's inode
_logs: dict[str, Log] = {}  # of those that an event loop has wanted to write to


class DiskFullError(StoreError):
    pass


def transact(
    path: str, work: Callable[[sqlite3.Connection], _T], access: Access, wait: float, pages: int | None = None
) -> _T:
    """Run `work` in one transaction (or none, if "bare"), trying again for `wait` seconds while others write.

    SQLite's own waiting backs off to 100 ms, which starves a writer among busy ones, and does not cover the switch
    to WAL. `pages` is about how many a write changes, if that is known.
    """
    deadline = time.monotonic() + wait
    pause = 0.0002
    while _lock.acquire(timeout=min(max(deadline - time.monotonic(), 0), 3600)):
        try:
            connection = _connection(path)
            log = None if access == "read" else _logs.get(path)
            return _attempt(connection, log.waiting(connection, work, pages) if log else work, access)
        except sqlite3.Error as error:
            code = _code(error)
            if code not in _CONTENDED:
                _close(path)  # so that a repaired file is seen
                if code in _NO_ROOM and access == "read":
                    with suppress(sqlite3.Error), closing(_alone(path)) as connection:
                        check_version(connection, path)
                        return _attempt(connection, work, access)
                kind = DiskFullError if code in _NO_ROOM else StoreError
                raise _failure(path, _CAUSES.get(code, str(error)), kind) from error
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


def transact_at_once(path: str, work: Callable[[sqlite3.Connection], bool], pages: int) -> bool:
    """Commit a small write, unless that would wait for a lock or a flush. False, and no change, if it was not made."""
    if not _lock.acquire(blocking=False):
        return False
    try:
        if path not in _open:
            return False
        connection, inode = _open[path]
        log = _logs.get(path) or _logs.setdefault(path, Log())
        return log.at_once(connection, lambda connection: os.stat(path).st_ino == inode and work(connection), pages)
    except (sqlite3.Error, OSError):  # `transact` meets the same fault, and names it
        return False
    finally:
        _lock.release()


def transact_in_place(path: str, work: Callable[[sqlite3.Connection], _T]) -> _T:
    """A write that needs no space, since its journal is in memory. A kill during the commit would damage the file."""
    with _lock:
        _close(path)
        try:
            with closing(_alone(path)) as connection:
                check_version(connection, path)
                (journal,) = connection.execute("PRAGMA journal_mode").fetchone()
                connection.execute("PRAGMA journal_mode = MEMORY")
                try:
                    return _attempt(connection, work, "write")
                finally:
                    connection.execute(f"PRAGMA journal_mode = {journal}")
        except sqlite3.Error as error:
            cause = "the disk is too full even to prune; free a few megabytes"
            if _code(error) in _CONTENDED:
                cause += ", or stop the other processes that use the store"
            raise _failure(path, cause, DiskFullError) from error


def _alone(path: str) -> sqlite3.Connection:
    """A connection that shuts all others out, and so does without the file that they share."""
    connection = sqlite3.connect(path, timeout=0, isolation_level=None)
    connection.execute("PRAGMA locking_mode = EXCLUSIVE")
    return connection


def _code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _failure(path: str, cause: str, kind: type[StoreError] = StoreError) -> StoreError:
    return kind(one_line(f"cannot use the store {path}: {cause}", 600))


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
        if network := network_file_system(path):
            _do_without_the_log(connection, path, network)
        upgrade(connection, path, "DELETE" if network else "WAL")
    except BaseException:
        connection.close()
        raise
    _open[path] = connection, inode
    return connection


def network_advice(path: str, network: str) -> str:
    return (
        f"{path} is on a network file system ({network}), where the store is slower, and safe only if the server's "
        "locks work; set DOT_REFLEX_HOME to a folder on a local disk"
    )


def _do_without_the_log(connection: sqlite3.Connection, path: str, network: str) -> None:
    """The write-ahead log needs memory that all writers share, so writers on two machines would damage the file."""
    is_new = not os.path.getsize(path)
    has_log = connection.execute("PRAGMA journal_mode").fetchone()[0] == "wal"
    if is_new or has_log:
        import logging

        logging.getLogger("dot_reflex").warning(network_advice(path, network))
    if has_log:
        with suppress(sqlite3.OperationalError):  # another process has it open; a later one will get its turn
            connection.execute("PRAGMA journal_mode = DELETE")


def _close(path: str) -> None:
    _logs.pop(path, None)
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
