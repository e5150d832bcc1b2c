"""What `keep = "metadata"` stores: names, numbers and times. A key that is not listed here is dropped."""

from collections.abc import Mapping
from typing import Any


def _keys(names: str, **nested: object) -> dict[str, object]:
    return dict.fromkeys(names.split()) | nested


_NAMES_ONLY = "the keys, without their values"
_USAGE = _keys("input_tokens output_tokens cost")
_KEPT = {
    "event": _keys(
        "type time agent version run parent controls id tool effect exit_code status role delivered approved revision"
        " by",
        usage=_USAGE,
    ),
    "decision": _keys(
        "event point decider outcome",
        input=_keys("", signals=_NAMES_ONLY),
        decision=_keys("action confidence parse_valid latency_ms", usage=_USAGE),
        gate=_keys("action"),
        dispatch=_keys("action directive enforced model undo approved"),
    ),
    "outcome": _keys("status basis"),
}


def metadata(kind: str, body: Mapping[str, Any]) -> dict[str, Any]:
    return _only(body, _KEPT.get(kind, {}))


def _only(body: Mapping[str, Any], shape: Mapping[str, object]) -> dict[str, Any]:
    kept: dict[str, Any] = {}
    for key, value in body.items():
        if key not in shape:
            continue
        inner = shape[key]
        if isinstance(value, Mapping):
            if inner is not None:
                kept[key] = _only(value, inner) if isinstance(inner, dict) else dict.fromkeys(value, "")
        elif inner is None:
            kept[key] = value
    return kept
