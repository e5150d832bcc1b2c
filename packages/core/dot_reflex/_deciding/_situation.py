"""What is decided on, and what a decider or the gate makes of it."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from .._model._text import one_line
from .._model._vocabulary import Action
from .._monitors._base import Finding
from .._monitors._standing import Standing
from ._command_gate import Hold

Point = Literal["call", "result", "error", "answer"]


class Situation(NamedTuple):
    point: Point
    findings: Sequence[Finding] = ()
    standing: Standing | None = None  # on an answer, and wherever a decider proposes success
    hold: Hold | None = None
    risky: bool = False  # a destructive, privileged, costly or externally visible call
    claim: bool = False  # an answer that says, or implies, that work is done
    delivered: bool = False  # an answer that can no longer be sent back
    issued: int = 0  # the index of the event that the agent acted on
    responses: Mapping[str, Action] = {}  # the user's own first responses to signals

    @property
    def evidence(self) -> dict[str, str]:
        """Each signal's first finding, which is the one that the rules act on."""
        evidence: dict[str, str] = {}
        for finding in self.findings:
            evidence.setdefault(finding.name, finding.evidence)
        return evidence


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


class Choice(NamedTuple):
    action: Action
    rationale: str
    cause: str = "decider"  # what escalation counts against
    confidence: float = 1.0
    advice: str = ""  # a decider's own recovery instructions
