"""Which ignored files are worth holding: small ones that no tool makes again, such as a `.env`."""

import os
from collections.abc import Iterable, Iterator

from .._model._paths import path_kind
from ._shelf import is_cache, is_dependency

MOST_HELD = 500
_MOST_IN_A_FOLDER = 100
_OUTPUT_FOLDERS = {"build", "dist", "target", "out", "obj", "coverage", "htmlcov", "logs", "tmp", ".next", ".idea"}
_OUTPUT_FILES = (".log", ".pyc", ".o", ".class", ".swp", ".tmp", ".coverage", ".egg-info", ".tsbuildinfo")
_LIVE_STATE = (".tfstate", ".tfstate.backup", ".db", ".sqlite", ".sqlite3", "-wal", "-shm", "-journal", ".pid")


def is_output(entry: str) -> bool:
    name = os.path.basename(entry.rstrip("/"))
    return name in _OUTPUT_FOLDERS or name.endswith(_OUTPUT_FILES)


def is_live_state(path: str) -> bool:
    """Whether a file mirrors something outside the workspace, which would not go back along with it."""
    return path.endswith(_LIVE_STATE)


def worth_holding(root: str, ignored: Iterable[str]) -> Iterator[str]:
    """The files among these entries, and those of their folders that have few. The shallowest come first."""
    entries = sorted({*ignored}, key=lambda entry: (entry.endswith("/"), entry.count("/"), entry))
    for entry in entries[: 4 * MOST_HELD]:
        if not _is_made_by_a_tool(root, entry):
            yield from _few_files(root, entry) if entry.endswith("/") else [entry]


def _is_made_by_a_tool(root: str, entry: str) -> bool:
    return is_output(entry) or is_cache(entry) or path_kind(entry) == "build" or is_dependency(root, entry)


def _few_files(root: str, top: str) -> list[str]:
    """None of a large folder, or of one that holds a repository."""
    files: list[str] = []
    waiting, seen = [top], 0
    while waiting:
        folder = waiting.pop()
        try:
            with os.scandir(os.path.join(root, folder)) as entries:
                for entry in entries:
                    if (seen := seen + 1) > _MOST_IN_A_FOLDER or entry.name == ".git":
                        return []
                    is_folder = entry.is_dir(follow_symlinks=False)
                    path = folder + entry.name + "/" * is_folder
                    if not _is_made_by_a_tool(root, path):
                        (waiting if is_folder else files).append(path)
        except OSError:
            return []
    return sorted(files)
