"""The entry to the flow: each kind of event goes to its handler, and no fault gets past."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from .._deciding._situation import Point, Situation
from .._evidence._calls import exact_digest
from .._evidence._outputs import digest
from .._model._events import (
    Approval,
    CheckResult,
    Completion,
    Event,
    Message,
    ModelError,
    Task,
    ToolCall,
    WorkspaceState,
    request_in,
)
from .._model._verdicts import Outcome, Verdict
from .._model._vocabulary import DANGEROUS, DecisionPoint
from ._answers import on_answer
from ._context import Context
from ._deciding import QUIET, decide
from ._drivers import Flow, compute, perform
from ._questions import NoSuchQuestion, announce, halt_again, on_approval, poll
from ._scans import end_all_scans, note_workspace
from ._tool_calls import UNSUPERVISED, already_judged, denied_since, on_call, on_result, read_call, verdict_again
from ._turns import new_turn, on_request
from ._user_checks import note_check

_Handler = Callable[[Context, Any], Flow[Verdict]]
_DECISION_POINTS: dict[str, tuple[DecisionPoint, ...]] = {
    "model_error": ("failure",),
    "context_restored": ("restored",),
}


def observe(context: Context, event: Event | None) -> Flow[Verdict]:
    """With no event, look for the answer to the oldest open question."""
    guiding, journal = context.guiding, context.journal
    matters = journal.is_shared and not _is_local(context, event)
    earlier_outcome, context.is_saved = context.turn.outcome, False
    try:
        if event and (usage := event.usage) and "cost" not in usage and context.live:
            usage = yield from perform(partial(context.parts.ports.priced, usage, context.settings))
            event = replace(event, usage=usage)
        verdict = yield from (_route(context, event) if event else poll(context, context.questions.oldest))
        if context.turn.halt:
            yield from context.questions.close_all()
    except NoSuchQuestion:
        raise
    except Exception as error:
        if not context.live:
            raise
        context.journal.fault(f"judging a {event.type if event else 'pause'}", error)
        verdict = despite_a_fault(context, event)
    if guiding.undelivered and event and event.type == "tool_result" and verdict.directive in ("proceed", "steer"):
        message, guiding.undelivered = f"{verdict.message}\n{guiding.undelivered}".strip(), ""
        verdict = replace(verdict, directive="steer", message=message)
    matters = matters or (journal.is_shared and any(kind != "event" for kind, _ in journal.waiting))
    saves = matters or context.saves_every_event or context.came_shared or type(event) in context.saves_with
    state = _state_to_save(context) if saves and context.live else None
    paused, ended = verdict.directive == "pause", context.turn.outcome is not None
    is_stored = yield from journal.flush(durable=paused, insist=ended or matters, state=state)
    context.is_saved = is_stored and state is not None and not context.questions.held
    if (outcome := context.turn.outcome) and outcome is not earlier_outcome:
        yield from context.call_for_help(verdict.question or outcome)
    elif verdict.question and not paused:  # it was left behind a call that is refused
        yield from context.call_for_help(verdict.question)
    elif isinstance(event, ModelError) and not (verdict.directive == "switch" and context.enforcing):
        yield from context.call_for_help(ModelError(context.redactor.text(event.error)))
    if context.live and not context.enforcing and verdict.directive != "proceed":
        return replace(verdict, directive="proceed", message="", question=None)
    return (yield from announce(context, verdict))


def _is_local(context: Context, event: Event | None) -> bool:
    """A step whose state can wait for the next save, if it leads to no decision."""
    if event and event.type == "tool_result":
        return all(pending.holder is None for pending in context.pending)
    return isinstance(event, ToolCall) or (isinstance(event, Message) and event.role != "user")


def _state_to_save(context: Context) -> str | None:
    try:
        return context.dump()
    except Exception as error:
        context.journal.fault("saving the run", error)
        return None


def despite_a_fault(context: Context, event: Event | None) -> Verdict:
    """Ordinary work goes on, and whatever is not known to be ordinary does not."""
    if isinstance(event, Completion):
        reason = "A fault in the supervisor kept the answer from being judged."
        context.turn.outcome = Outcome("unverified", context.redactor.text(event.text), reason=reason)
    if event is None or isinstance(event, Approval):
        return UNSUPERVISED
    if not isinstance(event, ToolCall):
        return QUIET
    try:
        ruling = context.rulebook.read(event)
        found, hold = read_call(context, event, ruling)
    except Exception:
        return UNSUPERVISED
    return UNSUPERVISED if hold or ruling.covers or found.effect in DANGEROUS else QUIET


def _route(context: Context, event: Event) -> Flow[Verdict]:
    if isinstance(event, Task | Message) and request_in(event) is not None:
        return (yield from on_request(context, event))
    if not context.intake.count and context.live:
        yield from on_request(context, Task(""))
    if (known := (yield from _judged_before(context, event))) is not None:
        return known if known.directive == "halt" else halt_again(context) or known
    if halt := halt_again(context):
        yield from end_all_scans(context)
        yield from context.intake.record(event)
        return halt
    if context.turn.over and event.type in ("tool_call", "completion", "model_error"):
        new_turn(context)
    handler: _Handler = _HANDLERS.get(event.type, _on_other)
    return (yield from handler(context, event))


def _judged_before(context: Context, event: Event) -> Flow[Verdict | None]:
    """A call or an answer that comes again keeps its verdict, or gets the one that a person has given since."""
    turn, questions = context.turn, context.questions
    if isinstance(event, ToolCall) and any(pending.call.id == event.id for pending in context.pending):
        exact = yield from compute(lambda: exact_digest(event), context.intake.is_large(event))
        if pending := already_judged(context, event, exact):
            if denial := (yield from denied_since(context, pending, event)):
                return denial
            if held := questions.about_call(pending.key):
                return (yield from poll(context, held))
            return pending.verdict and (yield from verdict_again(context, pending, pending.verdict))
    if isinstance(event, Completion) and turn.held_answer and turn.held_answer.digest == digest(event.text):
        if held := questions.about_answer():
            return (yield from poll(context, held))
        verdict, turn.held_answer = turn.held_answer.verdict, None
        return verdict
    return None


def _on_other(context: Context, raw: Event) -> Flow[Verdict]:
    event = yield from context.intake.cleaned(raw)
    if isinstance(event, CheckResult):
        note_check(context, event)
        return QUIET
    if isinstance(event, WorkspaceState):
        note_workspace(context, event)
        return QUIET
    findings = context.intake.take(event)
    if event.type == "context_restored":
        context.guiding.forget_pointers()
    if context.parts.decider and not isinstance(event, Message):
        context.history.add("harness", event.type.replace("_", " "), getattr(event, "error", ""))
    point: Point = "error" if isinstance(event, ModelError) else "result"
    situation = Situation(point, findings, issued=context.intake.count)
    return (yield from decide(context, situation, _DECISION_POINTS.get(event.type, ())))


_HANDLERS: dict[str, _Handler] = {
    "tool_call": on_call,
    "tool_result": on_result,
    "completion": on_answer,
    "approval": on_approval,
}
