"""Supervised agents, by kind."""

from collections.abc import Awaitable, Sequence
from contextlib import aclosing, suppress
from dataclasses import replace
from functools import partial
from typing import Any, cast

from autogen_agentchat.base import Response
from autogen_agentchat.messages import BaseChatMessage, ToolCallExecutionEvent, ToolCallRequestEvent
from autogen_core import CancellationToken, FunctionCall, MessageHandlerContext
from autogen_core.code_executor import CodeBlock, CodeResult
from autogen_core.models import FunctionExecutionResult

from ... import Completion, Message, ReflexError
from ...kit import result_event
from . import _private
from ._calls import call_of, run_call, run_code
from ._client import SupervisedClient
from ._invocation import CURRENT, Invocation, Stream, is_interruption
from ._state import SOURCE, SharedState
from ._supervised import Supervised

_MOST_IGNORED = 5  # times that an unsupervised team may call on an agent that has halted or paused


class SupervisedAgent(Supervised):
    _times_ignored = 0

    def on_messages_stream(self, messages: Sequence[BaseChatMessage], cancellation_token: CancellationToken) -> Stream:
        if self._is_speaking():
            return cast(Stream, self._native.on_messages_stream(messages, cancellation_token))
        own = f"resumed {self.name}"  # after a pause, the team hands a member's own response to everyone
        heard = [each for each in messages if not is_interruption(each) and each.metadata.get(SOURCE) != own]
        return self._speak(heard, cancellation_token)

    async def on_reset(self, cancellation_token: CancellationToken) -> None:
        await self._native.on_reset(cancellation_token)
        if self.dot_reflex_role.leads:
            self.dot_reflex_role.state.reset()

    async def close(self) -> None:
        if isinstance(client := _private.client_of(self), SupervisedClient):
            await client.close_alternates()
        await self._native.close()

    def _is_speaking(self) -> bool:
        invocation = CURRENT.get()
        return invocation is not None and invocation.speaker is self

    def dot_reflex_enter(self, invocation: Invocation) -> Stream:
        return cast(Stream, self._native.on_messages_stream(invocation.messages, invocation.token))

    async def _speak(self, messages: Sequence[BaseChatMessage], token: CancellationToken) -> Stream:
        role, in_team = self.dot_reflex_role, _in_a_team(self.name) or not self.dot_reflex_role.leads
        if role.leads and role.state.is_busy:  # two calls at once are two runs, though AutoGen gives them one history
            role = replace(role, state=SharedState(role.state.adapter, is_resumable=False))
        state, response = role.state, None
        request = [message for message in messages if role.leads and (message.source == "user" or not in_team)]
        try:
            if not role.leads:
                await state.hear()
            elif await state.begin(request or ([] if state.saved else messages)):
                messages = [message for message in messages if message not in request]
            if isinstance(client := _private.client_of(self), SupervisedClient):
                state.conversation.own_model = partial(client.review, state.conversation)
            async with aclosing(Invocation(self, role, messages, token, in_team).play()) as items:
                async for item in items:
                    if isinstance(item, Response):
                        response = item
                    else:
                        yield item
        finally:
            if role.leads:
                await state.end()
        is_ignored = in_team and not request and (state.paused or state.conversation.halt is not None)
        self._times_ignored = self._times_ignored + 1 if is_ignored and not state.stops_its_team else 0
        if self._times_ignored > _MOST_IGNORED:
            raise ReflexError(f"{self.name} has halted or paused, but its team goes on. Use supervise(team).")
        if response:
            yield response  # last of all, since `on_messages` reads no further


class SupervisedAssistant(SupervisedAgent, _private.CallHook):
    @staticmethod
    async def around_call(call: FunctionCall, execute: _private.Execute) -> FunctionExecutionResult:
        invocation = CURRENT.get()
        if invocation is None:
            raise ReflexError(f"{call.name} was called outside on_messages_stream, where it cannot be supervised")
        return await run_call(invocation, call, execute)


class SupervisedExecutor(SupervisedAgent):
    async def execute_code_block(self, code_blocks: list[CodeBlock], cancellation_token: CancellationToken) -> Any:
        def execute() -> Awaitable[CodeResult]:
            return cast(Awaitable[CodeResult], self._native.execute_code_block(code_blocks, cancellation_token))

        invocation = CURRENT.get()
        return await (run_code(invocation, code_blocks, execute) if invocation else execute())


class SupervisedStranger(SupervisedAgent):
    """An agent with a loop of its own. Its calls are known only from the events that it gives."""

    async def on_messages(self, messages: Sequence[BaseChatMessage], cancellation_token: CancellationToken) -> Response:
        if self._is_speaking():
            return cast(Response, await self._native.on_messages(messages, cancellation_token))
        items = [item async for item in self.on_messages_stream(messages, cancellation_token)]
        return cast(Response, items[-1])

    async def dot_reflex_enter(self, invocation: Invocation) -> Stream:
        async for item in super().dot_reflex_enter(invocation):
            if usage := (item.chat_message if isinstance(item, Response) else item).models_usage:
                invocation.conversation.spend(usage.prompt_tokens, usage.completion_tokens)
            if isinstance(item, ToolCallRequestEvent):
                for call in item.content:
                    why = f"{self.name} runs {call.name} itself, so it cannot be blocked"
                    await invocation.conversation.witness(call_of(invocation, call), why)
            elif isinstance(item, ToolCallExecutionEvent):
                for result in item.content:
                    failed = bool(result.is_error)
                    await invocation.observe(
                        result_event(result.call_id, result.content, failed=failed, agent=self.name)
                    )
            yield item


class Person(Supervised):
    """A `UserProxyAgent` in a team: what was last said to it is an answer, and what it says opens a turn."""

    async def on_messages_stream(
        self, messages: Sequence[BaseChatMessage], cancellation_token: CancellationToken
    ) -> Stream:
        state = self.dot_reflex_role.state
        if (said := state.said) and said.role == "agent":
            state.said = None
            await state.observe(Completion(said.text, delivered=True, agent=said.agent), can_pause=False)
        await state.hear()
        async for item in self._native.on_messages_stream(messages, cancellation_token):
            if isinstance(item, Response):
                state.said = Message("user", item.chat_message.to_model_text())
            yield item


def _in_a_team(name: str) -> bool:
    with suppress(RuntimeError):
        caller = MessageHandlerContext.agent_id()
        return caller.type == f"{name}_{caller.key}"
    return False
