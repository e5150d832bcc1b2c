"""Supervised agents, by kind."""

from collections.abc import Awaitable, Sequence
from contextlib import aclosing, suppress
from dataclasses import replace
from typing import Any, cast

from autogen_agentchat.agents import BaseChatAgent
from autogen_agentchat.base import Response
from autogen_agentchat.messages import BaseChatMessage, ToolCallExecutionEvent, ToolCallRequestEvent
from autogen_core import CancellationToken, FunctionCall, MessageHandlerContext
from autogen_core.code_executor import CodeBlock, CodeResult
from autogen_core.models import FunctionExecutionResult

from ..._model._errors import ReflexError
from ..._model._events import Completion, Message
from .._shared.events import result_event
from . import _private
from ._calls import report_call, run_call, run_code
from ._chat import SOURCE, Chat
from ._client import SupervisedClient
from ._supervised import Supervised
from ._turn import TURN, Stream, Turn, calling_run, is_interruption

_MOST_IGNORED = 5  # times that an unsupervised team may call on an agent that has halted or paused


class SupervisedAgent(Supervised):
    _times_ignored = 0

    def on_messages_stream(self, messages: Sequence[BaseChatMessage], cancellation_token: CancellationToken) -> Stream:
        if self._is_speaking():
            return cast(Stream, self._native.on_messages_stream(messages, cancellation_token))
        speak = self._lead if self.dot_reflex_role.leads else self._follow
        return speak([message for message in messages if not is_interruption(message)], cancellation_token)

    async def on_reset(self, cancellation_token: CancellationToken) -> None:
        await self._native.on_reset(cancellation_token)
        if self.dot_reflex_role.leads:
            self.dot_reflex_role.chat.reset()

    async def close(self) -> None:
        if isinstance(client := _private.client_of(self), SupervisedClient):
            await client.close_alternates()
        await self._native.close()

    def _is_speaking(self) -> bool:
        turn = TURN.get()
        return turn is not None and turn.agent is cast(object, self)

    def _enter(self, turn: Turn, messages: Sequence[BaseChatMessage], token: CancellationToken) -> Stream:
        return cast(Stream, self._native.on_messages_stream(messages, token))

    async def _follow(self, messages: Sequence[BaseChatMessage], token: CancellationToken) -> Stream:
        turn = Turn(cast(BaseChatAgent, self), self.dot_reflex_role, in_team=True)
        # After a pause, the team hands a member's own response to everyone.
        messages = [message for message in messages if message.metadata.get(SOURCE) != f"resumed {self.name}"]
        await turn.chat.hear()
        async with aclosing(turn.play(lambda given: self._enter(turn, given, token), messages)) as items:
            async for item in items:
                yield item

    async def _lead(self, messages: Sequence[BaseChatMessage], token: CancellationToken) -> Stream:
        role, in_team = self.dot_reflex_role, _in_a_team(self.name)
        if role.chat.is_busy:  # two calls at once are two runs, though AutoGen gives them one history
            role = replace(role, chat=Chat(role.chat.relays))
            role.chat.is_resumable = False
        chat, turn = role.chat, Turn(cast(BaseChatAgent, self), role, in_team=in_team)
        request = [message for message in messages if message.source == "user" or not in_team]
        response = None
        try:
            if await chat.begin(request or ([] if chat.saved else messages), calling_run()):
                messages = [message for message in messages if message not in request]
            async with aclosing(turn.play(lambda given: self._enter(turn, given, token), messages)) as items:
                async for item in items:
                    if isinstance(item, Response):
                        response = item
                    else:
                        yield item
        finally:
            await chat.end()
        is_ignored = in_team and not request and (chat.paused or chat.relay.halt is not None)
        self._times_ignored = self._times_ignored + 1 if is_ignored else 0
        if self._times_ignored > _MOST_IGNORED:
            raise ReflexError(f"{self.name} has halted or paused, but its team goes on. Use supervise(team).")
        if response:
            yield response  # last of all, since `on_messages` reads no further


class SupervisedAssistant(SupervisedAgent, _private.CallHook):
    @staticmethod
    async def around_call(call: FunctionCall, execute: _private.Execute) -> FunctionExecutionResult:
        turn = TURN.get()
        if turn is None:
            raise ReflexError(f"{call.name} was called outside on_messages_stream, where it cannot be supervised")
        return await run_call(turn, call, execute)


class SupervisedExecutor(SupervisedAgent):
    async def execute_code_block(self, code_blocks: list[CodeBlock], cancellation_token: CancellationToken) -> Any:
        def execute() -> Awaitable[CodeResult]:
            return cast(Awaitable[CodeResult], self._native.execute_code_block(code_blocks, cancellation_token))

        turn = TURN.get()
        return await (run_code(turn, code_blocks, execute) if turn else execute())


class SupervisedStranger(SupervisedAgent):
    """An agent with a loop of its own. Its calls are known only from the events that it gives."""

    async def on_messages(self, messages: Sequence[BaseChatMessage], cancellation_token: CancellationToken) -> Response:
        if self._is_speaking():
            return cast(Response, await self._native.on_messages(messages, cancellation_token))
        items = [item async for item in self.on_messages_stream(messages, cancellation_token)]
        return cast(Response, items[-1])

    async def _enter(self, turn: Turn, messages: Sequence[BaseChatMessage], token: CancellationToken) -> Stream:
        async for item in super()._enter(turn, messages, token):
            if usage := (item.chat_message if isinstance(item, Response) else item).models_usage:
                turn.chat.relay.spend(usage.prompt_tokens, usage.completion_tokens)
            if isinstance(item, ToolCallRequestEvent):
                for call in item.content:
                    await report_call(turn, call)
            elif isinstance(item, ToolCallExecutionEvent):
                for result in item.content:
                    failed = bool(result.is_error)
                    await turn.judge(result_event(result.call_id, result.content, failed=failed, agent=self.name))
            yield item


class Person(Supervised):
    """A `UserProxyAgent` in a team: what was last said to it is an answer, and what it says opens a turn."""

    async def on_messages_stream(
        self, messages: Sequence[BaseChatMessage], cancellation_token: CancellationToken
    ) -> Stream:
        chat = self.dot_reflex_role.chat
        if (said := chat.said) and said.role == "agent":
            chat.said = None
            await chat.judge(Completion(said.text, delivered=True, agent=said.agent), can_pause=False)
        await chat.hear()
        async for item in self._native.on_messages_stream(messages, cancellation_token):
            if isinstance(item, Response):
                chat.said = Message("user", item.chat_message.to_model_text())
            yield item


def _in_a_team(name: str) -> bool:
    with suppress(RuntimeError):
        caller = MessageHandlerContext.agent_id()
        return caller.type == f"{name}_{caller.key}"
    return False
