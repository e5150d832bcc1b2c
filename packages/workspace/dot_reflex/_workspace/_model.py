"""What the checkpoint store records. Paths are relative, and those of folders end in a slash."""

import os
import time
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from .._model._text import quoted

Kind = Literal["start", "verified", "plain", "undo", "attempt"]
_TURNS_KEPT = 20


class Checkpoint(NamedTuple):
    id: str
    left_out: tuple[str, ...] = ()  # too large, unreadable or past the disk cap; ignored files are not listed


class Scan(NamedTuple):
    changed: tuple[str, ...] = ()
    revision: str | None = None  # the commit that the user's repository is at


class Restored(NamedTuple):
    paths: tuple[str, ...]
    undo: str  # the checkpoint that puts these paths back
    skipped: tuple[str, ...] = ()  # left as they were, since the snapshot does not hold what is in their place
    # Files that no checkpoint holds:
    moved: tuple[tuple[str, str], ...] = ()  # from where, to where
    left: tuple[tuple[str, str], ...] = ()  # a path that was left as it is, and the file that it may hold
    gone: tuple[str, ...] = ()


class Stray(NamedTuple):
    """A file that no checkpoint holds, away from where it was."""

    origin: str
    certain: bool = True
    by_agent: bool = True


class Snapshot(NamedTuple):
    tree: str
    notes: str


class Entry(NamedTuple):
    kind: Literal["file", "link", "folder"]
    blob: str = ""
    mode: int = 0


Changes = dict[str, tuple[Entry | None, Entry | None]]


@dataclass
class Notes:
    """What a git tree cannot say."""

    usual_mode: int = 0o644
    modes: dict[str, int] = field(default_factory=dict)  # only the unusual ones
    folders: list[str] = field(default_factory=list)  # only the empty ones
    ignored: list[str] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)  # path -> a stamp that changes with the file
    nested: list[str] = field(default_factory=list)  # repositories
    kept: list[str] = field(default_factory=list)  # the ignored files that the tree holds

    def usual(self, executable: bool) -> int:
        return self.usual_mode | (self.usual_mode & 0o444) >> 2 if executable else self.usual_mode

    def unseen(self) -> set[str]:
        return {*self.ignored, *self.left_out}


@dataclass
class Saved:
    """A checkpoint in a run's history."""

    id: str
    kind: Kind
    reason: str
    time: float
    snapshot: Snapshot
    paths: list[str] | None = None  # what an undo is limited to
    inventory: str = ""  # the note on the files that the snapshot does not hold

    def __post_init__(self) -> None:
        self.snapshot = Snapshot(*self.snapshot)


@dataclass
class Turn:
    """What a run changed in the workspace between one request and the next."""

    id: str
    request: str = ""
    undoes: str = ""  # the turn that this one took back
    start: str = ""  # the checkpoint from just before its first call
    head: str = ""  # of the user's repository, then
    time: float = 0  # of its last change
    files: dict[str, list[Any]] = field(default_factory=dict)  # path -> its entries before and after
    shared: list[str] = field(default_factory=list)  # someone else changed these between two of its calls
    unheld: list[str] = field(default_factory=list)  # changed, moved or removed, and in no checkpoint

    def note(self, path: str, old: Entry | None, new: Entry | None) -> None:
        before, after = self._pair(path) if path in self.files else (old, old)
        if after != old and path not in self.shared:
            self.shared.append(path)
        self.files[path], self.time = [before, new], time.time()

    def note_unheld(self, paths: Iterable[str]) -> None:
        if new := set(paths).difference(self.unheld):
            self.unheld, self.time = sorted({*self.unheld, *new}), time.time()

    def _pair(self, path: str) -> tuple[Entry | None, Entry | None]:
        before, after = self.files[path]
        return before and Entry(*before), after and Entry(*after)

    def changes(self) -> Changes:
        return {path: pair for path in self.files if len(set(pair := self._pair(path))) == 2}


@dataclass
class Place:
    """A folder that a run works in, and who changed what there since the last verified checkpoint."""

    folder: str
    last: Snapshot | None = None
    index: str = ""  # the stamp of the git index that matches `last`
    recent: dict[str, int] = field(default_factory=dict)  # change times too close to the scan for git to tell apart
    heads: dict[str, str] = field(default_factory=dict)
    agent: list[str] = field(default_factory=list)
    others: list[str] = field(default_factory=list)
    unreported: list[str] = field(default_factory=list)
    unveiled: list[str] = field(default_factory=list)  # there before they could be seen, so never "new"
    calls: dict[str, list[str]] = field(default_factory=dict)  # open call -> what changed since it began
    reported: dict[str, list[str]] = field(default_factory=dict)  # the latest calls' last scans, to give them again
    # (open calls, paths): the agent's once one of these calls ends. A call that never ends claims nothing.
    unclaimed: list[tuple[list[str], list[str]]] = field(default_factory=list)
    expected: dict[str, Any] = field(default_factory=dict)  # the entries that a restore is about to leave
    moving: list[str] = field(default_factory=list)  # both ends of the moves that a restore is about to make
    inventory: str = ""  # the note on the files that `last` does not hold
    strays: dict[str, Stray] = field(default_factory=dict)  # by where they are now
    gone: list[str] = field(default_factory=list)  # what the agent removed of the inventory
    made: list[str] = field(default_factory=list)  # what the agent added to it

    def __post_init__(self) -> None:
        self.last = Snapshot(*self.last) if self.last else None
        self.strays = {holder: Stray(*stray) for holder, stray in self.strays.items()}

    def start_afresh(self) -> None:
        """All that changed so far is part of a verified checkpoint."""
        self.agent, self.others, self.unveiled, self.unclaimed = [], [], [], []
        self.strays, self.gone, self.made = {}, [], []

    def not_the_agents(self) -> set[str]:
        return {*self.others, *(path for _, paths in self.unclaimed for path in paths)}


@dataclass
class RunState:
    run: str
    home: Place
    copy: Place | None = None  # the isolated copy, while the work is there
    base: str = ""  # the checkpoint that the copy was made from
    start: str = ""
    late: bool = False  # work may have been done before the start was taken
    verified: str = ""
    checkpoints: list[Saved] = field(default_factory=list)
    started: float = 0
    active: float = 0
    process: int = 0
    released: bool = False
    calls_ended: int = 0
    memo: dict[str, Any] = field(default_factory=dict)  # what the checks remember
    turns: list[Turn] = field(default_factory=list)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "RunState":
        places = {name: data[name] and Place(**data[name]) for name in ("home", "copy")}
        turns = [Turn(**turn) for turn in data.get("turns", ())]
        checkpoints = [Saved(**saved) for saved in data["checkpoints"]]
        return cls(**{**data, **places, "checkpoints": checkpoints, "turns": turns})

    def open_turn(self, request: str = "", undoes: str = "") -> None:
        """Those that changed nothing, or whose checkpoint was pruned, are forgotten."""
        past = [turn for turn in self.turns if turn.time and self.find(turn.start)]
        self.turns = [*past[-_TURNS_KEPT:], Turn(os.urandom(5).hex(), request, undoes)]

    def places(self) -> list[Place]:
        return [self.home, self.copy] if self.copy else [self.home]

    def find(self, id: str) -> Saved | None:
        return next((saved for saved in self.checkpoints if saved.id == id), None)


def parents(path: str) -> Iterator[str]:
    """The folders above a path, nearest first."""
    end = len(path) - 1
    while (end := path.rfind("/", 0, end)) > 0:
        yield path[: end + 1]


def covered(path: str, entries: Container[str]) -> bool:
    return path in entries or any(parent in entries for parent in parents(path))


def translated(path: str, moves: Mapping[str, str]) -> str:
    """Where `path` is, once it or a folder above it has been moved."""
    for source in (path, *parents(path)):
        if source in moves:
            return moves[source] + path[len(source) :]
    return path


def within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def stamp(status: os.stat_result) -> str:
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def as_text(path: str) -> str:
    """A name that is not UTF-8 is escaped, so that it can be stored."""
    return os.fsencode(path).decode(errors="backslashreplace")


def shown(paths: Iterable[str]) -> tuple[str, ...]:
    """The files among `paths`, sorted."""
    return tuple(sorted(as_text(path) for path in paths if not path.endswith("/")))


def listed(paths: Iterable[str]) -> str:
    names = shown(paths)
    return ", ".join(quoted(name, 80) for name in names[:3]) + (f" and {len(names) - 3} more" if names[3:] else "")
