"""From a run's history to a trajectory that fits the token budget."""

from typing import Any

from .._evidence._history import History
from .._model._text import one_line
from ._situation import Situation
from ._tokens import TRAJECTORY_TOKENS, estimate_tokens, render

# The rules read these sentences back, so that they decide the same behind a server as in the process.
POINTS = {
    "call": "The last call has not run yet.",
    "result": "The agent is at work.",
    "error": "The agent's model did not answer.",
    "answer": "The agent has given its final answer.",
}
GRADES = {
    "proven": "Verification: passed.",
    "untouched": "Verification: not needed.",
    "inconclusive": "Verification: missing or inconclusive.",
    "unproven": "Verification: missing.",
    "failing": "Verification: failed.",
}
RISKY = "Its effects reach beyond the workspace."
NOTED = "Weak signals: "

# From roomy to bare: steps kept, tool results kept, characters for each text.
_SIZES = (
    (30, 5, 500),
    (20, 4, 320),
    (14, 3, 240),
    (10, 3, 180),
    (7, 2, 140),
    (5, 2, 90),
    (3, 1, 60),
    (2, 1, 24),
    (1, 0, 8),
)


def _history_item(step: dict[str, Any], width: int) -> dict[str, Any]:
    result = one_line(step["result"], width)
    if step.get("times", 1) > 1:
        result += f" ({step['times']} times, {'inputs changed' if step['varied'] else 'same input'})"
    return {
        "step": step["step"],
        "actor": one_line(step["actor"], min(width, 60)) or "agent",
        "action": one_line(step["action"], width) or "(empty)",
        "result": result,
    }


def _state(situation: Situation, place: dict[str, str | None], width: int, most: int) -> str:
    lines = [POINTS[situation.point] + (f" {RISKY}" if situation.risky else "")]
    if situation.standing:
        lines.append(f"{GRADES[situation.standing.grade]} {one_line(situation.standing.reason, width)}")
    lines += [f"{name}: {one_line(value, min(width, 120))}" for name, value in place.items() if value]
    firm = {finding.name for finding in situation.findings if finding.firm}
    if weak := dict.fromkeys(finding.name for finding in situation.findings if finding.name not in firm):
        lines.append(NOTED + ", ".join(weak))
    told = {situation.standing.reason} if situation.standing else set()
    for name, evidence, _ in situation.findings[:most]:
        if evidence not in told:
            told.add(evidence)
            lines.append(f"{name}: {one_line(evidence, width)}")
    return "\n".join(lines)[:8000]


def build_trajectory(history: History, situation: Situation, place: dict[str, str | None]) -> dict[str, Any]:
    """Shrinks old steps and long texts first. `place` holds the working directory and the revision."""
    names = list(dict.fromkeys(finding.name for finding in situation.findings))
    results = [step for step in history.steps if "tool" in step]
    for steps, outputs, width in _SIZES:
        task = one_line(history.task, width * 4) or "(no task was given)"
        if history.request:
            task += f"\nLatest request: {one_line(history.request, width * 2)}"
        trajectory = {
            "task_summary": task,
            "execution_history": [_history_item(step, width) for step in history.steps[-steps:]],
            "tool_results": [
                {
                    "tool": one_line(step["tool"], 60) or "tool",
                    "status": step["status"],
                    "summary": one_line(step["output"], width * 3 // 2),
                }
                for step in results[len(results) - min(outputs, len(results)) :]
            ],
            "current_state": _state(situation, place, width, steps),
            "detected_failure_signals": list(dict.fromkeys(name[: max(40, width // 3)] for name in names[: steps + 5])),
        }
        text = render(trajectory)
        if len(text) < TRAJECTORY_TOKENS * 5 and estimate_tokens(text) <= TRAJECTORY_TOKENS:
            break
    return trajectory
