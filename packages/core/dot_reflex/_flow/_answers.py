"""A final answer, which is held to the evidence."""

from .._deciding._situation import Situation
from .._evidence._outputs import digest
from .._model._events import Completion
from .._model._verdicts import Verdict
from ._context import Context
from ._deciding import decide
from ._drivers import Flow, compute
from ._records import HeldAnswer
from ._user_checks import run_user_checks


def on_answer(context: Context, raw: Completion) -> Flow[Verdict]:
    monitors, turn = context.monitors, context.turn
    event = yield from context.intake.cleaned(raw)
    claims = yield from compute(lambda: context.parts.ports.reader.answer(event.text), context.intake.is_large(event))
    if monitors.work.worked and not claims.unfinished:
        yield from run_user_checks(context)
    findings = context.intake.take(event)
    standing = monitors.standing(claims)
    findings += [*standing.findings, *(spent._replace(firm=False) for spent in monitors.budget.exhausted())]
    turn.answer = event.text
    monitors.brief.answered(claims)
    context.guiding.remember_said("agent", event.text)
    if context.parts.decider:
        context.history.add(event.agent or "agent", "final answer", event.text)
    claim = not claims.unfinished and (bool(monitors.work.edits) or claims.done or claims.checks_pass)
    situation = Situation("answer", findings, standing, claim=claim, delivered=bool(event.delivered))
    verdict = yield from decide(context, situation, ["claim"])
    paused = verdict.directive == "pause" and context.enforcing
    turn.held_answer = HeldAnswer(digest(raw.text), verdict) if paused else None
    return verdict
