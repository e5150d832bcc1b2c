"""The tool hooks. CrewAI gives them no call id, drops the reason for a block, and runs the tool if one raises."""

import logging
import os
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from crewai.hooks.tool_hooks import ToolCallHookContext
from crewai.tools.tool_failure import ToolFailure
from crewai.utilities.agent_utils import format_native_tool_output_for_agent

from ..._deciding._messages import NOT_RECORDED, PREFIX
from ..._model._events import ToolResult
from .._shared.events import call_event, result_event
from .._shared.relay import Relay
from ._conversation import CURRENT, Conversation, current, held_mark
from ._saved import HeldCall, storable

_log = logging.getLogger("dot_reflex")


@dataclass
class Call:
    conversation: Conversation
    arguments: object  # the one object that both hooks of a call are given
    outer: "Call | None"
    id: str = ""
    refusal: str | None = f"{PREFIX} This call was not run. {NOT_RECORDED}"  # until it has been judged
    error: object = None
    waits_on: Relay | None = None  # set if it is paused, or an agent that it started is
    children: int = 0
    stop: Exception | None = None  # how one of those children was stopped


CALL: ContextVar[Call | None] = ContextVar("dot_reflex_crewai_call", default=None)


def before_call(context: ToolCallHookContext) -> bool | None:
    conversation = current(context.agent) or current()
    if conversation is None:
        return None
    call = Call(conversation, context.tool_input, CALL.get())
    CALL.set(call)
    try:
        _judge(call, context.tool_name)
    except Exception:
        _log.exception("a call of %s could not be judged, so it was not run", context.tool_name)
    return None if call.refusal is None else False


def _judge(call: Call, tool: str) -> None:
    conversation = call.conversation
    conversation.open()
    call.id = _replayed_id(conversation, tool, call.arguments) or f"call_{os.urandom(6).hex()}"
    verdict = conversation.observe(call_event(call.id, tool, call.arguments, agent=conversation.role))
    call.refusal = None if verdict.directive == "proceed" else verdict.message
    if verdict.directive == "pause":
        call.waits_on = conversation.relay


def _replayed_id(conversation: Conversation, tool: str, arguments: object) -> str | None:
    """A call that comes back after a pause keeps its id, and with it the person's answer."""
    with conversation.visit.lock:
        for held in conversation.replayed:
            if (held.tool, held.arguments) == (tool, storable(arguments)):
                conversation.replayed.remove(held)
                return held.id
    return None


def after_call(context: ToolCallHookContext) -> str | None:
    call = CALL.get()
    if call is None or call.arguments is not context.tool_input:
        return None  # one of the user's hooks blocked it first
    conversation = call.conversation
    CALL.set(call.outer)
    CURRENT.set(conversation)
    text = call.refusal
    if call.waits_on:
        conversation.held.append(HeldCall(id=call.id, tool=context.tool_name, arguments=storable(call.arguments)))
        conversation.waits_on = conversation.waits_on or call.waits_on
        text = held_mark(call.id)
    elif text is None:
        conversation.observe(_result(call, context))
    if getattr(context.tool, "result_as_answer", False) or context.tool_name in conversation.answer_tools:
        _settle_answer_tool(call, context, ran=text is None)
    return text


def _result(call: Call, context: ToolCallHookContext) -> ToolResult:
    """The tool's own value or exception, unless one of the user's hooks has rewritten what the model gets."""
    raw, text = context.raw_tool_result, context.tool_result or ""
    value: Any = text
    if isinstance(call.error, BaseException):
        value = call.error if str(call.error) in text else text
    elif not isinstance(raw, ToolFailure) and format_native_tool_output_for_agent(context.tool, raw) in text:
        value = raw
    return result_event(call.id, value, failed=_failed(call, context), agent=call.conversation.role)


def _failed(call: Call, context: ToolCallHookContext) -> bool:
    return call.error is not None or context.tool is None or isinstance(context.raw_tool_result, ToolFailure)


def _settle_answer_tool(call: Call, context: ToolCallHookContext, ran: bool) -> None:
    """With `result_as_answer` CrewAI ends the task on this result, even a refusal, and asks the model nothing more."""
    conversation, executor = call.conversation, call.conversation.executor
    if executor is None or (ran and _failed(call, context)):
        return
    if ran and not conversation.must_stop and conversation.judge(context.tool_result or ""):
        return
    tool = conversation.answer_tools.get(context.tool_name)
    if tool:
        tool.result_as_answer = False
    for result in conversation.agent.tools_results:
        result.pop("result_as_answer", None)
