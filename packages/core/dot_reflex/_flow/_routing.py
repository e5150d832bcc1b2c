"""The entry to the flow: each kind of event goes to its handler, and no fault gets past."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from .._deciding._situation import Situation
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
from .._model._verdicts import Verdict
from .._model._vocabulary import DANGEROUS
from .._wiring import PORTS
from ._answers import on_answer
from ._context import Context, verdict_from
from ._deciding import QUIET, decide
from ._drivers import Flow
from ._files import end_scan, note_check, note_workspace
from ._intake import cleaned, take
from ._questions import NoSuchQuestion, halt_again, on_approval, poll, withdraw_all
from ._tool_calls import UNSUPERVISED, already_judged, on_call, on_result
from ._turns import new_turn, on_request

_Handler = Callable[[Context, Any], Flow[Verdict]]


def observe(context: Context, event: Event | None) -> Flow[Verdict]:
    """With no event, look for the answer to the oldest open question."""
    progress = context.progress
    try:
        verdict = yield from (_route(context, event) if event else poll(context, next(iter(progress.questions), None)))
        if progress.halted:
            yield from withdraw_all(context)
    except NoSuchQuestion:
        raise
    except Exception as error:
        if not context.live:
            raise
        context.journal.fault(f"judging a {event.type if event else 'pause'}", error)
        verdict = _despite_a_fault(context, event)
    if progress.undelivered and event and event.type == "tool_result" and verdict.directive in ("proceed", "steer"):
        message, progress.undelivered = f"{verdict.message}\n{progress.undelivered}".strip(), ""
        verdict = replace(verdict, directive="steer", message=message)
    state = _state_to_save(context)
    yield from context.journal.flush(durable=verdict.directive == "pause", insist=bool(progress.outcome), state=state)
    if context.live and not context.enforcing and verdict.directive != "proceed":
        return replace(verdict, directive="proceed", message="", question=None)
    return verdict


def _state_to_save(context: Context) -> str | None:
    try:
        return context.dump() if context.progress.keep_saved and context.live else None
    except Exception as error:
        context.journal.fault("saving the run", error)
        return None


def _despite_a_fault(context: Context, event: Event | None) -> Verdict:
    """Ordinary work goes on, and whatever is not known to be ordinary does not."""
    from .._deciding._command_gate import hold_for
    from .._effects import classify

    if isinstance(event, Completion):
        reason = "A fault in the supervisor kept the answer from being judged."
        answer = context.redactor.text(event.text)
        context.progress.outcome = {"status": "unverified", "answer": answer, "writes": [], "reason": reason}
    if event is None or isinstance(event, Approval):
        return UNSUPERVISED
    if not isinstance(event, ToolCall):
        return QUIET
    try:
        scene = context.ledger.scene()
        found = classify(event, scene)
        risky = found.effect in DANGEROUS or hold_for(context.settings, event, found, scene, PORTS.classifier)
    except Exception:
        return UNSUPERVISED
    return UNSUPERVISED if risky else QUIET


def _route(context: Context, event: Event) -> Flow[Verdict]:
    progress = context.progress
    if isinstance(event, Task | Message) and request_in(event) is not None:
        return (yield from on_request(context, event))
    if not progress.events and context.live:
        yield from on_request(context, Task(""))
    if (known := (yield from _judged_before(context, event))) is not None:
        return known if known.directive == "halt" else halt_again(context) or known
    if halt := halt_again(context):
        for pending in context.pending:
            yield from end_scan(context, pending)
        take(context, cleaned(context, event))
        return halt
    if progress.turn_over and event.type in ("tool_call", "completion", "model_error"):
        new_turn(context)
    handler: _Handler = _HANDLERS.get(event.type, _on_other)
    return (yield from handler(context, event))


def _judged_before(context: Context, event: Event) -> Flow[Verdict | None]:
    """A call or an answer that comes again keeps its verdict, or gets the one that a person has given since."""
    progress = context.progress
    if (
        isinstance(event, ToolCall)
        and context.pending
        and (pending := already_judged(context, event, exact_digest(event)))
    ):
        held = next((held for held in progress.questions if (held["subject"] or {}).get("key") == pending.key), None)
        return (yield from poll(context, held)) if held else pending.verdict
    if isinstance(event, Completion) and progress.answer_verdict and progress.answer_verdict[0] == digest(event.text):
        if held := next((held for held in progress.questions if held["point"] == "answer"), None):
            return (yield from poll(context, held))
        saved, progress.answer_verdict = progress.answer_verdict[1], None
        return verdict_from(saved, context)
    return None


def _on_other(context: Context, raw: Event) -> Flow[Verdict]:
    event = cleaned(context, raw)
    if isinstance(event, CheckResult):
        note_check(context, event)
        return QUIET
    if isinstance(event, WorkspaceState):
        note_workspace(context, event)
        return QUIET
    findings = take(context, event)
    if event.type == "context_restored":
        context.progress.suggested = []
    if context.parts.decider and not isinstance(event, Message):
        context.history.add("harness", event.type.replace("_", " "), getattr(event, "error", ""))
    failed = isinstance(event, ModelError)
    situation = Situation("error" if failed else "result", findings, issued=context.progress.events)
    return (yield from decide(context, situation, ["failure"] if failed else ["restored"] * (event.type != "message")))


_HANDLERS: dict[str, _Handler] = {
    "tool_call": on_call,
    "tool_result": on_result,
    "completion": on_answer,
    "approval": on_approval,
}
