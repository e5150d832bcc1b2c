"""What this adapter uses of the SDK beyond its public API. Calls are held without any of it."""

import functools
import json
import weakref
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any, TypeVar

from agents import Agent, FunctionTool, Handoff, Model, ModelResponse, RunConfig, RunState, function_tool
from agents.tool_context import ToolContext

from ...kit import find, probe

Invoke = Callable[[ToolContext[Any], str], Awaitable[Any]]
_Leading = TypeVar("_Leading", Handoff[Any, Any], FunctionTool)
_PREPARATION, _APPROVALS = "agents.run_internal.turn_preparation", "agents.util._approvals"


def check() -> bool:
    """Warn of what this release takes away. True if a paused run can be resumed."""
    probe(_PREPARATION, "get_model_settings", "an alternate model gets the agent's own reasoning settings")
    probe(_APPROVALS, "evaluate_function_tool_approval", "a tool's own approval policy always asks beside a held call")
    probe(Model, "_cleanup_on_run_end _get_request_settings", "models' own defaults and clean-up may be skipped")
    probe(Handoff, "_agent_ref", "a run is supervised only if it starts at a supervised agent")
    probe(FunctionTool, "_agent_instance", "an agent called as a tool is supervised only if you supervise it first")
    invoker = function_tool(lambda: "", name_override="probe").on_invoke_tool
    probe(invoker, "_invoke_tool_impl", "a tool's exception is seen only as the SDK's stock sentence")
    return probe(RunState, "_model_responses _current_agent", "a run cannot pause")


def settings_for(alternate: str | Model, model: Model, agent: Agent[Any], config: RunConfig) -> Any:
    """The agent's settings as the SDK would resolve them for another model, whose defaults may differ."""
    resolve = find(f"{_PREPARATION}:get_model_settings")
    return resolve(agent, replace(config, model=alternate), model, has_tools=True) if resolve else agent.model_settings


def wrap_invocation(tool: FunctionTool, wrap: Callable[[Invoke], Invoke]) -> None:
    """Wrap inside the SDK's own error handling, where a tool's exception has not yet become a stock sentence."""
    invoker: Any = tool.on_invoke_tool
    if hasattr(invoker, "_invoke_tool_impl"):
        invoker._invoke_tool_impl = functools.wraps(invoker._invoke_tool_impl)(wrap(invoker._invoke_tool_impl))
    else:
        tool.on_invoke_tool = wrap(invoker)


async def asks_for_approval(tool: FunctionTool, context: object, arguments: Any, id: str) -> bool:
    """The tool's own policy, with the SDK's check that it is shown the arguments that would really be used."""
    if evaluate := find(f"{_APPROVALS}:evaluate_function_tool_approval"):
        return bool((await evaluate(tool, context, json.dumps(arguments), id)).outcome == "require_approval")
    return bool(tool.needs_approval)


def agent_behind(thing: object) -> Agent[Any] | None:
    """The agent that a handoff leads to, a tool runs or a state goes on with, where the SDK knows it ahead of time."""
    if reference := getattr(thing, "_agent_ref", None):
        thing = reference()
    found = getattr(thing, "_agent_instance", None) or getattr(thing, "_current_agent", thing)
    return found if isinstance(found, Agent) else None


def repointed(thing: _Leading, convert: Callable[[Agent[Any]], Agent[Any]]) -> _Leading:
    """A saved `RunState` finds its agents through these."""
    agent = agent_behind(thing)
    if agent and isinstance(thing, Handoff):
        thing._agent_ref = weakref.ref(convert(agent))
    elif agent and isinstance(thing, FunctionTool):
        thing._agent_instance = convert(agent)
    return thing


def responses_of(state: RunState[Any]) -> list[ModelResponse]:
    return getattr(state, "_model_responses", [])
