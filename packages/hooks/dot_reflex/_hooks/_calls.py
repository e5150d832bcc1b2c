"""A call: let it be, refuse it, or put it to a person."""

import os
import time
from dataclasses import replace

from .._deciding._messages import PREFIX
from .._evidence._calls import exact_digest
from .._flow._tool_calls import UNSUPERVISED
from .._model._errors import StoreError
from .._model._events import Approval, ToolCall, ToolResult
from .._model._settings import Settings
from .._model._state import push, remember
from .._model._verdicts import Question, Verdict
from ..adapters._hook_protocol.model import Hook, Reply, complain
from ._session import Session, unsaved_run

REFUSAL = Reply("refuse", UNSUPERVISED.message, "dot-reflex could not judge this call. Run `dot-reflex doctor`.")
_ANSWER_SECONDS = 3600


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
    if hook.cwd:
        session.control.change_folder(hook.cwd)
    notes.finished = [id for id in notes.finished if id != call.id]
    consent = _consent_for(session, hook)
    verdict = session.observe(call, can_ask=bool(consent or hook.longest_question))
    if question := verdict.question:
        text = f"dot-reflex: {question.text}"
        if not consent and len(text) <= hook.longest_question and _ready_to_run(session, call):
            return Reply("ask", for_user=text)
        approved = bool(consent and session.store.use_answer(notes.held.pop(_identity(hook)), True))
        verdict = session.observe(Approval(question.id, approved))
    if verdict.directive == "proceed":
        return Reply()
    if not session.control.is_recorded:
        return halt(verdict) if verdict.directive == "halt" else REFUSAL._replace(for_agent=verdict.message)
    reply = halt(verdict) if verdict.directive == "halt" else _refusal(session, hook, verdict)
    push(notes.finished, call.id, 100)
    session.observe(ToolResult(call.id, reply.for_agent, status="blocked", agent=call.agent))
    return reply


def _ready_to_run(session: Session, call: ToolCall) -> bool:
    """No hook comes between a yes at the program's prompt and the call, so its checkpoint and receipt come first."""
    pending = session.control.pending(call.id)
    return pending is not None and session.control.is_recorded and session.control.prepare(pending)


def _identity(hook: Hook) -> str:
    """A model that sends a command again may describe it in other words."""
    assert hook.call
    arguments = dict(hook.call.arguments)
    if "command" in arguments:
        arguments.pop("description", None)
    return exact_digest(replace(hook.call, arguments={"arguments": arguments, "cwd": hook.cwd}))


def _consent_for(session: Session, hook: Hook) -> bool:
    question = session.notes.held and session.notes.held.get(_identity(hook))
    return bool(question and session.store.answer_to(question))


def _refusal(session: Session, hook: Hook, verdict: Verdict) -> Reply:
    """With no prompt to ask at, leave a question. A yes to it lets the same call through once."""
    assert hook.call
    if verdict.action != "ask_human" or verdict == UNSUPERVISED:
        return Reply("refuse", verdict.message)
    control, held, identity = session.control, session.notes.held, _identity(hook)
    try:
        if identity not in held or session.store.answer_to(held[identity]) is not None:
            arguments = control.redactor.value(dict(hook.call.arguments))
            id = os.urandom(6).hex()
            seconds = min(_ANSWER_SECONDS, control.settings.limits.answer_seconds)
            question = Question(id, session.run.id, verdict.rationale, hook.call.tool, arguments)
            session.store.ask(question, time.time() + seconds)
            remember(held, identity, id, 20)
    except StoreError as error:
        complain(error)
        return Reply("refuse", verdict.message)
    how = f"To allow it once, run `dot-reflex approve {held[identity]}` and ask the agent to try again."
    return Reply("refuse", verdict.message, f"dot-reflex held a call. {verdict.rationale} {how}")
