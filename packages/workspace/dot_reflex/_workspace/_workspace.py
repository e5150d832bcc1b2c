"""A run's workspace. Every method blocks, and keeps its state on disk so that any process can carry on."""

import os
from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager
from itertools import chain

from .._model._errors import InputError, WorkspaceError
from .._model._settings import Checkpoints
from .._model._text import one_line
from ._copies import furnish, new_copy, survey
from ._git import head
from ._going_back import Plan, carry_out
from ._ignored import is_live_state
from ._model import Checkpoint, Kind, Place, Restored, Scan, Snapshot, covered, listed, shown, translated, within
from ._obstacles import contested_paths, obstacles
from ._session import Session, session
from ._shelf import Shelf, explained, is_dependency
from ._strays import ways_home

_MOST_NAMED = 200


def check_root(root: str) -> None:
    """Raise InputError unless `root` is a folder that may be checkpointed."""
    real = os.path.realpath(root)
    if not os.path.isdir(real):
        raise InputError(f"the workspace {root} is not a folder")
    if real == os.path.dirname(real) or within(os.path.realpath(os.path.expanduser("~")), real):
        raise InputError(f"the workspace {root} is a home or root folder; name the project's own folder")


class Workspace:
    def __init__(self, root: str, run: str, limits: Checkpoints) -> None:
        self.root, self.run, self.limits = root, run, limits

    def session(self) -> AbstractContextManager[Session]:
        if os.name != "posix":
            raise WorkspaceError("checkpoints need Linux, macOS or WSL")
        if not self.started:
            check_root(self.root)  # later on, a folder that the agent deleted can still be brought back
        return session(os.path.realpath(self.root), self.run, self.limits)

    def _shelf(self) -> Shelf:
        return Shelf(os.path.realpath(self.root))

    @property
    def started(self) -> bool:
        with explained(self.root):
            return self._shelf().holds(self.run)

    @property
    def folder(self) -> str:
        """Where the work is: the root, or the isolated copy."""
        with explained(self.root):
            state = self._shelf().load(self.run)
        return state.copy.folder if state and state.copy else self.root

    def checkpoint(self, reason: str, *, verified: bool = False) -> Checkpoint:
        """The run's first checkpoint is its start, and counts as the last verified one until there is another."""
        with self.session() as work:
            saved = work.checkpoint("verified" if verified else "plain", reason)
            return Checkpoint(saved.id, shown(path.rstrip("/") for path in work.shelf.notes(saved.snapshot).left_out))

    def begin_turn(self, request: str) -> None:
        """What changes from here on is taken back as one by `dot-reflex undo`."""
        with self.session() as work:
            work.state.open_turn(one_line(request, 80))

    def begin_call(self, key: str, writes: Sequence[str] = (), still_open: Collection[str] | None = None) -> Scan:
        """Gives the files that others changed since the last call. `writes` are the paths that the call names.

        `still_open` are the calls that the run knows of. Any other was begun for an event that was never recorded.
        """
        with self.session() as work:
            at_risk = [path for path in writes[:_MOST_NAMED] if ".." not in path.split("/")]
            return _scan(work.place, work.begin(key, at_risk, still_open))

    def end_call(self, key: str) -> Scan:
        """Gives the files that changed during the call, and the same again if the event is judged again."""
        with self.session() as work:
            work.state.calls_ended += 1
            return _scan(work.place, work.end(key))

    def obstacle(self) -> str | None:
        """Why a rollback or a branch needs a person, if it does."""
        with self.session() as work:
            return next(obstacles(work, _way_back(work).changes), None)

    def rollback(self) -> Restored:
        """Return the files that the agent changed to the last verified checkpoint, whatever the obstacles."""
        return self._go_back("undo", "before a rollback")

    def branch(self) -> Restored:
        """The same, with the attempt that is set aside listed as one."""
        return self._go_back("attempt", "an attempt that was set aside")

    def _go_back(self, kind: Kind, reason: str) -> Restored:
        with self.session() as work:
            place, plan = work.place, _way_back(work)
            left_out = {*work.shelf.notes(plan.now).left_out, *work.shelf.notes(plan.target).left_out}
            beyond_reach = shown(left_out.intersection(place.agent))
            restored = carry_out(work, place, plan, kind, reason)
            place.heads = work.heads(place)  # a person has seen any move
            told = {*restored.paths, *restored.gone, *chain(*restored.moved), *dict(restored.left)}
            skipped = {*restored.skipped, *(path for path in beyond_reach if not covered(path, told))}
            return restored._replace(skipped=tuple(sorted(skipped)))

    def isolate(self) -> str:
        """Move the work to a copy of the last verified checkpoint. The workspace stays as it is."""
        with self.session() as work:
            state, home = work.state, work.state.home
            plan = _way_back(work)
            work.set_aside(work.place, plan.now, plan.changes, "attempt", "an attempt that was set aside")
            folder = new_copy(work.shelf, plan.target)
            moves = ways_home(home.strays)
            unseen = survey(home.folder, {*work.shelf.notes(home.last or plan.now).unseen(), *moves})
            # Folders that were written during the run are build output of the attempt that failed.
            needed = {
                entry: found
                for entry, found in unseen.items()
                if found.changed < state.started
                or not entry.endswith("/")
                or entry in moves
                or is_dependency(home.folder, entry)
            }
            furnish(home.folder, folder, needed, self.limits.megabytes, moves)
            state.base = state.base if state.copy else state.verified
            state.copy = Place(folder)
            work.look(state.copy, forced=work.shelf.entries(plan.target))
            state.copy.others, state.copy.heads = [], work.heads(state.copy)
            return folder

    def adopt(self) -> Restored | None:
        """Bring the isolated attempt home, if there is one. Raises rather than overwrite someone else's edit."""
        if not self.started:
            return None
        with self.session() as work:
            state, home = work.state, work.state.home
            if state.copy is None:
                return None
            attempt = work.look(state.copy)
            made = work.plan(state.copy, work.saved(state.base).snapshot, attempt, None)
            now = work.look(home)
            changes = work.plan(home, now, attempt, {*home.agent, *made})
            if contested := contested_paths(home, changes):
                raise WorkspaceError(
                    f"someone else changed {listed(contested)}, so the passing attempt stays in {state.copy.folder}"
                )
            home.agent = sorted({*home.agent, *changes})
            plan = Plan(now, attempt, changes, home.strays, _moves_of_attempt(work, state.copy, attempt), home.gone)
            restored = carry_out(work, home, plan, "undo", "before an isolated attempt was adopted")
            too_large = work.shelf.notes(attempt).left_out.keys() - work.shelf.notes(now).left_out.keys()
            too_large -= set(plan.moves.values())
            state.copy, state.base = None, ""
            return restored._replace(skipped=tuple(sorted({*restored.skipped, *shown(too_large)})))

    def release(self) -> None:
        """Stop counting as a run that shares the workspace. Any later use counts again."""
        if self.started:
            with self.session() as work:
                work.state.released = True


def _way_back(work: Session) -> Plan:
    place, target = work.place, work.saved(work.state.verified).snapshot
    now = work.look(place)
    moves = ways_home(place.strays, place.not_the_agents())
    changes = work.plan(place, now, target, place.agent)
    live = set(filter(is_live_state, work.shelf.notes(now).kept))
    changes = {path: (old, new) for path, (old, new) in changes.items() if not (old and new and path in live)}
    return Plan(now, target, changes, place.strays, moves, place.gone)


def _moves_of_attempt(work: Session, copy: Place, attempt: Snapshot) -> dict[str, str]:
    """Ignored files at home go where the passing attempt has them, whatever the attempt before it did with them."""
    home, unseen = work.state.home, work.shelf.notes(attempt).unseen()
    onward = {origin: holder for holder, origin in ways_home(copy.strays).items() if covered(holder, unseen)}
    back = ways_home(home.strays, home.not_the_agents())
    moves = onward | {holder: translated(origin, onward) for holder, origin in back.items()}
    return {source: to for source, to in moves.items() if source != to}


def _scan(place: Place, changed: list[str]) -> Scan:
    return Scan(shown(changed), head(place.folder).partition(" ")[0] or None)
