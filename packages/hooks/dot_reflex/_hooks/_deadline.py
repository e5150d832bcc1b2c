"""Exactly one reply, in time. The programs run a call whose hook does not answer.

A hook that the resident process answers needs this too, so it imports what else it needs only when it does.
"""

import os
import time
from _thread import allocate_lock, start_new_thread

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, NoReturn


class Replier:
    """Its times count from when it was made."""

    def __init__(self, output: int) -> None:
        self._output, self._started, self._replying = output, time.monotonic(), allocate_lock()

    def send(self, reply: "dict[str, Any]") -> "NoReturn":
        import json

        self.send_line(json.dumps(reply).encode() + b"\n")

    def send_line(self, line: bytes) -> "NoReturn":
        """Skips the interpreter's clean-up, which is slow, and which a stuck thread could hold up."""
        self._replying.acquire()  # never released: a second caller waits here for the end
        try:
            with open(self._output, "wb") as stream:
                stream.write(line)
        finally:
            os._exit(0)

    def send_at(self, seconds: float, reply: "Callable[[], dict[str, Any] | None]") -> None:
        def wait() -> None:
            time.sleep(self._until(seconds))
            if (late := reply()) is not None:
                from ._complaining import complain

                complain("the hook ran out of time")
                self.send(late)

        start_new_thread(wait, ())

    def interrupt_at(self, seconds: float) -> None:
        """Whatever is slow, such as a check, then fails as it might anyway, and the verdict is still recorded."""
        import signal

        from .._model._errors import ReflexError

        def interrupt(number: int, frame: object) -> None:
            raise ReflexError("the hook's deadline has come")

        if hasattr(signal, "setitimer"):
            signal.signal(signal.SIGALRM, interrupt)
            signal.setitimer(signal.ITIMER_REAL, self._until(seconds))

    def _until(self, seconds: float) -> float:
        return max(self._started + seconds - time.monotonic(), 0.001)
