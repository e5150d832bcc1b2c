"""An event log as the model responses that it came from, which is the unit that the peers work in."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from dot_reflex import Completion, Event, Message, ToolCall, ToolResult
from dot_reflex._model._events import request_in

Verdicts = list[tuple[int, str]]  # an event's position, and the nearest dot-reflex action
Judge = Callable[[], Verdicts]

# OpenHands has the model add these to every call, and takes them off again. Left on, they would hide a repeat.
_REMARKS = ("summary", "security_risk")


@dataclass
class Step:
    """One response: calls with their results, or an answer."""

    first: int
    last: int
    text: str = ""
    calls: list[ToolCall] = field(default_factory=list)
    results: list[tuple[ToolCall, ToolResult]] = field(default_factory=list)


@dataclass
class Turn:
    request: str
    steps: list[Step] = field(default_factory=list)


def arguments_of(call: ToolCall) -> dict[str, Any]:
    remarks = _REMARKS if "security_risk" in call.arguments else ()
    return {key: value for key, value in call.arguments.items() if key not in remarks}


def turns_of(events: Sequence[Event]) -> list[Turn]:
    turns, narration = [Turn("")], ""
    for at, event in enumerate(events):
        steps = turns[-1].steps
        if (request := request_in(event)) is not None:
            turns.append(Turn(request))
            narration = ""
        elif isinstance(event, Message):
            narration = event.text
        elif isinstance(event, Completion):
            steps.append(Step(at, at, event.text))
        elif isinstance(event, ToolCall):
            if not (steps and isinstance(events[at - 1], ToolCall)):
                steps.append(Step(at, at, narration))
            steps[-1].calls.append(event)
            steps[-1].last, narration = at, ""
        elif isinstance(event, ToolResult) and steps:
            answered = [id(call) for call, _ in steps[-1].results]
            waiting = (call for call in steps[-1].calls if call.id == event.id and id(call) not in answered)
            if call := next(waiting, None):
                steps[-1].results.append((call, event))
                steps[-1].last = at
    return [turn for turn in turns if turn.steps]
