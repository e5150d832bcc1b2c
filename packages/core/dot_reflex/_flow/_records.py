"""A run's turn and its open calls. The keys of their saved forms are spelt out, so that a rename loses nothing."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from .._evidence._calls import Call
from .._model._state import with_tuples
from .._model._verdicts import Outcome, Question, Verdict

FREE = ""


def verdict_form(verdict: Verdict) -> dict[str, Any]:
    return vars(verdict) | {"model": None, "question": vars(verdict.question) if verdict.question else None}


def verdict_from(saved: Mapping[str, Any], model: Any) -> Verdict:
    """`model` is the alternate that is in use, which cannot be saved."""
    restored: dict[str, Any] = {
        "question": Question(**saved["question"]) if saved["question"] else None,
        "model": model if saved["directive"] == "switch" else None,
    }
    return Verdict(**with_tuples(saved) | restored)


def outcome_form(outcome: Outcome) -> dict[str, Any]:
    return vars(outcome) | {"writes": list(outcome.writes)}


class PendingCall:
    """A call with no result yet. It keeps its verdict, because frameworks run their hooks again on resume."""

    def __init__(self, call: Call, digest: str) -> None:
        self.call, self.digest = call, digest
        self.verdict: Verdict | None = None
        self.refused = False
        self.scanning = False
        self.started = False  # it reported "running"
        self.repeats = 0
        self.holder: str | None = None  # the one reader that may run it; FREE for the next who asks; None for any

    @property
    def key(self) -> str:
        return f"{self.call.index}-{self.digest[:8]}"

    def dump(self) -> dict[str, Any]:
        return {
            "call": self.call.dump(),
            "digest": self.digest,
            "verdict": verdict_form(self.verdict) if self.verdict else None,
            "refused": self.refused,
            "scanning": self.scanning,
            "started": self.started,
            "repeats": self.repeats,
            "holder": self.holder,
        }

    @classmethod
    def load(cls, saved: Mapping[str, Any], model: Any) -> "PendingCall":
        pending = cls(Call.load(saved["call"]), saved["digest"])
        pending.verdict = verdict_from(saved["verdict"], model) if saved["verdict"] else None
        pending.refused, pending.scanning = saved["refused"], saved["scanning"]
        pending.started, pending.repeats = saved["started"], saved["repeats"]
        pending.holder = saved.get("holder")
        return pending


class Halt(NamedTuple):
    action: Literal["stop_failure", "stop_successfully"]
    rationale: str


class HeldAnswer(NamedTuple):
    """An answer that was put to a person. When it comes again it gets this verdict."""

    digest: str
    verdict: Verdict


class Turn:
    """All that is forgotten when the next turn opens."""

    def __init__(self) -> None:
        self.halt: Halt | None = None
        self.outcome: Outcome | None = None
        self.answer: str | None = None  # redacted
        self.held_answer: HeldAnswer | None = None
        self.over = False  # an answer stood
        self.checked_after: int | None = None  # calls that had finished when the user's checks last ran

    def dump(self) -> dict[str, Any]:
        held = self.held_answer
        return {
            "halted": [self.halt.action, self.halt.rationale] if self.halt else None,
            "outcome": outcome_form(self.outcome) if self.outcome else None,
            "answer": self.answer,
            "answer_verdict": [held.digest, verdict_form(held.verdict)] if held else None,
            "turn_over": self.over,
            "checked_after": self.checked_after,
        }

    def load(self, saved: Mapping[str, Any], model: Any) -> None:
        held = saved["answer_verdict"]
        self.halt = Halt(*saved["halted"]) if saved["halted"] else None
        self.outcome = Outcome(**with_tuples(saved["outcome"])) if saved["outcome"] else None
        self.answer = saved["answer"]
        self.held_answer = HeldAnswer(held[0], verdict_from(held[1], model)) if held else None
        self.over = saved["turn_over"]
        self.checked_after = saved["checked_after"]
