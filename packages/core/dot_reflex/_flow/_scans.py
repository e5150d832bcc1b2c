"""Looking at the workspace before and after a call, to tell the agent's changes from other people's."""

from collections.abc import Sequence

from .._model._events import WorkspaceState
from ._context import Context
from ._drivers import Flow
from ._files import may_write
from ._records import PendingCall

_MOST_CHANGES = 200


def begin_scan(context: Context, pending: PendingCall) -> Flow[None]:
    if pending.scanning or not may_write(pending.call):
        return
    yield from context.files.before_a_write()
    writes = [path for step in pending.call.steps for path in (*step.created, *step.modified, *step.removed)]
    known = [other.key for other in context.pending if other.scanning]
    scan = yield from context.files.attempt("a scan", lambda it: it.begin_call(pending.key, writes, known))
    pending.scanning = scan is not None
    if scan and (scan.changed or scan.revision != context.monitors.environment.revision):
        state = WorkspaceState(scan.revision, list(scan.changed[:_MOST_CHANGES]) or None)
        note_workspace(context, (yield from context.intake.cleaned(state)))


def note_workspace(context: Context, state: WorkspaceState) -> None:
    context.ledger.note_outside_changes(state.changed or ())
    context.carried = [*context.carried, *context.intake.take(state)][-10:]


def end_scan(context: Context, pending: PendingCall) -> Flow[Sequence[str] | None]:
    """The files that changed during the call, if that is known."""
    if not pending.scanning:
        return None
    pending.scanning = False
    scan = yield from context.files.attempt("a scan", lambda workspace: workspace.end_call(pending.key))
    if scan is None:
        return None
    context.monitors.environment.revision = scan.revision  # the agent's own commit is not news
    return list(scan.changed[:_MOST_CHANGES])


def end_all_scans(context: Context) -> Flow[None]:
    for pending in context.pending:
        yield from end_scan(context, pending)
