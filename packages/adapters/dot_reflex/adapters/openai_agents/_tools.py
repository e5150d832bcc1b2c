"""Function tools, which include MCP tools and agents called as tools: judged before they run, reported after."""

import copy
from contextvars import ContextVar
from typing import Any, NamedTuple

from agents import (
    FunctionTool,
    RunContextWrapper,
    ToolGuardrailFunctionOutput,
    ToolInputGuardrail,
    ToolInputGuardrailData,
)
from agents.tool_context import ToolContext

from ..._model._errors import ReflexError
from ..._model._events import ToolCall
from .._shared.events import call_event, result_event
from . import _items, _private
from ._turn import Turn, open_turn


class Running(NamedTuple):
    turn: Turn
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


def call_to(tool: FunctionTool, id: str, arguments: str, turn: Turn) -> ToolCall:
    hints = tool.mcp_annotations
    annotations = hints.model_dump(mode="json", by_alias=True, exclude_none=True) if hints else None
    return call_event(id, tool.name, arguments, annotations=annotations, agent=turn.agent.name)


class Gate(ToolInputGuardrail[Any]):
    """A guardrail's refusal skips the tool's hooks and its output schema, as a refusal should."""

    NAME = "dot-reflex"

    def __init__(self, tool: FunctionTool) -> None:
        async def judge(data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
            if (turn := open_turn()) is None:
                return ToolGuardrailFunctionOutput.allow()
            call = call_to(tool, data.context.tool_call_id, data.context.tool_arguments, turn)
            # With `pre_approval_tool_input_guardrails` this also runs just ahead of a pause.
            verdict = await turn.admit(call, can_wait=call.id in turn.held)
            if verdict.directive in ("proceed", "pause"):
                return ToolGuardrailFunctionOutput.allow()
            return ToolGuardrailFunctionOutput.reject_content(verdict.message)

        super().__init__(judge, self.NAME)


def is_gated(tool: FunctionTool) -> bool:
    return any(isinstance(guardrail, Gate) for guardrail in tool.tool_input_guardrails or ())


def gated(tool: FunctionTool) -> FunctionTool:
    """A copy that reports to whichever turn it runs in."""
    twin = copy.copy(tool)
    twin.tool_input_guardrails = [Gate(tool), *(tool.tool_input_guardrails or ())]

    def reporting(invoke: _private.Invoke) -> _private.Invoke:
        async def run(context: ToolContext[Any], arguments: str) -> Any:
            turn = open_turn()
            return await (_run(turn, twin, invoke, context, arguments) if turn else invoke(context, arguments))

        return run

    _private.wrap_invocation(twin, reporting)
    return twin


async def _run(
    turn: Turn, tool: FunctionTool, invoke: _private.Invoke, context: ToolContext[Any], arguments: str
) -> Any:
    id, agent = context.tool_call_id, turn.agent.name
    if id not in turn.allowed:
        raise ReflexError(f"{tool.name} was not run: it waits for a person's approval")
    turn.unsettled[id] = "timeout"  # as it is if the SDK cancels it
    running = RUNNING.set(Running(turn, id, tool))
    try:
        output = await invoke(context, arguments)
    except Exception as error:
        await turn.report(result_event(id, error, agent=agent))
        raise
    finally:
        RUNNING.reset(running)
    if tool.tool_output_guardrails:
        turn.unsettled[id] = "ok"  # reported as the guardrails leave it, so that no steer quotes what they hid
    elif id not in turn.suspended:
        is_content = isinstance(output, list) or _items.field(output, "type")
        await turn.report(result_event(id, _items.content_text(output) if is_content else output, agent=agent))
    return output


def pausing(tool: FunctionTool, turn: Turn) -> FunctionTool:
    """A copy, for one request, that asks for approval of the calls that the turn holds."""

    async def needs_approval(context: RunContextWrapper[Any], arguments: dict[str, Any], id: str) -> bool:
        return id in turn.held or await _private.asks_for_approval(tool, context, arguments, id)

    async def invoke(context: ToolContext[Any], arguments: str) -> Any:
        return await tool.on_invoke_tool(context, arguments)

    twin = copy.copy(tool)
    # Behind a plain function, or the SDK would pause, unasked, every call whose arguments validation alters.
    twin.needs_approval, twin.on_invoke_tool = needs_approval, invoke
    return twin
