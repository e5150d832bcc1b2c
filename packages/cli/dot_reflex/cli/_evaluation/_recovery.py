"""Recovery success: how the turns ended in which the supervisor stepped in."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ..._model._vocabulary import ACTIONS

ENDINGS = ("succeeded", "unverified", "failed", "unfinished")
_RECOVERIES = tuple(action for action in ACTIONS if action != "continue" and not action.startswith("stop_"))
Receipts = Iterable[Mapping[str, Any]]


def recovery(runs: Iterable[Receipts]) -> list[dict[str, Any]]:
    """A row for each recovery that was used, and last one for "any". A turn counts once in a row."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for receipts in runs:
        for actions, ending in _turns(receipts):
            for action in (*actions, "any"):
                counts[action][ending] += 1
    return [_row(action, counts[action]) for action in (*_RECOVERIES, "any") if action in counts]


def _row(action: str, endings: Counter[str]) -> dict[str, Any]:
    turns = endings.total()
    each = {ending: endings[ending] for ending in ENDINGS}
    return {"action": action, "turns": turns, **each, "success_rate": endings["succeeded"] / turns}


def _turns(receipts: Receipts) -> Iterator[tuple[set[str], str]]:
    actions: set[str] = set()
    for receipt in receipts:
        kind, body = receipt["kind"], receipt["body"]
        ending = None
        if kind == "decision":
            done = body.get("dispatch", {})
            if done.get("enforced") and done.get("action") in _RECOVERIES:
                actions.add(done["action"])
        elif kind == "outcome" and body.get("status") in ENDINGS:
            ending = body["status"]
        elif kind == "event" and (body.get("type") == "task" or body.get("role") == "user"):
            ending = "unfinished"
        if ending and actions:
            yield actions, ending
            actions = set()
    if actions:
        yield actions, "unfinished"
