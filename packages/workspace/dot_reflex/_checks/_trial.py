"""Trying each check once before it is adopted. One that turns out to rewrite files has that taken back."""

import os
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from .._model._errors import WorkspaceError
from .._model._settings import Checkpoints
from .._model._text import one_line, plain
from .._project_checks import Found
from .._reports._runner_output import cut_short
from .._workspace import Workspace
from .._workspace._model import listed
from ._attempt import Attempt, attempt
from ._choosing import in_folder


class Trial(NamedTuple):
    check: Found
    works: bool
    seconds: float
    note: str


def try_out(checks: Iterable[Found], root: str, seconds: float) -> Iterator[Trial]:
    workspace: Workspace | None = Workspace(root, f"install-{os.urandom(4).hex()}", Checkpoints())
    for check in checks:
        try:
            if workspace:
                workspace.checkpoint("before trying a check", verified=True)
                workspace.begin_call("trial")
        except WorkspaceError:  # as without git
            workspace = None
        began = time.monotonic()
        made = attempt(in_folder(check.command, check.folder), root, seconds)
        took = time.monotonic() - began
        rewritten = _take_back(workspace) if workspace else []
        works, note = (
            (False, f"it rewrote {listed(rewritten)}, which was put back") if rewritten else _judged(made, took)
        )
        yield Trial(check, works, took, note)


def _take_back(workspace: Workspace) -> list[str]:
    """New files, such as a report or a lock file, are by-products. A trial is no turn for `undo`."""
    changed = workspace.end_call("trial").changed
    with workspace.session() as work:
        changes = work.state.turns[-1].changes()
        rewritten = [path for path, (old, _) in changes.items() if old and path in changed]
    if rewritten:
        workspace.rollback()
    with workspace.session() as work:
        work.state.turns, work.state.released = [], True
    return rewritten


def _judged(made: Attempt, took: float) -> tuple[bool, str]:
    report = made.report
    if made.status == "passed":
        return True, f"it passed in {took:.1f} s"
    if made.status == "failed" and report.passed and report.failures and not cut_short(made.output):
        return True, f"{report.failed} of its tests fail already, and only new failures will count"
    last = one_line(next(reversed(plain(made.output).strip().splitlines()), ""), 120)
    reasons = {"timeout": f"it did not end in {took:.0f} s", "empty": "it ran no tests"}
    return False, reasons.get(made.status, f"it failed with exit code {made.exit_code}{f': {last}' * bool(last)}")


def quickest_first(trials: Sequence[Trial]) -> list[Found]:
    """Those that work. A build stays ahead of what came after it in its folder, which may need it."""
    working = [trial for trial in trials if trial.works]

    def seconds(position: int) -> float:
        own = working[position].check
        later = [trial.seconds for trial in working[position:] if trial.check.folder == own.folder]
        return min(later) if own.builds else later[0]

    return [working[position].check for position in sorted(range(len(working)), key=seconds)]
