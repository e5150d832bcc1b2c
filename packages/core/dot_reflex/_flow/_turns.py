"""A user's request, which opens a turn."""

from .._deciding._situation import Choice, Situation
from .._model._event_log import LOG_VERSION
from .._model._events import Message, Task
from .._model._state import push
from .._model._verdicts import Verdict
from ._context import Context
from ._deciding import decide
from ._drivers import Flow
from ._files import checkpoint, end_scan
from ._guiding import pointer_for
from ._intake import cleaned, take
from ._questions import withdraw_all
from ._recovery import Recovery

_POINTED = Choice("continue", "The project has docs on this.")


def new_turn(context: Context) -> None:
    progress = context.progress
    progress.halted = progress.outcome = progress.answer = progress.answer_verdict = progress.checked_after = None
    progress.turn_over = False
    context.gate.new_turn()
    context.ledger.new_turn()
    context.monitors.tell("new_turn")


def on_request(context: Context, raw: Task | Message) -> Flow[Verdict]:
    progress, ledger = context.progress, context.ledger
    first = not progress.events
    yield from withdraw_all(context)
    for pending in context.pending:
        yield from end_scan(context, pending)
    context.pending = [pending for pending in context.pending if pending.started or not pending.refused][-20:]
    for pending in context.pending:
        pending.started = True  # its result may still come, but its verdict has lapsed
    if isinstance(raw, Task):
        ledger.root, ledger.cwd = ledger.root or raw.cwd, raw.cwd or ledger.cwd
        progress.controls = list(raw.controls) if raw.controls is not None else progress.controls
    if first and context.live:
        yield from checkpoint(context, "start")
        parent = progress.parent or getattr(raw, "parent", None)
        about = {"time": raw.time, "agent": raw.agent, "usage": raw.usage}
        raw = Task(raw.text, ledger.root, LOG_VERSION, context.id, parent, context.all_controls(), **about)  # type: ignore[arg-type]
    new_turn(context)
    event = cleaned(context, raw)
    findings = take(context, event)
    if context.parts.decider:
        context.history.asked(event.text)
    verdict = yield from decide(context, Situation("result", findings, issued=progress.events), [])
    if context.parts.guide and event.text and verdict.directive == "proceed":
        pointer = yield from pointer_for(context, event.text, [(role, text) for role, text in progress.conversation])
        remember_said(context, "user", event.text)
        if pointer:
            return (yield from Recovery(context, Situation("result"), _POINTED, None).point(pointer))
    return verdict


def remember_said(context: Context, role: str, text: str) -> None:
    if context.parts.guide:
        push(context.progress.conversation, (role, text[:2000]), 6)
