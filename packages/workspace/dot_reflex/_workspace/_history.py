"""Listing, comparing and restoring checkpoints by hand."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from .._model._errors import InputError
from .._model._settings import Checkpoints
from .._model._text import quoted
from ._model import Changes, Restored, RunState, Saved, Snapshot, within
from ._session import Session, session
from ._shelf import Shelf, explained, shelves

_BY_HAND = "by-hand"  # the run that restores belong to


class Found(NamedTuple):
    shelf: Shelf
    state: RunState
    saved: Saved


def history(folder: str | None = None) -> list[Found]:
    """Checkpoints, oldest first: all of them, or those of the workspaces that hold `folder`."""
    with explained(folder or "this user"):
        found = [
            Found(shelf, state, saved)
            for shelf in shelves()
            if folder is None or within(os.path.realpath(folder), shelf.root)
            for state in shelf.runs()
            for saved in state.checkpoints
        ]
    return sorted(found, key=lambda item: item.saved.time)


def compare(found: Found, other: Found | None, limits: Checkpoints, paths: Sequence[str] = ()) -> bytes:
    """A patch from a checkpoint to another one, or to the workspace as it is."""
    if other and other.shelf.root != found.shelf.root:
        raise InputError("these checkpoints belong to different workspaces")
    relative = _relative(found, paths)
    with session(found.shelf.root, _BY_HAND, limits) as work:
        new = other.saved.snapshot if other else _look(work, found)
        trees = (found.saved.snapshot.tree, new.tree)
        patch = work.shelf.git()("diff-tree", "-r", "-p", *trees, "--", *(f":(literal){path}" for path in relative))
        work.state.released = True
    return patch


def restore(found: Found, limits: Checkpoints, paths: Sequence[str] = ()) -> Restored:
    """Put a checkpoint's files back. One that a restore made covers the paths that it changed, unless given others."""
    relative = _relative(found, paths)
    with session(found.shelf.root, _BY_HAND, limits) as work:
        home, target = work.state.home, found.saved.snapshot
        now = _look(work, found)
        if found.saved.paths is not None and not relative:
            undone = set(found.saved.paths)
            changes = {path: pair for path, pair in work.shelf.changes(now, target).items() if path in undone}
        else:
            home.unveiled = list(found.state.home.unveiled)
            changes = _limited(work.plan(home, now, target, None), relative or ["."], found)
        work.state.released = True
        return work.restore(home, now, target, changes, "undo", f"before restoring {found.saved.id}")


def _limited(changes: Changes, paths: list[str], found: Found) -> Changes:
    if "." in paths:
        return changes
    held = [*changes, *found.shelf.entries(found.saved.snapshot)]
    if unknown := [path for path in paths if not any(within(name, path) for name in held)]:
        raise InputError(f"{quoted(unknown[0])} is not in checkpoint {found.saved.id}")
    return {name: pair for name, pair in changes.items() if any(within(name, path) for path in paths)}


def _look(work: Session, found: Found) -> Snapshot:
    """The workspace now, with those of the checkpoint's files that have become ignored."""
    work.state.home.last = None
    work.shelf.pinned.add(found.saved.snapshot)
    return work.look(work.state.home, forced=[*work.shelf.entries(found.saved.snapshot), *(found.saved.paths or ())])


def _relative(found: Found, paths: Sequence[str]) -> list[str]:
    """Paths as typed inside the workspace; from anywhere else they count from its root."""
    root = found.shelf.root
    start = os.getcwd() if within(os.getcwd(), root) else root
    absolute = [os.path.normpath(os.path.join(start, path)) for path in paths]
    if outside := [path for path in absolute if not within(path, root)]:
        raise InputError(f"{quoted(outside[0])} is outside the workspace {root}")
    return [os.path.relpath(path, root) for path in absolute]
