"""Following files that no checkpoint holds, when they are moved, or copied and then removed.

Where such a file turns up it looks new, and going back would delete the only copy.
"""

import os
import stat
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from ._inventory import Inventory, Item, is_at, is_opaque, status_of
from ._model import Changes, Place, Stray, covered, parents, translated


class Departure(NamedTuple):
    path: str
    holder: str | None  # where it certainly is now
    suspects: Collection[str] = ()  # new files that may hold it, perhaps edited or packed


class Search:
    """Where the items of an earlier inventory went. `changes` lead from a checkpoint to the folder as it is now."""

    def __init__(self, folder: str, before: Inventory, now: Inventory, changes: Changes) -> None:
        self._folder, self._before, self._now, self._changes = folder, before, now, changes
        self._blobs = {path: item.blob for path, item in now.items() if before.get(path) != item}
        self._blobs |= {path: new.blob for path, (_, new) in changes.items() if new and new.blob}
        places = {*self._blobs, *(parent for path in self._blobs for parent in parents(path))}
        self._statuses = {path: status for path in sorted(places) if (status := status_of(folder, path))}
        self._by_inode: dict[int, list[str]] = defaultdict(list)
        self._by_blob: dict[str, list[str]] = defaultdict(list)
        for path, status in self._statuses.items():
            self._by_inode[status.st_ino].append(path)
            self._by_blob[self._blobs.get(path, "")].append(path)
        self._new = {path for path, (old, new) in changes.items() if new and not old and path in self._statuses}
        self._new -= {path for path in self._new if path.endswith("/") or path in before}

    def departures(self, fresh: Collection[str], disposable: Collection[str] = ()) -> Iterator[Departure]:
        """`fresh` paths changed just as the items went. Of `disposable` items, only a plain move is followed."""
        left = departed(self._folder, self._before, self._now)
        holders: dict[str, str] = {}
        taken: set[str] = set()
        for find in (self._moved_to, self._copied_to):
            for path in left:
                if not covered(path, holders) and (find == self._moved_to or path not in disposable):
                    holder = next((each for each in find(path) if each != path and each not in taken), None)
                    if holder:
                        holders[path] = holder
                        taken.add(holder)
        # What was in a folder went with it, unless it was also moved on its own.
        for path in left:
            if path not in holders and covered(path, holders):
                carried = translated(path, holders)
                if status_of(self._folder, carried):
                    continue
                if holder := next(self._moved_to(path), None):
                    holders[path] = holder
                    taken.add(holder)
            if path in holders:
                yield Departure(path, holders[path])
            else:
                yield Departure(path, None, () if path in disposable else self._suspects(path, fresh, taken))

    def _moved_to(self, path: str) -> Iterator[str]:
        item = self._before[path]
        return (other for other in self._by_inode.get(item.inode, ()) if is_at(self._folder, other, item))

    def _copied_to(self, path: str) -> Iterator[str]:
        item = self._before[path]
        for other in self._by_blob.get(item.blob, ()) if item.blob and item.size else ():
            status = self._statuses[other]
            # An older twin is the original, as a source file is to its copy among the build's output.
            is_later = status.st_mtime_ns >= item.modified
            if is_later and status.st_mode == item.mode and not _stayed(self._before.get(other), self._now.get(other)):
                yield other

    def _suspects(self, path: str, fresh: Collection[str], taken: set[str]) -> set[str]:
        item = self._before[path]
        if item.listed or not (item.size or item.witness):
            return set()
        found = {*self._by_inode.get(item.inode, ())} & self._new
        if item.blob:
            twins = self._by_blob.get(item.blob, ())
            found |= {other for other in twins if other in self._changes and self._is_later(other, item)}
        elif stat.S_ISREG(item.mode):
            found |= {other for other in self._new if self._statuses[other].st_size == item.size}
        if not status_of(self._folder, path):
            names = {_stem(each) for each in (path, *parents(path)) if each in self._before}
            found |= {other for other in self._new if other in fresh or _stem(other) in names}
        return {other for other in found if not covered(other, taken)}

    def _is_later(self, path: str, item: Item) -> bool:
        return self._statuses[path].st_mtime_ns >= item.modified

    def older_than(self, seconds: float) -> set[str]:
        """New files that were not written lately, and are no renamed file of the checkpoint's."""
        held = {old.blob for old, _ in self._changes.values() if old}
        return {path for path in self._new if self._statuses[path].st_mtime < seconds and self._blobs[path] not in held}


def _stem(path: str) -> str:
    """What `.env` and `env.bak`, or `data/` and `data.tar.gz`, have in common."""
    return os.path.basename(path.rstrip("/")).lstrip(".").partition(".")[0]


def _stayed(before: Item | None, now: Item | None) -> bool:
    return before is not None and now is not None and bool(before.blob) and before.blob == now.blob


def departed(folder: str, before: Inventory, now: Inventory) -> list[str]:
    """The items that are gone, replaced or edited, folders before what they held."""
    changed = (path for path, item in before.items() if now.get(path) != item and not _stayed(item, now.get(path)))
    return sorted(path for path in changed if not is_at(folder, path, before[path]))


def unlisted_folder(folder: str, inventory: Inventory) -> str | None:
    """A folder with more files than the inventory has room for."""
    partial = (path for path, item in inventory.items() if item.witness and not item.listed)
    return next((path for path in partial if not is_opaque(folder, path)), None)


def follow(place: Place, departures: list[Departure]) -> None:
    """Bring the place's strays up to date. One that moves again keeps its first origin."""
    earlier = place.strays
    origins = {holder: stray.origin for holder, stray in earlier.items()}
    moves = {each.path: each.holder for each in departures if each.holder}
    strays = {translated(holder, moves): stray for holder, stray in earlier.items()}
    arrived: dict[str, Stray] = {}
    for path, holder, suspects in departures:
        last = next((earlier[each] for each in (path, *parents(path)) if each in earlier), Stray(path))
        stray = Stray(translated(path, origins), last.certain, last.by_agent and bool(place.calls))
        if holder:
            arrived[holder] = stray
            continue
        arrived = dict.fromkeys(suspects, stray._replace(certain=False)) | arrived
        if path in strays and path not in moves.values() and not path.endswith("/"):  # edited, or overwritten
            strays[path] = strays[path]._replace(certain=False)
        if stray.by_agent and path not in place.made and not status_of(place.folder, path):
            place.gone.append(stray.origin)
    place.gone = sorted(set(place.gone))
    place.strays = {
        holder: stray
        for holder, stray in (strays | arrived).items()
        if holder != stray.origin and status_of(place.folder, holder)
    }


def as_strays(departures: list[Departure]) -> dict[str, Stray]:
    """For a restore by hand, which takes back everyone's changes."""
    unsure = {suspect: Stray(each.path, certain=False) for each in departures for suspect in each.suspects}
    return unsure | {each.holder: Stray(each.path) for each in departures if each.holder}


def ways_home(strays: Mapping[str, Stray], theirs: Collection[str] = ()) -> dict[str, str]:
    """Holder -> origin, for the strays that may be moved back."""
    return {
        holder: stray.origin
        for holder, stray in strays.items()
        if stray.certain and stray.by_agent and holder not in theirs
    }
