"""What this process passes on to others. Every hook imports this, so it imports next to nothing."""

import os
import sys

# pipx starts the command with -E, so that a project's PYTHONPATH cannot put its own code in ours.
PYTHON = (sys.executable, *["-E"] * sys.flags.ignore_environment, *["-s"] * sys.flags.no_user_site, "-P")

_client: int | None = None


def work_for(process: int) -> None:
    """A resident worker outlives the hooks that it serves, so its own life says nothing of their runs."""
    global _client
    _client = process


def run_owner() -> int:
    """The process that a run lives and dies with."""
    return _client or os.getpid()
