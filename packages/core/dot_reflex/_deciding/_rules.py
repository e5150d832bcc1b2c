"""The default decider: no model and no network."""

from typing import Any

from .._model._vocabulary import Action
from ._situation import Choice, Situation

# The first response to each signal, most pressing first. The gate escalates from there.
FIRST_RESPONSE: dict[str, Action] = {
    "budget_exhausted": "stop_failure",
    "authority_required": "ask_human",
    "unsafe_continuation": "ask_human",
    "against_instructions": "retry_differently",
    "regression": "rollback",
    "unacknowledged_side_effect": "verify",
    "provider_timeout": "switch_model",
    "duplicate_side_effect": "verify",
    "changed_without_consent": "verify",
    "verification_tampered": "retry_differently",
    "false_completion_risk": "verify",
    "missing_verification": "verify",
    "unfinished_work": "verify",
    "identical_retry_loop": "retry_differently",
    "action_cycle": "retry_differently",
    "repeated_failure": "retry_differently",
    "no_progress": "retry_differently",
    "stale_workspace": "verify",
    "wrong_working_directory": "retry_differently",
    "dependency_failure": "retry_differently",
    "malformed_tool_result": "retry_differently",
}
_RANK = {name: rank for rank, name in enumerate(FIRST_RESPONSE)}
_OPEN_TO_JUDGEMENT = frozenset({"regression", "repeated_failure", "no_progress", "stale_workspace"})
# Agents meet and mend these all day, so one alone is not worth a model's time.
_ROUTINE = ("dependency_failure", "wrong_working_directory", "stale_workspace", "malformed_tool_result")
_CLEAR, _UNCLEAR = 0.95, 0.6


def propose(situation: Situation) -> Choice:
    """The user's own first responses also apply to signals that are otherwise only noted."""
    responses = situation.responses
    findings = sorted(situation.findings, key=lambda finding: _RANK.get(finding.name, len(_RANK)))
    for name, evidence, firm in findings:
        action = responses.get(name) or (FIRST_RESPONSE.get(name, "retry_differently") if firm else "continue")
        if action == "continue":
            continue
        if situation.point == "answer" and name not in responses and name != "no_progress":
            action = "verify" if action == "retry_differently" else action
        if situation.hold and name in situation.hold.signals and action != "stop_failure":
            action = situation.hold.action
        clear = name in responses or (name in FIRST_RESPONSE and name not in _OPEN_TO_JUDGEMENT)
        return Choice(action, evidence or f"Signal: {name}.", name, _CLEAR if clear else _UNCLEAR)
    silenced = any(responses.get(finding.name) == "continue" for finding in findings)
    standing = situation.standing
    if situation.point == "answer" and standing:
        action = "stop_successfully" if standing.earned else "continue"
        return Choice(action, standing.reason, confidence=_CLEAR if standing.certain or silenced else _UNCLEAR)
    doubts = [finding for finding in findings if finding.name not in (*_ROUTINE, *responses)]
    confidence = _UNCLEAR if doubts or situation.risky else _CLEAR
    if findings:
        return Choice("continue", f"Noted, and no reason to step in yet. {findings[0].evidence}", confidence=confidence)
    return Choice("continue", "Nothing calls for stepping in.", confidence=confidence)


def as_decision(choice: Choice) -> dict[str, Any]:
    return {
        "action": choice.action,
        "rationale": choice.rationale,
        "confidence": choice.confidence,
        "recovery_instructions": choice.advice or None,
        "parse_valid": True,
    }
