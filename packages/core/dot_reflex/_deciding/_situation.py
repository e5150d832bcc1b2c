"""What is decided on, and what a decider or the gate makes of it."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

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


class Choice(NamedTuple):
    action: Action
    rationale: str
    cause: str = "decider"  # what escalation counts against
    confidence: float = 1.0
    advice: str = ""  # a decider's own recovery instructions
