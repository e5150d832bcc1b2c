"""The questions that wait for a person, here and in the store."""

import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from .._deciding._situation import Choice, Point
from .._model._events import Approval
from .._model._ports import Store
from .._model._state import push, remember
from .._model._verdicts import Question
from .._model._vocabulary import Action
from .._monitors._standing import Standing
from ._drivers import Flow, perform
from ._journal import Journal

_MOST_OPEN = 100
_MOST_LEFT = 20


class Subject(NamedTuple):
    """The call that a decision is about."""

    key: str  # of the pending call
    id: str
    tool: str
    arguments: Mapping[str, Any]
    shown: str  # to the person who is asked
    reveal: Callable[[Question], Question] = lambda question: question  # puts addresses back, and is never saved

    def dump(self) -> dict[str, Any]:
        return {"key": self.key, "id": self.id, "tool": self.tool, "arguments": self.arguments, "shown": self.shown}

    @classmethod
    def load(cls, saved: Mapping[str, Any]) -> "Subject":
        return cls(saved["key"], saved["id"], saved["tool"], saved["arguments"], saved["shown"])


class HeldQuestion(NamedTuple):
    """A question, with all that is needed to go on from its answer."""

    question: Question
    point: Point
    choice: Choice
    evidence: Mapping[str, str]
    standing: Standing | None
    subject: Subject | None
    then: Action | None  # the recovery that a yes permits
    expires: float

    def dump(self) -> dict[str, Any]:
        choice, standing = self.choice, self.standing
        return {
            "question": vars(self.question),
            "point": self.point,
            "choice": [choice.action, choice.rationale, choice.cause, choice.confidence, choice.advice],
            "evidence": self.evidence,
            "standing": [standing.grade, standing.reason, standing.basis] if standing else None,
            "subject": self.subject.dump() if self.subject else None,
            "then": self.then,
            "expires": self.expires,
        }

    @classmethod
    def load(cls, saved: Mapping[str, Any]) -> "HeldQuestion":
        return cls(
            question=Question(**saved["question"]),
            point=saved["point"],
            choice=Choice(*saved["choice"]),
            evidence=saved["evidence"],
            standing=Standing(*saved["standing"]) if saved["standing"] else None,
            subject=Subject.load(saved["subject"]) if saved["subject"] else None,
            then=saved["then"],
            expires=saved["expires"],
        )


class OpenQuestions:
    """A store that fails loses no question: it can still be answered in this process."""

    def __init__(self, store: Store | None, journal: Journal) -> None:
        self._store, self._journal = store, journal
        self.held: list[HeldQuestion] = []
        self.just_opened: Question | None = None  # as the approver sees it
        # A loop that cannot pause refuses the call and leaves a question, which outlasts the turn.
        self._left: dict[str, str] = {}  # what the call is known as -> the question's id

    @property
    def oldest(self) -> HeldQuestion | None:
        return self.held[0] if self.held else None

    def named(self, id: str) -> HeldQuestion | None:
        """By its own id or its call's. The newest comes first, since a call's id may have been used before."""
        for held in self.held[::-1]:
            if held.question.id == id or (held.subject and held.subject.id == id):
                return held
        return None

    def about_call(self, key: str) -> HeldQuestion | None:
        return next((held for held in self.held if held.subject and held.subject.key == key), None)

    def about_answer(self) -> HeldQuestion | None:
        return next((held for held in self.held if held.point == "answer"), None)

    def open(self, held: HeldQuestion, *, needs_the_store: bool) -> Flow[bool]:
        yield from self._journal.lease()
        question = held.subject.reveal(held.question) if held.subject else held.question
        if store := self._store:
            try:
                yield from perform(lambda: store.ask(question, held.expires))
            except Exception as error:
                self._journal.fault("storing a question", error)
                if needs_the_store:
                    return False
        push(self.held, held, _MOST_OPEN)
        self.just_opened = question
        return True

    def answer_to(self, held: HeldQuestion) -> Flow[bool | None]:
        """None while it may still come. No answer in time is a no."""
        if store := self._store:
            try:
                if (approved := (yield from perform(lambda: store.answer_to(held.question.id)))) is not None:
                    return approved
            except Exception as error:
                self._journal.fault("reading an answer", error)
        return None if time.time() < held.expires else False

    def close(self, held: HeldQuestion, approved: bool) -> Flow[bool]:
        """The first answer stands, and an approval is used by one process only."""
        yield from self._journal.lease()
        self.held.remove(held)
        store = self._store
        if store is None:
            return approved
        try:
            return (yield from perform(lambda: store.use_answer(held.question.id, approved)))
        except Exception as error:
            self._journal.fault("storing an answer", error)
            return approved and time.time() < held.expires

    def as_given(self, answer: Approval) -> Flow[Approval]:
        """With who gave it, why and when, if that was through the store."""
        store = self._store
        try:
            stored = yield from perform(lambda: store.approval(answer.id) if store else None)
        except Exception as error:
            self._journal.fault("reading an answer", error)
            return answer
        return stored if stored and stored.approved == answer.approved else answer

    def close_all(self) -> Flow[None]:
        """The turn is over, and no answer is a no."""
        for held in list(self.held):
            yield from self.close(held, approved=False)

    def leave(self, call: str, question: Question, seconds: float) -> Flow[Question | None]:
        """The question that now stands for this call, which may be an earlier one. None if it cannot be stored."""
        store, earlier = self._store, self._left.get(call)
        if store is None:
            return None
        try:
            if earlier and (yield from perform(lambda: store.answer_to(earlier))) is None:
                return replace(question, id=earlier)
            yield from perform(lambda: store.ask(question, time.time() + seconds))
        except Exception as error:
            self._journal.fault("storing a question", error)
            return None
        remember(self._left, call, question.id, _MOST_LEFT)
        return question

    def use_yes_to(self, call: str) -> Flow[str | None]:
        """The id of the question left for this call, if a person has approved it. That counts once."""
        store, id = self._store, self._left.get(call)
        if not (store and id and (yield from perform(lambda: store.answer_to(id)))):
            return None
        del self._left[call]
        return id if (yield from perform(lambda: store.use_answer(id, True))) else None

    def dump(self) -> dict[str, Any]:
        return {"questions": [held.dump() for held in self.held], "left_questions": self._left}

    def load(self, saved: Mapping[str, Any]) -> None:
        self.held = [HeldQuestion.load(held) for held in saved["questions"]]
        self._left = saved.get("left_questions", saved.get("hooks", {}).get("held", {}))  # the place in 0.1.0
