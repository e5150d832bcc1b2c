"""Connections to one database. A process holds one pool for each address, however many stores it makes."""

import asyncio
import atexit
import os
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg_pool import AsyncConnectionPool, ConnectionPool

from ..._model._errors import InputError, StoreError
from ..._model._text import one_line
from ._connection import AsyncConnection, Connection, Silence, Value
from ._format import upgrade

_T = TypeVar("_T")

_SECONDS_TO_RETRY = 0.1
_SLOW_SECONDS = 1.0  # a failure that takes longer is too dear to meet on every event
# So that a host which has vanished is noticed. The address may say otherwise.
_DEFAULTS = {
    "application_name": "dot-reflex",
    "client_encoding": "utf8",
    "connect_timeout": 5,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "keepalives_count": 3,
    "tcp_user_timeout": 10_000,
}
_SESSION = "SET lock_timeout = '5s'; SET default_transaction_isolation = 'read committed'"

_pools: dict[tuple[str, int], "Pool"] = {}
_inherited: list[ConnectionPool[Connection]] = []  # a child must neither use nor close its parent's connections


class Pool:
    """It connects when it is first used, and again after any connection is lost."""

    def __init__(self, url: str, size: int) -> None:
        try:
            given = conninfo_to_dict(url)
        except (psycopg.Error, ValueError):  # libpq's message quotes the address, password and all
            raise InputError("store is not a valid PostgreSQL URL; check its options, and its %-escapes") from None
        if not str(given.get("port") or "").replace(",", "").isdigit() and given.get("port"):
            raise InputError("store is not a valid PostgreSQL URL: its port is not a number")
        self._options: dict[str, Any] = {**_DEFAULTS, **given, "autocommit": True, "prepare_threshold": None}
        self._secrets = [str(value) for name, value in given.items() if "password" in name and value]
        place = f"{given.get('host', '')}:{given.get('port', '')}".rstrip(":")
        self.shown = f"postgresql://{place}/{given.get('dbname', '')}"
        self._size, self._lock = size, threading.Lock()
        self._pool: ConnectionPool[Connection] | None = None
        self._on_loops: dict[asyncio.AbstractEventLoop, AsyncConnectionPool[AsyncConnection]] = {}
        self._is_up = False  # only then is a failure worth waiting out
        self._outage: StoreError | None = None  # while a thread waits for a silent server, all else fails at once
        self._silent_at = 0.0

    def run(self, work: Callable[[Connection], _T], wait: float, patience: float) -> _T:
        """`work` must be safe to repeat: it is tried again for `wait` seconds if the connection is lost.

        A server may be silent for the longer of `wait` and `patience`.
        """
        started = time.monotonic()
        while True:
            pool = self._pool
            try:
                pool = pool or self._open()
                connection = pool.getconn(max(wait, _SLOW_SECONDS))
                try:
                    connection.patience = max(wait, patience, _SLOW_SECONDS)
                    result = work(connection)
                finally:
                    pool.putconn(connection)
                self._is_up = True
                return result
            except psycopg.Error as error:
                is_passing = isinstance(error, psycopg.OperationalError)
                if isinstance(error, Silence):
                    self._wait_out(error)
                if is_passing and (error.sqlstate or "08").startswith(("08", "57P")):
                    self._discard(pool)  # its other connections are dead too, and it would reconnect ever more slowly
                if not (is_passing and self._is_up and time.monotonic() < started + wait):
                    self._is_up = self._is_up and not is_passing
                    raise self._failure(error) from None
            time.sleep(_SECONDS_TO_RETRY)

    def is_open_on_this_loop(self) -> bool:
        return asyncio.get_running_loop() in self._on_loops

    async def changes_a_row(self, query: bytes, values: Sequence[Value], wait: float) -> bool:
        """One try on the event loop. After a failure, which is False, `run` knows how to go on."""
        pool = self._on_loops[asyncio.get_running_loop()]
        if not (self._is_up and self._pool):
            return False
        try:
            connection = await pool.getconn(_SLOW_SECONDS)
            try:
                if connection.opened < self._silent_at:  # it may lead to a server that has been replaced
                    await connection.close()
                    return False
                connection.patience = max(wait, _SLOW_SECONDS)
                return bool((await connection.wait(connection.statement(query, values))).command_tuples)
            finally:
                await pool.putconn(connection)
        except Silence as error:
            self._wait_out(error)
            await asyncio.to_thread(self._discard, self._pool)
        except psycopg.Error:
            pass
        return False

    async def open_on_this_loop(self) -> None:
        async def configure(connection: AsyncConnection) -> None:
            await connection.execute(_SESSION)

        if not self.is_open_on_this_loop():
            pool = AsyncConnectionPool(connection_class=AsyncConnection, configure=configure, **self._pool_options())
            await pool.open()
            self._on_loops[asyncio.get_running_loop()] = pool

    async def close_on_this_loop(self) -> None:
        if pool := self._on_loops.pop(asyncio.get_running_loop(), None):
            await pool.close()

    def close(self) -> None:
        self._outage = None
        self._discard(self._pool, seconds=1)

    def _pool_options(self) -> dict[str, Any]:
        return {"kwargs": self._options, "min_size": 1, "max_size": self._size, "open": False, "reconnect_timeout": 4}

    def _open(self) -> ConnectionPool[Connection]:
        def configure(connection: Connection) -> None:
            connection.execute(_SESSION)

        with self._lock:
            if outage := self._outage:
                raise StoreError(str(outage))
            if self._pool is None:
                self._prepare()
                pool = ConnectionPool(connection_class=Connection, configure=configure, **self._pool_options())
                pool.open(wait=True, timeout=Connection.patience)  # or it grows, and one caller alternates between two
                self._pool, self._is_up = pool, True
            return self._pool

    def _prepare(self) -> None:
        """On a connection of its own, since a pool would keep to itself why it cannot connect."""
        started = time.monotonic()
        try:
            with Connection.connect(**self._options) as connection:
                upgrade(connection)
        except StoreError as error:
            raise self._failure(error) from None
        except psycopg.Error as error:
            if time.monotonic() > started + _SLOW_SECONDS:
                self._wait_out(error)
            raise

    def _wait_out(self, error: psycopg.Error) -> None:
        """Knock from a thread of its own, until the server answers or refuses at once."""

        def knock() -> None:
            while self._outage is outage:
                started = time.monotonic()
                try:
                    with Connection.connect(**self._options) as connection:
                        connection.execute("SELECT")  # a proxy may answer for a server that does not
                except psycopg.Error:
                    if time.monotonic() > started + _SLOW_SECONDS:
                        continue
                self._outage = None

        self._silent_at = time.monotonic()
        if self._outage is None:
            outage = self._outage = self._failure(error)
            threading.Thread(target=knock, daemon=True, name="dot-reflex outage").start()

    def _discard(self, pool: ConnectionPool[Connection] | None, seconds: float = 0.1) -> None:
        with self._lock:
            if pool is None or pool is not self._pool:
                return
            self._pool = None
        pool.close(seconds)

    def _failure(self, error: Exception) -> StoreError:
        cause = getattr(getattr(error, "diag", None), "message_primary", None) or str(error)  # a detail may quote a row
        for secret in self._secrets:
            cause = cause.replace(secret, "***")
        return StoreError(one_line(f"cannot use the store {self.shown}: {cause}", 600))

    def _after_fork(self) -> None:
        _inherited.extend(filter(None, [self._pool]))
        self._lock, self._pool, self._on_loops, self._outage = threading.Lock(), None, {}, None


def pool_for(url: str, size: int) -> Pool:
    return _pools.get((url, size)) or _pools.setdefault((url, size), Pool(url, size))


@atexit.register
def _close_all() -> None:
    for pool in list(_pools.values()):
        pool.close()


def _after_fork() -> None:
    for pool in _pools.values():
        pool._after_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
