"""Terminal escapes, which can stand between a name and its value or in the middle of either."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator

from ._spans import Span, compiled

_SPELLINGS = ("\x1b", "\\u001b", "\\u001B", "\\x1b", "\\x1B", "\\033", "\\e[", "^[")
_ESCAPE = r"""(?x) (?: \x1b | \\u001[bB] | \\x1[bB] | \\033 | \\e | \^\[ )
    (?: \[ [0-9;:?]{0,60}+ [A-Za-z]            # a colour, or a move of the cursor
      | \( B                                   # what `tput sgr0` adds
      | \] 8;; (?= \x07 | \x1b\\ ) (?: \x07 | \x1b\\ ) )  # the end of a link
"""


def has_escapes(text: str) -> bool:
    return "\x1b" in text or ("[" in text and any(spelling in text for spelling in _SPELLINGS))


def without_escapes(text: str) -> str:
    return compiled(_ESCAPE).sub("", text) if has_escapes(text) else text


def as_it_shows(text: str, find: Callable[[str], Iterator[Span]]) -> Iterator[Span]:
    """What `find` finds in the text as a terminal shows it, as spans of `text`."""
    places, removed = [], [0]  # where each escape was in the shown text, and how much had gone by then
    for escape in compiled(_ESCAPE).finditer(text):
        places.append(escape.start() - removed[-1])
        removed.append(removed[-1] + len(escape[0]))
    for start, end, kind in find(without_escapes(text)):
        yield start + removed[bisect_right(places, start)], end + removed[bisect_left(places, end)], kind
