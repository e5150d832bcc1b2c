"""A tool call, from its verdict to its result."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any
from weakref import WeakSet

from google.adk.agents import Context
from google.adk.tools.base_tool import BaseTool

from ... import ToolResult
from ...kit import CALLER, LAPSED, call_event, field, result_event
from ._interlude import pass_answer_on, pause_on
from ._invocation import Branch
from ._model_call import ANSWER_TOOLS

# ADK makes a context for each call, and calls the after-callbacks for blocked, paused and failed calls too.
_judged: WeakSet[Context] = WeakSet()
_settled: WeakSet[Context] = WeakSet()


async def judge(
    branch: Branch, tool: BaseTool, args: Mapping[str, Any], tool_context: Context
) -> dict[str, Any] | None:
    """What the model gets in place of a result, or None if the call may run."""
    context = tool_context  # ADK calls its callbacks by these names
    if context in _judged or tool.name in ANSWER_TOOLS:
        return None
    _judged.add(context)
    hints = field(field(tool, "raw_mcp_tool"), "annotations")
    call = call_event(_id(context), tool.name, args, annotations=hints, agent=context.agent_name)
    has_lapsed = await pass_answer_on(branch, context) is LAPSED  # ADK would run the call after a no as well
    verdict = LAPSED if has_lapsed else await branch.conversation.observe(call)
    if verdict.directive == "proceed":
        CALLER.set(branch.conversation.run.id)  # each call has a task of its own
        return None
    _settled.add(context)
    return pause_on(verdict.question, context) if verdict.question else {"error": verdict.message}


async def report(branch: Branch, tool: BaseTool, context: Context, result: object) -> None:
    """`result` is what the tool returned or raised."""
    actions = context.actions
    if context in _settled or context not in _judged:
        return
    if actions.requested_tool_confirmations or actions.requested_auth_configs:
        return  # the tool's own pause: the call comes again
    _settled.add(context)
    event = _result(_id(context), result, context.agent_name)
    if context.tool_confirmation and not context.tool_confirmation.confirmed:
        event = replace(event, status="blocked")
    elif tool.is_long_running and event.status is None:
        event = replace(event, status="running")
    await branch.conversation.observe(event)


def _id(context: Context) -> str:
    return context.function_call_id or f"call-{id(context)}"


def _result(id: str, result: object, agent: str) -> ToolResult:
    """ADK's tools report a failure in a dictionary, and MCP tools give their text in blocks."""
    if not isinstance(result, dict):
        return result_event(id, result, agent=agent)
    failed = bool(result.get("error") or result.get("isError")) or result.get("status") == "error"
    blocks = result.get("content") if "isError" in result else None
    if isinstance(blocks, list) and (texts := [str(b["text"]) for b in blocks if isinstance(b, dict) and "text" in b]):
        return result_event(id, "\n".join(texts), failed=failed, agent=agent)
    event = result_event(id, result, agent=agent)
    return replace(event, status="error") if failed and event.exit_code is None else event
