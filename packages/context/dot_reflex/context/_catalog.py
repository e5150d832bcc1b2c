"""A project's entries and their index, cached by modification time."""

import marshal
import os
import sys
from typing import Any, NamedTuple

from .. import __version__
from .._model._errors import InputError
from ._entries import Entry
from ._files import cache_file, read_cache, write_cache
from ._lexical import Index
from ._tree import listing, settled_stamp, stamp

_FORMAT = 1
_INDEXING = ("_catalog.py", "_common_words.py", "_discovery.py", "_frontmatter.py", "_lexical.py", "_words.py")

# What a file gave: an entry's fields, why it is broken, or None.
_Reading = tuple[Any, ...] | str | None


class Catalog(NamedTuple):
    entries: Index
    broken: dict[str, str]  # path -> why
    cut_short: bool


class _Stored(NamedTuple):
    files: dict[str, int]
    folders: dict[str, tuple[int, str]]
    packed_index: tuple[Any, ...]
    broken: dict[str, str]
    cut_short: bool
    readings: bytes  # packed, since only a rebuild needs them


def load_catalog(root: str) -> Catalog:
    root = os.path.realpath(root)
    # The index holds stems and weights, so it lasts only as long as the code that made them.
    code = [stamp(os.path.join(os.path.dirname(__file__), name)) for name in _INDEXING]
    key = f"{_FORMAT} {__version__} {sys.implementation.cache_tag} {code} {root}"
    file = cache_file("catalog", f"{sys.prefix} {root}")
    content = read_cache(file, key)
    stored = _Stored(*marshal.loads(content)) if content else None
    if stored is None or not _is_fresh(stored):
        stored = _rebuild(root, stored)
        write_cache(file, key, marshal.dumps(tuple(stored)))
    return Catalog(Index(*stored.packed_index), stored.broken, stored.cut_short)


def _is_fresh(stored: _Stored) -> bool:
    # Saving any source file may touch its folder, so a changed folder is listed before it is believed.
    return all(stamp(file) == mark for file, mark in stored.files.items()) and all(
        stamp(folder) == mark or "\0".join(listing(folder)) == names for folder, (mark, names) in stored.folders.items()
    )


def _rebuild(root: str, old: _Stored | None) -> _Stored:
    from ._discovery import Walk

    walk = Walk(root)
    known: dict[str, _Reading] = marshal.loads(old.readings) if old else {}
    files = dict(walk.ignores)
    readings: dict[str, _Reading] = {}
    for path in walk.files:
        file = os.path.join(root, path)
        files[file] = settled_stamp(file)
        unchanged = old and path in known and old.files[file] == stamp(file)
        readings[path] = known[path] if unchanged else _read(root, path)
    if old and readings == known:
        index = Index(*old.packed_index)
    else:
        entries: dict[str, Entry] = {}
        for entry in (Entry(*reading) for reading in readings.values() if isinstance(reading, tuple)):
            entries.setdefault(entry.id, entry)  # one skill is often copied into each CLI's folder
        index = Index.of(list(entries.values()))
    broken = {path: reading for path, reading in readings.items() if isinstance(reading, str)}
    packed = (index.rows, index.postings, index.luck)
    return _Stored(files, walk.folders, packed, broken, walk.cut_short, marshal.dumps(readings))


def _read(root: str, path: str) -> _Reading:
    from ._frontmatter import read_entry

    try:
        entry = read_entry(root, path)
    except InputError as error:
        return str(error)
    except OSError as error:
        return f"it cannot be read: {error.strerror}"
    return entry and tuple(entry)
