"""Exactly one reply, in time. The programs run a call whose hook does not answer."""

import json
import os
import signal
import time
from _thread import allocate_lock, start_new_thread
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NoReturn

from .._model._errors import ReflexError
from ._complaining import complain

_replying = allocate_lock()


def reply_and_exit(output: int, reply: dict[str, Any]) -> NoReturn:
    """Skips the interpreter's clean-up, which is slow, and which a stuck thread could hold up."""
    _replying.acquire()  # never released: a second caller waits here for the end
    with suppress(OSError), open(output, "wb") as stream:
        stream.write(json.dumps(reply).encode() + b"\n")
    os._exit(0)


def reply_after(seconds: float, output: int, reply: Callable[[], dict[str, Any] | None]) -> None:
    def wait() -> None:
        time.sleep(seconds)
        if (late := reply()) is not None:
            complain("the hook ran out of time")
            reply_and_exit(output, late)

    start_new_thread(wait, ())


def interrupt_after(seconds: float) -> None:
    """Whatever is slow, such as a check, then fails as it might anyway, and the verdict is still recorded."""

    def interrupt(number: int, frame: object) -> None:
        raise ReflexError("the hook's deadline has come")

    if hasattr(signal, "setitimer"):
        signal.signal(signal.SIGALRM, interrupt)
        signal.setitimer(signal.ITIMER_REAL, seconds)
