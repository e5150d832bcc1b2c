"""Running the service under uvicorn."""

import asyncio
from typing import Any

import h11
import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.h11_impl import H11Protocol

HEADER_SECONDS = 10.0
_KEEP_ALIVE_SECONDS = 75  # longer than our client keeps an idle connection, so that the client closes first


class _ImpatientProtocol(H11Protocol):
    """Closes a connection whose headers do not arrive, or that dawdles over the body of a refused request.

    uvicorn times only the silence after a reply, and any byte stops that clock. Later bytes do not stop this one.
    """

    _closing: asyncio.TimerHandle | None = None

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._start_the_clock()

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        if self.conn.our_state in (h11.SEND_RESPONSE, h11.SEND_BODY):  # the application has a request
            self._stop_the_clock()
        else:
            self._start_the_clock()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_the_clock()
        super().connection_lost(exc)

    def _start_the_clock(self) -> None:
        if self._closing is None:
            self._closing = self.loop.call_later(HEADER_SECONDS, self.transport.close)

    def _stop_the_clock(self) -> None:
        if self._closing is not None:
            self._closing.cancel()
            self._closing = None


def server_for(app: ASGIApp) -> uvicorn.Server:
    return uvicorn.Server(
        uvicorn.Config(
            app, http=_ImpatientProtocol, ws="none", log_level="warning", timeout_keep_alive=_KEEP_ALIVE_SECONDS
        )
    )
