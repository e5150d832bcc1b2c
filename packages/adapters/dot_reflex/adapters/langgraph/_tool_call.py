"""One tool call, from its verdict to its result."""

import threading
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from contextvars import ContextVar
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, ToolCall, ToolMessage
from langchain_core.tools import BaseTool
from langgraph.errors import GraphBubbleUp, ParentCommand
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.types import Command

from ... import Event, ToolResult, Verdict
from ...kit import LAPSED, call_event, either, read_back, result_event, setting
from ._invocation import GraphAdapter, Invocation, agent_name, task_name
from ._pauses import last_memo, pause, resume
from ._stamps import history_in, leave_word, messages_written, put_stamp, user_text

_HINTS = ("readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint")
_ADOPTING = threading.Lock()
_RUNNING: ContextVar[str | None] = ContextVar("dot_reflex_running", default=None)


async def call_tool(
    adapter: GraphAdapter, request: ToolCallRequest, execute: Callable[..., Any], key: str, model_node: str | None
) -> Any:
    """`key` names the messages in the state. `model_node` is set where `return_direct` ends the graph."""
    call, id = request.tool_call, request.tool_call["id"] or ""
    name = f"{task_name()} {id}"
    if _RUNNING.get() == name:  # supervised twice
        return await either(execute, execute, request)
    history = history_in(request.state, key)
    async with _step(adapter, history) as invocation:
        conversation = invocation.conversation
        invocation.calls.add(id)
        # A retry by the user's middleware or policy is not the agent repeating itself.
        is_retry = invocation.failed.get(name) == call["args"]
        verdict = Verdict() if is_retry else await _judge(invocation, call, request.tool)
        if verdict.directive != "proceed":
            output = ToolMessage(verdict.message, tool_call_id=id, name=call["name"], status="error")
        else:
            try:
                with setting(_RUNNING, name), conversation.calling():
                    output = await either(execute, execute, request)
            except Exception as error:
                if isinstance(error, ParentCommand):  # a handoff
                    await _report(invocation, request, name, _result(id, _message_in(error.args[0], key, id)))
                elif not isinstance(error, GraphBubbleUp):
                    await _report(invocation, request, name, result_event(id, error, agent=agent_name()))
                raise
            await _report(invocation, request, name, _result(id, _message_in(output, key, id)))
        message = _message_in(output, key, id)
        if message and ((steers := conversation.take_steers()) or conversation.halt):
            leave_word(message, steers, conversation.halt)
        if not (model_node and message is output and (calls := _direct_calls(request, history))):
            return output
        if verdict.directive != "proceed" or conversation.must_stop:
            return Command(update={key: [output]}, goto=model_node)  # or a refusal would be the answer
        if calls[-1]["id"] == id:
            await conversation.judge_answer(str(output.text), agent_name(), shown=True)
        return output


async def clear_together(
    adapter: GraphAdapter, calls: Sequence[ToolCall], tools: Mapping[str, BaseTool], history: Sequence[BaseMessage]
) -> None:
    """Ask every question before any call of a node runs, since an interrupt would run the finished ones again."""
    async with _step(adapter, history) as invocation:
        for call in calls:
            await _judge(invocation, call, tools.get(call["name"]), preview=True)


@asynccontextmanager
async def _step(adapter: GraphAdapter, history: Sequence[BaseMessage]) -> AsyncIterator[Invocation]:
    memo = last_memo()
    with _ADOPTING:
        stamp = memo["stamp"] if memo else adapter.last_stamp(history)[0]
        if stamp is None:  # the calls came from elsewhere: another node, or the graph's input
            invocation = adapter.begin()
            if caller := _last_response(history):
                put_stamp(caller, invocation.stamp())
    if stamp:
        invocation = await adapter.go_on(stamp)
    async with invocation.step():
        if stamp is None:
            await invocation.conversation.open_turn(user_text(history) or "", agent_name())
        is_waiting = memo and memo["paused"] not in invocation.settled
        if memo and is_waiting and await resume(invocation, memo, _event(memo["call"], None)) is False:
            invocation.refused.append(memo["call"])  # the run's state is lost, and the no still counts
        yield invocation


async def _judge(invocation: Invocation, call: ToolCall, tool: BaseTool | None, *, preview: bool = False) -> Verdict:
    if any((call["id"], call["args"]) == (refused["id"], refused["args"]) for refused in invocation.refused):
        return LAPSED
    verdict = await invocation.conversation.observe(_event(call, tool), preview=preview)
    if verdict.question:
        pause(invocation, verdict.question, {"stamp": invocation.stamp(), "call": call})
    return verdict


async def _report(invocation: Invocation, request: ToolCallRequest, name: str, result: ToolResult) -> None:
    call = request.tool_call
    is_retry = invocation.failed.pop(name, None) == call["args"]
    if result.status in ("error", "timeout"):
        invocation.failed[name] = call["args"]
        if is_retry:
            return
    elif is_retry:
        await invocation.conversation.observe(_event(call, request.tool), preview=True)
    await invocation.conversation.observe(result)


def _event(call: ToolCall, tool: BaseTool | None) -> Event:
    metadata = (tool and tool.metadata) or {}
    with suppress(KeyError, TypeError):  # `langchain.mcp` nests what `langchain-mcp-adapters` puts at the top
        metadata = dict(metadata["mcp"]["tool"]["annotations"])
    spelt = {name.replace("_", "").lower(): value for name, value in metadata.items()}
    hints = {hint: spelt[hint.lower()] for hint in _HINTS if spelt.get(hint.lower()) is not None}
    return call_event(call["id"] or "", call["name"], call["args"], annotations=hints, agent=agent_name())


def _result(id: str, message: ToolMessage | None) -> ToolResult:
    """LangChain has made the result into text. An exit code may be in it, or in the artifact."""
    if message is None:
        return result_event(id, "", agent=agent_name())
    text = str(message.text) or str(message.content or "")
    code = message.artifact.get("exit_code") if isinstance(message.artifact, Mapping) else None
    value = {"output": text, "exit_code": code} if isinstance(code, int) else read_back(text)
    return result_event(id, value, failed=message.status == "error", agent=agent_name())


def _message_in(output: Any, key: str, id: str) -> ToolMessage | None:
    results = [message for message in messages_written(output, key) if isinstance(message, ToolMessage)]
    return next((result for result in reversed(results) if result.tool_call_id == id), None)


def _last_response(history: Sequence[BaseMessage]) -> AIMessage | None:
    return next((message for message in reversed(history) if isinstance(message, AIMessage)), None)


def _direct_calls(request: ToolCallRequest, history: Sequence[BaseMessage]) -> list[ToolCall]:
    """The calls of this response, if their results end the graph."""
    direct = {tool.name for tool in request.runtime.tools if tool.return_direct}
    response = _last_response(history) if direct else None
    calls = response.tool_calls if response else []
    return calls if all(call["name"] in direct for call in calls) else []
