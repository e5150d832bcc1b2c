"""Copies of a checkpoint to work or run checks in, with the ignored files that they need."""

import hashlib
import os
import shutil
import stat
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from .._model._errors import WorkspaceError
from ._git import Git
from ._model import Snapshot, listed, parents, stamp, translated, within
from ._restoring import unpack
from ._shelf import THROWAWAY, Shelf, is_cache, remove_tree


class Survey(NamedTuple):
    """An ignored or left-out file or folder, as its metadata shows it."""

    size: int
    changed: float
    digest: str


def survey(folder: str, entries: Iterable[str]) -> dict[str, Survey]:
    """Those of `entries` that exist, apart from caches."""
    found = {}
    for entry in entries:
        size, changed, digest = 0, 0.0, hashlib.sha256()
        for path, status in _contents(os.path.join(folder, entry).rstrip("/")):
            size, changed = size + status.st_size, max(changed, status.st_ctime)
            digest.update(os.fsencode(f"{path}\0{stamp(status)}\0"))
        if changed:
            found[entry] = Survey(size, changed, digest.hexdigest()[:24])
    return found


def _contents(top: str) -> Iterator[tuple[str, os.stat_result]]:
    pending = [] if is_cache(top) else [top]
    while pending:
        path = pending.pop()
        with suppress(OSError):
            status = os.lstat(path)
            names = os.listdir(path) if stat.S_ISDIR(status.st_mode) else []
            if THROWAWAY.isdisjoint(names):  # a new cache changes its folder's times
                yield path, status
            pending += [f"{path}/{name}" for name in sorted(names) if name not in THROWAWAY]


def new_copy(shelf: Shelf, snapshot: Snapshot) -> str:
    """A folder that holds `snapshot` and has the workspace's name. `remove_tree` its parent when done."""
    parent = os.path.realpath(shelf.path("copies", os.urandom(5).hex()))
    folder = os.path.join(parent, os.path.basename(shelf.root))
    os.mkdir(parent, 0o700)
    try:
        _clone(shelf.root, folder)
        if failed := unpack(shelf, snapshot, folder):
            raise WorkspaceError(f"cannot copy {listed(failed)} out of the checkpoint")
    except BaseException:
        remove_tree(parent)
        raise
    return folder


def _clone(root: str, folder: str) -> None:
    """Give the copy a repository of its own, which borrows the user's objects and has no way back."""
    if not os.path.lexists(os.path.join(root, ".git")):
        return
    try:
        Git(os.path.dirname(folder))("clone", "--quiet", "--shared", "--no-checkout", "--template=", root, folder)
        Git(folder)("remote", "remove", "origin")
        Git(folder)("read-tree", "HEAD", allowed=(0, 128))  # there may be no commit yet
    except WorkspaceError:
        remove_tree(folder)


def furnish(
    root: str, folder: str, entries: dict[str, Survey], megabytes: float, renamed: Mapping[str, str] = {}
) -> list[str]:
    """Copy `entries` in, smallest first. They are never linked: nothing done in the copy may reach the originals.

    Those in `renamed` get another path there. Gives those that did not fit.
    """
    room, missing = min(megabytes * 2**20, shutil.disk_usage(folder).free / 2), []
    for entry, found in sorted(entries.items(), key=lambda pair: pair[1].size):
        path = translated(entry, renamed)
        source, destination = os.path.join(root, entry).rstrip("/"), os.path.join(folder, path).rstrip("/")
        room -= found.size
        if room < 0 or any(os.path.islink(os.path.join(folder, up[:-1])) for up in parents(path)):
            missing.append(entry)
            continue
        try:
            os.makedirs(os.path.dirname(destination), exist_ok=True)
            _copy(source, destination, root, folder)
        except OSError:
            missing.append(entry)
    return missing


def _copy(source: str, destination: str, root: str, folder: str) -> None:
    mode = os.lstat(source).st_mode
    if stat.S_ISDIR(mode) and not os.path.islink(destination):
        os.makedirs(destination, exist_ok=True)
        for name in set(os.listdir(source)) - THROWAWAY - {".git"}:
            _copy(f"{source}/{name}", f"{destination}/{name}", root, folder)
    elif os.path.lexists(destination):
        return
    elif stat.S_ISLNK(mode):
        os.symlink(retargeted(os.readlink(source), root, folder), destination)
    elif stat.S_ISREG(mode):
        shutil.copy2(source, destination)


def retargeted(target: str, root: str, folder: str) -> str:
    """A link's target, moved into the copy if it names the workspace."""
    real = os.path.realpath(target) if os.path.isabs(target) and not within(target, root) else target
    return folder + real[len(root) :] if within(real, root) else target
