"""The files that a run changed, from the workspace's scans or else from what its calls say that they write."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from .._effects import read_call
from .._effects._patches import read_patch
from .._model._events import ToolCall
from .._model._paths import is_temporary, path_kind
from .._model._steps import Classification, Scene, Step
from .._optional_fields import word

How = Literal["created", "edited", "removed"]


@dataclass
class ChangedFile:
    path: str
    how: How

    @property
    def is_an_edited_test(self) -> bool:
        """A test that the run itself made is no news, however often it was changed."""
        return self.how != "created" and path_kind(self.path) == "test"


class Edit(NamedTuple):
    """One call's change: a patch, or a text and what it replaced. `old` is None if that was not recorded."""

    event: int | None
    paths: tuple[str, ...]
    old: str | None
    new: str
    patch: str
    command: str


class _Call(NamedTuple):
    event: int | None
    found: Classification
    existing: list[str]
    patch: str


class Changes:
    def __init__(self) -> None:
        self.files: dict[str, ChangedFile] = {}
        self.edits: list[Edit] = []
        self._scene = Scene()
        self._calls: dict[str, _Call] = {}
        self._read: set[str] = set()
        self._texts: dict[str, str] = {}  # of the files that were written whole, and not changed since

    def follow(self, event: Mapping[str, Any], index: int | None) -> list[str]:
        """Take in an event in its log form, and give the files that it shows to have changed."""
        kind, cwd = event.get("type"), word(event, "cwd")
        if cwd:
            self._scene = self._scene._replace(cwd=cwd, root=self._scene.root or (cwd if kind == "task" else None))
        if kind == "tool_call" and isinstance(arguments := event.get("arguments"), dict):
            found = read_call(ToolCall("", word(event, "tool"), arguments), self._scene)
            patch = next(filter(None, map(_patch_in, _strings(arguments))), "") if found.effect != "read" else ""
            self._calls[word(event, "id")] = _Call(index, found, [*_strings(event.get("existing"))], patch)
        elif kind == "workspace":
            for path in _strings(event.get("changed")):
                self._texts.pop(path, None)
        elif kind == "tool_result":
            return self._end(self._calls.pop(word(event, "id"), None), event)
        return []

    def _end(self, call: _Call | None, result: Mapping[str, Any]) -> list[str]:
        succeeded = result.get("status") in (None, "ok") and not result.get("exit_code")
        named = self._named_by(call, call.found.steps) if call else {}
        scanned = [*_strings(result.get("changed"))]
        changed = {path: named.get(path, "edited") for path in scanned}
        if call and not scanned and result.get("status") != "blocked":  # there was no scan, or the files are ignored
            done = named if succeeded else self._named_by(call, _before_a_check(call.found.steps))
            changed = {path: how for path, how in done.items() if not _is_litter(path)}
        if call and changed:
            self._keep_edit(call, [path for path in changed if path in named] or list(changed))
        for path, how in changed.items():
            before = self.files.get(path)
            if before and before.how == "created":
                if how == "removed":
                    del self.files[path]
            else:
                self.files[path] = ChangedFile(path, "edited" if before and how == "created" else how)
        if call and succeeded:
            self._read.update(path for step in call.found.steps for path in step.read)
        return list(changed)

    def _named_by(self, call: _Call, steps: Sequence[Step]) -> dict[str, How]:
        named: dict[str, How] = {}
        for step in steps:
            if step.words[:1] == ("mkdir",):
                continue
            for path in step.created:
                named.setdefault(path, "edited" if path in call.existing or path in self._read else "created")
            for path in step.modified:
                named.setdefault(path, "edited")
            for path in step.removed:
                if named.pop(path, None) != "created":
                    named[path] = "removed"
        return named

    def _keep_edit(self, call: _Call, paths: list[str]) -> None:
        found = call.found
        written = [path for step in found.steps for path in step.created]
        is_whole = written == paths and len(paths) == 1 and not found.old_text and not call.patch
        old: str | None = found.old_text
        if is_whole:
            is_new = self._named_by(call, found.steps).get(paths[0]) == "created" and paths[0] not in self.files
            old = self._texts.get(paths[0], "" if is_new else None)
        for path in paths:
            self._texts.pop(path, None)
        if is_whole and found.new_text:
            self._texts[paths[0]] = found.new_text
        self.edits.append(Edit(call.event, tuple(paths), old, found.new_text, call.patch, found.command or ""))


def _before_a_check(steps: Sequence[Step]) -> Sequence[Step]:
    """When a line edits and then tests, it is the test that fails."""
    return steps[: max((position for position, step in enumerate(steps) if step.check), default=0)]


def _is_litter(path: str) -> bool:
    return is_temporary(path) or path.startswith("/dev/") or path_kind(path) == "build"


def _patch_in(text: str) -> str:
    """One that is the whole argument, or that a command is given. A file's new text may only quote one."""
    if (start := text.find("*** Begin Patch", 0, 200)) >= 0:
        text = text[start:].partition("\n")[2].partition("\n*** End Patch")[0]
    elif not text.startswith(("@@", "--- ", "diff --git ")):
        return ""
    return text if any(read_patch(text)[:5]) else ""


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
