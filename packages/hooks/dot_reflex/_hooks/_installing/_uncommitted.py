"""Keeping a personal hook file out of the project's commits, through git's own list for one clone."""

import re
import subprocess
from pathlib import Path

from ..._model._errors import InputError
from ._json_files import Change, read_text

_NOTE = "# dot-reflex install --local\n"


def exclude(project: Path, file: Path) -> list[Change]:
    """Nothing outside a repository, or if git ignores the file already."""
    if _git(project, "ls-files", "--error-unmatch", "--", str(file)) is not None:
        raise InputError(f"{file} is committed, and the program has no other file for one person; use --user")
    found = _list_and_entry(project, file)
    if found is None or _git(project, "check-ignore", "--", str(file)) is not None:
        return []
    path, entry = found
    old = read_text(path)
    if entry in (old or ""):
        return []
    return [Change(path, old, f"{old}\n{entry}" if old and not old.endswith("\n") else (old or "") + entry)]


def include_again(project: Path, file: Path) -> list[Change]:
    if found := _list_and_entry(project, file):
        path, entry = found
        if (old := read_text(path)) and entry in old:
            return [Change(path, old, old.replace(entry, ""))]
    return []


def _list_and_entry(project: Path, file: Path) -> tuple[Path, str] | None:
    said = _git(project, "rev-parse", "--git-path", "info/exclude", "--show-prefix")
    if said is None:
        return None
    path, prefix = said.split("\n")[:2]
    pattern = re.sub(r"[\\*?[]", r"\\\g<0>", prefix + file.relative_to(project).as_posix())
    return project / path, f"{_NOTE}/{pattern}\n"


def _git(folder: Path, *words: str) -> str | None:
    """None if it fails or is not installed."""
    try:
        command = ["git", "-c", "core.fsmonitor=false", *words]
        done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", errors="replace")
    except OSError:
        return None
    return done.stdout if done.returncode == 0 else None
