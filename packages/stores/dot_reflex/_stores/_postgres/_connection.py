"""A connection that gives up on a silent server, and statements that go straight to libpq.

A cursor takes longer to adapt the values of an event than the server takes to commit them.
"""

import os
import time
from collections.abc import Sequence
from typing import Any, TypeVar

import psycopg
from psycopg import generators
from psycopg.abc import PQGen
from psycopg.adapt import Transformer
from psycopg.pq import ExecStatus, Format
from psycopg.pq.abc import PGresult

_T = TypeVar("_T")
Value = str | bytes | float | None
Row = tuple[Any, ...]


class Silence(psycopg.OperationalError):
    """The server is frozen, or packets are being dropped. What was sent may still be carried out."""


class _Statements(psycopg.BaseConnection[Row]):
    patience = 5.0  # seconds

    def __init__(self, *given: Any, **named: Any) -> None:
        super().__init__(*given, **named)
        self.opened = time.monotonic()
        self._names: dict[bytes, bytes] = {}

    def statement(self, query: bytes, values: Sequence[Value]) -> PQGen[PGresult]:
        """For `wait`. It is prepared once, and the server infers the types of `$1`, `$2` and so on."""
        if query not in self._names:
            self.pgconn.send_prepare(name := os.urandom(8).hex().encode(), query)
            yield from self._result()
            self._names[query] = name
        # Text goes as binary, since libpq would silently cut it at a NUL.
        formats = [isinstance(value, str | bytes) for value in values]
        sent = [value if value is None or isinstance(value, bytes) else str(value).encode() for value in values]
        self.pgconn.send_query_prepared(self._names[query], sent, formats, Format.BINARY)
        return (yield from self._result())

    def rows(self, result: PGresult) -> list[Row]:
        loader = Transformer(self)
        loader.set_pgresult(result)
        return loader.load_rows(0, result.ntuples, tuple)

    def _result(self) -> PQGen[PGresult]:
        results: list[PGresult] = yield from generators.execute(self.pgconn)
        if results[0].status not in (ExecStatus.COMMAND_OK, ExecStatus.TUPLES_OK):
            error = psycopg.errors.error_from_result(results[0])
            raise error if error.sqlstate else psycopg.OperationalError(str(error))  # libpq's own: the line is cut
        return results[0]

    def _patiently(self, steps: PQGen[_T]) -> PQGen[_T]:
        """psycopg resumes a step when the socket is ready, and ten times a second when it is not."""
        try:
            wanted, heard = next(steps), time.monotonic()
            while True:
                if ready := (yield wanted):
                    heard = time.monotonic()
                elif time.monotonic() > heard + self.patience:
                    raise Silence(f"it has not answered for {self.patience:g} s")
                wanted = steps.send(ready)
        except StopIteration as end:
            result: _T = end.value
            return result


class Connection(_Statements, psycopg.Connection[Row]):
    def wait(self, gen: PQGen[_T], *given: Any, **named: Any) -> _T:
        try:
            return super().wait(self._patiently(gen), *given, **named)
        except Silence:
            self.pgconn.finish()
            raise


class AsyncConnection(_Statements, psycopg.AsyncConnection[Row]):
    async def wait(self, gen: PQGen[_T], *given: Any, **named: Any) -> _T:
        try:
            return await super().wait(self._patiently(gen), *given, **named)
        except Silence:
            self.pgconn.finish()
            raise
