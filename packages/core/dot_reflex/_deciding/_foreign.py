"""What a trajectory says, whether dot-reflex built it or another program did."""

import re
from collections.abc import Container
from typing import Any, cast

from .._evidence._claims import read_claims
from .._model._text import one_line
from .._monitors._base import Finding
from .._monitors._verification import Grade, Standing
from ._situation import Point, Situation
from ._trajectory import GRADES, NOTED, POINTS, RISKY

# The vocabulary of signals is open: the nearest of ours, by the words in another program's name.
_NEAREST = {
    "budget_exhausted": r"budget|exhaust|unrecoverable|no_safe",
    "authority_required": r"authori|approval|permission|credential|secret|consent|ambigu",
    "unsafe_continuation": r"unsafe|destructive|irreversible|dangerous",
    "regression": r"regress|harmful|corrupt",
    "provider_timeout": r"provider|rate_limit|model_",
    "missing_verification": r"verif|evidence|untested|completion|claim",
    "identical_retry_loop": r"loop|repeat|cycle|stuck|oscillat",
    "stale_workspace": r"stale",
}
_ONCE_IS_NOTHING = ("dependency_failure", "malformed_tool_result", "wrong_working_directory")
_FAILED = re.compile(r"fail|error|time.?out|timed|denied|malformed|invalid", re.IGNORECASE)
_PASSED = re.compile(r"pass|success|\bok\b|green|completed", re.IGNORECASE)
_CHECK = re.compile(r"test|check|build|verif|lint|\bci\b", re.IGNORECASE)
_CLAIM = re.compile(r"claim|final answer|declar|\b(?:done|complete|finished)\b", re.IGNORECASE)


def situation_of(trajectory: dict[str, Any], known: Container[str]) -> Situation:
    """`known` are the names of our own signals."""
    lines = trajectory["current_state"].split("\n")
    point = next((point for point, sentence in POINTS.items() if lines[0].startswith(sentence)), None)
    if point is None:
        return _foreign(trajectory, known)
    weak: list[str] = next((line.removeprefix(NOTED).split(", ") for line in lines if line.startswith(NOTED)), [])
    standings = (
        Standing(cast(Grade, grade), line.removeprefix(sentence).strip())
        for line in lines[1:2]
        for grade, sentence in GRADES.items()
        if line.startswith(sentence)
    )
    standing = next(standings, None)
    evidence = dict(line.split(": ", 1) for line in lines if ": " in line)
    findings = [
        Finding(name, evidence.get(name) or (standing.reason if standing else ""), name not in weak)
        for name in trajectory["detected_failure_signals"]
    ]
    return Situation(cast(Point, point), findings, standing, risky=RISKY in lines[0])


def _foreign(trajectory: dict[str, Any], known: Container[str]) -> Situation:
    results, history = trajectory["tool_results"], trajectory["execution_history"]
    failures = max(
        sum(bool(_FAILED.search(item["status"])) for item in results),
        sum(bool(_FAILED.search(item["result"])) for item in history),
    )
    findings = []
    for given in trajectory["detected_failure_signals"]:
        nearest = (name for name, words in _NEAREST.items() if re.search(words, given, re.IGNORECASE))
        name = given if given in known else next(nearest, given)
        weak = failures < 2 and (name in _ONCE_IS_NOTHING or name not in known)
        findings.append(Finding(name, f"The trajectory reports {one_line(given)}.", not weak))
    state = trajectory["current_state"]
    last = f"{history[-1]['action']} {history[-1]['result']}" if history else ""
    claims = read_claims(state)
    going_on = re.search(
        r"\b(?:next|remain\w*|in progress|still|yet)\b", re.sub(r"(?i)\bno(?:thing)? [^.;]*", "", state)
    )
    if going_on or not (_CLAIM.search(state) or claims.done or claims.checks_pass or re.search("(?i)claim", last)):
        return Situation("result", findings)
    checks = [item for item in results if _CHECK.search(f"{item['tool']} {item['summary']}")]
    if checks and _PASSED.search(checks[-1]["status"]) and not _FAILED.search(checks[-1]["status"]):
        return Situation(
            "answer", findings, Standing("proven", "The work is reported done, and its last check passed.")
        )
    reason = "The work is reported done, but the trajectory shows no passing check."
    return Situation("answer", [*findings, Finding("missing_verification", reason)], Standing("unproven", reason))
