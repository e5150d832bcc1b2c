"""Results, which may come twice, late, or not at all."""

from dataclasses import replace

from .._model._events import Approval, ToolCall, ToolResult
from .._model._state import push, remember
from .._model._verdicts import Verdict
from ..adapters._hook_protocol.model import Hook, Job
from ._session import Session

_MOST_JOBS = 100
_MOST_LOOKED_UP = 20


def on_result(session: Session, call: ToolCall | None, result: ToolResult) -> Verdict | None:
    """None for a result that is known already, or belongs to no call."""
    control, notes = session.control, session.notes
    pending = control.pending(result.id)
    if result.id in notes.finished or not (call or pending):
        return None
    with control.only_recording():  # it is too late to act on the call
        if call and not pending:
            session.observe(call)
        if control.is_asking_about(result.id):
            session.observe(Approval(result.id, approved=result.status != "blocked"))
    if result.status != "running" and result.id:
        push(notes.finished, result.id, 100)
    return session.observe_unless_snoozed(result)


def on_jobs(session: Session, hook: Hook) -> list[Verdict]:
    """A verdict for each result that this news gives."""
    verdicts = [_on_end(session, job, job.end) if job.end else _on_start(session, job) for job in hook.jobs]
    return [verdict for verdict in verdicts if verdict is not None]


def _on_start(session: Session, job: Job) -> Verdict | None:
    """A job that is only listed was started while no hook was looking, unless it is known by name."""
    if job.call is None or (job.call.id == job.name and job.name in session.notes.jobs):
        return None
    remember(session.notes.jobs, job.name or job.call.id, [job.call.id, job.log, job.call.agent or ""], _MOST_JOBS)
    if session.control.pending(job.call.id):
        return None
    return on_result(session, job.call, ToolResult(job.call.id, status="running"))


def _on_end(session: Session, job: Job, end: ToolResult) -> Verdict | None:
    id, _, agent = session.notes.jobs.get(job.name, (end.id, "", ""))
    return _on_late_result(session, replace(end, id=id, agent=agent or None))


def _on_late_result(session: Session, result: ToolResult) -> Verdict | None:
    verdict = on_result(session, None, result)
    if verdict is not None and result.status != "running":
        session.notes.sent_back = False  # an answer that went back was judged without this
    return verdict


def look_up_open_calls(session: Session, hook: Hook) -> None:
    """Before an answer is judged: a command may have ended with no event to say so."""
    if hook.look_up is None:
        return
    logs = {id: log for id, log, _ in session.notes.jobs.values()}
    for pending in [pending for pending in session.control.open_calls() if pending.call.shell][-_MOST_LOOKED_UP:]:
        result = hook.look_up(pending.call.id, logs.get(pending.call.id, ""))
        if result and not (result.status == "running" and pending.started):
            _on_late_result(session, result)


def close_unreported(session: Session) -> None:
    """The program has gone on, so these calls are over."""
    while session.notes.unreported:
        on_result(session, None, ToolResult(session.notes.unreported.pop(0), unseen=True))
