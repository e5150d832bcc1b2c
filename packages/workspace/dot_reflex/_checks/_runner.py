"""Running the user's checks. With a workspace, old failures are told from new ones and nothing is run twice."""

import logging
import os
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from math import inf
from typing import Any

from .._model._errors import WorkspaceError
from .._model._events import CheckResult
from .._model._text import clip, one_line, plain
from .._workspace import Workspace
from ._attempt import Attempt, attempt
from ._baseline import baseline, compare, needs_something
from ._choosing import Check, due, named
from ._functions import call_function
from ._memory import Memory
from ._redirect import attempt_in_copy

_OUTPUT_CHARACTERS = 8000
_NAMES = 100
_log = logging.getLogger("dot_reflex")


def run_checks(
    checks: Iterable[Any], *, cwd: str | None, seconds: float, workspace: Workspace | None, within: float = inf
) -> list[CheckResult]:
    """Run in turn each check that is due. `seconds` limits each execution, and `within` all of them together."""
    chosen, cwd, deadline = named(checks), cwd or os.getcwd(), time.monotonic() + within
    results: list[CheckResult] = []

    def time_left() -> float:
        return min(seconds, deadline - time.monotonic())

    try:
        if workspace and workspace.started:
            memory = Memory(workspace, os.path.realpath(cwd))
            chosen = due(chosen, memory.changed_since_start)
            for check in chosen:
                results.append(_in_workspace(check, time_left, memory))
    except WorkspaceError as error:
        _log.warning("checks go on without a baseline: %s", error)
        with suppress(WorkspaceError):
            cwd = workspace.folder if workspace and workspace.folder != workspace.root else cwd
    return results + [_plainly(check, cwd, time_left()) for check in chosen[len(results) :]]


def _plainly(check: Check, cwd: str, seconds: float) -> CheckResult:
    if seconds <= 0:
        return CheckResult(check.name, "timeout", "No time was left for it.")
    run = call_function(check.function, cwd, seconds) if check.function else attempt(check.name, cwd, seconds)
    return _result(check.name, run)


def _in_workspace(check: Check, time_left: Callable[[], float], memory: Memory) -> CheckResult:
    command = check.name
    memory.look()
    if check.function:  # it may look at anything, so neither a baseline nor an earlier result stands for it
        with memory.watching():
            return _plainly(check, memory.cwd, time_left())
    if known := memory.recall(command):
        return known
    if time_left() <= 0:
        return _plainly(check, memory.cwd, 0)
    with memory.watching():
        result, lasting = _judged(command, time_left, memory)
    if result.status != "timeout":
        memory.remember(command, result, lasting=lasting and time_left() > 0)
    return result


def _judged(command: str, time_left: Callable[[], float], memory: Memory) -> tuple[CheckResult, bool]:
    """The result, and whether it depends on the tree alone."""

    def run() -> Attempt:
        if memory.folder == memory.root:
            return attempt(command, memory.cwd, time_left())
        made, strayed = attempt_in_copy(command, memory.cwd, time_left(), memory.root, memory.folder)
        if strayed and made.status == "passed":
            return made._replace(status="failed", output=f"{made.output}\nThis pass does not count: {strayed}.")
        return made

    first = run()
    if first.status != "failed":
        return _result(command, first), first.status != "empty"
    start = baseline(command, first, time_left(), memory)
    old, new = compare(start, first, memory.folder)
    latest = first
    if not old:
        second = run()
        if second.status == "passed":
            return _result(command, second, f"It failed once and passed when run again{_named(new)}."), True
        if second.status == "failed":
            old, again = compare(start, second, memory.folder)
            latest, new = second, tuple(name for name in again if name in new) or again
    lasting = not needs_something(latest.output)
    if old:
        note = f"It failed in the same way before the run began{_named(latest.report.failures)}."
        return _result(command, latest._replace(status="no_new_failure"), note, ()), lasting
    return _result(command, latest, start.doubt(latest), new), lasting


def _named(names: tuple[str, ...]) -> str:
    return f": {one_line(', '.join(names), 1000)}" if names else ""


def _result(command: str, made: Attempt, note: str = "", failures: tuple[str, ...] | None = None) -> CheckResult:
    names = failures if failures is not None else made.report.failures if made.status == "failed" else ()
    output = clip(plain(made.output), _OUTPUT_CHARACTERS)
    return CheckResult(
        command=command,
        status=made.status,
        output=f"{output.rstrip()}\n[dot-reflex] {note}".lstrip() if note else output,
        exit_code=made.exit_code,
        failures=names[:_NAMES] or None,
    )
