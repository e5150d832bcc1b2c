"""The command that a hook runs, and how to know it again."""

import os
import re
import shlex
import sys
import sysconfig
from typing import Any

_OURS = re.compile(
    r"""
    (?: (?:'[^']*/ | "[^"]*/ | \S*/)? dot-reflex (?:\.exe)? ['"]?             # the script, perhaps by its quoted path
      | (?:'[^']*' | "[^"]*" | \S+) (?:[ ]-P)? [ ]-m[ ]dot_reflex\.cli )      # or a Python that runs the module
    [ ]hook\b [\w \t.=-]*                                                     # its arguments
    (?: \|\|[ ]exit[ ][012] )?                                                # what its failure is to mean
    """,
    re.VERBOSE,
)
OR_BLOCK = " || exit 2"  # the programs block a call on status 2


def hook_words(program: str, *, observe: bool = False) -> list[str]:
    """An absolute path: a program that cannot find its hook goes on unsupervised, without a word."""
    script = os.path.join(sysconfig.get_path("scripts"), "dot-reflex")
    start = [script] if os.access(script, os.X_OK) else [sys.executable, "-P", "-m", "dot_reflex.cli"]
    return [*start, "hook", program, "--observe"] if observe else [*start, "hook", program]


def is_ours(entry: object) -> bool:
    """A command line that goes on to do something else is the user's, and is never replaced or removed."""
    command = entry.get("command") if isinstance(entry, dict) else None
    return isinstance(command, str) and bool(_OURS.fullmatch(command))


def is_strict(entry: dict[str, Any]) -> bool:
    return "--strict" in words_of(entry["command"])


def words_of(command: str) -> list[str]:
    try:
        return shlex.split(command)
    except ValueError:
        return command.split()


def deadline_of(entry: dict[str, Any]) -> float | None:
    found = re.search(r"--deadline[ =](\d+(?:\.\d+)?)", entry["command"])
    return float(found[1]) if found else None
