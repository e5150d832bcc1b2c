"""Why going back to a checkpoint needs a person."""

import os
import time
from collections.abc import Iterator

from .._model._text import quoted
from ._model import Changes, Place, RunState, listed, parents, shown, within
from ._session import Session
from ._shelf import shelves

LEASE_SECONDS = 600


def obstacles(work: Session, changes: Changes) -> Iterator[str]:
    place = work.place
    if contested := contested_paths(place, changes):
        yield f"someone else also changed {listed(contested)}"
    heads = work.heads(place)
    for path, head in place.heads.items():
        if heads.get(path) and heads[path] != head:
            yield f"HEAD moved{' in ' + quoted(shown([path[:-1]])[0]) if path else ''} since the checkpoint"
    if place is work.state.home:
        since = work.saved(work.state.verified).time
        for shelf in shelves():
            if within(shelf.root, place.folder) or within(place.folder, shelf.root):
                mine = {os.path.join(place.folder, path) for path in changes}
                for other in shelf.runs():
                    if other.run != work.state.run and _shares(other, work.state, since, mine):
                        yield f"another run ({quoted(other.run, 60)}) shares the workspace"


def contested_paths(place: Place, changes: Changes) -> set[str]:
    """Files of someone else's that `changes` would overwrite, or that stand where a file or a folder must go."""
    theirs = {path for path in place.not_the_agents() if not path.endswith("/")}
    files = {path for path, (_, new) in changes.items() if new}
    folders = {folder[:-1] for path in files for folder in parents(path)}
    in_the_way = {path for path in theirs if path in folders or any(up[:-1] in files for up in parents(path))}
    return (theirs & changes.keys()) | {p for p in in_the_way if os.path.lexists(os.path.join(place.folder, p))}


def _shares(other: RunState, state: RunState, since: float, mine: set[str]) -> bool:
    theirs = (*other.home.agent, *(p for paths in other.home.calls.values() for p in paths))
    if other.active > since and any(os.path.join(other.home.folder, path) in mine for path in theirs):
        return True  # calls overlapped, so either run may have made the change
    if other.released or time.time() - other.active > LEASE_SECONDS:
        return False
    # A hook's process ends after each event, so a missing process says nothing of a run that worked beside this one.
    return other.active > state.started or _alive(other.process)


def _alive(process: int) -> bool:
    try:
        os.kill(process, 0)
    except OSError:
        return False
    return True
