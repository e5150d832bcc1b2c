"""A store that any number of replicas share."""

import json
import logging
import threading
import time
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import count
from typing import Self

from ..._host._store_address import checked_address
from ..._model._errors import InputError, ReflexError, StoreError
from ..._model._settings import Receipts
from .._retention import DAY, MAX_TOMBSTONES
from .._rows import QuestionRow, ReceiptRow, RunRow, Tombstone, Write
from .._store import Store

try:
    from ._connection import Connection, Row, Value
    from ._pool import pool_for
except ImportError as error:
    raise ReflexError(f'a PostgreSQL store needs {error.name or "libpq"}: install the "postgres" extra') from error

_SWEEP_SECONDS = 3600
_MOST_TOMBSTONES = 100 * MAX_TOMBSTONES
_MOST_ROWS_SPELT_OUT = 4  # a statement for each number of receipts; more go as JSON, which is slower to read
_MANY_RECEIPTS = 2000  # as in a copy of a long run
_SECONDS_TO_SCAN = 120  # the server may be silent for so long over work that grows with the store

_RUN = ", ".join(RunRow._fields)
_QUESTION = ", ".join(QuestionRow._fields)
_RECEIPT_TYPES = ("bigint", "integer", "float8", "text", "text", "text")


def _places(fields: Sequence[str]) -> str:
    return ", ".join(f"${n}::text::jsonb" if name == "labels" else f"${n}" for n, name in enumerate(fields, 1))


@cache
def _writing(is_new: bool, receipts: int) -> bytes:
    """One statement, so one round trip and one commit. It changes no row unless the run's is as it was."""
    row, place = _places(RunRow._fields), map("${}".format, count(len(RunRow._fields) + 1))
    if is_new:
        run = f"INSERT INTO dot_reflex_runs VALUES ({row}, {next(place)}) ON CONFLICT DO NOTHING"
    else:
        run = f"""UPDATE dot_reflex_runs SET ({_RUN}) = ({row}), state = coalesce({next(place)}, state)
            WHERE id = $1 AND stamp = {next(place)}"""
    if not receipts:
        return run.encode()
    if receipts > _MOST_ROWS_SPELT_OUT:
        fields = ", ".join(f"(item ->> {index})::{kind}" for index, kind in enumerate(_RECEIPT_TYPES))
        rows = f"SELECT {fields} FROM json_array_elements({next(place)}::text::json) AS item"
    else:
        spelt = (", ".join(f"{next(place)}::{kind}" for kind in _RECEIPT_TYPES) for _ in range(receipts))
        rows = f"VALUES ({'), ('.join(spelt)})"
    return f"WITH run AS ({run} RETURNING id) INSERT INTO dot_reflex_receipts SELECT * FROM run, ({rows}) r".encode()


def _statement(write: Write) -> tuple[bytes, list[Value]]:
    old, new, receipts = write.old, write.new, write.receipts
    state = None if write.state is None else write.state.encode(errors="surrogatepass")
    labels = json.dumps(dict(new.labels)) if new.labels else "{}"
    values: list[Value] = [*new[:-1], labels, state, *((old.stamp,) if old else ())]
    if len(receipts) > _MOST_ROWS_SPELT_OUT:
        values.append(json.dumps(list(receipts)))
    else:
        for receipt in receipts:
            values += receipt
    return _writing(old is None, min(len(receipts), _MOST_ROWS_SPELT_OUT + 1)), values


class PostgresStore(Store):
    """Making one does no I/O. It holds up to `connections` open, and waits `wait` seconds for a lost or silent server.

    Under an event loop it works in threads. Inside `async with store:`, commits are made on that loop, with a second
    pool of the same size.
    """

    def __init__(self, url: str, settings: Receipts = Store.settings, *, connections: int = 8, wait: float = 5) -> None:
        url = checked_address(url)
        if not url.startswith("postgres"):
            raise InputError("a PostgreSQL store's URL starts with postgresql://")
        if connections < 1:
            raise InputError("a PostgreSQL store needs at least one connection")
        self.settings, self.wait = settings, wait
        self._pool = pool_for(str.__str__(url), connections)
        self._sweep_at = time.monotonic() + _SWEEP_SECONDS

    def __repr__(self) -> str:
        return self._pool.shown

    async def __aenter__(self) -> Self:
        await self._pool.open_on_this_loop()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._pool.close_on_this_loop()

    def close(self) -> None:
        """Close the connections. The next use opens them again."""
        self._pool.close()

    def read_run(self, run: str) -> RunRow | None:
        return next(map(RunRow._make, self._select(f"SELECT {_RUN} FROM dot_reflex_runs WHERE id = $1", run)), None)

    def load_state(self, run: str) -> str | None:
        rows = self._select("SELECT state FROM dot_reflex_runs WHERE id = $1 AND state IS NOT NULL", run)
        return str(rows[0][0], errors="surrogatepass") if rows else None

    def read_receipts(self, run: str) -> list[ReceiptRow]:
        query = "SELECT seq, version, time, kind, hash, body FROM dot_reflex_receipts WHERE run = $1 ORDER BY seq"
        return [*map(ReceiptRow._make, self._select(query, run))]

    def find_runs(self, labels: Mapping[str, str], limit: int | None = None) -> list[RunRow]:
        query = f"SELECT {_RUN} FROM dot_reflex_runs WHERE labels @> $1::text::jsonb ORDER BY last DESC, id LIMIT $2"
        return [*map(RunRow._make, self._select(query, json.dumps(dict(labels)), limit, scans=True))]

    def write_run(self, write: Write) -> bool:
        self._sweep_if_due()
        return self._changes_a_row(*_statement(write), scans=len(write.receipts) > _MANY_RECEIPTS)

    def writes_on_this_loop(self) -> bool:
        return self._pool.is_open_on_this_loop()

    async def awrite_run(self, write: Write) -> bool:
        self._sweep_if_due()
        return await self._pool.changes_a_row(*_statement(write), self.wait)

    def drop_run(self, tombstone: Tombstone) -> bool:
        def drop(connection: Connection) -> bool:
            run = (tombstone.run,)
            with connection.transaction():
                found = connection.execute("SELECT head FROM dot_reflex_runs WHERE id = %s FOR UPDATE", run).fetchone()
                if found and found[0] != tombstone.head:
                    return False
                query = "INSERT INTO dot_reflex_tombstones VALUES (DEFAULT, %s, %s, %s, %s, %s) RETURNING number"
                oldest = connection.execute(query, tombstone).fetchall()[0][0] - _MOST_TOMBSTONES
                connection.execute("DELETE FROM dot_reflex_tombstones WHERE number <= %s", (oldest,))
                connection.execute("DELETE FROM dot_reflex_runs WHERE id = %s", run)
                connection.execute("DELETE FROM dot_reflex_receipts WHERE run = %s", run)
                connection.execute("DELETE FROM dot_reflex_questions WHERE run = %s", run)
            return True

        return self._pool.run(drop, self.wait, _SECONDS_TO_SCAN)

    def tombstones(self, run: str | None = None) -> list[Tombstone]:
        which, values = ("", ()) if run is None else ("WHERE run = $1", (run,))
        query = f"SELECT {', '.join(Tombstone._fields)} FROM dot_reflex_tombstones {which} ORDER BY number DESC"
        return [*map(Tombstone._make, self._select(query, *values))]

    def read_question(self, id: str) -> QuestionRow | None:
        return next(map(QuestionRow._make, self._select("SELECT * FROM dot_reflex_questions WHERE id = $1", id)), None)

    def find_questions(self, *, unanswered: bool) -> list[QuestionRow]:
        which = "WHERE approved IS NULL" if unanswered else ""
        return [*map(QuestionRow._make, self._select(f"SELECT * FROM dot_reflex_questions {which} ORDER BY asked"))]

    def write_question(self, old: QuestionRow | None, new: QuestionRow) -> bool:
        places = _places(QuestionRow._fields)
        if old is None:
            query = f"INSERT INTO dot_reflex_questions VALUES ({places}) ON CONFLICT DO NOTHING"
            return self._changes_a_row(query.encode(), new)
        query = f"""UPDATE dot_reflex_questions SET ({_QUESTION}) = ({places})
            WHERE id = $1 AND approved IS NOT DISTINCT FROM ${len(new) + 1} AND used = ${len(new) + 2}"""
        return self._changes_a_row(query.encode(), (*new, old.approved, old.used))

    def check_writable(self) -> None:
        """A standby, a read-only session and a role without the right all refuse this, though it changes no row."""
        self._changes_a_row(b"UPDATE dot_reflex_runs SET stamp = stamp WHERE false", ())

    def _chains(self) -> list[str]:
        query = "SELECT id FROM dot_reflex_runs WHERE receipts > 0 UNION SELECT DISTINCT run FROM dot_reflex_receipts"
        return [name for (name,) in self._select(query, scans=True)]

    def _sweep_if_due(self) -> None:
        if time.monotonic() > self._sweep_at:
            self._sweep_at = time.monotonic() + _SWEEP_SECONDS
            threading.Thread(target=self._sweep, daemon=True, name="dot-reflex sweep").start()

    def _sweep(self) -> None:
        try:
            query = f"SELECT {_RUN} FROM dot_reflex_runs WHERE last + days * {DAY} <= $1 ORDER BY last DESC"
            self._prune([*map(RunRow._make, self._select(query, time.time(), scans=True))], None, None)
        except StoreError as error:
            logging.getLogger("dot_reflex").warning("old runs could not be pruned: %s", error)

    def _select(self, query: str, *values: Value, scans: bool = False) -> list[Row]:
        def select(connection: Connection) -> list[Row]:
            return connection.rows(connection.wait(connection.statement(query.encode(), values)))

        return self._pool.run(select, self.wait, scans * _SECONDS_TO_SCAN)

    def _changes_a_row(self, query: bytes, values: Sequence[Value], *, scans: bool = False) -> bool:
        def change(connection: Connection) -> bool:
            return bool(connection.wait(connection.statement(query, values)).command_tuples)

        return self._pool.run(change, self.wait, scans * _SECONDS_TO_SCAN)
