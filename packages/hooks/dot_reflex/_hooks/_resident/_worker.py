"""A worker's end of the socket: one request at a time, with signs of life."""

import json
import os
import socket
import threading
import time
from contextlib import redirect_stderr, suppress
from io import StringIO

from ..._stores._database import close_all
from ._client import ANSWER, BEAT
from ._one_write import HandBack
from ._requests import answer

_BEAT_SECONDS = 0.5
_READ_SECONDS = 5


class _Pulse:
    """Tells a waiting hook that its worker is slow and not hung, and ends a worker that nobody waits for."""

    def __init__(self) -> None:
        self._connection: socket.socket | None = None
        self._lock, self._has_work = threading.Lock(), threading.Event()
        threading.Thread(target=self._beat, daemon=True).start()

    def send_to(self, connection: socket.socket | None) -> None:
        with self._lock:
            self._connection = connection
            (self._has_work.set if connection else self._has_work.clear)()

    def _beat(self) -> None:
        while self._has_work.wait():
            time.sleep(_BEAT_SECONDS)
            with self._lock:
                try:
                    if self._connection:
                        self._connection.send(BEAT)
                except OSError:
                    os._exit(0)


def work(line: socket.socket) -> None:
    pulse = _Pulse()
    with suppress(OSError):
        while handed := socket.recv_fds(line, 1, 1)[1]:
            with socket.socket(fileno=handed[0]) as connection, suppress(OSError):
                _serve(connection, pulse)
            os.chdir("/")  # a folder that is in use cannot be unmounted
            line.send(b".")
    close_all()


def _serve(connection: socket.socket, pulse: _Pulse) -> None:
    connection.settimeout(_READ_SECONDS)
    connection.sendall(b"%d\n" % os.getpid())
    request = b"".join(iter(lambda: connection.recv(2**16), b""))
    pulse.send_to(connection)
    try:
        count, rest = request.split(b"\0", 1)
        folder, *fields, body = rest.split(b"\0", int(count))
        os.chdir(folder)
        with redirect_stderr(StringIO()) as printed:
            reply = json.dumps(answer(list(map(os.fsdecode, fields)), body))
    except (HandBack, Exception):  # the hook meets the same fault, and knows what to do about it
        return
    finally:
        pulse.send_to(None)
    connection.sendall(ANSWER + f"{reply}\n{printed.getvalue()}".encode(errors="replace"))
