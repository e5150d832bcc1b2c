"""A call: let it be, refuse it, or put it to a person."""

from dataclasses import replace

from .._deciding._messages import PREFIX
from .._evidence._calls import exact_digest
from .._flow._tool_calls import UNSUPERVISED
from .._model._events import Approval, ToolCall, ToolResult
from .._model._settings import Settings
from .._model._state import push
from .._model._verdicts import Verdict
from ..adapters._hook_protocol.model import Hook, Reply
from ._session import Session, unsaved_run

REFUSAL = Reply("refuse", UNSUPERVISED.message, "dot-reflex could not judge this call. Run `dot-reflex doctor`.")
_SHARE_FOR_CHECKS = 0.6  # of the hook's deadline; the rest is for scans and for the reply
_PUT_OFF = "This call was put off so that you would read this first. Send it again if you still want it."


def halt(verdict: Verdict) -> Reply:
    """Not every program can end a turn, so the agent is told as well."""
    words = (
        f"{PREFIX} This turn is stopped. {verdict.rationale} Make no more calls, and tell the user how things stand."
    )
    # The default text is for the end user of a product. Here it would not say who stopped the turn.
    is_default = verdict.message == Settings().halt_message
    return Reply(
        "halt", words, f"{verdict.message} `dot-reflex why` gives the reason." if is_default else verdict.message
    )


def without_the_run(hook: Hook) -> Reply:
    """Ordinary work goes on, and a risky call does not."""
    if hook.call is None:
        return Reply()
    control = unsaved_run(hook)
    if hook.cwd:
        control.change_folder(hook.cwd)
    return REFUSAL if control.enforcing and not control.is_ordinary(hook.call) else Reply()


def on_call(session: Session, hook: Hook) -> Reply:
    assert hook.call
    call, notes = hook.call, session.notes
    if hook.tells_by_refusing and notes.queued:
        words, notes.queued = notes.queued, ""
        return Reply("refuse", f"{words}\n{_PUT_OFF}")
    if hook.cwd:
        session.control.change_folder(hook.cwd)
    _fit_to(session, hook)
    notes.finished = [id for id in notes.finished if id != call.id]
    identity = _identity(call, hook.cwd)
    verdict = session.observe(call, can_ask=hook.longest_question > 0, known_as=identity)
    if verdict.directive == "pause" and verdict.question:
        text = f"dot-reflex: {verdict.question.text}"
        if len(text) <= hook.longest_question and _ready_to_run(session, call):
            return Reply("ask", for_user=text)
        verdict = session.observe(Approval(verdict.question.id, approved=False), known_as=identity)
    if verdict.directive == "proceed":
        if hook.unreported:
            push(notes.unreported, call.id, 100)
        return Reply()
    if not session.control.is_recorded:
        return halt(verdict) if verdict.directive == "halt" else REFUSAL._replace(for_agent=verdict.message)
    reply = halt(verdict) if verdict.directive == "halt" else _refusal(verdict)
    push(notes.finished, call.id, 100)
    session.observe(ToolResult(call.id, reply.for_agent, status="blocked", agent=call.agent))
    return reply


def _fit_to(session: Session, hook: Hook) -> None:
    """A session is unattended while its program prompts nobody. Checks before a push must end before the hook does."""
    control, settings = session.control, session.control.settings
    control.ask_before_rollback(not settings.checkpoints.roll_back_unattended or hook.longest_question > 0)
    if settings.limits.push_check_seconds > (most := session.launch.seconds * _SHARE_FOR_CHECKS):
        control.change_settings(settings._replace(limits=settings.limits._replace(push_check_seconds=most)))


def _ready_to_run(session: Session, call: ToolCall) -> bool:
    """No hook comes between a yes at the program's prompt and the call, so its checkpoint and receipt come first."""
    pending = session.control.pending(call.id)
    return pending is not None and session.control.is_recorded and session.control.prepare(pending)


def _identity(call: ToolCall, cwd: str | None) -> str:
    """A model that sends a command again may describe it in other words."""
    arguments = dict(call.arguments)
    if "command" in arguments:
        arguments.pop("description", None)
    return exact_digest(replace(call, arguments={"arguments": arguments, "cwd": cwd}))


def _refusal(verdict: Verdict) -> Reply:
    if verdict.question is None:
        return Reply("refuse", verdict.message)
    how = f"To allow it once, run `dot-reflex approve {verdict.question.id}` and ask the agent to try again."
    return Reply("refuse", verdict.message, f"dot-reflex held a call. {verdict.rationale} {how}")
