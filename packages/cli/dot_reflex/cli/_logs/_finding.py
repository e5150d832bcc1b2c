"""From the paths on a command line to the runs that they mean."""

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ._continuations import is_continuation
from ._event_folders import event_files
from ._model import Log, NotALogError
from ._reading import read_log

_SUFFIXES = (".json", ".jsonl", ".ndjson", ".traj", ".chat.history.md")
_NOT_SEARCHED = {".git", "node_modules", "__pycache__", ".venv", "venv"}


class Found(NamedTuple):
    """A path that may hold a run. One that was not `named` came from the search of a folder."""

    path: str
    named: bool = True

    def read(self) -> Log | None:
        """The run, or None for some other file that lies in a folder of logs."""
        try:
            return read_log(self.path)
        except NotALogError:
            if self.named:
                raise
            return None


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
