"""A tool call, from its verdict to its result."""

import json
from dataclasses import replace
from typing import Any

from .._deciding import _messages
from .._deciding._command_gate import hold_for
from .._deciding._situation import Situation
from .._effects import classify
from .._evidence._calls import Call, Result, exact_digest
from .._model._events import ToolCall, ToolResult
from .._model._state import push
from .._model._text import clip, one_line, plain, quoted
from .._model._verdicts import Verdict
from .._model._vocabulary import DecisionPoint
from .._monitors import SELF_SETTLING, Finding
from .._wiring import PORTS
from ._context import Context, PendingCall
from ._deciding import QUIET, decide
from ._drivers import Flow
from ._files import begin_scan, checkpoint, end_scan, existing
from ._intake import cleaned, take

_MOST_PENDING = 200
_MOST_HOOK_RERUNS = 3
UNSUPERVISED = Verdict(
    "ask_human",
    "block",
    f"{_messages.PREFIX} This call was not run. {_messages.NOT_RECORDED}",
    ("unsafe_continuation",),
    "A fault in the supervisor kept this call from being judged or recorded.",
)


def already_judged(context: Context, event: ToolCall, digest: str) -> PendingCall | None:
    for pending in context.pending:
        if (pending.call.id, pending.digest) == (event.id, digest) and not pending.started:
            pending.repeats += pending.refused
            question = pending.verdict and pending.verdict.question
            asked = (held["question"]["id"] for held in context.progress.questions)
            lapsed = question and context.enforcing and question.id not in asked
            if pending.verdict and not lapsed and pending.repeats <= _MOST_HOOK_RERUNS:
                return pending
            context.pending.remove(pending)
            break
    return None


def on_call(context: Context, raw: ToolCall) -> Flow[Verdict]:
    scene = context.ledger.scene()
    found = classify(raw, scene)
    hold = hold_for(
        context.settings, raw, found, scene, PORTS.classifier
    )  # on the real text: a redacted host would slip past
    if hold:
        hold = hold._replace(reason=one_line(context.redactor.text(hold.reason), 600))
    created = [path for step in found.steps for path in step.created if path not in scene.edited][:50]
    if created and context.live and raw.existing is None:
        raw = replace(raw, existing=(yield from existing(context, created)) or None)
    event = cleaned(context, raw)
    if event.arguments != raw.arguments:
        found = classify(event, scene)
    if context.progress.last_type != "tool_call":  # an id that comes back names a new call
        for stale in [pending for pending in context.pending if pending.call.id == event.id]:
            context.pending.remove(stale)
            yield from end_scan(context, stale)
    pending = PendingCall(Call.of(event, found, context.progress.events), exact_digest(raw))
    if not hold:
        yield from begin_scan(context, pending)
    call = pending.call
    findings = take(context, event) + context.monitors.tell("on_call", call, event, found)
    context.ledger.note_call(found)
    push(context.pending, pending, _MOST_PENDING)
    if hold:
        findings = [*(Finding(name, hold.reason) for name in hold.signals), *findings]
    risky = bool(hold) or call.dangerous or call.reaches_out
    subject = None
    if risky or findings or context.parts.decider:
        subject = {"key": pending.key, "id": call.id, "tool": event.tool, "arguments": event.arguments}
        subject["shown"] = _shown(event, found.command)
    if context.parts.decider:
        context.history.add(event.agent or "agent", call.label, "not run yet", pending=pending.key)
    situation = Situation("call", findings, hold=hold, risky=risky, issued=call.index)
    verdict = yield from decide(context, situation, ["risky_call"] if risky else [], subject)
    return (yield from settle_call(context, pending, verdict))


def _shown(event: ToolCall, command: str | None) -> str:
    """Whole, within reason: a person must see what they approve."""
    text = command or f"{event.tool} {json.dumps(event.arguments, ensure_ascii=False)}"
    return clip(plain(text), 4000)


def settle_call(context: Context, pending: PendingCall, verdict: Verdict) -> Flow[Verdict]:
    """A risky call runs only after a checkpoint, and after its receipt is on disk."""
    call = pending.call
    if verdict.directive == "proceed" and context.enforcing:
        if not pending.scanning and verdict.action == "ask_human":
            yield from begin_scan(context, pending)
        if call.dangerous or verdict.action == "ask_human":
            saved = yield from checkpoint(context, f"before {one_line(call.label, 80)}")
            if not (saved and (yield from context.journal.flush(durable=True))):
                verdict = UNSUPERVISED
                context.journal.note(f"{quoted(call.label)} was refused. {verdict.rationale}")
    pending.verdict = verdict
    if verdict.directive != "proceed":
        yield from end_scan(context, pending)
        if verdict.directive != "pause" or not context.enforcing:
            pending.refused = True
            context.monitors.tell("on_refusal", call)
            _update_history(context, pending, "refused")
    return verdict


def _update_history(context: Context, pending: PendingCall, result: str | None) -> None:
    steps: list[dict[str, Any]] = context.history.steps
    for step in [step for step in steps if step.get("pending") == pending.key]:
        if result:
            step["result"] = result
        else:
            steps.remove(step)


def _match(context: Context, event: ToolResult) -> PendingCall | None:
    same = [pending for pending in context.pending if pending.call.id == event.id]
    return min(
        same, key=lambda pending: (pending.started, pending.refused != (event.status == "blocked")), default=None
    )


def on_result(context: Context, raw: ToolResult) -> Flow[Verdict]:
    pending = _match(context, raw)
    if pending:
        pending.started = True
        if raw.status != "running":
            context.pending.remove(pending)
        if (changed := (yield from end_scan(context, pending))) is not None:
            raw = replace(raw, changed=changed)
    event = cleaned(context, raw)
    findings = take(context, event)
    if pending is None:
        if event.status == "blocked":
            return QUIET
        orphan = Finding(
            "malformed_tool_result", f"A result came for {quoted(event.id)}, which is no open call.", False
        )
        return (yield from decide(context, Situation("result", [*findings, orphan]), []))
    if pending.refused and (event.status == "blocked" or event.output.startswith(_messages.PREFIX)):
        return QUIET
    result = Result(pending.call, event)
    context.ledger.note_result(result)
    findings += context.monitors.tell("on_result", result)
    if result.novel and not result.failed:
        raised = {finding.name for finding in findings}
        causes = (cause for cause in context.gate.tried if cause not in raised and not cause.startswith("refused "))
        context.gate.settle("refused no_progress", *(cause for cause in causes if cause not in SELF_SETTLING))
    if context.parts.decider:
        _update_history(context, pending, None)
        context.history.add_result(result, event.agent or "agent")
    if result.check == "passed" and context.workspace and context.monitors.is_verified():
        yield from checkpoint(context, f"passed {one_line(pending.call.label, 80)}", verified=True)
    kinds: dict[DecisionPoint, object] = {
        "failure": result.failed,
        "check": result.check,
        "change": result.edits or any(step.installs for step in pending.call.steps),
    }
    situation = Situation("result", findings, issued=pending.call.index)
    return (yield from decide(context, situation, [point for point, applies in kinds.items() if applies]))
