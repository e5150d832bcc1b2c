"""One run as the report tells it, built from its records: stored receipts, or those of a replay."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..._model._event_log import as_text
from ..._model._text import clip, one_line, plain
from ..._model._vocabulary import LETS_PASS
from .._logs._fields import dig, number, word
from ._wording import basis_of, describe, status_of

Record = tuple[str, Mapping[str, Any]]

# Worst first. A run is "unfinished" when its last turn has no judged answer.
STATUSES = ("failed", "paused", "unverified", "unfinished", "answered", "succeeded")
_LONGEST_TEXT = 4000


@dataclass
class Ruling:
    """A verdict, with its evidence and what was done about it."""

    action: str
    directive: str
    enforced: bool
    rationale: str
    signals: dict[str, str]
    decider: str
    proposed: str  # the decider's action, where the gate chose another
    notes: list[str]
    message: str
    model: str
    restored: list[str]
    undo: str
    skipped: str
    question: str
    approved: bool | None
    sequel: str = ""
    only_answered: bool = False  # it let an answer stand that rests on nothing

    @property
    def intervenes(self) -> bool:
        return self.action not in LETS_PASS


@dataclass
class Step:
    index: int | None  # None for a note
    kind: str
    label: str
    text: str
    failed: bool = False
    time: float | None = None
    id: str = ""
    arguments: int = 0  # a hash, which tells a repeated call from one that only looks alike
    rulings: list[Ruling] = field(default_factory=list)

    @property
    def refusal(self) -> Ruling | None:
        """The verdict that kept this call from running, or would have."""
        last = self.rulings[-1] if self.kind == "tool_call" and self.rulings else None
        if last is None or not last.intervenes or last.approved:
            return None
        return None if last.directive == "proceed" else last


@dataclass
class Story:
    name: str
    source: str
    replayed: bool = False
    status: str = "unfinished"
    basis: str = ""
    task: str = ""
    answer: str = ""
    reason: str = ""
    writes: list[str] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    tokens: float | None = None
    cost: float | None = None
    damage: str | None = None  # what is wrong with the hash chain

    def end(self, status: str, reason: str = "", answer: str = "", basis: str = "") -> None:
        self.status, self.reason, self.answer, self.basis = status, reason, answer, basis

    @property
    def interventions(self) -> list[Ruling]:
        return [ruling for step in self.steps for ruling in step.rulings if ruling.intervenes]

    @property
    def times(self) -> list[float]:
        return [step.time for step in self.steps if step.time is not None]


def tell(story: Story, records: Iterable[tuple[Record, float | None]], indexes: Sequence[int] = ()) -> Story:
    """Fill `story` from records and their times. `indexes` numbers the events as their log does."""
    teller = _Teller(story, indexes)
    for (kind, body), time in records:
        if kind == "event":
            teller.event(body, time)
        elif kind == "decision":
            teller.decision(body)
        elif kind == "outcome":
            teller.outcome(body)
        elif kind == "note" and body.get("text"):
            story.steps.append(Step(None, "note", "note", _shown(word(body, "text")), time=time))
    if story.status == "unfinished":
        last = [f"The last verdict was {ruling.action}. {ruling.rationale}" for ruling in story.interventions[-1:]]
        story.reason = " ".join(["It has no final answer.", *last])
    return story


class _Teller:
    def __init__(self, story: Story, indexes: Sequence[int]) -> None:
        self.story, self.indexes = story, indexes
        self.events: list[Step] = []
        self.questions: dict[str, Ruling] = {}
        self.last_ruling: Ruling | None = None

    def event(self, body: Mapping[str, Any], time: float | None) -> None:
        story, count = self.story, len(self.events)
        step = _step(story, body, self.indexes[count] if count < len(self.indexes) else count, time)
        self.events.append(step)
        if step.kind == "approval" and (asked := self.questions.pop(step.id, None)):
            asked.approved = body.get("approved") is True
        if story.status == "paused":
            goes_on = not self.questions
        else:  # a closing "thanks" is no new work, and neither is a call that comes after a halt
            goes_on = step.kind == "tool_call" and story.status != "failed"
        if goes_on or (story.status in ("paused", "failed") and _opens_turn(body)):
            story.end("unfinished")

    def decision(self, body: Mapping[str, Any]) -> None:
        story, position = self.story, body.get("event")
        if not isinstance(position, int) or not 0 <= position < len(self.events):
            return
        step, ruling = self.events[position], _ruling(body, replayed=story.replayed)
        self.last_ruling = ruling
        repeats_approval = (ruling.decider, ruling.action) == ("person", "ask_human")
        telling = ruling.action != "continue" or ruling.signals or ruling.proposed or step.kind == "completion"
        if telling and not repeats_approval:
            step.rulings.append(ruling)
        if ruling.directive == "pause":
            self.questions[ruling.question] = ruling
        if step.kind == "completion" and ruling.intervenes:  # it stays so unless a better answer follows
            story.end("unverified", ruling.rationale, step.text)

    def outcome(self, body: Mapping[str, Any]) -> None:
        if (status := status_of(body)) in STATUSES:
            self.story.end(status, _shown(word(body, "reason")), _shown(word(body, "answer")), basis_of(body))
            self.story.writes = _texts(body.get("writes"))
            if self.last_ruling:
                self.last_ruling.only_answered = status == "answered"


def _opens_turn(event: Mapping[str, Any]) -> bool:
    return event.get("type") == "task" or event.get("role") == "user"


def _shown(text: str) -> str:
    return plain(clip(text.strip(), _LONGEST_TEXT))


def _texts(values: Any) -> list[str]:
    return [one_line(as_text(value), 400) for value in values] if isinstance(values, list | tuple) else []


def _step(story: Story, event: Mapping[str, Any], index: int, time: float | None) -> Step:
    label, text, failed = describe(event)
    time = number(event.get("time")) or time
    step = Step(index, word(event, "type"), one_line(label, 60), _shown(text), failed, time, word(event, "id"))
    if event.get("arguments"):
        step.arguments = hash(as_text(event["arguments"]))
    story.steps.append(step)
    if not story.task and _opens_turn(event):
        story.task = step.text
    for key in ("input_tokens", "output_tokens"):
        if (tokens := number(dig(event, "usage", key))) is not None:
            story.tokens = (story.tokens or 0) + tokens
    if (cost := number(dig(event, "usage", "cost"))) is not None:
        story.cost = (story.cost or 0) + cost
    return step


def _ruling(body: Mapping[str, Any], *, replayed: bool) -> Ruling:
    action = word(body, "dispatch", "action") or word(body, "gate", "action") or "continue"
    proposed, signals = word(body, "decision", "action"), dig(body, "input", "signals")
    named = signals.items() if isinstance(signals, dict) else ()
    return Ruling(
        action=one_line(action),
        directive=word(body, "dispatch", "directive"),
        enforced=not replayed and dig(body, "dispatch", "enforced") is not False,
        rationale=_shown(word(body, "decision", "rationale")),
        signals={one_line(name): _shown(as_text(evidence)) for name, evidence in named},
        decider=one_line(word(body, "decider")),
        proposed="" if proposed == action else one_line(proposed),
        notes=_texts(dig(body, "gate", "notes")),
        message=_shown(word(body, "dispatch", "message")),
        model=one_line(as_text(dig(body, "dispatch", "model") or "")),
        restored=_texts(dig(body, "dispatch", "restored")),
        undo=one_line(word(body, "dispatch", "undo")),
        skipped=one_line(word(body, "dispatch", "skipped")),
        question=one_line(word(body, "dispatch", "question")),
        approved=dig(body, "dispatch", "approved"),
    )
