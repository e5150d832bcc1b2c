"""A notebook cell as a plain program. Left as it is, one `!` or `%` line would make the whole cell unreadable."""

import re

from .._model._regex import lazy

_CELL_MAGIC = lazy(r"\s*+%%(\w++)[^\n]*+\n")
_LINE_MAGIC = lazy(r"^([ \t]*+(?:\w++ *+= *+)?)(!!?+(?!=)|%%?+(?=[a-z]))(.++)$", re.MULTILINE)
_SHELLS = ("bash", "sh", "sx", "system")
_RUN_AS_PYTHON = ("time", "timeit", "capture", "prun", "python", "python3")
_ALIASES = ("rm", "rmdir", "mv", "cp", "mkdir")


def as_program(cell: str) -> tuple[str, str]:
    """The interpreter and its code."""
    magic = _CELL_MAGIC().match(cell)
    if magic and magic[1] not in _RUN_AS_PYTHON:
        return ("bash", cell[magic.end() :]) if magic[1] in _SHELLS else ("python", cell)
    return "python", _LINE_MAGIC().sub(_as_python, cell)


def _as_python(line: re.Match[str]) -> str:
    start, mark, command = line.groups()
    if mark.startswith("!") or command.split()[0] in _ALIASES:
        return f"{start}system({command!r})"
    return f"{start}None"
