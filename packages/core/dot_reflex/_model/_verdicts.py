"""What a supervisor gives back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ._vocabulary import Action, Basis, Directive, OutcomeStatus


@dataclass(frozen=True)
class Signal:
    """Something a monitor saw. It names evidence, never the wanted action."""

    name: str
    evidence: str = ""


@dataclass(frozen=True)
class Question:
    """What a person is asked. `tool` and `arguments`, with secrets masked, are set when a call is held."""

    id: str
    run: str
    text: str
    tool: str | None = None
    arguments: Mapping[str, Any] | None = None


@dataclass(frozen=True)
class Verdict:
    """The control that was chosen, and the one thing left for the loop to do about it.

    A call runs, and an answer stands, only when `directive` is "proceed". `message` is for the agent, except on
    "halt" and "pause", where it is for the end user. `model` is set on "switch" and `question` on "pause".
    """

    action: Action = "continue"
    directive: Directive = "proceed"
    message: str = ""
    signals: tuple[str, ...] = ()
    rationale: str = ""
    model: Any = None
    question: Question | None = None
    evidence: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Outcome:
    """How the last turn ended, with the agent's own answer and the writes that were made.

    `basis` is what a success rests on: "checks" that passed, "actions" that succeeded, "sources" that were read, or
    "none", as for a plain answer to a question.
    """

    status: OutcomeStatus
    answer: str | None = None
    writes: tuple[str, ...] = ()
    reason: str = ""
    basis: Basis = "none"
