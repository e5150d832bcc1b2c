"""Listing, comparing and restoring checkpoints by hand."""

import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .._model._errors import InputError
from .._model._settings import Checkpoints
from .._model._text import quoted
from ._going_back import Plan, carry_out
from ._inventory import Inventory, load_inventory
from ._model import Changes, Restored, RunState, Saved, Snapshot, covered, within
from ._session import Session, session
from ._shelf import Shelf, explained, shelves
from ._strays import Search, as_strays, ways_home

BY_HAND = "by-hand"  # the run that restores belong to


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
    with session(found.shelf.root, BY_HAND, limits) as work:
        new = other.saved.snapshot if other else look_by_hand(work, found)
        trees = (found.saved.snapshot.tree, new.tree)
        patch = work.shelf.git()("diff-tree", "-r", "-p", *trees, "--", *(f":(literal){path}" for path in relative))
        work.state.released = True
    return patch


def restore(found: Found, limits: Checkpoints, paths: Sequence[str] = ()) -> Restored:
    """Put a checkpoint's files back. One that a restore made covers the paths that it changed, unless given others."""
    relative = _relative(found, paths)
    with session(found.shelf.root, BY_HAND, limits) as work:
        home, target = work.state.home, found.saved.snapshot
        then = load_inventory(work.shelf, found.saved.inventory)
        now = look_by_hand(work, found)
        if found.saved.paths is not None and not relative:
            undone = set(found.saved.paths)
            changes = {path: pair for path, pair in work.shelf.changes(now, target).items() if path in undone}
            wanted = {path for path in then if covered(path, undone)}
        else:
            home.unveiled = list(found.state.home.unveiled)
            changes = _limited(work.plan(home, now, target, None), relative or ["."], found, then)
            wanted = {path for path in then if any(each == "." or within(path, each) for each in relative or ["."])}
        work.state.released = True
        plan = sparing_strays(work, found, Plan(now, target, changes, {}, {}), then, wanted)
        if plan.moves:
            home.strays = dict(plan.strays)
            work.look(home)  # puts them in the inventory, by which the undo finds them again
        work.state.open_turn(f"the restore of {found.saved.id}")
        return carry_out(work, home, plan, "undo", f"before restoring {found.saved.id}")


def sparing_strays(work: Session, found: Found, plan: Plan, then: Inventory, wanted: set[str]) -> Plan:
    """Of the files that the checkpoint does not hold, the `wanted` ones go back. No other is deleted either."""
    home = work.state.home
    inventory = load_inventory(work.shelf, home.inventory)
    search = Search(home.folder, then, inventory, work.shelf.changes(plan.target, plan.now))
    departures = list(search.departures(fresh=()))
    # What the checkpoint holds after all can be written from it, so a doubtful copy need not be spared.
    held = work.shelf.entries(plan.target)
    departures = [each for each in departures if each.holder or each.path not in held]
    is_undo = found.saved.paths is not None  # which deletes only what a restore wrote
    deleted = {path for path, (_, new) in plan.changes.items() if new is None and not is_undo}
    seen_by_run = {holder: stray for holder, stray in found.state.home.strays.items() if stray.origin not in held}
    strays = {
        holder: stray._replace(certain=False, by_agent=False)
        for holder, stray in seen_by_run.items()
        if any(covered(path, {holder}) for path in deleted)
    }
    for holder, stray in as_strays(departures).items():
        if stray.origin in wanted or stray.origin not in held:
            strays[holder] = stray._replace(by_agent=stray.origin in wanted)
    gone = [each.path for each in departures if not each.holder and each.path in wanted]
    return plan._replace(strays=strays, moves=ways_home(strays), gone=gone)


def _limited(changes: Changes, paths: list[str], found: Found, inventory: Inventory) -> Changes:
    if "." in paths:
        return changes
    held = [*changes, *inventory, *found.shelf.entries(found.saved.snapshot)]
    if unknown := [path for path in paths if not any(within(name, path) for name in held)]:
        raise InputError(f"{quoted(unknown[0])} is not in checkpoint {found.saved.id}")
    return {name: pair for name, pair in changes.items() if any(within(name, path) for path in paths)}


def look_by_hand(work: Session, found: Found, also: Iterable[str] = ()) -> Snapshot:
    """The workspace now, with those of the checkpoint's files that have become ignored."""
    work.state.home.last = None
    work.state.home.start_afresh()
    work.shelf.pinned.add(found.saved.snapshot)
    return work.look(work.state.home, [*work.shelf.entries(found.saved.snapshot), *(found.saved.paths or ()), *also])


def _relative(found: Found, paths: Sequence[str]) -> list[str]:
    """Paths as typed inside the workspace; from anywhere else they count from its root."""
    root = found.shelf.root
    start = os.getcwd() if within(os.getcwd(), root) else root
    absolute = [os.path.normpath(os.path.join(start, path)) for path in paths]
    if outside := [path for path in absolute if not within(path, root)]:
        raise InputError(f"{quoted(outside[0])} is outside the workspace {root}")
    return [os.path.relpath(path, root) for path in absolute]
