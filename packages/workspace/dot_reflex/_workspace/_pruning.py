"""Keeping the store within its disk cap, without dropping what a live run or a recent undo needs."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress

from .._model._errors import WorkspaceError
from .._model._settings import Checkpoints
from ._model import RunState, Saved
from ._shelf import Shelf, digest, remove_tree, shelves

DAY = 86400
PROTECTED_DAYS = 7
KEPT_DAYS = 30
_CHECKPOINTS_PER_RUN = 200
_INDEXES = 8
_BLOCK = 4096
_OVERHEAD = 8 * _BLOCK  # the trees and notes of one scan, roughly
_SHARE_FOR_NEW_FILES = 0.8  # the rest is kept for edits of files that checkpoints already hold


class Space:
    """The store's disk use: estimated as files are added, and measured when the estimate reaches the cap."""

    def __init__(self, shelf: Shelf, limits: Checkpoints, state: RunState) -> None:
        self._shelf, self._state = shelf, state
        self._cap = limits.megabytes * 2**20
        self.file_bytes = limits.file_megabytes * 2**20
        self.ignored_bytes = limits.ignored_kilobytes * 2**10
        usage = shelf.read("usage.json") or {}
        self._used: int = usage.get("used", 0)
        self._pruned: list[float] = usage.get("pruned", [0, 0, 0])  # when, for how many bytes, and the use after it

    def reserve(self, sizes: Iterable[int]) -> bool:
        """Count all of these files in, if they fit."""
        wanted = sum(_on_disk(size) for size in sizes)
        if not wanted:
            return True
        room = self._cap * _SHARE_FOR_NEW_FILES - wanted
        tried_lately = time.time() - self._pruned[0] < 60 and self._pruned[1:] == [wanted, self._used]
        if self._used > room and not tried_lately:
            self._used = prune(self._shelf, self._state, room - self._cap / 10)
            self._pruned = [time.time(), wanted, self._used]
        if self._used > room:
            return False
        self._used += wanted + _OVERHEAD
        self.record()
        return True

    def count(self, path: str) -> None:
        """Count in a file that the store cannot do without."""
        self._used += _on_disk(os.path.getsize(path))
        self.record()

    def squeeze(self, size: int, *, new: bool) -> bool:
        if self._used + _on_disk(size) > self._cap * (_SHARE_FOR_NEW_FILES if new else 1):
            return False
        self._used += _on_disk(size)
        return True

    def record(self) -> None:
        self._shelf.write("usage.json", {"used": self._used, "pruned": self._pruned})


def _on_disk(size: int) -> int:
    return (size // _BLOCK + 1) * _BLOCK


def _live(state: RunState) -> bool:
    return not state.released and time.time() - state.active < PROTECTED_DAYS * DAY


def _protected(state: RunState, saved: Saved) -> bool:
    if saved.kind in ("undo", "attempt") and time.time() - saved.time < PROTECTED_DAYS * DAY:
        return True
    return _live(state) and saved.id in (state.start, state.verified, state.base)


def trim(state: RunState) -> None:
    """Bound the history of a long run."""
    if len(state.checkpoints) > _CHECKPOINTS_PER_RUN:
        for saved in state.checkpoints[:-1]:
            if not _protected(state, saved) and all(turn.start != saved.id for turn in state.turns):
                state.checkpoints.remove(saved)
                return


def prune(shelf: Shelf, current: RunState | None, goal: float) -> int:
    """Drop the oldest checkpoints until the store takes at most `goal` bytes. Gives what it takes then."""
    states = {state.run: state for state in shelf.runs()}
    if len(states) < sum(name.endswith(".json") for name in os.listdir(shelf.path("runs"))):
        raise WorkspaceError(f"cannot prune {shelf.folder}: it holds a run that is damaged or from a newer version")
    if current:
        states[current.run] = current
        shelf.save(current)  # the state on disk may name an earlier scan, which is about to go
    used = _collect(shelf, states.values())
    spare = [(state, saved) for state in states.values() for saved in state.checkpoints if not _protected(state, saved)]
    spare.sort(key=lambda pair: pair[1].time)
    while used > goal and spare:
        batch = len(spare) // 3 + 1
        for state, saved in spare[:batch]:
            state.checkpoints.remove(saved)
            if not _live(state):
                for place in state.places():
                    place.last = None
        for state in {state.run: state for state, _ in spare[:batch]}.values():
            shelf.save(state)
        del spare[:batch]
        used = _collect(shelf, states.values())
    return used


def _collect(shelf: Shelf, states: Iterable[RunState]) -> int:
    """Remove the objects and notes that nothing refers to, and measure the rest."""
    snapshots = shelf.pinned | {saved.snapshot for state in states for saved in state.checkpoints}
    snapshots |= {place.last for state in states for place in state.places() if place.last}
    trees = "".join(f"{snapshot.tree}\n" for snapshot in snapshots).encode()
    objects = shelf.git()("rev-list", "--objects", "--no-object-names", "--stdin", given=trees).decode().split()
    turns = (turn for state in states for turn in state.turns if state.find(turn.start))
    objects += [entry.blob for turn in turns for pair in turn.changes().values() for entry in pair if entry]
    notes = {snapshot.notes for snapshot in snapshots}
    notes |= {each.inventory for state in states for each in state.checkpoints}
    notes |= {place.inventory for state in states for place in state.places()}
    needed = {*map(shelf.object_path, objects), *(shelf.path("notes", name) for name in notes)}
    used = 0
    for top in (shelf.path("git", "objects"), shelf.path("notes")):
        for folder, _, names in os.walk(top):
            for path in (os.path.join(folder, name) for name in names):
                if path in needed:
                    used += _on_disk(os.lstat(path).st_size)
                else:
                    os.unlink(path)
    return used


def tidy(shelf: Shelf) -> None:
    """Upkeep when a run starts: drop spare indexes and, once a day, whatever has expired in any workspace's store."""
    for entry in sorted(os.scandir(shelf.path("indexes")), key=lambda entry: -entry.stat().st_mtime)[_INDEXES:]:
        os.unlink(entry.path)
    marker = os.path.join(os.path.dirname(shelf.folder), "swept")
    with suppress(FileNotFoundError):
        if time.time() - os.stat(marker).st_mtime < DAY:
            return
    os.close(os.open(marker, os.O_WRONLY | os.O_CREAT, 0o600))
    os.utime(marker, (time.time(), time.time()))
    with suppress(WorkspaceError):
        _expire(shelf)
    for other in shelves():
        if other.folder != shelf.folder:
            with suppress(WorkspaceError), other.locked(wait=0):
                _expire(other)
                if not os.listdir(other.path("runs")):
                    os.rename(other.folder, trash := shelf.path("copies", digest(other.folder)))
                    remove_tree(trash)


def _expire(shelf: Shelf) -> None:
    states = list(shelf.runs())
    expired = [state for state in states if time.time() - state.active > KEPT_DAYS * DAY]
    in_use = {os.path.dirname(state.copy.folder) for state in states if state.copy and state not in expired}
    for entry in os.scandir(shelf.path("copies")):
        if os.path.realpath(entry.path) not in in_use and time.time() - entry.stat().st_mtime > DAY:
            remove_tree(entry.path)
    for state in expired:
        os.unlink(shelf.path("runs", f"{digest(state.run)}.json"))
    if expired:
        shelf.write("usage.json", {"used": prune(shelf, None, float("inf"))})
