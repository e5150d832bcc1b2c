"""One run as the report tells it, built from its records: stored receipts, or those of a replay."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from .._model._event_log import as_text
from .._model._text import clip, one_line, plain
from .._model._vocabulary import LETS_PASS
from .._optional_fields import dig, number, word
from ._changes import Changes
from ._wording import basis_of, describe, status_of

Record = tuple[str, Mapping[str, Any]]

# Worst first. A turn is "unfinished" when it has no judged answer.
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
class Turn:
    """One request of the user's, and how it ended."""

    number: int = 1
    request: str = ""
    status: str = "unfinished"
    reason: str = ""
    answer: str = ""
    basis: str = ""
    has_work: bool = False  # a call or an answer
    files: set[str] = field(default_factory=set)

    def end(self, status: str, reason: str = "", answer: str = "", basis: str = "") -> None:
        self.status, self.reason, self.answer, self.basis = status, reason, answer, basis


@dataclass
class Story:
    name: str
    source: str
    replayed: bool = False
    damage: str | None = None  # what is wrong with the hash chain
    folder: str = ""
    branch: str = ""
    parent: str = ""
    labels: Mapping[str, str] = field(default_factory=dict)
    turns: list[Turn] = field(default_factory=lambda: [Turn()])
    writes: list[str] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    changes: Changes = field(default_factory=Changes)
    has_checkpoint: bool = False
    tokens: float | None = None
    cost: float | None = None

    @property
    def task(self) -> str:
        return next((turn.request for turn in self.turns if turn.request), "")

    @property
    def headline(self) -> Turn:
        """The turn that speaks for the run: the worst, and of those the latest.

        A question takes nothing from a success. A turn that was cut short is settled by a later success, and a
        closing "thanks" is no new work.
        """
        settled = max((turn.number for turn in self.turns if turn.status == "succeeded"), default=0)
        open_turns = [
            turn
            for turn in self.turns
            if turn.status not in ("unfinished", "answered")
            or (turn.status == "unfinished" and turn.has_work and turn.number > settled)
        ]
        turns = open_turns or [turn for turn in self.turns if turn.status == "answered"] or self.turns
        return min(reversed(turns), key=lambda turn: STATUSES.index(turn.status))

    @property
    def status(self) -> str:
        return self.headline.status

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
            story.has_checkpoint |= word(body, "text").startswith("checkpoint ")
    teller.close_turn()
    return story


class _Teller:
    def __init__(self, story: Story, indexes: Sequence[int]) -> None:
        self.story, self.indexes = story, indexes
        self.events: list[Step] = []
        self.questions: dict[str, Ruling] = {}
        self.last_ruling: Ruling | None = None
        self.last_intervention: Ruling | None = None  # of this turn
        self.doubted: tuple[str, str] | None = None  # the reason and text of an answer that stood unverified

    @property
    def turn(self) -> Turn:
        return self.story.turns[-1]

    def event(self, body: Mapping[str, Any], time: float | None) -> None:
        story, count = self.story, len(self.events)
        step = _step(story, body, self.indexes[count] if count < len(self.indexes) else count, time)
        self.events.append(step)
        if step.kind == "task" or body.get("role") == "user":
            self._open_turn(step.text)
            story.folder = story.folder or word(body, "cwd")
            story.parent = story.parent or word(body, "parent")
        if step.kind == "approval" and (asked := self.questions.pop(step.id, None)):
            asked.approved = body.get("approved") is True
        turn = self.turn
        turn.has_work |= step.kind in ("tool_call", "completion")
        turn.files.update(story.changes.follow(body, step.index))
        if turn.status == "paused":
            goes_on = not self.questions
        else:  # a call that comes after a halt is no new work
            goes_on = step.kind == "tool_call" and turn.status != "failed"
        if goes_on:
            turn.end("unfinished")

    def _open_turn(self, request: str) -> None:
        if self.turn.request or self.turn.has_work:  # a task with no text only says where the run took place
            if self.turn.status == "paused":
                self.turn.end("unfinished")
            self.close_turn()
            self.story.turns.append(Turn(self.turn.number + 1))
        self.turn.request = request
        self.questions, self.last_intervention, self.doubted = {}, None, None

    def close_turn(self) -> None:
        if self.turn.status == "unfinished":
            last = self.last_intervention
            verdict = f" The last verdict was {last.action}. {last.rationale}" if last else ""
            self.turn.reason = f"It has no final answer.{verdict}"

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
            self.last_intervention = ruling if ruling.intervenes else self.last_intervention
        if ruling.directive == "pause":
            self.questions[ruling.question] = ruling
        if step.kind == "completion" and ruling.intervenes:  # it stays so unless a better answer follows
            self.turn.end("unverified", ruling.rationale, step.text)

    def outcome(self, body: Mapping[str, Any]) -> None:
        if (status := status_of(body)) not in STATUSES:
            return
        reason, answer = _shown(word(body, "reason")), _shown(word(body, "answer"))
        if status == "answered" and self.doubted:  # the agent went on by itself, and only talked
            self.turn.end("unverified", *self.doubted)
        else:
            self.turn.end(status, reason, answer, basis_of(body))
            self.doubted = (reason, answer) if status == "unverified" else None
        self.story.writes = list(dict.fromkeys([*self.story.writes, *_texts(body.get("writes"))]))
        if self.last_ruling:
            self.last_ruling.only_answered = status == "answered"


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
