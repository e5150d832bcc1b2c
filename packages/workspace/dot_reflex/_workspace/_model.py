"""What the checkpoint store records. Paths are relative, and those of folders end in a slash."""

import os
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from .._model._text import quoted

Kind = Literal["start", "verified", "plain", "undo", "attempt"]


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

    def __post_init__(self) -> None:
        self.snapshot = Snapshot(*self.snapshot)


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
    # (open calls, paths): the agent's once one of these calls ends. A call that never ends claims nothing.
    unclaimed: list[tuple[list[str], list[str]]] = field(default_factory=list)
    expected: dict[str, Any] = field(default_factory=dict)  # the entries that a restore is about to leave

    def __post_init__(self) -> None:
        self.last = Snapshot(*self.last) if self.last else None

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

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "RunState":
        places = {name: data[name] and Place(**data[name]) for name in ("home", "copy")}
        return cls(**{**data, **places, "checkpoints": [Saved(**saved) for saved in data["checkpoints"]]})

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


def within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def stamp(status: os.stat_result) -> str:
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def shown(paths: Iterable[str]) -> tuple[str, ...]:
    """The files among `paths`, sorted, with names that are not UTF-8 escaped so that they can be stored as text."""
    return tuple(sorted(os.fsencode(p).decode(errors="backslashreplace") for p in paths if not p.endswith("/")))


def listed(paths: Iterable[str]) -> str:
    names = shown(paths)
    return ", ".join(quoted(name, 80) for name in names[:3]) + (f" and {len(names) - 3} more" if names[3:] else "")
