"""A final answer, which is held to the evidence."""

from .._deciding._situation import Situation
from .._evidence._claims import read_claims
from .._evidence._outputs import digest
from .._model._events import Completion
from .._model._verdicts import Verdict
from ._context import Context, verdict_form
from ._deciding import decide
from ._drivers import Flow
from ._files import run_user_checks
from ._intake import cleaned, take
from ._turns import remember_said


def on_answer(context: Context, raw: Completion) -> Flow[Verdict]:
    monitors, progress = context.monitors, context.progress
    event = cleaned(context, raw)
    claims = read_claims(event.text)
    verification = monitors.verification
    if verification.worked and not claims.unfinished:
        yield from run_user_checks(context)
    findings = take(context, event)
    standing = monitors.standing(claims)
    findings += [*standing.findings, *(spent._replace(firm=False) for spent in monitors.budget.exhausted())]
    progress.answer = event.text
    remember_said(context, "agent", event.text)
    if context.parts.decider:
        context.history.add(event.agent or "agent", "final answer", event.text)
    claim = not claims.unfinished and (bool(verification.edits) or claims.done or claims.checks_pass)
    situation = Situation("answer", findings, standing, claim=claim, delivered=bool(event.delivered))
    verdict = yield from decide(context, situation, ["claim"])
    paused = verdict.directive == "pause" and context.enforcing
    progress.answer_verdict = [digest(raw.text), verdict_form(verdict)] if paused else None
    return verdict
