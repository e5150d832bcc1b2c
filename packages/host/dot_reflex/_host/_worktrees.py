"""Git's linked worktrees, read from their files: a hook has no time to start git."""

import os
from typing import NamedTuple


class Checkout(NamedTuple):
    top: str
    repository: str  # the git folder that all its worktrees share

    def counterpart(self, path: str, other: "Checkout") -> str:
        """Where a path of this checkout lies in the other. One outside this checkout stays where it is."""
        real = os.path.realpath(path)
        if real != self.top and not real.startswith(os.path.join(self.top, "")):
            return path
        return os.path.normpath(os.path.join(other.top, os.path.relpath(real, self.top)))

    @property
    def git_folder(self) -> str:
        """The one that holds this checkout's own HEAD."""
        marker = os.path.join(self.top, ".git")
        return marker if marker == self.repository else _path_in(marker, prefix="gitdir:")

    @property
    def main(self) -> "Checkout | None":
        """The checkout that this one was linked from, unless the repository is bare or this is that checkout."""
        top, name = os.path.split(self.repository)
        return Checkout(top, self.repository) if name == ".git" and top != self.top else None


def checkout_of(folder: str) -> Checkout | None:
    top = os.path.realpath(folder)
    while not os.path.lexists(marker := os.path.join(top, ".git")):
        if top == os.path.dirname(top):
            return None
        top = os.path.dirname(top)
    return Checkout(top, _linked_repository(marker) or marker)


def _linked_repository(marker: str) -> str | None:
    """Any download can hold a `.git` file that names a repository, so the repository must name it in return."""
    try:
        record = _path_in(marker, prefix="gitdir:")
        worktrees = os.path.dirname(record)
        if os.path.basename(worktrees) == "worktrees" and _path_in(os.path.join(record, "gitdir")) == marker:
            return os.path.dirname(worktrees)
    except (OSError, ValueError):
        pass
    return None


def _path_in(file: str, prefix: str = "") -> str:
    if not os.path.isfile(file):
        raise FileNotFoundError(file)
    with open(file, "rb") as opened:
        named = os.fsdecode(opened.read(8192)).removeprefix(prefix).strip()
    return os.path.realpath(os.path.join(os.path.dirname(file), named))
