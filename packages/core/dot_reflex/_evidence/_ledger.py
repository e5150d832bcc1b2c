"""What the run knows of the files and of the writes that were made."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from .._model._paths import file_type, is_under, names, normal_path, path_kind
from .._model._ports import Classifier
from .._model._regex import lazy
from .._model._settings import Settings
from .._model._state import Stateful, push, remember
from .._model._steps import Classification, Ending, Lesson, Listing, Scene, Step
from ._calls import Call, Result

UNNAMED = "(unnamed files)"
_MOST_PATHS = 500
_LONGEST_PATH = 4096
_SYSTEM_FOLDERS = ("", "etc", "usr", "var", "bin", "sbin", "lib", "boot", "dev", "proc", "sys")
_SHARED_FOLDERS = ("root", "srv", "opt", "mnt", "data")
_GIT_PATCHES = frozenset({"apply", "am", "cherry-pick", "revert"})
_NOT_CODE = names("png jpg jpeg gif svg pdf csv tsv xlsx docx pptx diff patch")
_WRITES_FILES = lazy(
    r"""
      open\( [^\n]{1,200} ,\s* (?:mode=)? ['"](?:w|a|r\+)    # Python's open, with a mode that writes
    | \.write_text\( | writeFileSync\( | \bsed[ ]-i
    """,
    re.VERBOSE,
)
_READS_FILES = lazy(r"\.read(?:lines|_text)?\(\)|readFileSync\(|\bsed -i|for \w+ in f\b")
_QUOTED_FILE = lazy(r"['\" ]([\w./-]{1,200}\.[a-z]{1,5})['\"\n]")


def _could_be_a_project(folder: str) -> bool:
    depth = folder.count("/")
    if not folder.startswith("/") or path_kind(f"{folder}/x") == "scratch":
        return False
    top = folder.split("/")[1]
    return (
        depth > 2
        if top in ("home", "Users")
        else top not in _SYSTEM_FOLDERS and (depth > 1 or top not in _SHARED_FOLDERS)
    )


def _lineage(path: str) -> Iterator[str]:
    """A path and the folders above it. Text that is too long to be a path has none."""
    while path not in ("", ".", "/", "//") and len(path) <= _LONGEST_PATH:
        yield path
        path = posixpath.dirname(path)


def _update(notes: dict[str, Any], changes: Mapping[str, Any]) -> None:
    for key, value in changes.items():
        if value is None:
            notes.pop(key, None)
        else:
            remember(notes, key, value, _MOST_PATHS)


class Ledger(Stateful):
    def __init__(self, settings: Settings, classifier: Classifier) -> None:
        self._settings, self._classifier = settings, classifier
        self.root: str | None = settings.workspace
        self.first_visited: str | None = None  # stands in for the root where nobody named one
        self.cwd: str | None = None
        self.claimed: dict[str, bool] = {}
        self.listed: list[str] | None = None  # by the last `git status` of this turn
        self.made: dict[str, bool] = {}
        self.edited: dict[str, bool] = {}
        self.found: dict[str, bool] = {}  # paths that were there before the agent wrote to them
        self.foreign: list[str] | None = None
        self.patchers: dict[str, list[str]] = {}  # the agent's own scripts that rewrite files, and which
        self.notes: dict[str, Any] = {}  # the classifier's
        self.turn_notes: dict[str, Any] = {}
        self.outputs: dict[str, bool] = {}
        self.writes: list[str] = []
        self.stashed = False
        self.ran_programs = False  # since that listing
        self.shared = False  # a person works in the same folder

    def scene(self) -> Scene:
        settings = self._settings
        root = self.root or self.first_visited
        return Scene(
            root=root,
            cwd=self.cwd or root,
            declared=settings.effects,
            made=self.made,
            edited=self.edited,
            foreign=self.foreign,
            checks=settings.check_commands,
            claimed=self.claimed,
            found=self.found,
            notes=self.notes | self.turn_notes,
        )

    def new_turn(self) -> None:
        self.listed = None
        self.turn_notes = {}

    def note_outside_changes(self, paths: Sequence[str]) -> None:
        """What a person touched is theirs, even if the agent made it."""
        self.shared |= bool(paths)
        for path in paths:
            self.made.pop(path, None)
            self.edited.pop(path, None)
            self._find(path)
        if self.foreign is not None:
            self.foreign = list(dict.fromkeys([*self.foreign, *paths]))[-_MOST_PATHS:]

    def note_call(self, found: Classification) -> None:
        """An agent often edits by writing a script that does the edit, and running it."""
        scripts = [path for step in found.steps for path in step.created]
        if not scripts or not ("write" in found.new_text or "sed -i" in found.new_text):
            return
        text = found.new_text[:40_000]
        if _WRITES_FILES().search(text) and _READS_FILES().search(text):
            named = (normal_path(path, self.scene()) for path in _QUOTED_FILE().findall(text))
            if targets := [path for path in dict.fromkeys(named) if path in self.found or path in self.edited]:
                remember(self.patchers, scripts[-1], targets[:5], 30)

    def note_refusal(self, call: Call, output: str = "") -> None:
        for lesson in self._classifier.learn(call.steps, "refused", output, self.scene()):
            self._learn(lesson)

    def note_result(self, result: Result) -> None:
        call = result.call
        result.novel = result.fingerprint not in self.outputs
        remember(self.outputs, result.fingerprint, True, 200)
        visited = call.cwd or result.event.cwd or ""
        if not (self.root or self.first_visited or result.failed) and _could_be_a_project(visited):
            self.first_visited = visited
        if result.event.cwd:
            self.cwd = result.event.cwd
        if call.reaches_out or call.effect in ("destructive", "costly"):
            landed = result.unfinished or not result.failed
            if landed:
                push(self.writes, call.label + (" (not acknowledged)" if result.unfinished else ""), 200)
        if result.event.status == "blocked":
            self.note_refusal(call, result.output)
            return
        # A longer shell line may fail, and any call may time out, after its edits were made.
        applied = call.steps if not result.failed or result.unfinished or len(call.steps) > 1 else ()
        if applied:
            for claim in call.claims:
                remember(self.claimed, claim, True, _MOST_PATHS)
            _update(self.notes, call.notes)
        ending: Ending = "failed" if result.failed or result.unfinished else "ok"
        lessons = self._classifier.learn(call.steps, ending, result.output, self.scene())
        for position, (step, lesson) in enumerate(zip(call.steps, lessons, strict=True)):
            self._learn(lesson)
            if applied and lesson.stashed is None:
                result.edits += [(position, path) for path in self._apply(step, call)]
        if result.event.changed and not call.check:
            named = {path for step in applied for path in (*step.created, *step.modified, *step.removed)}
            unnamed = tuple(path for path in result.event.changed if path not in named and path not in self.made)
            result.edits[:0] = [(-1, path) for path in self._apply(Step("edit", modified=unnamed), call) if unnamed]

    def _learn(self, lesson: Lesson) -> None:
        _update(self.notes, lesson.notes)
        _update(self.turn_notes, lesson.turn_notes)
        if lesson.listing:
            self._note_listing(lesson.listing)
        if lesson.stashed is not None:
            self.stashed = lesson.stashed

    def _apply(self, step: Step, call: Call) -> list[str]:
        """Take one step into account, and return the paths whose change calls for a new check."""
        if "commit" in step.verbs:
            if self.foreign:
                self.foreign = None  # some of it may be committed now
            return []
        self.ran_programs |= step.effect not in ("read", "wait") and not (step.created or step.modified or step.removed)
        for path in step.read[:20] + step.modified[:50] + call.existing:
            self._find(path)
        for path in step.created[:50]:
            if path not in self.found and path not in self.edited:
                remember(self.made, path, True, _MOST_PATHS)
        patched = self.patchers.get(step.script or "", [])
        written = [*step.created[:50], *step.modified[:50], *patched]
        if step.words[:1] in (("mkdir",), ("touch",), ("chmod",)):
            return []
        if step.reverts:
            undone = [path for path in written if self.edited.pop(path, False)]
            return [path for path in undone if path_kind(path) == "source"]
        for path in written:
            remember(self.edited, path, True, _MOST_PATHS)
        if step.effect == "edit" and not (written or step.removed):
            if step.words[:1] == ("git",) and not _GIT_PATCHES.isdisjoint(step.words[1:4]):
                return [UNNAMED]
            return [] if step.words[:1] in (("git",), ("rm",), ("find",), ("rmdir",)) else [UNNAMED]
        files = [path for path in step.removed[:50] if posixpath.splitext(path)[1]]  # the gate judges folders
        lost = [path for path in files if path in self.found and not self.is_own(path)]
        return [path for path in written + lost if self._matters(path)]

    def _note_listing(self, listing: Listing) -> None:
        entries = dict(list(listing.untracked.items())[:_MOST_PATHS])
        for path, untracked in entries.items():
            # It changed between two listings, while only the agent was at work: a generator or a test wrote it.
            if self.ran_programs and self.listed is not None and path not in self.listed and not self.shared:
                new = untracked and path not in self.found
                remember(self.made if new else self.edited, path, True, _MOST_PATHS)
        earlier, whole = self.foreign or [], "." in listing.within
        if whole:
            self.listed, self.ran_programs = list(entries), False
        unlisted = [path for path in earlier if not any(is_under(path, folder) for folder in listing.within)]
        theirs = [path for path in entries if path in earlier or not (self.is_own(path) or path in self.edited)]
        if whole or theirs or self.foreign is not None:
            self.foreign = list(dict.fromkeys([*unlisted, *theirs]))[-_MOST_PATHS:]

    def _find(self, path: str) -> None:
        if self.is_own(path):
            return
        for each in _lineage(path):
            if each in self.found:
                break
            remember(self.found, each, True, _MOST_PATHS)

    def is_own(self, path: str) -> bool:
        path = path.rstrip("/")
        return path in self.made or any(each in self.made for each in _lineage(path))

    def _matters(self, path: str) -> bool:
        kind = path_kind(path)
        if kind == "scratch" and not self.is_own(path) and path in self.found:
            kind = path_kind(posixpath.basename(path))  # a project may live in a temporary folder
        return kind in ("source", "test") and file_type(path) not in _NOT_CODE

    def changes(self) -> tuple[str, ...]:
        """Every write that whoever takes over should know of."""
        files = [path for path in self.edited if path_kind(path) not in ("scratch", "build")]
        return (*self.writes, *(f"wrote {path}" for path in files))
