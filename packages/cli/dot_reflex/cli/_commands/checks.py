"""`dot-reflex checks`: the checks that the project's own files name."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from ..._project_checks import find_checks
from .._offers import NONE_FOUND, described
from .._stored import visible


def checks(as_json: Annotated[bool, typer.Option("--json", help="Print JSON Lines.")] = False) -> None:
    """List the checks found in CI, package scripts, Make and just files, pre-commit and AGENTS.md. Runs nothing."""
    found = find_checks(Path.cwd())
    for fault in found.faults:
        print(visible(f"dot-reflex: {fault}"), file=sys.stderr)
    if as_json:
        for check in found.checks:
            print(json.dumps({"command": check.command, "folder": check.folder, "source": check.source}))
        return
    print("Checks found:" if found.checks else NONE_FOUND, *map(described, found.checks), sep="\n")
    if found.left_out:
        print("Left out:", *(f"{described(each)}: {visible(each.reason)}" for each in found.left_out), sep="\n")
    if found.checks:
        print('`dot-reflex install NAME` tries them, and has those that work run before "done" is accepted.')
