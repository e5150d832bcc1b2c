"""How a model's reply becomes a decision. One that breaks the contract is reported as invalid, never repaired."""

import json
import re
from collections.abc import Mapping
from itertools import islice
from typing import Any

from .._model._vocabulary import ACTIONS, Action

_KEYS = ("action", "rationale", "confidence", "recovery_instructions")
_START_OF_A_DECISION = rf'\{{\s*"(?:{"|".join(_KEYS)})"'
_MOST_OBJECTS = 50  # each try may read to the end of the reply
_LEAST_ACTION_MASS = 0.01  # below this the model is not naming an action, and renormalising would invent one


def _object_at(text: str, start: int = 0) -> tuple[dict[str, Any] | None, int]:
    """The JSON object that starts there, and where it ends. Models put plain line breaks in strings."""
    try:
        value, end = json.JSONDecoder(strict=False).raw_decode(text, start)
    except (ValueError, RecursionError):
        return None, start
    return (value, end) if isinstance(value, dict) else (None, start)


def _without_reasoning(reply: str) -> str:
    """Many chat templates write `<think>` into the prompt, so a reply may hold only the closing tag."""
    text = reply.strip()
    _, end = _object_at(text)
    if "</think>" in text[end:]:  # not one that the decision itself quotes
        text = text.rpartition("</think>")[2].strip()
    return "" if text.startswith("<think>") else text


def _leading_object(reply: str) -> dict[str, Any] | None:
    """What follows it is ignored: a base model talks on after its answer."""
    return _object_at(re.sub(r"\A```(?i:json)?\s*", "", _without_reasoning(reply)))[0]


def is_whole(reply: str) -> bool:
    """Whether generation can stop."""
    return "}" in reply and _leading_object(reply) is not None


def _invalid(error: str, reply: str = "") -> dict[str, Any]:
    from .._model._contracts import invalid_decision

    return invalid_decision(error, reply)


def _checked(value: Mapping[str, Any], reply: str) -> dict[str, Any]:
    from .._model._contracts import check_decision

    decision = check_decision({key: value.get(key) for key in _KEYS} | {"parse_valid": True})
    return decision if decision["parse_valid"] else decision | {"raw_text": reply}


def parse_reply(reply: str, *, cut_off: bool = False) -> dict[str, Any]:
    """The decision that a reply starts with. `cut_off` says that the reply ran into its limit on tokens."""
    value = _leading_object(reply)
    if value is not None:
        return _checked(value, reply)
    if cut_off:
        return _invalid("the reply was cut off at its maximum length; raise the limit on tokens, or reason less", reply)
    return _invalid("the generation does not start with a JSON object", reply)


def find_decision(reply: str, *, cut_off: bool = False) -> dict[str, Any]:
    """The decision anywhere in a chat model's reply, which may wrap it in prose or a fence."""
    if cut_off:  # an object in the middle may be a draft in reasoning that never ended
        return parse_reply(reply, cut_off=True)
    text = _without_reasoning(reply)
    starts = islice(re.finditer(_START_OF_A_DECISION, text), _MOST_OBJECTS)
    objects = [_object_at(text, start.start())[0] for start in starts]
    decisions = [value for value in objects if value and value.get("action") in ACTIONS]
    if len({value["action"] for value in decisions}) > 1:  # one may be quoted from a tool's output
        return _invalid("the reply holds decisions that disagree", reply)
    if decisions:
        return _checked(decisions[-1], reply)
    if value := _leading_object(reply):
        return _checked(value, reply)
    return _invalid("the reply holds no JSON object with one of the ten actions", reply)


def from_probabilities(raw: Mapping[Action, float]) -> dict[str, Any]:
    """The decision given by the model's probability of starting each action's name."""
    mass = sum(raw.values())
    if not mass >= _LEAST_ACTION_MASS:  # also when it is NaN
        return _invalid(f"the model gives the ten actions a probability of {mass:.2g} in all")
    probabilities = {action: raw.get(action, 0.0) / mass for action in ACTIONS}
    action = max(ACTIONS, key=probabilities.__getitem__)
    return {
        "action": action,
        "rationale": f"The model ranks {action} first.",
        "confidence": probabilities[action],
        "recovery_instructions": None,
        "parse_valid": True,
        "confidence_kind": "uncalibrated_probability",
        "probabilities": probabilities,
        "action_mass": min(mass, 1.0),
    }


def with_words(decision: Mapping[str, Any], reply: str) -> dict[str, Any]:
    """Add the text of a reply that was made to start with the decision's action. The action stands without it."""
    written = parse_reply(reply)
    if written["action"] != decision["action"]:
        return {**decision, "rationale": f"{decision['rationale']} It gave no usable reason."}
    return {**decision, "rationale": written["rationale"], "recovery_instructions": written["recovery_instructions"]}
