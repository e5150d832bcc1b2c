"""Running the user's checks. With a workspace, old failures are told from new ones and nothing is run twice."""

import logging
import os
from collections.abc import Iterable
from contextlib import suppress

from .._model._errors import WorkspaceError
from .._model._events import CheckResult
from .._model._text import clip, one_line, plain
from .._workspace import Workspace
from ._attempt import Attempt, attempt
from ._baseline import baseline, compare, needs_something
from ._memory import Memory
from ._redirect import attempt_in_copy

_OUTPUT_CHARACTERS = 8000
_NAMES = 100
_log = logging.getLogger("dot_reflex")


def run_checks(commands: Iterable[str], *, cwd: str, seconds: float, workspace: Workspace | None) -> list[CheckResult]:
    """Run each command in turn. `seconds` limits each execution."""
    if workspace is not None:
        commands = list(commands)
        results: dict[str, CheckResult] = {}
        try:
            if workspace.started:
                _run_in_workspace(commands, cwd, seconds, workspace, results)
        except WorkspaceError as error:
            _log.warning("checks go on without a baseline: %s", error)
            with suppress(WorkspaceError):
                cwd = workspace.folder if workspace.folder != workspace.root else cwd
        return [results.get(command) or _result(command, attempt(command, cwd, seconds)) for command in commands]
    return [_result(command, attempt(command, cwd, seconds)) for command in commands]


def _run_in_workspace(
    commands: list[str], cwd: str, seconds: float, workspace: Workspace, results: dict[str, CheckResult]
) -> None:
    memory = Memory(workspace, os.path.realpath(cwd))
    for command in commands:
        memory.look()
        if known := memory.recall(command):
            results[command] = known
            continue
        with memory.watching():
            results[command], lasting = _judged(command, seconds, memory)
        if results[command].status != "timeout":
            memory.remember(command, results[command], lasting=lasting)


def _judged(command: str, seconds: float, memory: Memory) -> tuple[CheckResult, bool]:
    """The result, and whether it depends on the tree alone."""

    def run() -> Attempt:
        if memory.folder == memory.root:
            return attempt(command, memory.cwd, seconds)
        made, strayed = attempt_in_copy(command, memory.cwd, seconds, memory.root, memory.folder)
        if strayed and made.status == "passed":
            return made._replace(status="failed", output=f"{made.output}\nThis pass does not count: {strayed}.")
        return made

    first = run()
    if first.status != "failed":
        return _result(command, first), first.status != "empty"
    start = baseline(command, first, seconds, memory)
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
