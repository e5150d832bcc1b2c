"""The command that a hook runs, and how to know it again."""

import os
import re
import shlex
import sys
import sysconfig
from typing import Any

_PYTHON = r"""(?:'[^']*'|"[^"]*"|\S+)(?: -P)? -m dot_reflex\.cli"""
_OURS = re.compile(rf"""(?:'[^']*/|"[^"]*/|\S*/)?dot-reflex(?:\.exe)?['"]? hook\b|{_PYTHON} hook\b""")


def hook_words(program: str, *, observe: bool = False) -> list[str]:
    """An absolute path: a program that cannot find its hook goes on unsupervised, without a word."""
    script = os.path.join(sysconfig.get_path("scripts"), "dot-reflex")
    start = [script] if os.access(script, os.X_OK) else [sys.executable, "-P", "-m", "dot_reflex.cli"]
    return [*start, "hook", program, *["--observe"] * observe]


def is_ours(entry: object) -> bool:
    """A command line that goes on to do something else is the user's, and is never replaced or removed."""
    command = entry.get("command") if isinstance(entry, dict) else None
    found = _OURS.match(command) if isinstance(command, str) else None
    return bool(found and re.fullmatch(r"[\w \t.=-]*", found.string[found.end() :]))


def words_of(command: str) -> list[str]:
    try:
        return shlex.split(command)
    except ValueError:
        return command.split()


def deadline_of(entry: dict[str, Any]) -> float | None:
    found = re.search(r"--deadline[ =](\d+(?:\.\d+)?)", entry["command"])
    return float(found[1]) if found else None
