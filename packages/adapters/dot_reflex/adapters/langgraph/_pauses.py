"""A pause is an `interrupt()`. LangGraph then runs the task again from its start, and keeps nothing that it did.

So a memo goes into the task's list of resume values, ahead of the person's answer. It is as durable as the
checkpoint, and it keeps the answers to the user's own interrupts apart from ours.
"""

from collections.abc import Mapping
from contextvars import ContextVar
from dataclasses import asdict
from typing import Any, NoReturn

from langgraph.errors import GraphInterrupt
from langgraph.types import interrupt

from ... import Event, Question, Verdict
from ...kit import LAPSED, approval_in
from . import _private
from ._invocation import Invocation
from ._stamps import KEY, checked_stamp

Memo = dict[str, Any]
RAISED: ContextVar[list[GraphInterrupt] | None] = ContextVar("dot_reflex_raised", default=None)


def pause(invocation: Invocation, question: Question, memo: Memo) -> NoReturn:
    """`memo` has the run's stamp, and whatever else the task will need."""
    shown = {"type": KEY, **asdict(question)}
    if "answer" in memo:
        shown["answer"] = memo["answer"]
    memo = memo | {KEY: shown, "paused": question.id}
    _private.unaddressed_resume(take=True)  # given before the question was asked, so no answer to it
    _private.resume_values().append(memo)
    _skip_to(memo)
    _wait(invocation, shown)


def last_memo() -> Memo | None:
    memos = [value for value in _private.resume_values() if isinstance(value, dict) and KEY in value]
    return memos[-1] if memos and checked_stamp(memos[-1].get("stamp")) else None


async def resume(invocation: Invocation, memo: Memo, call: Event | None = None) -> Verdict | bool:
    """The verdict on what was held or, if the run no longer has the question, just whether the answer was yes."""
    conversation = invocation.conversation
    shown, values = memo[KEY], _private.resume_values()
    invocation.settled.add(shown["id"])
    _skip_to(memo)
    if values[-1] is memo and _private.unaddressed_resume(take=False) is None:
        # `dot-reflex approve` or `deny` may have answered.
        verdict = await (conversation.observe(call, preview=True) if call else conversation.answer(shown["id"], None))
        if verdict.question and verdict.question.id == shown["id"]:
            _wait(invocation, shown)
        values.append(verdict.directive == "proceed")
        interrupt(shown)
        return verdict
    approved = _is_yes(interrupt(shown))
    verdict = await conversation.answer(shown["id"], approved)
    return approved if verdict is LAPSED else verdict


def _skip_to(memo: Memo) -> None:
    """Each `interrupt()` takes the next value, and has LangGraph save the list that far."""
    while interrupt(None) is not memo:
        pass


def _wait(invocation: Invocation, shown: dict[str, Any]) -> NoReturn:
    try:
        interrupt(shown)
    except GraphInterrupt as error:
        if (raised := RAISED.get()) is not None:
            raised.append(error)
        invocation.settled.add(shown["id"])
        raise
    raise AssertionError("an interrupt was answered before it was raised")


def _is_yes(answer: object) -> bool:
    """Anything but a plain yes is a no. The forms of `HumanInTheLoopMiddleware` are understood."""
    if isinstance(answer, Mapping):
        return _is_yes(answer.get("decisions", answer.get("type", answer.get("approved"))))
    if isinstance(answer, list):
        return len(answer) == 1 and _is_yes(answer[0])
    return bool(approval_in(answer))
