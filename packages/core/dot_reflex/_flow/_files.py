"""The flow's dealings with the workspace and the user's checks."""

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeVar

from .._evidence._calls import Call
from .._model._events import CheckResult, WorkspaceState
from ._context import Context, PendingCall
from ._drivers import Flow, perform
from ._intake import cleaned, take

if TYPE_CHECKING:
    from .._workspace import Workspace

_T = TypeVar("_T")


def in_workspace(context: Context, what: str, step: Callable[["Workspace"], _T]) -> Flow[_T | None]:
    """None when there is no workspace, or after a fault, which goes on the record."""
    workspace = context.workspace
    if workspace is None:
        return None
    try:
        return (yield from perform(lambda: step(workspace), slow=True))
    except Exception as error:
        context.journal.fault(what, error)
        return None


def checkpoint(context: Context, reason: str, *, verified: bool = False) -> Flow[bool]:
    """False only when one was due and could not be taken."""
    if context.workspace is None:
        return True
    taken = yield from in_workspace(context, "a checkpoint", lambda ws: ws.checkpoint(reason, verified=verified))
    first = context.progress.checkpoints is None
    if first:
        context.progress.checkpoints = taken is not None
    if taken:
        left_out = list(taken.left_out)
        omitted = f"; left out ({len(left_out)}): {', '.join(map(str, left_out[:20]))}" if left_out else ""
        context.journal.note(f"checkpoint {taken.id} ({reason}){omitted}")
    return taken is not None


def _may_write(call: Call) -> bool:
    return not call.only_looks and (call.shell or call.effect != "external_write")


def begin_scan(context: Context, pending: PendingCall) -> Flow[None]:
    if context.workspace is None or not _may_write(pending.call):
        return
    scan = yield from in_workspace(context, "a scan", lambda workspace: workspace.begin_call(pending.key))
    pending.scanning = scan is not None
    if scan and (scan.changed or scan.revision != context.monitors.environment.revision):
        state = WorkspaceState(scan.revision, list(scan.changed[:200]) or None)
        note_workspace(context, cleaned(context, state))


def note_workspace(context: Context, state: WorkspaceState) -> None:
    context.ledger.note_outside_changes(state.changed or ())
    context.carried = [*context.carried, *take(context, state)][-10:]


def end_scan(context: Context, pending: PendingCall) -> Flow[Sequence[str] | None]:
    if not pending.scanning:
        return None
    pending.scanning = False
    scan = yield from in_workspace(context, "a scan", lambda workspace: workspace.end_call(pending.key))
    if scan is None:
        return None
    context.monitors.environment.revision = scan.revision  # the agent's own commit is not news
    return list(scan.changed[:200])


def existing(context: Context, paths: Sequence[str]) -> Flow[list[str]]:
    """Which of the paths that a call would create are there already, and so are not the agent's own."""
    base = context.ledger.root or ""
    return (
        yield from perform(
            lambda: [path for path in paths if os.path.lexists(os.path.join(base, os.path.expanduser(path)))]
        )
    )


def note_check(context: Context, check: CheckResult) -> None:
    context.carried += take(context, check)
    if context.parts.decider:
        context.history.add(
            "supervisor", check.command, check.status, tool="check", status=check.status, output=check.output[-700:]
        )


def run_user_checks(context: Context) -> Flow[None]:
    """Unless nothing can have changed since they last ran. Their results become events."""
    settings, progress, verification = context.settings, context.progress, context.monitors.verification
    unchanged = progress.checked_after == verification.calls and not verification.unreported
    if unchanged or not (settings.checks and context.enforcing):
        return
    from .._checks._runner import run_checks

    workspace = context.workspace

    def run() -> list[CheckResult]:
        folder = settings.workspace or context.ledger.root or os.getcwd()
        return run_checks(settings.checks, cwd=folder, seconds=settings.limits.check_seconds, workspace=workspace)

    try:
        results = yield from perform(run, slow=True)
    except Exception as error:
        context.journal.fault("running the checks", error)
        results = [CheckResult(command, "timeout", "It could not be run.") for command in settings.checks]
    for result in results:
        note_check(context, cleaned(context, result))
    if all(result.status != "timeout" for result in results):
        progress.checked_after = verification.calls
    if all(result.status in ("passed", "no_new_failure") for result in results):
        yield from checkpoint(context, "checks passed", verified=True)
