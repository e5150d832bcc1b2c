"""Telling the user of a fault."""

import sys
from contextlib import suppress

from .._model._text import one_line


def complain(problem: object) -> None:
    pass_on(f"dot-reflex: {one_line(str(problem), 1000)}\n")


def pass_on(lines: str) -> None:
    """Standard output belongs to the reply."""
    with suppress(OSError, ValueError):
        print(lines, end="", file=sys.stderr, flush=True)
