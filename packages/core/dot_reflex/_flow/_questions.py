"""Going on from a pause."""

import time
from typing import Any

from .._deciding import _messages
from .._model._errors import InputError
from .._model._events import Approval
from .._model._verdicts import Question, Verdict
from ._context import Context, verdict_form
from ._deciding import QUIET
from ._drivers import Flow, perform
from ._intake import cleaned, take
from ._recovery import Recovery
from ._tool_calls import settle_call

_NOTHING_ASKED = Verdict(
    "ask_human", "block", f"{_messages.PREFIX} {_messages.DECLINED}", rationale="No question is open."
)


class NoSuchQuestion(InputError):
    """The one fault in the flow that is the caller's."""


def halt_again(context: Context) -> Verdict | None:
    if not context.progress.halted:
        return None
    action: Any = context.progress.halted[0]
    message = context.settings.halt_message if action == "stop_failure" else _messages.SUCCESS
    return Verdict(action, "halt", message, rationale=context.progress.halted[1])


def on_approval(context: Context, event: Approval) -> Flow[Verdict]:
    for held in reversed(context.progress.questions):  # a call id may have been used before
        if event.id in (held["question"]["id"], (held["subject"] or {}).get("id")):
            return (yield from _resolve(context, held, event.approved))
    if context.enforcing:
        answered = (
            pending.verdict for pending in context.pending if pending.call.id == event.id and not pending.started
        )
        if verdict := next(answered, None):
            return verdict
        raise NoSuchQuestion(f"run {context.id} has no open question {event.id[:60]!r}")
    take(context, cleaned(context, event))
    if event.approved:
        context.gate.settle(*context.gate.asked_about())
    return QUIET


def poll(context: Context, held: dict[str, Any] | None) -> Flow[Verdict]:
    store = context.parts.store
    if held is None or store is None:
        return halt_again(context) or _NOTHING_ASKED
    question = Question(**held["question"])
    approved = None
    try:
        approved = yield from perform(lambda: store.answer_to(question.id))
    except Exception as error:
        context.journal.fault("reading an answer", error)
    if approved is None and time.time() < held["expires"]:
        signals, rationale = tuple(held["evidence"]), held["choice"][1]
        return Verdict("ask_human", "pause", question.text, signals, rationale, None, question, held["evidence"])
    return (yield from _resolve(context, held, bool(approved)))


def withdraw(context: Context, held: dict[str, Any], approved: bool) -> Flow[bool]:
    """Close a question. The first answer stands, and an approval is used by one process only."""
    context.progress.questions.remove(held)
    store, question = context.parts.store, held["question"]["id"]
    if store is None:
        return approved
    try:
        return (yield from perform(lambda: store.use_answer(question, approved)))
    except Exception as error:
        context.journal.fault("storing an answer", error)
        return approved and time.time() < held["expires"]


def withdraw_all(context: Context) -> Flow[None]:
    """The turn is over, and no answer is a no."""
    for held in list(context.progress.questions):
        yield from withdraw(context, held, approved=False)


def _resolve(context: Context, held: dict[str, Any], approved: bool) -> Flow[Verdict]:
    progress = context.progress
    key = (held["subject"] or {}).get("key")
    pending = next((pending for pending in context.pending if pending.key == key), None)
    approved = yield from withdraw(context, held, approved)
    approved &= pending is not None or key is None  # its id may name another call by now
    take(context, cleaned(context, Approval(held["question"]["id"], approved)))
    if not progress.questions:
        progress.outcome = None
    verdict = yield from Recovery.of_question(context, held).answer(approved, held["then"])
    if held["point"] == "answer" and progress.answer_verdict:
        progress.answer_verdict[1] = verdict_form(verdict)
    return (yield from settle_call(context, pending, verdict)) if pending else verdict
