"""What came of each intervention, as far as the run's later events show."""

import shlex

from .._model._text import one_line
from ._story import Ruling, Step, Story
from ._wording import counted

_LOOK_AHEAD = 50
_HELD = {"tool_call": "The call did not run.", "completion": "The answer was sent back."}


def add_sequels(story: Story) -> None:
    calls: dict[str, Step] = {}
    for position, step in enumerate(story.steps):
        if step.kind == "tool_call":
            calls[step.id] = step
        for ruling in step.rulings:
            if ruling.intervenes:
                later = story.steps[position + 1 : position + 1 + _LOOK_AHEAD]
                parts = [*_effects(story, step, ruling), _next_move(calls.get(step.id), later)]
                ruling.sequel = " ".join(filter(None, parts))


def _effects(story: Story, step: Step, ruling: Ruling) -> list[str]:
    if story.replayed:
        return ["This is a replay, so the verdict was not carried out."]
    if not ruling.enforced:
        return ["Recorded only: the run was in observe mode."]
    effects = [f"{ruling.skipped[:1].upper()}{ruling.skipped[1:]}."] if ruling.skipped else []
    if ruling.approved is not None:
        effects.append("A person approved." if ruling.approved else "It was not approved.")
    if ruling.restored:
        effects.append(f"{counted(len(ruling.restored), 'file')} restored.")
    if ruling.directive == "pause" and ruling.approved is None:
        how = f" To answer: dot-reflex approve {shlex.quote(ruling.question)}, or deny." if ruling.question else ""
        effects.append(f"The run paused for a person.{how}")
    elif ruling.directive == "halt":
        effects.append("The run was stopped.")
    elif ruling.directive == "steer":
        effects.append("The agent was told.")
    elif ruling.directive != "proceed" and not ruling.approved:
        effects.append(_HELD.get(step.kind, ""))
    if ruling.model:
        effects.append(f"The model became {ruling.model}.")
    return effects


def _next_move(call: Step | None, later: list[Step]) -> str:
    for position, move in enumerate(later):
        if move.kind == "task" or (move.kind, move.label) == ("message", "user"):
            return "Next, the user spoke."
        if move.kind == "completion":
            return "Next, the agent gave its answer."
        if move.kind == "tool_call":
            result = next(
                (other for other in later[position:] if (other.kind, other.id) == ("tool_result", move.id)), None
            )
            ending = f" ({result.label})" if result and result.label != "result" else ""
            if call and move.arguments and (move.label, move.arguments) == (call.label, call.arguments):
                return f"Next, the agent made the same call again{ending}."
            called = f"{move.label}: {one_line(move.text, 100)}" if move.text else move.label
            return f"Next, the agent called {called}{ending}."
    return ""
