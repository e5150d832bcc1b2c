"""A tool call, from its verdict to its result."""

import json
from dataclasses import replace
from functools import partial
from typing import Any

from .._deciding import _messages
from .._deciding._command_gate import Hold, hold_for, under_rules
from .._deciding._situation import Situation
from .._evidence._calls import Call, Result, exact_digest
from .._evidence._outputs import never_ran
from .._model._events import ToolCall, ToolResult
from .._model._ports import Ruling
from .._model._state import push
from .._model._steps import Classification
from .._model._text import clip, one_line, plain, quoted
from .._model._verdicts import Verdict
from .._model._vocabulary import DecisionPoint
from .._monitors import SELF_SETTLING, Finding
from ._context import Context
from ._deciding import QUIET, decide
from ._drivers import Flow, compute, perform
from ._open_questions import Subject
from ._records import FREE, PendingCall
from ._scans import begin_scan, end_scan
from ._turns import with_pointer
from ._user_checks import hold_for_checks

_MOST_PENDING = 200
_MOST_HOOK_RERUNS = 3
UNSUPERVISED = Verdict(
    "ask_human",
    "block",
    f"{_messages.PREFIX} This call was not run. {_messages.NOT_RECORDED}",
    ("unsafe_continuation",),
    "A fault in the supervisor kept this call from being judged or recorded.",
)
_ELSEWHERE = "This very call was already let through in another process."
_TAKEN = Verdict("verify", "block", f"{_messages.PREFIX} {_ELSEWHERE} Check its result.", rationale=_ELSEWHERE)


def already_judged(context: Context, event: ToolCall, digest: str) -> PendingCall | None:
    for pending in context.pending:
        if (pending.call.id, pending.digest) == (event.id, digest) and not pending.started:
            if pending.refused:
                pending.repeats += 1
            question = pending.verdict and pending.verdict.question
            lapsed = question and context.enforcing and not context.questions.named(question.id)
            if pending.verdict and not lapsed and pending.repeats <= _MOST_HOOK_RERUNS:
                return pending
            context.pending.remove(pending)
            break
    return None


def verdict_again(context: Context, pending: PendingCall, verdict: Verdict) -> Flow[Verdict]:
    """A call that changes the world is let through for one reader of the run, however many were handed it."""
    if pending.holder in (None, context.holder) or not context.journal.is_shared:
        return verdict
    if pending.holder == FREE:
        pending.holder = context.holder
        if (yield from context.journal.flush(durable=True, state=context.dump())):
            return verdict
        pending.holder = FREE
        return UNSUPERVISED
    twin = PendingCall(pending.call, pending.digest)  # takes the blocked result, so that the real one still matches
    twin.verdict, twin.refused = _TAKEN, True
    push(context.pending, twin, _MOST_PENDING)
    context.journal.note(f"{quoted(pending.call.label)} was refused. {_ELSEWHERE}")
    return _TAKEN


def read_call(context: Context, raw: ToolCall, ruling: Ruling) -> tuple[Classification, Hold | None]:
    """On the real text: a redacted host would slip past."""
    classifier, scene = context.parts.ports.classifier, context.ledger.scene()
    found = classifier.classify(raw, scene)
    hold = under_rules(
        hold_for(context.settings, context.monitors.brief, raw, found, scene, context.parts.ports), ruling
    )
    if hold:
        hold = hold._replace(reason=one_line(context.redactor.text(hold.reason), 1000))
    return found, hold


def _with_disk_facts(context: Context, raw: ToolCall, found: Classification) -> Flow[ToolCall]:
    """Which of the paths that the call would create are there already, and so are not the agent's own."""
    disk, ledger = context.parts.ports.disk, context.ledger
    created = [path for step in found.steps for path in step.created if path not in ledger.scene().edited][:50]
    if not (created and context.live and raw.existing is None):
        return raw
    look, glance = partial(disk.existing, ledger.root, created), partial(disk.existing_at_once, ledger.root, created)
    return replace(raw, existing=existing) if (existing := (yield from perform(look, at_once=glance))) else raw


def on_call(context: Context, given: ToolCall) -> Flow[Verdict]:
    intake, large = context.intake, context.intake.is_large(given)
    ruling = yield from compute(lambda: context.rulebook.read(given), large)
    found, hold = yield from compute(lambda: read_call(context, given, ruling), large)
    raw = yield from _with_disk_facts(context, given, found)
    if raw.existing != given.existing:
        found, hold = yield from compute(lambda: read_call(context, raw, ruling), large)
    unread = next((step for step in found.steps if step.unread), None)
    event = yield from intake.cleaned(raw, large)
    if event.arguments != raw.arguments:
        classifier, scene = context.parts.ports.classifier, context.ledger.scene()
        # What only the real text shows is kept, where the note holds none of that text.
        flags = {key: on for key, on in found.notes.items() if on in (True, None) and context.redactor.text(key) == key}
        found = yield from compute(lambda: classifier.classify(event, scene), large)
        found = found._replace(notes={**found.notes, **flags})
    if intake.last_type != "tool_call":  # an id that comes back names a new call
        for stale in [pending for pending in context.pending if pending.call.id == event.id]:
            context.pending.remove(stale)
            yield from end_scan(context, stale)
    hold = hold or (yield from hold_for_checks(context, found))
    pending = yield from compute(lambda: PendingCall(Call.of(event, found, intake.count), exact_digest(raw)), large)
    if not hold:
        yield from begin_scan(context, pending)
    call = pending.call
    findings = context.intake.take(event) + context.monitors.tell("on_call", call, event, found)
    if unread:
        context.journal.note(f"{quoted(call.label)} was not read whole: {unread.opaque}.")
    context.ledger.note_call(found)
    context.rulebook.note(pending.key, ruling)
    push(context.pending, pending, _MOST_PENDING)
    if hold:
        if hold.prohibition:
            context.monitors.brief.remind_of(hold.prohibition)
        findings = [*(Finding(name, hold.reason) for name in hold.signals), *findings]
    risky = bool(hold) or call.dangerous or call.reaches_out
    subject = None
    if risky or findings or context.parts.decider:
        reveal = partial(context.redactor.for_approver, real=raw.arguments)
        subject = Subject(pending.key, call.id, event.tool, event.arguments, _shown(event, found.command), reveal)
    if context.parts.decider:
        context.history.add(event.agent or "agent", call.label, "not run yet", pending=pending.key)
    only_pushes = {step.verbs for step in call.steps if step.effect == "external_write"} == {("push",)}
    is_routine = only_pushes and context.monitors.brief.wanted.get("push") and not (hold or call.dangerous)
    situation = Situation("call", findings, hold=hold, risky=risky and not is_routine, issued=call.index)
    verdict = yield from decide(context, situation, ["risky_call"] if risky else [], subject)
    return (yield from settle_call(context, pending, verdict))


def denied_since(context: Context, pending: PendingCall, call: ToolCall) -> Flow[Verdict | None]:
    """A verdict or a question may be older than today's settings, or than the calls that have used up a limit."""
    if pending.refused or pending.holder not in (None, FREE, context.holder) or not context.enforcing:
        return None
    is_same = yield from compute(lambda: exact_digest(call) == pending.digest, large := context.intake.is_large(call))
    ruling = context.rulebook.read_again(pending.key, call, is_same)
    _, hold = yield from compute(lambda: read_call(context, call, ruling), large)
    if not (hold and hold.is_final):
        return None
    if held := context.questions.about_call(pending.key):
        yield from context.questions.close(held, approved=False)
    context.turn.outcome = context.turn.outcome if context.questions.held else None
    situation = Situation("call", [Finding(name, hold.reason) for name in hold.signals], hold=hold, risky=True)
    return (yield from settle_call(context, pending, (yield from decide(context, situation, []))))


def _shown(event: ToolCall, command: str | None) -> str:
    """Whole, within reason: a person must see what they approve."""
    text = command or f"{event.tool} {json.dumps(event.arguments, ensure_ascii=False)}"
    return clip(plain(text), 4000)


def ready_to_run(context: Context, pending: PendingCall, *, approved: bool, save: bool = False) -> Flow[bool]:
    """A risky call runs only after a checkpoint, and after its receipt is on disk."""
    if approved:
        context.rulebook.settle(pending.key, runs=True)  # in a hook, no event comes between the yes and the call
        yield from begin_scan(context, pending)
    if not (yield from context.files.checkpoint_before(pending.call, approved=approved)):
        return False
    return (yield from context.journal.flush(durable=True, state=context.dump() if save else None))


def settle_call(context: Context, pending: PendingCall, verdict: Verdict) -> Flow[Verdict]:
    call, approved = pending.call, verdict.action == "ask_human"
    runs = verdict.directive == "proceed" and context.enforcing
    must_be_stored = runs and (call.dangerous or approved or context.rulebook.covers(pending.key))
    save = context.journal.is_shared or context.rulebook.covers(pending.key)
    if verdict.directive == "proceed":
        context.rulebook.settle(pending.key, runs=True)
    pending.verdict = verdict if must_be_stored and save else pending.verdict
    pending.holder = context.holder if must_be_stored or (runs and call.reaches_out) else None
    if must_be_stored and not (yield from ready_to_run(context, pending, approved=approved, save=save)):
        verdict, pending.holder = UNSUPERVISED, None
        context.journal.note(f"{quoted(call.label)} was refused. {verdict.rationale}")
    pending.verdict = verdict
    if verdict.directive not in ("proceed", "pause"):
        context.rulebook.settle(pending.key, runs=False)
    if verdict.directive != "proceed":
        yield from end_scan(context, pending)
        if verdict.directive != "pause" or not context.enforcing:
            pending.refused = True
            context.ledger.note_refusal(call)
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
        pending.call = pending.call.rejoined() if pending.started else pending.call
        pending.started = True
        if raw.status != "running":
            context.pending.remove(pending)
        if (changed := (yield from end_scan(context, pending))) is not None:
            raw = replace(raw, changed=changed)
    event = yield from context.intake.cleaned(raw, large := context.intake.is_large(raw))
    findings = context.intake.take(event)
    if pending is None:
        if event.status == "blocked":
            return QUIET
        orphan = Finding(
            "malformed_tool_result", f"A result came for {quoted(event.id)}, which is no open call.", False
        )
        return (yield from decide(context, Situation("result", [*findings, orphan]), []))
    if pending.refused and (event.status == "blocked" or event.output.startswith(_messages.PREFIX)):
        return QUIET
    if never_ran(event):
        context.rulebook.settle(pending.key, runs=False)
        context.monitors.tell("on_refusal", pending.call)
        _update_history(context, pending, "cancelled")
        return QUIET
    result = yield from compute(lambda: Result(pending.call, event, context.parts.ports.reader), large)
    context.ledger.note_result(result)
    context.rulebook.end(pending.key, result)
    findings += context.monitors.tell("on_result", result)
    if result.novel and not result.failed:
        raised = {finding.name for finding in findings}
        causes = (cause for cause in context.gate.tried if cause not in raised and not cause.startswith("refused "))
        context.gate.settle("refused no_progress", *(cause for cause in causes if cause not in SELF_SETTLING))
    if context.parts.decider:
        _update_history(context, pending, None)
        context.history.add_result(result, event.agent or "agent")
    if result.check == "passed" and context.files.workspace and context.monitors.is_verified():
        yield from context.files.checkpoint(f"passed {one_line(pending.call.label, 80)}", verified=True)
    kinds: dict[DecisionPoint, object] = {
        "failure": result.failed,
        "check": result.check,
        "change": result.edits or any(step.installs for step in pending.call.steps),
    }
    situation = Situation("result", findings, issued=pending.call.index)
    verdict = yield from decide(context, situation, [point for point, applies in kinds.items() if applies])
    if context.parts.guide and verdict.directive == "proceed":
        pointing = context.guiding.pointer_after(result, context.ledger.root, context.monitors.brief.request)
        return (yield from with_pointer(context, verdict, (yield from pointing)))
    return verdict
