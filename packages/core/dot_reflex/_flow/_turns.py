"""A user's request, which opens a turn."""

from dataclasses import replace

from .._deciding._situation import Choice, Situation
from .._model._event_log import LOG_VERSION
from .._model._events import Message, Task
from .._model._verdicts import Verdict
from ._context import Context
from ._deciding import decide
from ._drivers import Flow, perform
from ._records import Turn
from ._recovery import Recovery
from ._scans import end_all_scans
from ._terms import Terms

_POINTED = Choice("continue", "The project has docs on this.")


def new_turn(context: Context) -> None:
    context.turn = Turn()
    context.gate.new_turn()
    context.ledger.new_turn()
    context.monitors.tell("new_turn")


def on_request(context: Context, raw: Task | Message) -> Flow[Verdict]:
    ledger, guiding = context.ledger, context.guiding
    yield from context.questions.close_all()
    yield from end_all_scans(context)
    context.pending = [pending for pending in context.pending if pending.started or not pending.refused][-20:]
    for pending in context.pending:
        pending.started = True  # its result may still come, but its verdict has lapsed
    own_root = ledger.root  # an event may come from another machine, so its folder is not read here
    if isinstance(raw, Task):
        ledger.root, ledger.cwd = ledger.root or raw.cwd, raw.cwd or ledger.cwd
        if raw.controls is not None:
            context.recorded_controls = list(raw.controls)
    if not context.intake.count:
        raw = yield from _first_request(context, raw, own_root)
    raw = replace(raw, trusted=_trust_in(raw, context.terms))
    new_turn(context)
    event = yield from context.intake.cleaned(raw)
    yield from context.files.attempt("noting a turn", lambda workspace: workspace.begin_turn(event.text))
    findings = context.intake.take(event)
    if context.parts.decider:
        context.history.asked(event.text)
    verdict = yield from decide(context, Situation("result", findings, issued=context.intake.count), [])
    if context.parts.guide and event.text and verdict.directive == "proceed":
        pointer = yield from guiding.pointer_for(event.text, list(guiding.conversation))
        guiding.remember_said("user", event.text)
        return (yield from with_pointer(context, verdict, pointer))
    return verdict


def with_pointer(context: Context, verdict: Verdict, pointer: str) -> Flow[Verdict]:
    return (yield from Recovery(context, Situation("result"), _POINTED, None).point(pointer)) if pointer else verdict


def _first_request(context: Context, raw: Task | Message, root: str | None) -> Flow[Task | Message]:
    """A live run's log opens with a task that says how the run was started. A replay learns that from it."""
    terms = context.terms
    if isinstance(raw, Task):
        labels = {**(raw.labels or {}), **terms.setup.labels}
        terms.setup = terms.setup._replace(parent=terms.setup.parent or raw.parent, labels=labels)
        if context.journal.checkout:
            context.journal.checkout.labels = labels
        if not context.live:
            terms.setup = terms.setup._replace(trusted=raw.trusted)
    if not context.live:
        return raw
    yield from context.files.checkpoint("start")
    instructions = raw.instructions if isinstance(raw, Task) else None
    if instructions is None and root:
        instructions = yield from perform(lambda: terms.parts.ports.disk.instructions(root))
    return Task(
        raw.text,
        cwd=context.ledger.root,
        version=LOG_VERSION,
        run=context.id,
        parent=terms.setup.parent,
        controls=context.all_controls(),
        trusted=raw.trusted,
        instructions=instructions or None,
        labels=terms.setup.labels or None,
        time=raw.time,
        agent=raw.agent,
        usage=raw.usage,
    )


def _trust_in(request: Task | Message, terms: Terms) -> bool | None:
    """None on a message leaves it to the task."""
    setup = terms.setup
    if setup.parent and not setup.trusted:  # an agent wrote these words, and must not permit itself anything
        return None
    if terms.settings.trusted and setup.trusted is not False:
        return True
    if request.trusted is None and isinstance(request, Task):
        return setup.trusted
    return request.trusted
