"""Reporting one response of the model, before the SDK acts on it."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from agents import FunctionTool, Handoff, ModelResponse, Tool

from ..._model._events import Approval, Completion, Message, ToolCall, ToolResult
from ..._model._verdicts import Verdict
from .._shared.events import call_event, text_of
from . import _items, _tools
from ._items import field
from ._turn import Turn

# What the SDK carries out on this machine; a response that has none of these is a final answer.
_LOCAL = {"function_call", "custom_tool_call", "shell_call", "local_shell_call", "apply_patch_call", "computer_call"}
# What the provider has already done: the tool's name, and the fields with its arguments and its output.
_HOSTED = {
    "web_search_call": ("web_search", "action", "results"),
    "file_search_call": ("file_search", "queries", "results"),
    "code_interpreter_call": ("code_interpreter", "code", "outputs"),
    "mcp_call": (None, "arguments", "output"),
    "shell_call": ("shell", "action", "output"),
}


async def judge(
    turn: Turn, response: ModelResponse, tools: list[Tool], handoffs: list[Handoff], shown: bool
) -> Verdict:
    """The verdict on the response as a whole. A call that a tool's own gate can hold never refuses it."""
    done = {field(item, "call_id"): item for item in response.output if item.type.endswith("_output")}
    calls = [item for item in response.output if item.type in _LOCAL and field(item, "call_id") not in done]
    for item in response.output:
        if item.type in _HOSTED and item not in calls:
            await _report_hosted(turn, item, done.get(field(item, "call_id"), item))
    said = _items.said_by("assistant", response.output)
    if not calls and not any(item.type == "mcp_approval_request" for item in response.output):
        if not said and any(item.type != "reasoning" for item in response.output):
            return Verdict()  # only hosted tools ran, and the SDK asks the model again
        answer = Completion(said[-1] if said else "", delivered=shown or None, agent=turn.agent.name)
        return await turn.relay.aobserve(answer)
    if narration := "\n".join(said).strip():
        await turn.relay.aobserve(Message("agent", narration, agent=turn.agent.name))
    for call in _ungated(turn, calls, handoffs):
        verdict = await turn.relay.aobserve(call)
        if verdict.directive != "proceed":
            return verdict
        turn.unsettled[call.id] = "ok"
    if turn.relays.settings.ask == "pause":
        await _hold_calls(turn, calls, tools)
    return Verdict()


def _ungated(turn: Turn, calls: Sequence[Any], handoffs: list[Handoff]) -> Iterator[ToolCall]:
    """Handoffs and computer actions have no hook that can refuse them, so the response itself is held."""
    names = {handoff.tool_name for handoff in handoffs}
    for item in calls:
        if item.type == "computer_call":
            action = item.model_dump(mode="json", include={"action", "actions"}, exclude_none=True)
            yield call_event(item.call_id, "computer", action, agent=turn.agent.name)
        elif item.type == "function_call" and item.name in names:
            # Its name would read as a transfer of money, and a second one as a duplicate.
            yield replace(call_event(item.call_id, item.name, item.arguments, agent=turn.agent.name), effect="unknown")


async def _hold_calls(turn: Turn, calls: Sequence[Any], tools: list[Tool]) -> None:
    """The SDK takes its tools from the list that the model was given, so a tool that must pause is swapped there."""
    for item in calls:
        if item.type != "function_call":
            continue
        name = ".".join(filter(None, (field(item, "namespace"), field(item, "name"))))
        for index, tool in enumerate(tools):
            if not (isinstance(tool, FunctionTool) and name in (tool.qualified_name, f"{tool.name}.{tool.name}")):
                continue
            if await turn.preview(_tools.call_to(tool, item.call_id, item.arguments, turn)):
                tools[index] = _tools.pausing(tool, turn)


async def _report_hosted(turn: Turn, item: Any, outcome: Any) -> None:
    name, arguments, output = _HOSTED[item.type]
    given = item.model_dump(mode="json", exclude_none=True).get(arguments)
    call = call_event(item.id or item.call_id, name or item.name, given, agent=turn.agent.name)
    verdict = await turn.relay.aobserve(call, preview=True)
    if verdict.directive != "proceed":
        warnings.warn(f"dot-reflex: {call.tool} ran at the provider, where it cannot be blocked", stacklevel=1)
    if verdict.question and verdict.directive == "pause":
        await turn.relay.aobserve(Approval(verdict.question.id, False))
    values = outcome.model_dump(mode="json", exclude_none=True)
    failed = "error" in values or values.get("status") == "failed"
    text = text_of(values.get("error") or values.get(output))
    await turn.relay.aobserve(ToolResult(call.id, text, status="error" if failed else None, agent=call.agent))
