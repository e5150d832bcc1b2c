"""What this machine's disk says about the paths that a call names, and about the project."""

import os
from collections.abc import Sequence
from contextlib import suppress

from .._decoding import decode

_INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md")
_LONGEST_INSTRUCTIONS = 48_000  # bytes read from each


class LocalDisk:
    def existing(self, root: str | None, paths: Sequence[str]) -> list[str]:
        return [path for path in paths if os.path.lexists(os.path.join(root or "", os.path.expanduser(path)))]

    def instructions(self, root: str) -> str:
        texts = []
        for path in (os.path.realpath(os.path.join(root, name)) for name in _INSTRUCTION_FILES):
            # The text goes into the receipts, so a link must not lead to some other file of the user's.
            if os.path.isfile(path) and path.endswith(".md"):
                with suppress(OSError), open(path, "rb") as file:
                    texts.append(decode(file.read(_LONGEST_INSTRUCTIONS)))
        return "\n\n".join(dict.fromkeys(texts))
