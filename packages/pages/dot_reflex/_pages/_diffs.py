"""Edits as the lines of a diff."""

from collections.abc import Iterator, Sequence
from difflib import unified_diff
from typing import NamedTuple

from .._model._paths import path_kind
from .._model._text import clip, plain
from ._changes import Edit

_LINES_OF_AN_EDIT = 400
_LINES_COMPARED = 1000  # comparing takes quadratic time at worst
_LONGEST_LINE = 400
_HEADING_LINES = 3  # the room that a diff takes besides its lines
_PATCH_HEADERS = ("*** ", "@@", "diff --git ", "--- a/", "+++ b/", "--- /dev/null", "+++ /dev/null")


class Line(NamedTuple):
    kind: str  # "added", "removed", "place" or "same"
    text: str


class Diff(NamedTuple):
    event: int | None
    paths: tuple[str, ...]
    command: str
    lines: list[Line]
    added: int
    removed: int
    left_out: int
    lacks_the_old_text: bool


def diffs_of(edits: Sequence[Edit], room: int) -> Iterator[Diff]:
    """As many as fit in `room` lines, those of tests first."""
    for edit in sorted(edits, key=lambda edit: "test" not in map(path_kind, edit.paths)):
        if room <= 0:
            return
        lines = _lines(edit)
        shown = [Line(kind, plain(clip(text, _LONGEST_LINE))) for kind, text in lines[: min(room, _LINES_OF_AN_EDIT)]]
        room -= len(shown) + _HEADING_LINES
        added, removed = (sum(line.kind == kind for line in lines) for kind in ("added", "removed"))
        command, left_out = clip(edit.command, _LONGEST_LINE), len(lines) - len(shown)
        yield Diff(edit.event, edit.paths, command, shown, added, removed, left_out, edit.old is None)


def _lines(edit: Edit) -> list[Line]:
    if edit.patch:
        texts = edit.patch.splitlines()
        return [Line("place", text) if text.startswith(_PATCH_HEADERS) else _line(text) for text in texts]
    old, new = (edit.old or "").splitlines(), edit.new.splitlines()
    if max(len(old), len(new)) > _LINES_COMPARED:
        return [*(_line(f"-{text}") for text in old), *(_line(f"+{text}") for text in new)]
    # The file names and the first hunk's header go: line numbers within a snippet would mislead.
    texts = list(unified_diff(old, new, lineterm=""))[3:]
    return [Line("place", "…") if text.startswith("@@") else _line(text) for text in texts]


def _line(text: str) -> Line:
    return Line({"+": "added", "-": "removed"}.get(text[:1], "same"), text)
