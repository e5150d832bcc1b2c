"""What this machine's disk says about the paths that a call names, and about the project."""

import os
from collections.abc import Sequence
from contextlib import suppress

from .._decoding import decode
from .._model._state import remember
from ._mounts import network_file_system

_INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md")
_LONGEST_INSTRUCTIONS = 48_000  # bytes read from each
_MOST_FOLDERS = 500


class LocalDisk:
    def __init__(self) -> None:
        self._is_local: dict[str, bool | None] = {}  # the folders that an event loop has asked about

    def existing(self, root: str | None, paths: Sequence[str]) -> list[str]:
        for folder in _folders_of(root, paths):
            if self._is_local.get(folder, False) is None:
                self._is_local[folder] = not network_file_system(folder)
        return _existing(root, paths)

    def existing_at_once(self, root: str | None, paths: Sequence[str]) -> list[str] | None:
        """None unless an earlier look has shown that no other machine need answer."""
        if any(path.startswith("~") for path in paths):  # a user's home may be looked up in a directory service
            return None
        folders = _folders_of(root, paths)
        if all(map(self._is_local.get, folders)):
            return _existing(root, paths)
        for folder in folders.difference(self._is_local):
            remember(self._is_local, folder, None, _MOST_FOLDERS)
        return None

    def instructions(self, root: str) -> str:
        texts = []
        for path in (os.path.realpath(os.path.join(root, name)) for name in _INSTRUCTION_FILES):
            # The text goes into the receipts, so a link must not lead to some other file of the user's.
            if os.path.isfile(path) and path.endswith(".md"):
                with suppress(OSError), open(path, "rb") as file:
                    texts.append(decode(file.read(_LONGEST_INSTRUCTIONS)))
        return "\n\n".join(dict.fromkeys(texts))


def _existing(root: str | None, paths: Sequence[str]) -> list[str]:
    return [path for path in paths if os.path.lexists(os.path.join(root or "", os.path.expanduser(path)))]


def _folders_of(root: str | None, paths: Sequence[str]) -> set[str]:
    return {os.path.dirname(os.path.join(root or "", path)) for path in paths}
