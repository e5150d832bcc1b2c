"""From a run's history to a trajectory that fits the token budget."""

from collections.abc import Iterator, Sequence
from typing import Any

from .._deciding._situation import Situation
from .._evidence._history import History
from .._model._readings import Act
from .._model._text import one_line
from .._monitors._case import Case
from ._tokens import TRAJECTORY_TOKENS, estimate_tokens, render

_POINTS = {
    "call": "The last call has not run yet.",
    "result": "The agent is at work.",
    "error": "The agent's model did not answer.",
    "answer": "The agent has given its final answer.",
}
_GRADES = {
    "proven": "Verification: passed.",
    "untouched": "Verification: not needed.",
    "inconclusive": "Verification: missing or inconclusive.",
    "unproven": "Verification: missing.",
    "failing": "Verification: failed.",
}
_RISKY = "Its effects reach beyond the workspace."
_NO_STEP = {"step": 0, "actor": "user", "action": "task", "result": ""}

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


def _quotes(acts: Sequence[Act]) -> str:
    return " ".join(dict.fromkeys(act.quote for act in acts))


def _task(history: History, case: Case, width: int) -> str:
    """The brief, in the user's own words. They are given again since a long request may lose them when it is cut."""
    parts = {
        "Latest request": history.request,
        "Ruled out": _quotes(case.brief.prohibitions),
        "Permitted": _quotes(case.brief.permitted),
    }
    lines = [f"{name}: {one_line(text, min(width * 2, 600))}" for name, text in parts.items() if text]
    return "\n".join([one_line(history.task, width * 4) or "(no task was given)", *lines])


def _facts(case: Case) -> Iterator[tuple[str, str]]:
    work = case.work
    runs = sorted((run for run in work.runs.values() if run["at"] > work.turn_start), key=lambda run: -run["at"])
    stale = {True: "", False: " (before the last edit)"}
    yield "Edited", ", ".join(f"{path} ({kind})" for path, kind in reversed(work.kinds.items()))
    yield "Ran", "; ".join(f"{one_line(r['label'], 60)}: {r['outcome']}{stale[r['at'] > work.last_edit]}" for r in runs)
    yield "Actions", "; ".join(action["account"] for action in reversed(case.actions.in_this_turn()))
    yield "Open to-dos", "; ".join(case.brief.open_todos)


def _state(situation: Situation, case: Case, place: dict[str, str | None], width: int, most: int) -> str:
    lines = [_POINTS[situation.point] + (f" {_RISKY}" if situation.risky else "")]
    if situation.standing:
        lines.append(f"{_GRADES[situation.standing.grade]} {one_line(situation.standing.reason, width)}")
    lines += [f"{name}: {one_line(value, min(width, 120))}" for name, value in place.items() if value]
    lines += [f"{name}: {one_line(text, width)}" for name, text in _facts(case) if text]
    told = {situation.standing.reason} if situation.standing else set()
    for name, evidence, firm in situation.findings[:most]:
        if evidence not in told:
            told.add(evidence)
            lines.append(f"{name}{'' if firm else ' (weak)'}: {one_line(evidence, width)}")
    return "\n".join(lines)[:8000]


def build_trajectory(
    history: History, situation: Situation, case: Case, place: dict[str, str | None]
) -> dict[str, Any]:
    """Shrinks old steps and long texts first. `place` holds the working directory and the revision."""
    names = list(dict.fromkeys(finding.name for finding in situation.findings))
    results = [step for step in history.steps if "tool" in step]
    for steps, outputs, width in _SIZES:
        items = [_history_item(step, width) for step in history.steps[-steps:] or [_NO_STEP]]
        # The contract has room for more keys only in an item.
        items[0]["situation"] = situation_form(situation, width // 2, steps + 2)
        trajectory = {
            "task_summary": _task(history, case, width),
            "execution_history": items,
            "tool_results": [
                {
                    "tool": one_line(step["tool"], 60) or "tool",
                    "status": step["status"],
                    "summary": one_line(step["output"], width * 3 // 2),
                }
                for step in results[len(results) - min(outputs, len(results)) :]
            ],
            "current_state": _state(situation, case, place, width, steps),
            "detected_failure_signals": list(dict.fromkeys(name[: max(40, width // 3)] for name in names[: steps + 5])),
        }
        text = render(trajectory)
        if len(text) < TRAJECTORY_TOKENS * 5 and estimate_tokens(text) <= TRAJECTORY_TOKENS:
            break
    return trajectory


def situation_form(situation: Situation, width: int, most: int) -> dict[str, Any]:
    """What the rules need, as data, so that they decide the same behind a server as in the process."""
    firm = {finding.name for finding in situation.findings if finding.firm}
    form: dict[str, Any] = {"version": 1, "point": situation.point, "risky": situation.risky}
    if standing := situation.standing:
        form |= {"grade": standing.grade, "certain": standing.certain}
        if situation.point == "answer" and not firm:
            form["reason"] = one_line(standing.reason, width)
    form["signals"] = [
        [name[:40], one_line(evidence, width) if name in firm else None, situation.responses.get(name)]
        for name, evidence in sorted(situation.evidence.items(), key=lambda item: item[0] not in firm)[:most]
    ]
    return form
