"""Aider's edits, in each of its formats, as one call for each file."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from ... import ToolResult
from ...kit import result_event

Edit = Sequence[Any]  # a path, and then whatever the format needs
_Call = tuple[str, Mapping[str, Any]]


def call_for(edits: Sequence[Edit], resolve: Callable[[str], str]) -> _Call:
    """The tool and arguments that stand for all of a reply's edits to one file."""
    path = resolve(edits[0][0])
    match edits[0][1:]:
        case [str(), list() as lines]:  # the whole file
            return "write_file", {"path": path, "content": "".join(lines)}
        case [str(), str()]:  # search and replace
            pairs = [(old, new) for _, old, new in edits]
        case [list()]:  # unified diff hunks
            pairs = [(_side(hunk, " -"), _side(hunk, " +")) for _, hunk in edits]
        case [action] if hasattr(action, "chunks"):
            return _patch_call(path, action, resolve)
        case _:
            pairs = [("", str(edit[1:])) for edit in edits]
    if not any(old.strip() for old, _ in pairs):  # this makes the file, or adds to its end
        return "write_file", {"path": path, "content": "".join(new for _, new in pairs), "append": True}
    return "edit_file", {"path": path, "edits": _replacements(pairs)}


def _side(hunk: Sequence[str], marks: str) -> str:
    return "".join(line[1:] for line in hunk if line[:1] in marks)


def _replacements(pairs: Sequence[tuple[str, str]]) -> list[dict[str, str]]:
    return [{"old": old, "new": new} for old, new in pairs]


def _patch_call(path: str, action: Any, resolve: Callable[[str], str]) -> _Call:
    if action.type == "Delete":
        return "delete_file", {"path": path}
    if action.type == "Add":
        return "write_file", {"path": path, "content": action.new_content or ""}
    pairs = [("\n".join(chunk.del_lines), "\n".join(chunk.ins_lines)) for chunk in action.chunks]
    if action.move_path:
        return "move_file", {"source": path, "destination": resolve(action.move_path), "edits": _replacements(pairs)}
    return "edit_file", {"path": path, "edits": _replacements(pairs)}


class OpenEdit(NamedTuple):
    """A call that was let through, and its file as it was then."""

    id: str
    path: str
    before: bytes

    def result(self, outcome: object) -> ToolResult:
        """`outcome` is for the reply as a whole. Aider applies what it can, so only the file shows what took."""
        if isinstance(outcome, Exception) and content_of(self.path) == self.before:
            return result_event(self.id, outcome)
        said = outcome if isinstance(outcome, str) else f"Applied edit to {os.path.basename(self.path)}"
        return ToolResult(self.id, said, status="ok")

    def skipped(self) -> ToolResult:
        return ToolResult(self.id, "Aider did not apply this edit.", status="blocked")


def content_of(path: str) -> bytes:
    """A missing file reads as empty, because Aider makes a new file before it knows that the edit applies."""
    try:
        with open(path, "rb") as file:
            return file.read()
    except (OSError, ValueError):
        return b""
