"""Asking a person at a terminal."""

import sys
import threading
import time

from .._model._event_log import as_text
from .._model._text import plain
from .._model._verdicts import Question

_KEYBOARD = threading.Lock()  # with two prompts showing, a yes could go to either


def ask_at_terminal(question: Question, seconds: float) -> bool:
    """Anything but a typed yes is a no, and so is having no terminal."""
    seconds = min(seconds, 1e6)
    deadline = time.monotonic() + seconds
    if not (sys.stdin and sys.stdin.isatty() and _KEYBOARD.acquire(timeout=seconds)):
        return False
    try:
        return _prompt(question, max(0, deadline - time.monotonic()))
    finally:
        _KEYBOARD.release()


def _prompt(question: Question, seconds: float) -> bool:
    values = {name: as_text(value) for name, value in (question.arguments or {}).items()}
    unseen = "".join(f"  {name}: {value}\n" for name, value in values.items() if value not in question.text)
    print(plain(f"\ndot-reflex: {question.text}\n{unseen}Allow this once? [y/N] "), end="", file=sys.stderr, flush=True)
    if sys.platform != "win32":
        import select

        # A reader left waiting would take the answer meant for the next question.
        if not select.select([sys.stdin], [], [], seconds)[0]:
            return False
    return sys.stdin.readline().strip().lower() in ("y", "yes")
