"""Function tools, which include MCP tools and agents called as tools: judged before they run, reported after."""

import copy
from contextvars import ContextVar
from typing import Any, NamedTuple

from agents import FunctionTool, Tool, ToolGuardrailFunctionOutput, ToolInputGuardrail, ToolInputGuardrailData
from agents.tool_context import ToolContext

from ... import ReflexError, ToolCall
from ...kit import call_event, field, result_event, setting
from . import _items, _private
from ._invocation import Invocation, under_way


class Running(NamedTuple):
    invocation: Invocation
    id: str
    tool: FunctionTool


# The call that is running, for an agent that it starts.
RUNNING: ContextVar[Running | None] = ContextVar("dot_reflex_call", default=None)


async def _answered(context: ToolContext[Any], arguments: str) -> str:
    return "A person has answered."


# The SDK can pause only on a call, so a question about a result or an answer is put as a call to this tool.
QUESTION = FunctionTool(
    name=_items.QUESTION_TOOL,
    description="A question from dot-reflex to a person.",
    params_json_schema={"type": "object", "properties": {"question": {"type": "string"}}},
    on_invoke_tool=_answered,
    needs_approval=True,
)


def call_to(tool: FunctionTool, id: str, arguments: str, invocation: Invocation) -> ToolCall:
    return call_event(id, tool.name, arguments, annotations=tool.mcp_annotations, agent=invocation.agent.name)


class Gate(ToolInputGuardrail[Any]):
    """A guardrail's refusal skips the tool's hooks and its output schema, as a refusal should."""

    NAME = "dot-reflex"

    def __init__(self, tool: FunctionTool) -> None:
        async def judge(data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
            if (invocation := under_way()) is None:
                return ToolGuardrailFunctionOutput.allow()
            call = call_to(tool, data.context.tool_call_id, data.context.tool_arguments, invocation)
            # With `pre_approval_tool_input_guardrails` this also runs just ahead of a pause.
            verdict = await invocation.admit(call, can_wait=call.id in invocation.held)
            if verdict.directive in ("proceed", "pause"):
                return ToolGuardrailFunctionOutput.allow()
            return ToolGuardrailFunctionOutput.reject_content(verdict.message)

        super().__init__(judge, self.NAME)


def is_gated(tool: FunctionTool) -> bool:
    return any(isinstance(guardrail, Gate) for guardrail in tool.tool_input_guardrails or ())


def gated(tool: FunctionTool) -> FunctionTool:
    """A copy that reports to whichever invocation it runs in."""
    twin = copy.copy(tool)
    twin.tool_input_guardrails = [Gate(tool), *(tool.tool_input_guardrails or ())]

    def reporting(invoke: _private.Invoke) -> _private.Invoke:
        async def run(context: ToolContext[Any], arguments: str) -> Any:
            invocation = under_way()
            return await (
                _run(invocation, twin, invoke, context, arguments) if invocation else invoke(context, arguments)
            )

        return run

    _private.wrap_invocation(twin, reporting)
    return twin


async def _run(
    invocation: Invocation, tool: FunctionTool, invoke: _private.Invoke, context: ToolContext[Any], arguments: str
) -> Any:
    id, agent = context.tool_call_id, invocation.agent.name
    if id not in invocation.allowed:
        raise ReflexError(f"{tool.name} was not run: it waits for a person's approval")
    invocation.unsettled[id] = "timeout"  # as it is if the SDK cancels it
    try:
        with setting(RUNNING, Running(invocation, id, tool)), invocation.conversation.calling():
            output = await invoke(context, arguments)
    except Exception as error:
        await invocation.report(result_event(id, error, agent=agent))
        raise
    if tool.tool_output_guardrails:
        invocation.unsettled[id] = "ok"  # reported as the guardrails leave it, so that no steer quotes what they hid
    elif id not in invocation.suspended:
        is_content = isinstance(output, list) or field(output, "type")
        await invocation.report(result_event(id, _items.content_text(output) if is_content else output, agent=agent))
    return output


def pausing(tool: Tool, invocation: Invocation | None) -> Tool:
    """For a tool with held calls, a copy that asks for approval of those. It serves one request."""
    held = [held["call"]["tool"] for held in invocation.held.values() if held["call"]] if invocation else []
    if not (invocation and isinstance(tool, FunctionTool) and tool.name in held):
        return tool

    async def needs_approval(context: object, arguments: dict[str, Any], id: str) -> bool:
        return id in invocation.held or await _private.asks_for_approval(tool, context, arguments, id)

    async def invoke(context: ToolContext[Any], arguments: str) -> Any:
        return await tool.on_invoke_tool(context, arguments)

    twin = copy.copy(tool)
    # Behind a plain function, or the SDK would pause, unasked, every call whose arguments validation alters.
    twin.needs_approval, twin.on_invoke_tool = needs_approval, invoke
    return twin
