"""The ends of the files that a program writes as it goes, for what its payloads leave out."""

import json
import os
from collections.abc import Iterator, Mapping

from .model import Payload

_SHORT_TAIL, _LONG_TAIL = 2**17, 2**23


def tail_of(path: str, length: int = _SHORT_TAIL) -> str:
    """Empty if the file cannot be read."""
    try:
        if not os.path.isfile(path):
            return ""
        with open(path, "rb") as file:
            file.seek(max(file.seek(0, os.SEEK_END) - length, 0))
            return file.read(length).decode(errors="replace")
    except OSError:
        return ""


def rows_with(path: str, word: str) -> Iterator[Payload]:
    """A JSON Lines file's rows that hold this string, newest first. Those near the end may come twice."""
    quoted = json.dumps(word)
    for length in (_SHORT_TAIL, _LONG_TAIL):  # the row is nearly always in the first
        for line in reversed(tail_of(path, length).split("\n")):
            try:
                row = json.loads(line) if quoted in line else None
            except (ValueError, RecursionError):
                continue
            if isinstance(row, Mapping):
                yield row
