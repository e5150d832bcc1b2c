"""One tool call, from its verdict to its result."""

import json
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from contextvars import ContextVar
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, ToolCall, ToolMessage
from langchain_core.tools import BaseTool
from langgraph.errors import GraphBubbleUp, ParentCommand
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.types import Command

from ..._deciding._messages import PREFIX
from ..._flow._drivers import Flow
from ..._model._events import Completion, Event, Message, ToolResult
from ..._model._verdicts import Verdict
from .._shared.events import call_event, result_event
from ._chats import CALLING_RUN, Chat, Chats, agent_name, either, task_name
from ._pauses import last_memo, pause, resume
from ._stamps import history_in, leave_word, messages_written, put_stamp, user_text

_REFUSED = Verdict("ask_human", "block", f"{PREFIX} This call was not run. A person did not approve it.")
_HINTS = ("readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint")
_ADOPTING = threading.Lock()
_RUNNING: ContextVar[str | None] = ContextVar("dot_reflex_running", default=None)


def tool_step(
    chats: Chats, request: ToolCallRequest, execute: Callable[..., Any], key: str, model_node: str | None
) -> Flow[Any]:
    """`key` names the messages in the state. `model_node` is set where `return_direct` ends the graph."""
    name = f"{task_name()} {request.tool_call['id']}"
    if _RUNNING.get() == name:  # supervised twice
        return (yield from either(lambda: execute(request)))
    history = history_in(request.state, key)
    chat, opening = yield from _chat_for(chats, history)
    call = _Call(chat, request, name, key)
    return (yield from chat.during(call.make(opening, execute, history, model_node)))


def clear_together(
    chats: Chats, calls: Sequence[ToolCall], tools: Mapping[str, BaseTool], history: Sequence[BaseMessage]
) -> Flow[None]:
    """Ask every question before any call of a node runs, since an interrupt would run the finished ones again."""

    def clear(chat: Chat, opening: Event | None) -> Flow[None]:
        if opening:
            yield from chat.observe(opening)
        yield from _resume(chat)
        for call in calls:
            if not _was_refused(chat, call):
                yield from _judge(chat, call, tools.get(call["name"]), preview=True)

    chat, opening = yield from _chat_for(chats, history)
    yield from chat.during(clear(chat, opening))


def _chat_for(chats: Chats, history: Sequence[BaseMessage]) -> Flow[tuple[Chat, Event | None]]:
    memo = last_memo()
    with _ADOPTING:
        stamp = memo["stamp"] if memo else chats.last_stamp(history)[0]
        if stamp is None:  # the calls came from elsewhere: another node, or the graph's input
            chat = chats.start()
            if caller := _last_response(history):
                put_stamp(caller, chat.stamp())
            return chat, Message("user", user_text(history) or "", agent=agent_name())
    return (yield from chats.open(stamp)), None


def _last_response(history: Sequence[BaseMessage]) -> AIMessage | None:
    return next((message for message in reversed(history) if isinstance(message, AIMessage)), None)


def _event(call: ToolCall, tool: BaseTool | None) -> Event:
    metadata = (tool and tool.metadata) or {}
    with suppress(KeyError, TypeError):  # `langchain.mcp` nests what `langchain-mcp-adapters` puts at the top
        metadata = dict(metadata["mcp"]["tool"]["annotations"])
    spelt = {name.replace("_", "").lower(): value for name, value in metadata.items()}
    hints = {hint: spelt[hint.lower()] for hint in _HINTS if spelt.get(hint.lower()) is not None}
    return call_event(call["id"] or "", call["name"], call["args"], annotations=hints or None, agent=agent_name())


def _resume(chat: Chat) -> Flow[None]:
    memo = last_memo()
    if memo and memo["paused"] not in chat.settled:
        call = memo["call"]
        if (yield from resume(chat, memo, lambda: chat.observe(_event(call, None), preview=True))) is False:
            chat.refused.append(call)  # the run's state is lost, and the no still counts


def _was_refused(chat: Chat, call: ToolCall) -> bool:
    return any((call["id"], call["args"]) == (refused["id"], refused["args"]) for refused in chat.refused)


def _judge(chat: Chat, call: ToolCall, tool: BaseTool | None, *, preview: bool = False) -> Flow[Verdict]:
    verdict = yield from chat.observe(_event(call, tool), preview=preview)
    if question := verdict.question:
        pause(chat, question, {"stamp": chat.stamp(), "paused": question.id, "call": call})
    return verdict


class _Call:
    def __init__(self, chat: Chat, request: ToolCallRequest, name: str, key: str) -> None:
        self.chat, self.request, self.name, self.key = chat, request, name, key
        self.call = request.tool_call
        self.id = self.call["id"] or ""

    def make(
        self, opening: Event | None, execute: Callable[..., Any], history: Sequence[BaseMessage], model_node: str | None
    ) -> Flow[Any]:
        chat, relay = self.chat, self.chat.relay
        if opening:
            yield from chat.observe(opening)
        chat.calls.add(self.id)
        yield from _resume(chat)
        # A retry by the user's middleware or policy is not the agent repeating itself.
        retry = chat.failed.get(self.name) == self.call["args"]
        verdict = Verdict()
        if _was_refused(chat, self.call):
            verdict = _REFUSED
        elif not retry:
            verdict = yield from _judge(chat, self.call, self.request.tool)
        if verdict.directive == "proceed":
            output = yield from self._run(execute, retry)
        else:
            output = ToolMessage(verdict.message, tool_call_id=self.id, name=self.call["name"], status="error")
        message = self._message_in(output)
        steers = relay.take_steers() if message else []
        if message and (steers or relay.halt):
            leave_word(message, steers, relay.halt)
        if not (model_node and message and message is output and (calls := self._direct_calls(history))):
            return output
        if verdict.directive != "proceed" or relay.halt or relay.waiting:
            return Command(update={self.key: [output]}, goto=model_node)  # or a refusal would be the answer
        if calls[-1]["id"] == self.id:
            yield from chat.observe(Completion(str(message.text), delivered=True, agent=agent_name()))
        return output

    def _run(self, execute: Callable[..., Any], retry: bool) -> Flow[Any]:
        running, calling = _RUNNING.set(self.name), CALLING_RUN.set(self.chat.relay.run.id)
        try:
            try:
                output = yield from either(lambda: execute(self.request))
            finally:
                _RUNNING.reset(running)
                CALLING_RUN.reset(calling)
        except ParentCommand as handoff:
            yield from self._report(self._result(handoff.args[0]), retry)
            raise
        except GraphBubbleUp:
            raise
        except Exception as error:
            yield from self._report(result_event(self.id, error, agent=agent_name()), retry)
            with suppress(AttributeError):
                error.dot_reflex_run = self.chat.relay.run.id  # type: ignore[attr-defined]
            raise
        yield from self._report(self._result(output), retry)
        return output

    def _report(self, result: ToolResult, retry: bool) -> Flow[None]:
        if result.status in ("error", "timeout"):
            self.chat.failed[self.name] = self.call["args"]
            if retry:
                return
        elif retry:
            del self.chat.failed[self.name]
            yield from self.chat.observe(_event(self.call, self.request.tool), preview=True)
        yield from self.chat.observe(result)

    def _result(self, output: Any) -> ToolResult:
        message = self._message_in(output)
        if message is None:
            return result_event(self.id, "", agent=agent_name())
        return result_event(self.id, _value_of(message), failed=message.status == "error", agent=agent_name())

    def _message_in(self, output: Any) -> ToolMessage | None:
        results = (message for message in messages_written(output, self.key) if isinstance(message, ToolMessage))
        return next((result for result in reversed(list(results)) if result.tool_call_id == self.id), None)

    def _direct_calls(self, history: Sequence[BaseMessage]) -> list[ToolCall]:
        """The calls of this response, if their results end the graph."""
        direct = {tool.name for tool in self.request.runtime.tools if tool.return_direct}
        response = _last_response(history) if direct else None
        calls = response.tool_calls if response else []
        return calls if all(call["name"] in direct for call in calls) else []


def _value_of(message: ToolMessage) -> object:
    """LangChain has made the result into text. An exit code may be in it, as JSON, or in the artifact."""
    text = str(message.text) or str(message.content or "")
    if isinstance(message.artifact, Mapping) and isinstance(message.artifact.get("exit_code"), int):
        return {"output": text, "exit_code": message.artifact["exit_code"]}
    if text.startswith("{") and ('"exit_code"' in text or '"returncode"' in text):
        with suppress(ValueError, RecursionError):
            return json.loads(text)
    return text
