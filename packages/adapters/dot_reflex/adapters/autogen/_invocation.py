"""One agent's turn to speak. The agent's own loop runs it, and is entered again when there is more to do."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Any

from autogen_agentchat.base import Response
from autogen_agentchat.messages import BaseChatMessage, HandoffMessage, TextMessage, ToolCallSummaryMessage
from autogen_core import CancellationToken
from autogen_core.models import UserMessage

from ... import Event, Message, Question, Verdict
from ...kit import ModelCall, setting
from . import _private
from ._screen import Item, Screen
from ._state import SOURCE, UNWATCHED, SharedState

Stream = AsyncGenerator[Item | Response, None]
CURRENT: ContextVar["Invocation | None"] = ContextVar("dot_reflex_invocation", default=None)
_EXTRA_ROUNDS = 8  # past `max_tool_iterations`, for the model to read a refusal or a steer


class Interrupted(BaseException):
    """Leaves the agent's loop from its model client, past any `except Exception` of the user's."""


@dataclass
class Role:
    """Where an agent stands."""

    state: SharedState
    leads: bool  # it opens and closes the conversation, which is otherwise its team's to do
    answers: bool  # what it says goes to the user, and is judged as an answer

    def holds(self, speaker: object) -> bool:
        """Whether what it says now is kept from the caller until it is judged."""
        return self.answers and (UNWATCHED.get() is speaker or self.state.conversation.run.holds_answer)


class Invocation(ModelCall[BaseChatMessage]):
    """The whole agent stands as the model here, since only it knows when a response is its last."""

    def __init__(
        self, speaker: Any, role: Role, messages: Sequence[BaseChatMessage], token: CancellationToken, in_team: bool
    ) -> None:
        self.speaker, self.role, self.state, self.in_team = speaker, role, role.state, in_team
        self.messages, self.token = messages, token
        self.waits = self.state.paused.pop(
            speaker.name, {}
        )  # the "calls" or the "answer" that a person was asked about
        answer = self.waits.pop("answer", None)
        super().__init__(self.state.conversation, speaker.name, answer and _private.load_message(speaker, answer))
        self.context = _private.steered_context(speaker)
        self.steers: list[str] = []
        self.refused: set[str] = set()  # the tools that were refused since the last request
        self._screen = Screen()
        self._rounds = 0
        self._inner: Sequence[Item] | None = None

    async def observe(self, event: Event, *, can_pause: bool = True) -> Verdict:
        verdict = await self.state.observe(event, can_pause=can_pause)
        if self.context:  # at once, or a member that works in parallel would take them
            self.steers += self.conversation.take_steers()
        return verdict

    async def tell(self) -> list[UserMessage]:
        """Put the waiting steers in the agent's history, and give them for the request that is under way."""
        if self.context is None:
            return []
        steers, self.steers = [*self.conversation.take_steers(), *self.steers], []
        messages = [UserMessage(content=steer, source=SOURCE) for steer in steers]
        for message in messages:
            await self.context.add_message(message)
        return messages

    async def play(self) -> Stream:
        is_stopped = self.conversation.must_stop and self.context and self.held is None
        async with aclosing(self.stream() if is_stopped else self.pieces()) as items:  # it still hears its messages
            async for item in items:
                yield item
        if self.response is None:  # its client cut it short
            self._screen.withdraw()
            self.response, self._inner = self._stopped(), None
        for item in self._screen.release():
            yield item
        await self.tell()
        inner = self._inner if self._rounds == 1 and self._inner is not None else self._screen.passed
        message = self.response if is_interruption(self.response) else self.state.deliver(self.response)
        yield Response(chat_message=message, inner_messages=inner)

    async def stream(self) -> AsyncGenerator[Item, None]:
        """One pass through the agent's own loop."""
        self._rounds += 1
        holds = partial(self.role.holds, self.speaker)
        async with aclosing(self.speaker.dot_reflex_enter(self)) as items:
            while item := await self._step(items):
                if isinstance(item, Response):
                    self.response, self._inner = item.chat_message, item.inner_messages
                    continue
                for shown in self._screen.admit(item, holds):
                    yield shown

    async def _step(self, items: Stream) -> Item | Response | None:
        """Between steps, the context is the caller's."""
        try:
            with (
                setting(CURRENT, self),
                self.conversation.calling(),
                _private.memory_withheld(self.speaker, self._rounds > 1 or bool(self.waits)),
            ):
                return await anext(items, None)
        except Interrupted:
            return None

    async def goes_on_after(self, error: Exception) -> bool:
        return False  # its client has dealt with a provider's errors

    async def judge(self, answer: BaseChatMessage) -> Verdict:
        """A block with no message only gives the model another round."""
        is_summary, is_handoff = isinstance(answer, ToolCallSummaryMessage), isinstance(answer, HandoffMessage)
        if self.conversation.halt is not None or (is_summary and self.conversation.must_stop):
            return Verdict(directive="halt")
        if is_summary and (self.refused or self.steers) and self._rounds <= _EXTRA_ROUNDS:
            return Verdict(directive="block")
        if is_handoff and self.refused.intersection(_private.handoff_names(self.speaker)):
            return Verdict(directive="block")
        if not self.role.answers or (self.in_team and (is_summary or is_handoff)):
            if not is_summary and not is_handoff:
                self.state.said = Message("agent", answer.to_model_text(), agent=answer.source)
            return Verdict()
        return await self.state.judge_answer(answer, shown=self._screen.shown or is_handoff)

    def withdraw(self, answer: BaseChatMessage) -> None:
        self._screen.withdraw()
        self.state.owe(answer.models_usage)
        answer.models_usage, self.messages, self._inner = None, [], None

    async def send_back(self, answer: BaseChatMessage, message: str) -> None:
        if message and self.context:
            self.steers.append(message)
        elif message:
            self.messages = [TextMessage(content=message, source=SOURCE)]

    async def halted(self, text: str) -> BaseChatMessage:
        return self._stopped()

    async def paused(self, question: Question) -> BaseChatMessage:
        self.waits = {"answer": self.held.dump()} if self.held else self.waits
        return self._stopped()

    def _stopped(self) -> BaseChatMessage:
        if self.conversation.halt is None:
            self.state.paused[self.speaker.name] = self.waits
        if self.role.leads:
            return self.state.notice(self.speaker.name)
        # A team goes by a message's source to pick who is next, so this one is nobody's.
        return TextMessage(content="(interrupted)", source=SOURCE, metadata={SOURCE: "interrupted"})


def is_interruption(item: Item) -> bool:
    return item.metadata.get(SOURCE) == "interrupted"
