"""What an agent, or the members of a team, keep from one call to the next: the run, and what a pause leaves to do."""

import copy
from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from typing import Any

from autogen_agentchat.messages import BaseChatMessage, HandoffMessage, TextMessage
from autogen_core.models import RequestUsage

from ... import Completion, Event, Message, Run, Task, Verdict
from ...kit import CALLER, Adapter, Conversation, Links, approval_in, checked

SOURCE = "dot_reflex"  # the name on the supervisor's messages, and its key in saved state
# The agent or team whose `run()` is under way. It throws its stream away, so nothing is shown early.
UNWATCHED: ContextVar[object] = ContextVar("dot_reflex_unwatched", default=None)
RUNS: Links[Run] = Links()  # by result or message, which have no field for it
_SAVED = ("saved", "asked", "paused", "aside", "worker")


class SharedState:
    conversation: Conversation

    def __init__(self, adapter: Adapter, *, is_resumable: bool) -> None:
        self.adapter, self.is_resumable = adapter, is_resumable
        self.stops_its_team = False
        self.is_busy = False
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
        ours["saved"] = self.conversation.snapshot() if self.is_busy else self.saved
        return {**state, SOURCE: {"version": 1, **copy.deepcopy(ours)}}

    def load(self, state: Mapping[str, Any]) -> Mapping[str, Any]:
        """Take our part of a saved state, and give back the framework's."""
        ours = checked(state[SOURCE], _SAVED) if state.get(SOURCE) is not None else {}
        self.reset()
        vars(self).update({key: copy.deepcopy(ours[key]) for key in _SAVED if ours})
        return {key: value for key, value in state.items() if key != SOURCE}

    async def begin(self, request: Sequence[BaseChatMessage]) -> bool:
        """Open the run with what the user said. True if that goes on from a pause, and is not for the model."""
        parent = CALLER.get()
        if parent and parent != self.parent:
            self.reset()
        self.parent, self.is_busy = parent, True
        try:
            self.conversation = await self.adapter.open(self.saved)
        except BaseException:
            self.is_busy = False
            raise
        text = "\n".join(message.to_model_text() for message in request)
        approved = approval_in(text)
        if self.paused and (approved is not None or not request):
            if question := self.conversation.run.question:
                await self.conversation.answer(question.id, approved if question.id == self.asked else None)
            return True
        if request or self.saved is None:
            await self.open_turn(text)
        return False

    async def open_turn(self, text: str) -> None:
        self.paused, self.aside, self.worker, self.said = {}, [], None, None
        await self.conversation.observe(Task(text))

    async def hear(self) -> None:
        """Someone speaks next, so the last words were neither the team's answer nor the user's goodbye."""
        said, self.said = self.said, None
        if said:
            await (self.open_turn(said.text) if said.role == "user" else self.observe(said))

    async def end(self) -> None:
        if self.is_busy:
            self.saved, self.is_busy = self.conversation.snapshot(), False
            await self.adapter.close(self.conversation)

    @property
    def can_pause(self) -> bool:
        return self.is_resumable and self.parent is None

    async def observe(self, event: Event, *, can_pause: bool = True) -> Verdict:
        """Where the run could not be resumed, a question is answered with a no."""
        if can_pause and self.can_pause:
            return await self.conversation.observe(event)
        advice = "Give Supervisor(ask=...) a function to be asked in place."
        return await self.conversation.settle(
            event, why=f"{event.agent or 'the team'} cannot pause here, so the answer is no. {advice}"
        )

    async def judge_answer(self, answer: BaseChatMessage, *, shown: bool) -> Verdict:
        self.said = None
        return await self.observe(Completion(answer.to_model_text(), shown or None, agent=answer.source))

    def owe(self, usage: RequestUsage | None) -> None:
        """Keep the tokens of a response that the caller will not get, for the next message that it does."""
        if usage:
            self._uncounted = (self._uncounted[0] + usage.prompt_tokens, self._uncounted[1] + usage.completion_tokens)

    def deliver(self, message: BaseChatMessage) -> BaseChatMessage:
        if any(self._uncounted):
            self.owe(message.models_usage)
            message.models_usage, self._uncounted = RequestUsage(*self._uncounted), (0, 0)
        RUNS.put(message, self.conversation.run)
        return message

    def notice(self, speaker: str) -> BaseChatMessage:
        """What the end user gets in place of an answer: the halt text, or the question."""
        if self.conversation.halt is not None:
            self.paused, self.aside = {}, []
            return self.deliver(TextMessage(content=self.conversation.halt, source=speaker))
        question = self.conversation.run.question
        self.asked, text = (question.id, question.text) if question else (None, "")
        metadata = {"dot_reflex_question": self.asked or ""}
        return self.deliver(HandoffMessage(content=text, source=speaker, target="user", metadata=metadata))
