"""One conversation with an agent or a team: its run, and what a pause leaves to do."""

import copy
import warnings
from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from typing import Any

from autogen_agentchat.messages import BaseChatMessage, HandoffMessage, TextMessage
from autogen_core.models import RequestUsage

from ..._model._errors import InputError
from ..._model._events import Approval, Completion, Event, Message, Task, ToolCall
from ..._model._verdicts import Verdict
from .._shared.relay import Relay
from .._shared.relays import Relays
from ._results import link

SOURCE = "dot_reflex"  # the name on the supervisor's messages, and its key in saved state
# The agent or team whose `run()` is under way. It throws its stream away, so nothing is shown early.
UNWATCHED: ContextVar[object] = ContextVar("dot_reflex_unwatched", default=None)
_APPROVALS = {"yes": True, "y": True, "approve": True, "no": False, "n": False, "deny": False}
_SAVED = ("saved", "asked", "paused", "aside", "worker")


class Chat:
    relay: Relay

    def __init__(self, relays: Relays) -> None:
        self.relays = relays
        self.is_busy = False
        self.is_resumable = True
        self.parent: str | None = None
        self._uncounted = (0, 0)
        self.reset()

    def reset(self) -> None:
        self.saved: Mapping[str, Any] | None = None
        self.asked: str | None = None  # the question that the caller was last shown
        self.paused: dict[str, dict[str, Any]] = {}  # by speaker: the "calls" or the "answer" that waits, if any
        self.aside: list[str] = []  # members who have yet to rework a team's answer
        self.worker: str | None = None  # who last called a tool in this turn
        self.said: Message | None = None  # the last words in a team, not yet reported

    def stamp(self, state: Mapping[str, Any]) -> Mapping[str, Any]:
        """The framework's saved state, with ours beside it."""
        ours = {key: getattr(self, key) for key in _SAVED}
        ours["saved"] = self.relay.snapshot() if self.is_busy else self.saved
        return {**state, SOURCE: {"version": 1, **copy.deepcopy(ours)}}

    def load(self, state: Mapping[str, Any]) -> Mapping[str, Any]:
        """Take our part of a saved state, and give back the framework's."""
        ours = state.get(SOURCE)
        if ours is not None and not (isinstance(ours, Mapping) and ours.get("version") == 1 and {*_SAVED} <= {*ours}):
            raise InputError("this state is damaged, or was saved by a newer dot-reflex; upgrade to go on with it")
        self.reset()
        if ours:
            vars(self).update({key: copy.deepcopy(ours[key]) for key in _SAVED})
        return {key: value for key, value in state.items() if key != SOURCE}

    async def begin(self, request: Sequence[BaseChatMessage], parent: str | None) -> bool:
        """Open the run with what the user said. True if that goes on from a pause, and is not for the model."""
        if parent and parent != self.parent:
            self.reset()
        self.parent, self.is_busy = parent, True
        try:
            self.relay = await self.relays.aopen(self.saved, parent=parent)
        except BaseException:
            self.is_busy = False
            raise
        text = "\n".join(message.to_model_text() for message in request)
        approved = _APPROVALS.get(text.strip(" \n.!").lower())
        if self.paused and (approved is not None or not request):
            question = self.relay.run.question
            if question and approved is not None and question.id == self.asked:
                await self.relay.aobserve(Approval(question.id, approved))
            elif question:
                await self.relay.apoll()
            return True
        if request or self.saved is None:
            await self.open_turn(text)
        return False

    async def open_turn(self, text: str) -> None:
        self.paused, self.aside, self.worker, self.said = {}, [], None, None
        await self.relay.aobserve(Task(text))

    async def hear(self) -> None:
        """Someone speaks next, so the last words were neither the team's answer nor the user's goodbye."""
        said, self.said = self.said, None
        if said:
            await (self.open_turn(said.text) if said.role == "user" else self.judge(said))

    async def end(self) -> None:
        if self.is_busy:
            self.saved, self.is_busy = self.relay.snapshot(), False
            await self.relays.aclose(self.relay)

    @property
    def can_pause(self) -> bool:
        return self.is_resumable and self.parent is None

    async def judge(self, event: Event, *, can_pause: bool = True) -> Verdict:
        """The verdict on an event. Where the run could not be resumed, a question is answered with a no."""
        verdict = await self.relay.aobserve(event)
        if not (verdict.question and verdict.directive == "pause") or (can_pause and self.can_pause):
            return verdict
        warnings.warn(
            f"dot-reflex: {event.agent or 'the team'} cannot pause here, so the answer is no. "
            "Give Supervisor(ask=...) a function to be asked in place.",
            stacklevel=1,
        )
        verdict = await self.relay.aobserve(Approval(verdict.question.id, False))
        return await self.relay.aobserve(event) if isinstance(event, ToolCall | Completion) else verdict

    async def judge_answer(self, answer: BaseChatMessage, *, delivered: bool) -> Verdict:
        self.said = None
        return await self.judge(Completion(answer.to_model_text(), delivered=delivered or None, agent=answer.source))

    def owe(self, usage: RequestUsage | None) -> None:
        """Keep the tokens of a response that the caller will not get, for the next message that it does."""
        if usage:
            self._uncounted = (self._uncounted[0] + usage.prompt_tokens, self._uncounted[1] + usage.completion_tokens)

    def deliver(self, message: BaseChatMessage) -> BaseChatMessage:
        if any(self._uncounted):
            self.owe(message.models_usage)
            message.models_usage, self._uncounted = RequestUsage(*self._uncounted), (0, 0)
        link(message, self.relay.run)
        return message

    def notice(self, speaker: str) -> BaseChatMessage:
        """What the end user gets in place of an answer: the halt text, or the question."""
        if self.relay.halt is not None:
            self.paused, self.aside = {}, []
            return self.deliver(TextMessage(content=self.relay.halt, source=speaker))
        question = self.relay.run.question
        self.asked, text = (question.id, question.text) if question else (None, "")
        metadata = {"dot_reflex_question": self.asked or ""}
        return self.deliver(HandoffMessage(content=text, source=speaker, target="user", metadata=metadata))
