"""A replayed run, event by event, and what `replay --json` says of it."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from ..._model._events import Completion, Event, Task, request_in
from ..._model._verdicts import Verdict
from ..._replay import replay_steps
from .._logs import Log

if TYPE_CHECKING:
    from ..._supervisor import Supervisor

_POINTS = {"tool_call": "call", "completion": "answer"}


class Judged(NamedTuple):
    """`position` is the event's index in its file, and `outcome` the record of the ending that it brought about."""

    position: int
    event: Event
    verdict: Verdict
    outcome: Mapping[str, Any] | None


def judge(log: Log, supervisor: "Supervisor") -> list[Judged]:
    steps = zip(log.indexes, replay_steps(log.events, supervisor), strict=True)
    return [
        Judged(position, event, verdict, dict(records).get("outcome")) for position, (event, verdict, records) in steps
    ]


def verdicts_in(steps: Sequence[Judged]) -> list[dict[str, Any]]:
    return [
        {
            "event": position,
            "on": _POINTS.get(event.type, "result"),
            "action": verdict.action,
            "signals": verdict.signals,
            "rationale": verdict.rationale,
        }
        for position, event, verdict, _ in steps
        if verdict.action != "continue"
    ]


def answers_in(steps: Sequence[Judged]) -> list[dict[str, Any]]:
    """One entry for each final answer. One that was sent back ends nothing, so it has no outcome and is unverified."""
    answers: list[dict[str, Any]] = []
    turns = 0
    awaits_a_person = False
    for position, event, verdict, outcome in steps:
        if _is_a_user_s_turn(event):
            turns += 1
            awaits_a_person = False
        elif isinstance(event, Completion):
            answers.append({"event": position, "turn": max(turns - 1, 0), **_ending(outcome or {})})
            awaits_a_person = verdict.directive == "pause"
        elif awaits_a_person and event.type == "approval":
            answers[-1] |= _ending(outcome or {})
            awaits_a_person = False
    return answers


def _is_a_user_s_turn(event: Event) -> bool:
    """A task with no text only says where the run took place."""
    return bool(event.text) if isinstance(event, Task) else request_in(event) is not None


def _ending(outcome: Mapping[str, Any]) -> dict[str, str]:
    return {"status": outcome.get("status", "unverified"), "basis": outcome.get("basis") or "none"}
