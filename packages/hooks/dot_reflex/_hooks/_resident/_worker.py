"""A worker's end of the socket: one request at a time, with signs of life."""

import json
import os
import select
import signal
import socket
import threading
import time
from contextlib import redirect_stderr, suppress
from io import StringIO

from ..._stores._database import close_all
from ..._stores._sqlite import SqliteStore
from ._client import ANSWER, BEAT
from ._one_write import HandBack
from ._requests import answer
from ._sources import Sources

_BEAT_SECONDS = 0.5
_READ_SECONDS = 5
_STUCK_SECONDS = 4  # longer than a hook waits for a beat
_LOOK_SECONDS = 0.5


class _Pulse:
    """Tells a waiting hook that its worker is slow and not hung, and ends a worker that nobody waits for.

    Work that keeps even this thread from running, such as a regular expression, is ended by the alarm.
    """

    def __init__(self) -> None:
        self._connection: socket.socket | None = None
        self._lock, self._has_work = threading.Lock(), threading.Event()
        threading.Thread(target=self._beat, daemon=True).start()

    def send_to(self, connection: socket.socket | None) -> None:
        with self._lock:
            self._connection = connection
            (self._has_work.set if connection else self._has_work.clear)()
            signal.alarm(_STUCK_SECONDS if connection else 0)

    def _beat(self) -> None:
        while self._has_work.wait():
            time.sleep(_BEAT_SECONDS)
            with self._lock:
                try:
                    if self._connection:
                        self._connection.send(BEAT)
                        signal.alarm(_STUCK_SECONDS)
                except OSError:
                    os._exit(0)


def work(line: socket.socket) -> None:
    pulse, sources, store = _Pulse(), Sources(), ""
    with suppress(OSError):
        while _wait_for_work(line, sources, store) and (handed := socket.recv_fds(line, 1, 1)[1]):
            with socket.socket(fileno=handed[0]) as connection, suppress(OSError):
                _serve(connection, pulse)
            store = SqliteStore().path
            os.chdir("/")  # a folder that is in use cannot be unmounted
            line.send(b".")
            sources.add_the_new()
    close_all()


def _wait_for_work(line: socket.socket, sources: Sources, store: str) -> bool:
    """Waits for it. False if a module has changed meanwhile; the pool knows only those that it has loaded itself."""
    while not select.select([line], [], [], _LOOK_SECONDS)[0]:
        if not os.path.exists(store):
            close_all()  # while a deleted store is open, its side files make a new one fail as if the disk were full
        if sources.have_changed():
            return False
    return True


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
