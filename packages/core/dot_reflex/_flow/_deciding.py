"""One decision: ask the decider, pass its choice through the gate, carry it out, and keep the receipt."""

from collections.abc import Collection
from copy import deepcopy
from functools import cache
from importlib import import_module
from typing import Any

from .._deciding._rules import as_decision, propose
from .._deciding._situation import Choice, Situation
from .._model._readings import Claims
from .._model._text import one_line
from .._model._verdicts import Verdict
from .._model._vocabulary import LETS_PASS, DecisionPoint
from ._context import Context
from ._drivers import Flow, perform, users
from ._open_questions import Subject
from ._recovery import Recovery
from ._user_checks import run_user_checks

QUIET = Verdict()


def decide(
    context: Context, situation: Situation, points: Collection[DecisionPoint], subject: Subject | None = None
) -> Flow[Verdict]:
    """`points` are the kinds of decision point that this event is, and `subject` is the call that it is about."""
    is_uneventful = not (situation.findings or context.carried or situation.risky or situation.point == "answer")
    if is_uneventful and context.parts.decider is None:
        return QUIET
    index = context.intake.count - 1
    situation = situation._replace(findings=[*situation.findings, *context.carried], responses=context.settings.signals)
    context.carried = []
    points = {*points, "signal"} if situation.findings else points
    asks = context.parts.decider is not None and any(point in context.settings.decision_points for point in points)
    if is_uneventful and not asks:
        return QUIET

    rules = proposed = propose(situation)
    record: dict[str, Any] = {"input": {"signals": situation.evidence}, "decider": "rules"}
    record["decision"] = as_decision(rules)
    notes: list[str] = []
    if asks:
        proposed = yield from _ask_decider(context, situation, rules, record, notes)
    early = proposed.action == "stop_successfully" and situation.point != "answer" and not situation.hold
    if early and context.monitors.work.worked:
        yield from run_user_checks(context)
        situation = situation._replace(standing=context.monitors.standing(Claims()))
    choice, gate_notes = context.gate.judge(situation, proposed, rules, context.controls(), index)
    record["gate"] = {"action": choice.action, "notes": notes + gate_notes}
    return (yield from Recovery(context, situation, choice, subject).carry_out(index, record))


class InvalidDecision(Exception):
    """Names the fault in the log; it is never raised."""


@cache
def _load_contracts() -> None:
    """Importing pydantic takes long enough to stall an event loop."""
    import_module("..._model._contracts", __name__)


def _ask_decider(
    context: Context, situation: Situation, rules: Choice, record: dict[str, Any], notes: list[str]
) -> Flow[Choice]:
    if not _load_contracts.cache_info().currsize:
        yield from perform(_load_contracts)
    from .._model._contracts import check_decision, invalid_decision

    decider, ledger = context.parts.decider, context.ledger
    place = {"Working directory": ledger.cwd or ledger.root, "Revision": context.monitors.environment.revision}
    case = context.monitors.case(Claims())
    shown = situation._replace(standing=situation.standing or context.monitors.standing(Claims()))
    trajectory = context.parts.ports.trajectory(context.history, shown, case, context.redactor.value(place))
    # The receipt gets a copy, which the decider cannot change.
    record["input"]["trajectory"] = deepcopy(trajectory)
    record["decider"] = type(decider).__name__
    apredict = getattr(decider, "apredict", None)
    predict: Any = getattr(decider, "predict", None) or apredict
    try:
        seconds = context.settings.limits.decider_seconds
        reply = yield from users(predict, apredict, trajectory, seconds)
        decision = check_decision(reply)
    except Exception as error:
        decision = invalid_decision(f"{type(error).__name__}: {error}" if str(error) else type(error).__name__)
    decision = record["decision"] = context.redactor.value(decision)
    if not decision["parse_valid"]:
        context.journal.fault("the decider", InvalidDecision(decision["parse_error"]))
        notes.append("the decider gave no valid decision, so the fallback applies")
        return _fallback(context, situation, rules)
    advice = decision["recovery_instructions"] or ""
    rationale = one_line(decision["rationale"], 600)
    if rules.cause != "decider" and decision["action"] not in LETS_PASS:
        rationale = rules.rationale  # one reason, and the one that rests on facts
    advice = one_line(advice if isinstance(advice, str) else "; ".join(advice), 600)
    return Choice(decision["action"], rationale, rules.cause, decision["confidence"], advice)


def _fallback(context: Context, situation: Situation, rules: Choice) -> Choice:
    fallback, standing = context.settings.fallback, situation.standing
    if fallback == "stop":
        return Choice("stop_failure", "The decider gave no valid decision.")
    if fallback == "rules" or rules.action not in LETS_PASS:
        return rules
    if situation.risky:
        return Choice("ask_human", "It has effects beyond the workspace, and the decider could not judge it.")
    if situation.claim and not (standing and standing.certain) and not context.gate.sent_back:
        return Choice("verify", "The claim could not be reviewed.", "missing_verification")
    return rules
