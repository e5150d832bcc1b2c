"""From the paths on a command line to the runs that they mean."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple, TypeVar

from ._continuations import is_continuation
from ._event_folders import event_files
from ._model import Log, NotALogError
from ._reading import runs_in

_T = TypeVar("_T")
_SUFFIXES = (".json", ".jsonl", ".ndjson", ".traj", ".chat.history.md", "opencode.db")
_NOT_SEARCHED = {".git", "node_modules", "__pycache__", ".venv", "venv"}


class Found(NamedTuple):
    """A path that may hold a run. One that was not `named` came from the search of a folder."""

    path: str
    named: bool = True

    def runs(self) -> Iterator[tuple[str, Log | Exception]]:
        """Each run's name, with its log or its fault. Nothing for some other file that lies in a folder of logs."""
        found = self._attempt(partial(runs_in, self.path))
        if isinstance(found, Exception):
            yield self.path, found
            return
        for name, read in (found or {}).items():
            if (log := self._attempt(read)) is not None:
                yield name, log

    def _attempt(self, read: Callable[[], _T]) -> _T | Exception | None:
        try:
            return read()
        except Exception as error:
            return None if isinstance(error, NotALogError) and not self.named else error


def find_logs(paths: Iterable[str]) -> list[Found]:
    found: list[Found] = []
    for path in paths:
        inside = [Found(file, named=False) for file in _search(path)] if os.path.isdir(path) else []
        found += inside or [Found(path)]
    return found


def _search(top: str) -> Iterator[str]:
    for folder, folders, files in os.walk(top):
        if event_files(folder):
            folders.clear()
            yield folder
            continue
        folders[:] = sorted(set(folders) - _NOT_SEARCHED)
        paths = (os.path.join(folder, name) for name in sorted(files))
        yield from filter(_may_be_a_run, paths)


def _may_be_a_run(path: str) -> bool:
    return path.removesuffix(".gz").endswith(_SUFFIXES) and os.path.isfile(path) and not is_continuation(path)
