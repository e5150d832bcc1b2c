"""Carrying out a rollback, an adoption or a restore, without losing a file that no checkpoint holds."""

import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import NamedTuple

from .._model._errors import WorkspaceError
from ._model import Changes, Entry, Kind, Place, Restored, Snapshot, Stray, as_text, covered, parents, shown, translated
from ._restoring import move_files, restore
from ._session import Session


class Plan(NamedTuple):
    now: Snapshot
    target: Snapshot
    changes: Changes
    strays: Mapping[str, Stray]  # never deleted or overwritten
    moves: Mapping[str, str]  # from where, to where
    gone: Collection[str] = ()


def carry_out(work: Session, place: Place, plan: Plan, kind: Kind, reason: str) -> Restored:
    shelf, folder = work.shelf, place.folder
    spared = {path for path, (old, _) in plan.changes.items() if old and covered(path, plan.strays)}
    freed = {path for path in spared if covered(path, plan.moves)}
    planned = {path: pair for path, pair in plan.changes.items() if path not in spared - freed}
    undo = work.set_aside(place, plan.now, planned, kind, reason, plan.moves)
    work.start_turn(undo)
    work.turn(place).note_unheld(plan.moves)
    place.expected = {path: new for path, (_, new) in planned.items()}
    place.moving = [*plan.moves, *plan.moves.values()]
    shelf.save(work.state, durable=True)

    moved = move_files(shelf, folder, plan.target, plan.moves)
    staying = plan.strays.keys() - moved.keys()
    changes: Changes = _emptied(work, plan.target, moved)
    for path, (old, new) in planned.items():
        if covered(path, moved):
            changes[path] = (None, new)
        elif path not in spared:
            changes[path] = (old, new)
    try:
        skipped = restore(shelf, folder, plan.now, plan.target, changes)
    except (WorkspaceError, OSError):
        move_files(shelf, folder, plan.now, {destination: source for source, destination in moved.items()})
        raise
    # A file that stood in the way may be gone now.
    blocked = {translated(source, moved): plan.moves[source] for source in plan.moves.keys() - moved.keys()}
    late = move_files(shelf, folder, plan.target, blocked)
    moved |= {source: to for source, to in plan.moves.items() if source not in moved and to in late.values()}
    left = {
        translated(holder, moved): plan.strays[holder].origin
        for holder in staying - moved.keys()
        if plan.strays[holder].by_agent or any(covered(path, {holder}) for path in spared)
    }
    skipped |= {path for path in spared - changes.keys() if covered(path, moved) and plan.changes[path][1]}
    gone = {path for path in plan.gone if not os.path.lexists(os.path.join(folder, path))}
    with suppress(WorkspaceError, OSError):  # the files are back, and `expected` lets a later scan catch up
        work.look(place)
    return Restored(
        paths=shown(changes.keys() - skipped),
        undo=undo.id,
        skipped=shown(skipped),
        moved=_as_text(moved),
        left=_as_text(left),
        gone=tuple(as_text(path) for path in sorted(gone) if gone.isdisjoint(parents(path))),
    )


def _emptied(work: Session, target: Snapshot, moved: Mapping[str, str]) -> Changes:
    """The folders that moved files were in. Each goes only if nothing else is in it."""
    notes = work.shelf.notes(target)
    kept = {*notes.unseen(), *notes.folders}
    folders = {folder for source in moved for folder in parents(source)}
    return {folder: (Entry("folder"), None) for folder in folders if not covered(folder, kept)}


def _as_text(pairs: Mapping[str, str]) -> tuple[tuple[str, str], ...]:
    return tuple((as_text(first), as_text(second)) for first, second in sorted(pairs.items()))
