"""The tool hooks. CrewAI gives them no call id, drops the reason for a block, and runs the tool if one raises."""

import logging
import os
from typing import Any

from crewai.hooks.tool_hooks import ToolCallHookContext
from crewai.tools.tool_failure import ToolFailure
from crewai.utilities.agent_utils import format_native_tool_output_for_agent

from ...kit import blocking, call_event, result_event
from ._assignment import CALL, CURRENT, Assignment, Call, current
from ._saved import HeldCall, held_mark, storable

_log = logging.getLogger("dot_reflex")


def before_call(context: ToolCallHookContext) -> bool | None:
    assignment, tool = current(context.agent) or current(), context.tool_name
    if assignment is None:
        return None
    call = Call(assignment, context.tool_input, CALL.get())
    CALL.set(call)
    try:
        assignment.open()
        call.id = _id_for(assignment, tool, call.arguments)
        event = call_event(call.id, tool, call.arguments, agent=assignment.role)
        verdict = blocking(assignment.conversation.observe(event))
        call.refusal = None if verdict.directive == "proceed" else verdict.message
        call.waits_on = assignment.conversation if verdict.directive == "pause" else None
    except Exception:
        _log.exception("a call of %s could not be judged, so it was not run", tool)
    return None if call.refusal is None else False


def _id_for(assignment: Assignment, tool: str, arguments: object) -> str:
    """A call that comes back after a pause keeps its id, and with it the person's answer."""
    for held in list(assignment.replayed.values()):
        is_same = (held.tool, held.arguments) == (tool, storable(arguments))
        if is_same and assignment.replayed.pop(held.id, None) is not None:  # a parallel twin may have taken it
            return held.id
    return f"call_{os.urandom(6).hex()}"


def after_call(context: ToolCallHookContext) -> str | None:
    call = CALL.get()
    if call is None or call.arguments is not context.tool_input:
        return None  # one of the user's hooks blocked it first
    assignment, text = call.assignment, call.refusal
    CALL.set(call.outer)
    CURRENT.set(assignment)
    failed = call.error is not None or context.tool is None or isinstance(context.raw_tool_result, ToolFailure)
    if call.waits_on:
        assignment.held.append(HeldCall(id=call.id, tool=context.tool_name, arguments=storable(call.arguments)))
        assignment.waits_on, text = assignment.waits_on or call.waits_on, held_mark(call.id)
    elif text is None:
        result = result_event(call.id, _returned(call, context), failed=failed, agent=assignment.role)
        blocking(assignment.conversation.observe(result))
    is_answer = getattr(context.tool, "result_as_answer", False) or context.tool_name in assignment.answer_tools
    if is_answer and assignment.executor and (text is not None or not failed):
        _settle_answer_tool(assignment, context, ran=text is None)
    return text


def _returned(call: Call, context: ToolCallHookContext) -> Any:
    """The tool's own value or exception, unless one of the user's hooks has rewritten what the model gets."""
    raw, text = context.raw_tool_result, context.tool_result or ""
    if isinstance(call.error, BaseException):
        return call.error if str(call.error) in text else text
    is_untouched = not isinstance(raw, ToolFailure) and format_native_tool_output_for_agent(context.tool, raw) in text
    return raw if is_untouched else text


def _settle_answer_tool(assignment: Assignment, context: ToolCallHookContext, ran: bool) -> None:
    """With `result_as_answer` CrewAI ends the task on this result, even a refusal, and asks the model nothing more."""
    if ran and not assignment.must_stop and assignment.judge(context.tool_result or "").directive == "proceed":
        return
    if tool := assignment.answer_tools.get(context.tool_name):
        tool.result_as_answer = False
    for result in assignment.agent.tools_results:
        result.pop("result_as_answer", None)
