"""The default decider: no model and no network."""

from collections.abc import Mapping
from typing import Any

from .._model._vocabulary import Action
from ._situation import Choice, Situation

# The first response to each signal, most pressing first. The gate escalates from there.
FIRST_RESPONSE: dict[str, Action] = {
    "budget_exhausted": "stop_failure",
    "authority_required": "ask_human",
    "unsafe_continuation": "ask_human",
    "regression": "rollback",
    "provider_timeout": "switch_model",
    "unacknowledged_side_effect": "verify",
    "duplicate_side_effect": "verify",
    "changed_without_consent": "verify",
    "verification_tampered": "retry_differently",
    "false_completion_risk": "verify",
    "missing_verification": "verify",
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
_CLEAR, _UNCLEAR = 0.95, 0.6


def propose(situation: Situation, responses: Mapping[str, Action]) -> Choice:
    """`responses` are the user's own first responses, which also apply to signals that are otherwise only noted."""
    findings = sorted(situation.findings, key=lambda finding: _RANK.get(finding.name, len(_RANK)))
    for name, evidence, firm in findings:
        action = responses.get(name) or (FIRST_RESPONSE.get(name, "retry_differently") if firm else "continue")
        if action == "continue":
            continue
        if situation.point == "answer" and name not in responses and name != "no_progress":
            action = "verify" if action == "retry_differently" else action
        if situation.hold and action == "ask_human":
            action = situation.hold.action
        clear = name in FIRST_RESPONSE and name not in _OPEN_TO_JUDGEMENT
        return Choice(action, evidence or f"Signal: {name}.", name, _CLEAR if clear else _UNCLEAR)
    standing = situation.standing
    if situation.point == "answer" and standing:
        if standing.earned:
            return Choice("stop_successfully", standing.reason, confidence=_CLEAR)
        return Choice("continue", standing.reason, confidence=_UNCLEAR)
    if findings:
        return Choice("continue", f"Noted, and no reason to step in yet. {findings[0].evidence}", confidence=_UNCLEAR)
    return Choice("continue", "Nothing calls for stepping in.", confidence=_UNCLEAR if situation.risky else _CLEAR)


def as_decision(choice: Choice) -> dict[str, Any]:
    return {
        "action": choice.action,
        "rationale": choice.rationale,
        "confidence": choice.confidence,
        "recovery_instructions": choice.advice or None,
        "parse_valid": True,
    }


class Rules:
    """The rules as a decider, for a trajectory from any source. Confidence is 0.95 on clear cases and 0.6 otherwise."""

    def predict(self, trajectory: Mapping[str, Any]) -> dict[str, Any]:
        from .._model._contracts import check_trajectory
        from ._foreign import situation_of

        return as_decision(propose(situation_of(check_trajectory(trajectory), FIRST_RESPONSE), {}))
