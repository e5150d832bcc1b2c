"""A project's entries and their index, cached by modification time."""

import marshal
import os
import sys
from typing import Any, NamedTuple

from .. import __version__
from .._model._errors import InputError
from ._entries import Entry
from ._files import cache_file, read_cache, write_cache
from ._index import Index
from ._options import Options
from ._tree import listing, settled_stamp, stamp
from ._words import STEMMER_VERSION

_FORMAT = 2
_USER_SKILLS = ("~/.agents/skills/", "~/.claude/skills/")

# What a file gave: "entry" and its fields, or "broken" or "skipped" and why.
_Reading = tuple[str, Any]


class Catalog(NamedTuple):
    entries: Index
    broken: dict[str, str]  # path -> why
    skipped: dict[str, str]
    cut_short: bool


class _Stored(NamedTuple):
    files: dict[str, int]
    folders: dict[str, tuple[int, str]]
    packed_index: tuple[Any, ...]
    broken: dict[str, str]
    skipped: dict[str, str]
    cut_short: bool
    readings: bytes  # packed, since only a rebuild needs them


def load_catalog(root: str, options: Options | None = None) -> Catalog:
    root, options = os.path.realpath(root), options or Options()
    elsewhere = [os.path.expanduser(folder) for folder in _USER_SKILLS if options.user_skills]
    # The index holds stems and weights, so it lasts only as long as the code that made them.
    with os.scandir(os.path.dirname(__file__)) as modules:
        code = sum(stamp(module.path) for module in modules if module.name.endswith(".py"))
    scope = f"{root} {elsewhere} {options.ordinary_docs}"
    key = f"{_FORMAT} {__version__} {sys.implementation.cache_tag} {code} {STEMMER_VERSION} {scope}"
    file = cache_file("catalog", f"{sys.prefix} {scope}")
    content = read_cache(file, key)
    stored = _Stored(*marshal.loads(content)) if content else None
    if stored is None or not _is_fresh(stored):
        stored = _rebuild(root, elsewhere, options.ordinary_docs, stored)
        write_cache(file, key, marshal.dumps(tuple(stored)))
    return Catalog(Index(*stored.packed_index), stored.broken, stored.skipped, stored.cut_short)


def _is_fresh(stored: _Stored) -> bool:
    # Saving any source file may touch its folder, so a changed folder is listed before it is believed.
    return all(stamp(file) == mark for file, mark in stored.files.items()) and all(
        stamp(folder) == mark or "\0".join(listing(folder)) == names for folder, (mark, names) in stored.folders.items()
    )


def _rebuild(root: str, elsewhere: list[str], ordinary_docs: bool, old: _Stored | None) -> _Stored:
    from ._discovery import Walk
    from ._unwanted import unwanted

    walk = Walk(root, elsewhere)
    known: dict[tuple[str, str], _Reading] = marshal.loads(old.readings) if old else {}
    files = dict(walk.ignores)
    readings: dict[tuple[str, str], _Reading] = {}
    for path, reason in unwanted(walk.files, ordinary_docs).items():
        file = os.path.join(root, path)
        files[file] = settled_stamp(file)
        unchanged = old and (path, reason) in known and old.files[file] == stamp(file)
        readings[path, reason] = known[path, reason] if unchanged else _read(root, path, reason)
    entries: dict[str, Entry] = {}
    left: dict[str, dict[str, str]] = {"broken": {}, "skipped": {}}
    for (path, _), (kind, found) in readings.items():
        if kind != "entry":
            left[kind][path] = found
        elif (first := entries.setdefault((entry := Entry(*found)).id, entry)) is not entry:
            left["skipped"][path] = f"{first.path} has the same name"  # a skill is often copied for each CLI
    packed = old.packed_index if old and readings == known else Index.of(list(entries.values())).packed()
    return _Stored(
        files, walk.folders, packed, left["broken"], left["skipped"], walk.cut_short, marshal.dumps(readings)
    )


def _read(root: str, path: str, unwanted: str) -> _Reading:
    from ._reading import Skipped, read_entry

    try:
        return "entry", tuple(read_entry(root, path, unwanted))
    except Skipped as reason:
        return "skipped", str(reason)
    except InputError as error:
        return "broken", str(error)
    except OSError as error:
        return "broken", f"it cannot be read: {error.strerror}"
