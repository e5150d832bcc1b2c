"""What is known of the files that no snapshot holds: enough to recognise one that turns up somewhere else."""

import os
import stat
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from ._model import covered
from ._shelf import THROWAWAY, Shelf, blob_id, is_cache, is_dependency

# An inventory is taken at every scan, so its cost is bounded.
MOST_ITEMS = 5000
MOST_IN_A_FOLDER = 1000
_LARGEST_HASHED = 2**20
_HASHED_PER_SCAN = 16 * 2**20
_WITNESSES = 16


class Item(NamedTuple):
    """A file or a folder. Inodes are used again at once, so one identifies nothing without a time."""

    inode: int
    size: int
    modified: int  # for a folder, of its witness
    mode: int
    blob: str = ""
    witness: str = ""  # a folder's oldest entry
    listed: bool = False  # whether the inventory has all that the folder holds


Inventory = dict[str, Item]


def status_of(folder: str, path: str) -> os.stat_result | None:
    """What is at `path`, if it is of the kind that the path says."""
    try:
        status = os.lstat(os.path.join(folder, path.rstrip("/")))
    except OSError:
        return None
    return status if stat.S_ISDIR(status.st_mode) == path.endswith("/") else None


def is_at(folder: str, path: str, item: Item) -> bool:
    """Whether this very file, unedited, or this very folder is at `path`."""
    status = status_of(folder, path)
    if status is None or status.st_ino != item.inode or path.endswith("/") != bool(item.witness):
        return False
    if item.witness:
        witness = status_of(folder, path + item.witness)
        return witness is not None and witness.st_mtime_ns == item.modified
    return (status.st_size, status.st_mtime_ns) == (item.size, item.modified)


def take_inventory(folder: str, entries: Iterable[str], earlier: Inventory) -> Inventory:
    """`entries` and what is in them, apart from caches. Dependencies and repositories count as one thing each."""
    chosen = {entry for entry in entries if not is_cache(entry)}
    found: Inventory = {}
    for entry in sorted(chosen, key=lambda entry: (entry.count("/"), entry))[:MOST_ITEMS]:
        if item := _item(folder, entry):
            found[entry] = item
    for entry in [entry for entry in found if entry.endswith("/") and not is_opaque(folder, entry)]:
        if not covered(os.path.dirname(entry[:-1]) + "/", chosen):
            _add_contents(folder, entry, found)
    _add_blobs(folder, found, earlier)
    return found


def is_opaque(folder: str, entry: str) -> bool:
    return f"/{entry}".endswith("/.git/") or is_dependency(folder, entry)


def _names(folder: str, inner: str, most: int) -> list[str]:
    with suppress(OSError), os.scandir(os.path.join(folder, inner)) as entries:
        kept = islice((entry for entry in entries if entry.name not in THROWAWAY), most)
        return sorted(f"{entry.name}/" if entry.is_dir(follow_symlinks=False) else entry.name for entry in kept)
    return []


def _item(folder: str, path: str) -> Item | None:
    status = status_of(folder, path)
    if status is None:
        return None
    if stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
        return Item(status.st_ino, status.st_size, status.st_mtime_ns, status.st_mode)
    names = _names(folder, path, _WITNESSES) if path.endswith("/") else []
    ages = [(inner.st_mtime_ns, name) for name in names if (inner := status_of(folder, path + name))]
    if not ages:
        return None
    modified, witness = min(ages)
    return Item(status.st_ino, 0, modified, status.st_mode, witness=witness)


def _add_contents(folder: str, top: str, found: Inventory) -> None:
    room = min(MOST_IN_A_FOLDER, MOST_ITEMS - len(found))
    waiting = deque([top])
    while waiting and room > 0:
        inner = waiting.popleft()
        names = _names(folder, inner, room + 1)
        found[inner] = found[inner]._replace(listed=len(names) <= room)
        for path in (inner + name for name in names[:room]):
            if item := _item(folder, path):
                found[path] = item
                if item.witness and not is_opaque(folder, path):
                    waiting.append(path)
        room -= len(names)


def _add_blobs(folder: str, found: Inventory, earlier: Inventory) -> None:
    """A small file is read once for each version, so that a copy of it can be told."""
    room = _HASHED_PER_SCAN
    for path, item in found.items():
        known = earlier.get(path)
        if known and known.blob and known._replace(blob="") == item:
            found[path] = known
        elif stat.S_ISREG(item.mode) and item.size <= min(_LARGEST_HASHED, room):
            room -= item.size
            flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
            with suppress(OSError), open(os.open(os.path.join(folder, path), flags), "rb") as file:
                found[path] = item._replace(blob=blob_id(file.read(_LARGEST_HASHED)))


def load_inventory(shelf: Shelf, name: str) -> Inventory:
    data = shelf.read(f"notes/{name}") if name else None
    return {path: Item(*fields) for path, fields in data["items"].items()} if data else {}
