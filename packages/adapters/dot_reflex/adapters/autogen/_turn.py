"""One agent's turn to speak. The agent's own loop runs it, and is entered again when there is more to do."""

from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from autogen_agentchat.agents import BaseChatAgent
from autogen_agentchat.base import Response
from autogen_agentchat.messages import BaseChatMessage, HandoffMessage, TextMessage, ToolCallSummaryMessage
from autogen_core.model_context import ChatCompletionContext
from autogen_core.models import UserMessage

from ..._model._events import Event, Message
from ..._model._verdicts import Verdict
from . import _private
from ._chat import SOURCE, UNWATCHED, Chat
from ._screen import Item, Screen

Stream = AsyncGenerator[Item | Response, None]
TURN: ContextVar["Turn | None"] = ContextVar("dot_reflex_turn", default=None)
_EXTRA_ROUNDS = 8  # past `max_tool_iterations`, for the model to read a refusal or a steer


class Interrupted(BaseException):
    """Leaves the agent's loop from its model client, past any `except Exception` of the user's."""


@dataclass
class Role:
    """Where an agent stands."""

    chat: Chat
    leads: bool  # it opens and ends the chat, which is otherwise its team's to do
    answers: bool  # what it says goes to the user, and is judged as an answer


class Turn:
    def __init__(self, agent: BaseChatAgent, role: Role, *, in_team: bool) -> None:
        self.agent, self.role, self.chat, self.in_team = agent, role, role.chat, in_team
        self.context: ChatCompletionContext | None = _private.steered_context(agent)
        self.steers: list[str] = []
        self.refused: set[str] = set()  # the tools that were refused since the last request
        self.held: dict[str, Any] = {}  # what waits for a person, or has just been answered
        self._screen = Screen()
        self._rounds = 0
        self._inner: Sequence[Item] | None = None

    async def judge(self, event: Event, *, can_pause: bool = True) -> Verdict:
        verdict = await self.chat.judge(event, can_pause=can_pause)
        if self.context:  # at once, or a member that works in parallel would take them
            self.steers += self.chat.relay.take_steers()
        return verdict

    async def tell(self) -> list[UserMessage]:
        """Put the waiting steers in the agent's history, and give them for the request that is under way."""
        if self.context is None:
            return []
        steers, self.steers = [*self.chat.relay.take_steers(), *self.steers], []
        messages = [UserMessage(content=steer, source=SOURCE) for steer in steers]
        for message in messages:
            await self.context.add_message(message)
        return messages

    @property
    def must_stop(self) -> bool:
        return self.chat.relay.halt is not None or self.chat.relay.waiting is not None

    async def play(
        self, enter: Callable[[Sequence[BaseChatMessage]], Stream], messages: Sequence[BaseChatMessage]
    ) -> Stream:
        chat, screen = self.chat, self._screen
        self.held = chat.paused.pop(self.agent.name, {})
        answer = _private.load_message(self.agent, self.held.pop("answer")) if "answer" in self.held else None
        while True:
            if answer is None:
                async with aclosing(self._round(enter, messages)) as items:
                    async for item in items:
                        if isinstance(item, Response):
                            answer = item.chat_message
                        else:
                            yield item
            verdict = await self._weigh(answer) if answer else Verdict(directive="pause")
            if answer and verdict.directive == "proceed":
                break
            screen.withdraw()
            if answer:
                chat.owe(answer.models_usage)
                answer.models_usage = None
            answer, messages, self._inner = None, [], None
            if verdict.directive in ("pause", "halt"):
                break
            if verdict.message and self.context:
                self.steers.append(verdict.message)
            elif verdict.message:
                messages = [TextMessage(content=verdict.message, source=SOURCE)]
        for item in screen.release():
            yield item
        await self.tell()
        inner = self._inner if self._rounds == 1 and self._inner is not None else screen.passed
        yield Response(chat_message=chat.deliver(answer) if answer else self._stopped(), inner_messages=inner)

    async def _round(
        self, enter: Callable[[Sequence[BaseChatMessage]], Stream], messages: Sequence[BaseChatMessage]
    ) -> Stream:
        """One pass through the agent's own loop. It gives no response if it was interrupted."""
        if self.must_stop and self.context is None:
            return
        self._rounds += 1
        async with aclosing(enter(messages)) as items:
            while item := await self._step(items, is_continued=self._rounds > 1 or bool(self.held)):
                if isinstance(item, Response):
                    self._inner = item.inner_messages
                    yield item
                    continue
                hold = self.chat.relay.run.holds_answer or UNWATCHED.get() is self.agent
                for shown in self._screen.admit(item, hold and self.role.answers):
                    yield shown

    async def _step(self, items: Stream, is_continued: bool) -> Item | Response | None:
        token = TURN.set(self)  # for one step only: between steps, the context is the caller's
        try:
            with _private.memory_withheld(self.agent, is_continued):
                return await anext(items, None)
        except Interrupted:
            return None
        finally:
            TURN.reset(token)

    async def _weigh(self, answer: BaseChatMessage) -> Verdict:
        """Whether a response stands. A block with no message only gives the model another round."""
        chat = self.chat
        is_summary, is_handoff = isinstance(answer, ToolCallSummaryMessage), isinstance(answer, HandoffMessage)
        if chat.relay.halt is not None or (is_summary and self.must_stop):
            return Verdict(directive="halt")
        unread = is_summary and bool(self.refused or self.steers)
        if unread and self._rounds <= _EXTRA_ROUNDS:
            return Verdict(directive="block")
        if is_handoff and self.refused.intersection(_private.handoff_names(self.agent)):
            return Verdict(directive="block")
        if not self.role.answers or (self.in_team and (is_summary or is_handoff)):
            if not is_summary and not is_handoff:
                chat.said = Message("agent", answer.to_model_text(), agent=answer.source)
            return Verdict()
        verdict = await chat.judge_answer(answer, delivered=self._screen.shown or is_handoff)
        if verdict.directive == "pause":
            self.held = {"answer": {**answer.dump(), "models_usage": None}}
        return verdict

    def _stopped(self) -> BaseChatMessage:
        if self.chat.relay.halt is None:
            self.chat.paused[self.agent.name] = self.held
        if self.role.leads:
            return self.chat.notice(self.agent.name)
        # A team goes by a message's source to pick who is next, so this one is nobody's.
        return TextMessage(content="(interrupted)", source=SOURCE, metadata={SOURCE: "interrupted"})


def is_interruption(item: Item) -> bool:
    return item.metadata.get(SOURCE) == "interrupted"


def calling_run() -> str | None:
    """The run whose tool is at work, if one is."""
    turn = TURN.get()
    return turn.chat.relay.run.id if turn else None
