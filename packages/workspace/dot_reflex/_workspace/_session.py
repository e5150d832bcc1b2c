"""One run's use of the store, while its lock is held: scanning, telling who changed what, saving and restoring."""

import os
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager

from .._host._process import run_owner
from .._model._errors import WorkspaceError
from .._model._settings import Checkpoints
from .._model._state import remember
from ._git import head
from ._inventory import Inventory, load_inventory, take_inventory
from ._model import Changes, Entry, Kind, Place, RunState, Saved, Snapshot, Stray, Turn, covered
from ._pruning import Space, tidy, trim
from ._restoring import recover
from ._scanner import snapshot
from ._shelf import Shelf
from ._strays import Search, departed, follow, unlisted_folder

_OPEN_CALLS = 64
_REPORTS, _REPORTED_PATHS = 16, 200


@contextmanager
def session(root: str, run: str, limits: Checkpoints) -> Iterator["Session"]:
    """The run's state is saved on leaving, unless something was raised."""
    shelf = Shelf(root)
    with shelf.locked():
        recover(shelf)
        state = shelf.load(run) or RunState(run, Place(root), started=time.time())
        state.active, state.process, state.released = time.time(), run_owner(), False
        yield Session(shelf, state, limits)
        shelf.save(state)


class Session:
    def __init__(self, shelf: Shelf, state: RunState, limits: Checkpoints) -> None:
        self.shelf, self.state, self.limits = shelf, state, limits

    @property
    def place(self) -> Place:
        return self.state.copy or self.state.home

    def saved(self, id: str) -> Saved:
        if saved := self.state.find(id):
            return saved
        raise WorkspaceError(f"checkpoint {id} was pruned" if id else "this run has no checkpoint")

    def look(self, place: Place, forced: Iterable[str] = (), at_risk: Sequence[str] = ()) -> Snapshot:
        """Scan, and put each change down to the open calls, to a restore, or to someone else."""
        space = Space(self.shelf, self.limits, self.state)
        now = snapshot(self.shelf, self.state.run, place, space, [*forced, *place.expected], at_risk)
        last, place.last = place.last, now
        fresh: set[str] = set()
        if last is None:  # a first look, or one after pruning: nothing that differs is known to be the agent's
            verified = self.state.find(self.state.verified)
            place.others = sorted(self.shelf.changes(verified.snapshot, now)) if verified else []
        elif last != now:
            fresh = self._attribute(place, last, now)
        self._watch(place, now, fresh, space)
        if place.expected and (verified := self.state.find(self.state.verified)):
            differing = self.shelf.changes(verified.snapshot, now).keys() | self.shelf.notes(now).left_out.keys()
            place.agent = [path for path in place.agent if path in differing]
            place.others = [path for path in place.others if path in differing]
        place.expected, place.moving = {}, []
        return now

    def _attribute(self, place: Place, last: Snapshot, now: Snapshot) -> set[str]:
        """Gives the paths that changed."""
        before, after = self.shelf.notes(last), self.shelf.notes(now)
        unseen, ignored = before.unseen(), set(before.ignored)
        changed = {path for path, _ in before.left_out.items() ^ after.left_out.items()}
        turn, too_large = self.turn(place), {path for path in changed if path in before.left_out}
        for path, (old, new) in self.shelf.changes(last, now).items():
            if path in place.expected and new == (place.expected[path] and Entry(*place.expected[path])):
                turn.note(path, old, new)
                continue
            if old is None and covered(path, unseen):
                place.unveiled.append(path)
                if covered(path, ignored):
                    continue
            elif place.calls:
                turn.note(path, old, new)
            elif old is None and path in after.kept:  # no verified checkpoint holds it, so it is followed if it moves
                place.unveiled.append(path)
            changed.add(path)
        turn.note_unheld(too_large if place.calls else ())
        moving = set(place.moving)
        changed = {path for path in changed if not covered(path, moving)}
        if place.calls and changed:
            place.unclaimed.append((list(place.calls), sorted(changed)))
            place.calls = {key: sorted({*paths, *changed}) for key, paths in place.calls.items()}
        else:
            place.others = sorted({*place.others, *changed})
            place.unreported = sorted({*place.unreported, *changed.difference(before.kept, after.kept)})
        return changed

    def turn(self, place: Place) -> Turn:
        """Where changes are noted. Those in an isolated copy count once they are brought home."""
        return self.state.turns[-1] if self.state.turns and place is self.state.home else Turn("")

    def start_turn(self, saved: Saved) -> None:
        """Unless it has begun, the open turn begins at this checkpoint."""
        if not self.state.turns:
            self.state.open_turn()
        if not (turn := self.state.turns[-1]).start:
            turn.start, turn.head = saved.id, head(self.state.home.folder)

    def _watch(self, place: Place, now: Snapshot, fresh: set[str], space: Space) -> None:
        """Take stock of the files that the checkpoint does not hold, and follow those that have left their place."""
        before = load_inventory(self.shelf, place.inventory)
        found = self._inventory(place, now, before)
        verified = self.state.find(self.state.verified)
        unlisted = unlisted_folder(place.folder, before) if fresh else None
        if verified and (unlisted or departed(place.folder, before, found)):
            search = Search(place.folder, before, found, self.shelf.changes(verified.snapshot, now))
            departures = list(search.departures(fresh, set(place.made) - place.strays.keys()))
            follow(place, departures)
            if place.calls:
                left = (each.path for each in departures if each.holder or each.path in place.gone)
                self.turn(place).note_unheld(left)
            if unlisted:
                for path in search.older_than(verified.time) & fresh:
                    if not covered(path, place.strays):
                        place.strays[path] = Stray(unlisted, certain=False, by_agent=bool(place.calls))
            found = self._inventory(place, now, found)
        arrived = {path for path in found.keys() - before.keys() if place.calls and not covered(path, place.strays)}
        # A file that only came into view, as one in a large folder may, is not the agent's.
        arrived = {path for path in arrived if verified and found[path].modified > (verified.time - 1) * 10**9}
        place.made = sorted({*place.made, *arrived} & found.keys())
        if found != before:
            place.inventory = self.shelf.keep_note({"items": found})
            space.count(self.shelf.path("notes", place.inventory))

    def _inventory(self, place: Place, now: Snapshot, earlier: Inventory) -> Inventory:
        notes = self.shelf.notes(now)
        repositories = [f"{folder}.git/" for folder in ("", *notes.nested)]
        return take_inventory(place.folder, {*notes.unseen(), *repositories, *place.unveiled, *place.strays}, earlier)

    def begin(self, key: str, at_risk: Sequence[str] = (), still_open: Collection[str] | None = None) -> list[str]:
        """Gives what others changed, and the run has not heard of."""
        place = self.place
        known = place.calls if still_open is None else still_open
        unrecorded = [call for call in place.calls if call == key or call not in known]
        unheard = [path for call in unrecorded for path in place.reported.pop(call, ())]
        for abandoned in {key, *unrecorded, *list(place.calls)[:-_OPEN_CALLS]}:
            self._forget(place, abandoned)
        if self.state.checkpoints and not self.state.turns:  # no request was heard of
            self.start_turn(self.state.checkpoints[-1])
        if self.state.start and self.state.turns and self.state.turns[-1].start:
            self.look(place, at_risk=at_risk)
        else:
            self.start_turn(self.checkpoint("plain", "before a turn" if self.state.start else "start", at_risk))
        changed, place.calls[key], place.unreported = sorted({*unheard, *place.unreported}), [], []
        return _reported(place, key, changed)

    def end(self, key: str) -> list[str]:
        """Gives what changed, apart from ignored files, which are no work that a check must prove."""
        place = self.place
        kept = set(self.shelf.notes(place.last).kept if place.last else ())
        kept.update(self.shelf.notes(self.look(place)).kept)
        place.agent = sorted({*place.agent, *(p for keys, paths in place.unclaimed if key in keys for p in paths)})
        place.unclaimed = [(keys, paths) for keys, paths in place.unclaimed if key not in keys]
        if key not in place.calls:
            return place.reported.get(key, [])
        return _reported(place, key, [path for path in place.calls.pop(key) if path not in kept])

    def _forget(self, place: Place, key: str) -> None:
        place.calls.pop(key, None)
        place.reported.pop(key, None)
        remaining = [([other for other in keys if other != key], paths) for keys, paths in place.unclaimed]
        place.others = sorted({*place.others, *(path for keys, paths in remaining if not keys for path in paths)})
        place.unclaimed = [(keys, paths) for keys, paths in remaining if keys]

    def heads(self, place: Place) -> dict[str, str]:
        nested = self.shelf.notes(place.last).nested if place.last else []
        return {path: head(os.path.join(place.folder, path)) for path in ("", *nested)}

    def checkpoint(self, kind: Kind, reason: str, at_risk: Sequence[str] = ()) -> Saved:
        if not self.state.start:
            tidy(self.shelf)
            self.state.late |= self.state.calls_ended > 0
        place = self.place
        now = self.look(place, at_risk=at_risk)
        if self.state.start and kind == "plain" and self.state.checkpoints:
            latest = self.state.checkpoints[-1]
            if (latest.snapshot, latest.inventory) == (now, place.inventory) and latest.paths is None:
                return latest
        saved = self.record(place, kind if self.state.start else "start", reason, now)
        if saved.kind in ("start", "verified"):
            self.state.start, self.state.verified = self.state.start or saved.id, saved.id
            place.start_afresh()
            place.heads = self.heads(place)
        return saved

    def record(self, place: Place, kind: Kind, reason: str, taken: Snapshot, paths: list[str] | None = None) -> Saved:
        saved = Saved(os.urandom(5).hex(), kind, reason, time.time(), taken, paths, place.inventory)
        self.state.checkpoints.append(saved)
        trim(self.state)
        return saved

    def set_aside(
        self, place: Place, now: Snapshot, changes: Changes, kind: Kind, reason: str, moved: Iterable[str] = ()
    ) -> Saved:
        """A checkpoint that undoes `changes`, leaving out paths where a file stands that `now` could not see."""
        unseen = self.shelf.notes(now).unseen()
        hidden = {path for path, (old, _) in changes.items() if not old and covered(path, unseen)}
        taken = {path for path in hidden if os.path.lexists(os.path.join(place.folder, path))}
        return self.record(place, kind, reason, now, sorted({*changes.keys() - taken, *moved}))

    def plan(self, place: Place, now: Snapshot, target: Snapshot, only: Iterable[str] | None) -> Changes:
        """What takes `only` these paths from `now` to `target`.

        A file that `target` could not see is not new. An ignored one may be a key, and goes only if it was moved there.
        """
        unseen = self.shelf.notes(target).unseen() | set(place.unveiled)
        chosen, kept = None if only is None else set(only), set(self.shelf.notes(now).kept)
        changes = {
            path: (old, new)
            for path, (old, new) in self.shelf.changes(now, target).items()
            if (chosen is None or path in chosen) and (new or not covered(path, unseen))
        }
        written = {new for _, new in changes.values()}
        return {path: (old, new) for path, (old, new) in changes.items() if new or path not in kept or old in written}


def _reported(place: Place, key: str, paths: list[str]) -> list[str]:
    remember(place.reported, key, paths[:_REPORTED_PATHS], _REPORTS)
    return paths
