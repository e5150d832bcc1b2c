"""A tool call, from its verdict to its result."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any
from weakref import WeakSet

from google.adk.agents import Context
from google.adk.tools.base_tool import BaseTool

from ..._model._events import Approval, ToolResult
from .._shared.events import call_event, result_event
from ._interlude import pause_on
from ._model import ANSWER_TOOLS
from ._turn import CALLER, Lane

# ADK makes a context for each call, and calls the after-callbacks for blocked, paused and failed calls too.
_judged: WeakSet[Context] = WeakSet()
_settled: WeakSet[Context] = WeakSet()


async def judge(lane: Lane, tool: BaseTool, arguments: Mapping[str, Any], context: Context) -> dict[str, Any] | None:
    """What the model gets in place of a result, or None if the call may run."""
    if context in _judged or tool.name in ANSWER_TOOLS:
        return None
    _judged.add(context)
    call = call_event(_id(context), tool.name, arguments, annotations=_hints(tool), agent=context.agent_name)
    verdict = await lane.relay.aobserve(call)
    if verdict.question and context.tool_confirmation:  # ADK would run the call after a no as well
        await lane.relay.aobserve(Approval(verdict.question.id, context.tool_confirmation.confirmed))
        verdict = await lane.relay.aobserve(call)
    if verdict.directive == "proceed":
        CALLER.set(lane.relay.run.id)  # each call has a task of its own
        return None
    _settled.add(context)
    return pause_on(verdict.question, context) if verdict.question else {"error": verdict.message}


async def report(lane: Lane, tool: BaseTool, context: Context, result: object) -> None:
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
    await lane.relay.aobserve(event)


def _id(context: Context) -> str:
    return context.function_call_id or f"call-{id(context)}"


def _hints(tool: BaseTool) -> dict[str, Any] | None:
    hints = getattr(getattr(tool, "raw_mcp_tool", None), "annotations", None)
    return hints.model_dump(by_alias=True, exclude_none=True) if hints else None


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
