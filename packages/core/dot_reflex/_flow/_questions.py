"""Going on from a pause."""

from dataclasses import replace

from .._deciding import _messages
from .._model._errors import InputError
from .._model._events import Approval, ToolCall
from .._model._verdicts import Verdict
from ._context import Context
from ._deciding import QUIET
from ._drivers import Flow, users
from ._open_questions import HeldQuestion
from ._recovery import Recovery
from ._tool_calls import denied_since, settle_call, verdict_again

_SECONDS_TO_ANNOUNCE = 10
NOTHING_ASKED = Verdict(
    "ask_human", "block", f"{_messages.PREFIX} {_messages.DECLINED}", rationale="No question is open."
)


class NoSuchQuestion(InputError):
    """The one fault in the flow that is the caller's."""


def halt_again(context: Context) -> Verdict | None:
    halt = context.turn.halt
    if halt is None:
        return None
    message = context.settings.halt_message if halt.action == "stop_failure" else _messages.SUCCESS
    return Verdict(halt.action, "halt", message, rationale=halt.rationale)


def announce(context: Context, verdict: Verdict) -> Flow[Verdict]:
    """Once the run is saved, so that whoever hears of a question can answer it and resume the run."""
    question, context.questions.just_opened = context.questions.just_opened, None
    try:
        if question and context.parts.on_question:
            yield from users(context.parts.on_question, None, question, _SECONDS_TO_ANNOUNCE)
    except Exception as error:
        context.journal.fault("announcing a question", error)
    return replace(verdict, question=question) if question and verdict.question else verdict


def on_approval(context: Context, event: Approval) -> Flow[Verdict]:
    if held := context.questions.named(event.id):
        return (yield from _resolve(context, held, event))
    if context.enforcing:
        for pending in context.pending:
            if pending.call.id == event.id and not pending.started and pending.verdict:
                denial = yield from denied_since(context, pending, ToolCall(event.id, pending.call.tool))
                return denial or (yield from verdict_again(context, pending, pending.verdict))
        raise NoSuchQuestion(f"run {context.id} has no open question {event.id[:60]!r}")
    yield from context.intake.record(event)
    if event.approved:
        context.gate.settle(*context.gate.asked_about())
    return QUIET


def poll(context: Context, held: HeldQuestion | None) -> Flow[Verdict]:
    if held is None:
        return halt_again(context) or NOTHING_ASKED
    approved = yield from context.questions.answer_to(held)
    if approved is None:
        question, evidence = held.question, held.evidence
        rationale = held.choice.rationale
        return Verdict("ask_human", "pause", question.text, tuple(evidence), rationale, None, question, evidence)
    return (yield from _resolve(context, held, Approval(held.question.id, approved)))


def _resolve(context: Context, held: HeldQuestion, given: Approval) -> Flow[Verdict]:
    turn, subject = context.turn, held.subject
    pending = next((pending for pending in context.pending if subject and pending.key == subject.key), None)
    call = subject and ToolCall(subject.id, subject.tool, subject.arguments)
    if given.approved and pending and call and (denial := (yield from denied_since(context, pending, call))):
        return denial
    approved = yield from context.questions.close(held, given.approved)
    if subject and pending is None:  # its id may name another call by now
        approved = False
    answer = replace(given, id=held.question.id) if approved == given.approved else Approval(held.question.id, approved)
    yield from context.intake.record((yield from context.questions.as_given(answer)))
    if not context.questions.held:
        turn.outcome = None
    verdict = yield from Recovery.of_question(context, held).answer(approved, held.then)
    if held.point == "answer" and turn.held_answer:
        turn.held_answer = turn.held_answer._replace(verdict=verdict)
    return (yield from settle_call(context, pending, verdict)) if pending else verdict
