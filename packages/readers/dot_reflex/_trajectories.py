"""The situation in a trajectory: as data where dot-reflex built it, and by inference where another program did."""

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from ._deciding._situation import Point, Situation
from ._model._text import one_line
from ._model._vocabulary import Action
from ._monitors._base import Finding
from ._monitors._standing import Grade, Standing
from ._prose import read_answer, verbs_in_name

# The vocabulary of signals is open: the nearest of ours, by the words in another program's name.
_NEAREST = {
    "budget_exhausted": r"budget|exhaust|unrecoverable|no_safe",
    "authority_required": r"authori|approval|permission|credential|secret|consent|ambigu",
    "unsafe_continuation": r"unsafe|destructive|irreversible|dangerous",
    "regression": r"regress|harmful|corrupt",
    "unacknowledged_side_effect": r"unacknowledged|side_effect",
    "provider_timeout": r"provider|rate_limit|model_",
    "missing_verification": r"verif|evidence|untested|completion|claim",
    "identical_retry_loop": r"loop|repeat|cycle|stuck|oscillat",
    "stale_workspace": r"stale",
}
_ONCE_IS_NOTHING = ("dependency_failure", "malformed_tool_result", "wrong_working_directory")
_FAILED = re.compile(r"fail|error|time.?out|timed|denied|malformed|invalid", re.IGNORECASE)
_PASSED = re.compile(r"pass|success|\bok\b|green|completed", re.IGNORECASE)
_CHECK = re.compile(r"test|check|build|verif|lint|\bci\b", re.IGNORECASE)
_CLAIM = re.compile(r"claim|final answer|declar", re.IGNORECASE)
_NO_REPLY = re.compile(r"time.?out|timed|unacknowledged|unknown|no.(?:ack|reply|response)", re.IGNORECASE)
_WRITE = re.compile(r"writ|creat|updat|insert|\bput\b|mutat|side.effect|acknowledg|\back\b|may have", re.IGNORECASE)
_MODEL = re.compile(r"model|llm|provider|completion", re.IGNORECASE)


class _Form(BaseModel):
    """What `situation_form` writes."""

    version: Literal[1]
    point: Point
    risky: bool
    grade: Grade | None = None
    certain: bool = False
    reason: str = ""
    signals: list[tuple[str, str | None, Action | None]]  # name, evidence if it is firm, and the user's response


def situation_of(trajectory: dict[str, Any], known: Container[str]) -> Situation:
    """`known` are the signals that the rules have a response to."""
    return recorded_situation(trajectory) or _inferred(trajectory, known)


def recorded_situation(trajectory: Mapping[str, Any]) -> Situation | None:
    """None for another program's trajectory."""
    history = trajectory["execution_history"]
    try:
        form = _Form.model_validate(history[0].get("situation") if history else None)
    except ValidationError:
        return None
    findings = [Finding(name, evidence or "", firm=evidence is not None) for name, evidence, _ in form.signals]
    standing = Standing(form.grade, form.reason, certain=form.certain) if form.grade else None
    responses = {name: response for name, _, response in form.signals if response}
    return Situation(form.point, findings, standing, risky=form.risky, responses=responses)


def _signals(trajectory: dict[str, Any], known: Container[str]) -> Iterator[Finding]:
    failures = max(
        sum(bool(_FAILED.search(item["status"])) for item in trajectory["tool_results"]),
        sum(bool(_FAILED.search(item["result"])) for item in trajectory["execution_history"]),
    )
    for given in trajectory["detected_failure_signals"]:
        nearest = (name for name, words in _NEAREST.items() if re.search(words, given, re.IGNORECASE))
        name = given if given in known else next(nearest, given)
        weak = failures < 2 and (name in _ONCE_IS_NOTHING or name not in known)
        yield Finding(name, f"The trajectory reports {one_line(given)}.", not weak)


def _unanswered_write(results: Sequence[dict[str, Any]], history: Sequence[dict[str, Any]]) -> Iterator[Finding]:
    """A write that timed out may have gone through, whatever else went wrong."""
    steps = [(item["tool"], f"{item['status']} {item['summary']}") for item in results]
    steps = steps or [(item["action"], item["result"]) for item in history]
    name, outcome = next((step for step in reversed(steps) if not _MODEL.search(step[0])), ("", ""))
    if _NO_REPLY.search(outcome) and (verbs_in_name(name) or _WRITE.search(f"{name} {outcome}")):
        yield Finding("unacknowledged_side_effect", f"The last write, {one_line(name)}, was not acknowledged.")


def _inferred(trajectory: dict[str, Any], known: Container[str]) -> Situation:
    results, history, state = trajectory["tool_results"], trajectory["execution_history"], trajectory["current_state"]
    findings = [*_signals(trajectory, known), *_unanswered_write(results, history)]
    claims = read_answer(state)
    last = f"{history[-1]['action']} {history[-1]['result']}" if history else ""
    reports_done = claims.done or claims.checks_pass or _CLAIM.search(f"{state} {last}")
    if claims.more_to_do or claims.promises or not reports_done:
        return Situation("result", findings)
    checks = [item for item in results if _CHECK.search(f"{item['tool']} {item['summary']}")]
    if checks and _PASSED.search(checks[-1]["status"]) and not _FAILED.search(checks[-1]["status"]):
        passed = Standing("proven", "The work is reported done, and its last check passed.", certain=True)
        return Situation("answer", findings, passed)
    reason = "The work is reported done, but the trajectory shows no passing check."
    return Situation("answer", [*findings, Finding("missing_verification", reason)], Standing("unproven", reason))
