"""The hook's end of the socket. Every hook imports this first, so it imports next to nothing.

A worker greets with its process id on a line. The hook sends fields that end in NUL (their number, its folder, the
request) and then a body. The worker sends a BEAT twice a second while it works, and then ANSWER, a line of JSON, and
what it wrote to standard error. It hands a request back by closing.
"""

import os
import sys
import time
from _blake2 import blake2s
from _socket import SHUT_WR, socket

from ..._host._folders import state_folder
from ..._host._process import PYTHON

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

BEAT, ANSWER = b".", b"="
# These differ between the hooks of one session, and nothing that the resident process does depends on them.
PASSING = (
    *("_", "PWD", "OLDPWD", "SHLVL", "TRACEPARENT", "TRACESTATE"),
    *("CLAUDE_ENV_FILE", "CLAUDE_EFFORT", "OPENHANDS_EVENT_TYPE", "OPENHANDS_TOOL_NAME"),
)
_PROTOCOL = 2
_LONGEST_SILENCE = 2.0
_LARGEST_BODY = 2**20  # a larger one gains little, and can keep a worker silent until it is taken for hung


class Resident:
    """Each environment has its own, which was started in it. So none is ever sent, or can be forged."""

    def __init__(self, seconds: float) -> None:
        """`seconds` is how long one request may take."""
        self._seconds = seconds
        self.is_listening = False
        self.folder, self.name = os.path.join(state_folder(), "resident"), _name()

    @property
    def path(self) -> str:
        return os.path.join(self.folder, self.name)

    def ask(self, fields: list[str], body: bytes) -> bytes | None:
        """A line of JSON. None if the hook must do it itself, and then no worker is at it any more."""
        from _socket import AF_UNIX

        if len(body) > _LARGEST_BODY:
            return None
        connection, worker = socket(AF_UNIX), 0
        try:
            connection.settimeout(min(_LONGEST_SILENCE, self._seconds / 2))
            self.reach(connection.connect, self.name)
            worker = int(connection.recv(32))
            self.is_listening = True
            fields = [os.getcwd(), *fields]
            connection.sendall(b"".join(os.fsencode(field) + b"\0" for field in (str(len(fields)), *fields)) + body)
            connection.shutdown(SHUT_WR)
            line, is_whole, printed = self._received(connection).lstrip(BEAT).partition(b"\n")
        except TimeoutError:
            self._give_up_on(worker)
            return None
        except (OSError, ValueError):
            return None
        finally:
            connection.close()
        if not (is_whole and line.startswith(ANSWER)):
            return None
        if printed:
            from .._complaining import pass_on

            pass_on(printed.decode(errors="replace"))
        return line[1:] + b"\n"

    def reach(self, method: "Callable[[str], None]", name: str) -> None:
        """Bind or connect from inside the folder, since a socket's address has room for only about 100 bytes."""
        folder = os.stat(self.folder)
        if folder.st_uid != os.getuid() or folder.st_mode & 0o077:
            raise PermissionError(f"{self.folder} is open to other users")
        os.chdir(here := os.getcwd())  # fails now if there would be no way back
        os.chdir(self.folder)
        try:
            method(name)
        finally:
            os.chdir(here)

    def dismiss(self, *others: str) -> None:
        """This one, and those with these names. Each leaves when it finds that its socket has gone."""
        from contextlib import suppress

        self.is_listening = False
        for name in (self.name, *others):
            with suppress(OSError):
                os.remove(os.path.join(self.folder, os.path.basename(name)))

    def _received(self, connection: socket) -> bytes:
        parts, deadline = [], time.monotonic() + self._seconds
        while part := connection.recv(2**16):
            parts.append(part)
            if time.monotonic() > deadline:
                connection.settimeout(0.001)  # if this hook was suspended, the worker may have finished long ago
        return b"".join(parts)

    def _give_up_on(self, worker: int) -> None:
        """A worker may hold the session's lock. It is alive, since its end of the connection is open."""
        from contextlib import suppress
        from signal import SIGKILL

        if worker > 1:
            with suppress(OSError):
                os.kill(worker, SIGKILL)
        else:
            self.dismiss()


def find_resident(seconds: float) -> Resident | None:
    """None where there can be none."""
    try:
        return None if sys.platform == "win32" else Resident(seconds)
    except OSError:
        return None


def _name() -> str:
    variables = sorted(item for item in os.environb.items() if os.fsdecode(item[0]) not in PASSING)
    # A container may share the folder, and yet see other files and other process ids.
    spaces = [os.readlink(link) for link in ("/proc/self/ns/mnt", "/proc/self/ns/pid") if os.path.islink(link)]
    identity = _PROTOCOL, PYTHON, __file__, os.uname().nodename, spaces, variables
    return blake2s(repr(identity).encode(errors="surrogatepass"), digest_size=12).hexdigest()
