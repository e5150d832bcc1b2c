"""Taking back a turn: each file that it changed, unless someone else has changed that file too."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from .._model._settings import Checkpoints
from ._git import head
from ._going_back import Plan, carry_out
from ._history import BY_HAND, Found, look_by_hand, sparing_strays
from ._inventory import load_inventory
from ._model import Changes, Restored, Turn, covered, within
from ._session import Session, session
from ._shelf import explained, shelves


class PastTurn(NamedTuple):
    start: Found
    turn: Turn

    @property
    def by_hand(self) -> bool:
        return self.start.state.run == BY_HAND

    @property
    def was_cut_short(self) -> bool:
        """A call never ended, as when the agent was killed in it, so no scan has seen what it did."""
        state = self.start.state
        return bool(state.home.calls) and self.turn is state.turns[-1]


class Undoing(NamedTuple):
    """What taking a turn back would do now."""

    plan: Plan
    kept: list[str]  # someone else changed these as well, so they stay as they are
    lost: list[str]  # too large or ignored, so they cannot be put back
    head_moved: bool

    @property
    def changes_files(self) -> bool:
        return bool(self.plan.changes or self.plan.moves)


def past_turns(folder: str) -> Iterator[PastTurn]:
    """The turns that changed files in the nearest workspace around `folder` and still stand, the latest first."""
    with explained(folder):
        around = [shelf for shelf in shelves() if within(os.path.realpath(folder), shelf.root)]
        shelf = max(around, key=lambda shelf: len(shelf.root), default=None)
        turns = [
            PastTurn(Found(shelf, state, saved), turn)
            for state in (shelf.runs() if shelf else ())
            for turn in state.turns
            if shelf and (saved := state.find(turn.start))
        ]
    undone: set[str] = set()
    for past in sorted(turns, key=lambda past: -max(past.turn.time, past.start.state.active * past.was_cut_short)):
        if past.turn.id not in undone:
            undone.add(past.turn.undoes)
            if past.turn.changes() or past.turn.unheld or past.was_cut_short:
                yield past


def preview(past: PastTurn, limits: Checkpoints) -> Undoing:
    with session(past.start.shelf.root, BY_HAND, limits) as work:
        return _undoing(work, past)


def undo(past: PastTurn, limits: Checkpoints, shown: Undoing) -> Restored:
    """No file is touched that was not `shown`, or that has changed since."""
    with session(past.start.shelf.root, BY_HAND, limits) as work:
        home, plan = work.state.home, _undoing(work, past).plan
        plan = plan._replace(changes={p: pair for p, pair in plan.changes.items() if shown.plan.changes.get(p) == pair})
        if plan.moves:
            home.strays = dict(plan.strays)
            work.look(home)  # puts them in the inventory, by which the next undo finds them again
        work.state.open_turn("an undo", undoes=past.turn.id)
        return carry_out(work, home, plan, "undo", "before an undo")


def _undoing(work: Session, past: PastTurn) -> Undoing:
    shelf, start, turn = work.shelf, past.start, past.turn
    work.state.released = True
    now = look_by_hand(work, start, also=turn.files)
    made = turn.changes()
    if past.was_cut_short and (last := start.state.home.last):
        unseen = shelf.notes(last).unseen()
        for path, (old, new) in shelf.changes(last, now).items():
            if old or not covered(path, unseen):
                made[path] = (made.get(path, (old,))[0], new)
    present, left_out = shelf.entries(now), shelf.notes(now).left_out
    changes: Changes = {}
    kept = []
    for path, (before, after) in made.items():
        if present.get(path) == before or path in left_out:
            continue
        if present.get(path) == after and path not in turn.shared:
            changes[path] = (after, before)
        elif not path.endswith("/"):
            kept.append(path)
    then = load_inventory(shelf, start.saved.inventory)
    wanted = {path for path in then if covered(path, turn.unheld)}
    plan = sparing_strays(work, start, Plan(now, start.saved.snapshot, changes, {}, {}), then, wanted)
    brought_back = {*plan.moves.values(), *(path for path, (_, before) in changes.items() if before)}
    lost = {*plan.gone, *(path for path in (*turn.unheld, *made) if path in left_out)}
    lost = {path for path in lost if not covered(path, brought_back) and not covered(path, plan.moves)}
    return Undoing(plan, sorted(kept), sorted(lost), bool(turn.head) and head(shelf.root) != turn.head)
