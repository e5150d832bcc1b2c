"""Supervised copies of agents. The originals are never changed."""

import copy
import weakref
from typing import Any, ClassVar

from agents import (
    Agent,
    FunctionTool,
    FunctionToolResult,
    Handoff,
    Model,
    RunContextWrapper,
    Tool,
    ToolsToFinalOutputResult,
)

from ..._model._errors import ReflexError
from ..._model._events import Completion
from .._shared.events import result_event
from .._shared.relays import Relays
from . import _items, _native_tools, _private, _tools
from ._chats import Chats
from ._model import wrapped
from ._timeouts import taken_over
from ._turn import CURRENT, open_turn

_NOT_FINAL = ToolsToFinalOutputResult(is_final_output=False)


class Cast:
    """The agents of one `supervise()` call, and what their runs share."""

    def __init__(self, relays: Relays) -> None:
        self.relays, self.chats = relays, Chats()
        self._copies: dict[int, tuple[weakref.ref[Agent[Any]], Agent[Any]]] = {}  # by id, since agents have no hash
        self._kinds: dict[type, type[Agent[Any]]] = {}

    def copy_of(self, agent: Agent[Any]) -> Agent[Any]:
        if id(agent) not in self._copies:
            twin, key = self._twin(agent), id(agent)
            # Kept before its handoffs are copied, since they may lead back here.
            self._copies[key] = weakref.ref(agent, lambda _: self._copies.pop(key, None)), twin
            self.adopt(twin)
            twin.tools = [self.tool(tool) for tool in twin.tools]
        return self._copies[id(agent)][1]

    def member(self, agent: Agent[Any]) -> Agent[Any]:
        return agent if isinstance(agent, Supervised) else self.copy_of(agent)

    def adopt(self, agent: Agent[Any]) -> None:
        """Wrap whatever is not wrapped yet. This runs before each request too, since agents get cloned and changed."""
        if isinstance(agent.model, Model):
            agent.model = wrapped(agent.model)
        agent.model_settings = taken_over(agent.model_settings)
        if agent.tool_use_behavior != "run_llm_again" and not isinstance(agent.tool_use_behavior, _JudgedOutput):
            agent.tool_use_behavior = _JudgedOutput(agent.tool_use_behavior)
        agent.handoffs = [self._handoff(target) for target in agent.handoffs]

    def tool(self, tool: Tool) -> Tool:
        if not isinstance(tool, FunctionTool):
            return _native_tools.gated(tool)
        if _tools.is_gated(tool):
            return tool
        twin = _tools.gated(tool)
        if agent := _private.agent_behind(tool):
            _private.point_at(twin, self.member(agent))
        return twin

    def _twin(self, agent: Agent[Any]) -> Agent[Any]:
        base = type(agent).__bases__[-1] if Supervised in type(agent).__bases__ else type(agent)
        if base not in self._kinds:  # on the class, so that `clone()` keeps it
            self._kinds[base] = type(base.__name__, (Supervised, base), {"dot_reflex_cast": self})
        return _private.copy_agent(agent, self._kinds[base])

    def _handoff(self, target: Agent[Any] | Handoff[Any, Any]) -> Agent[Any] | Handoff[Any, Any]:
        if isinstance(target, Agent):
            return self.member(target)
        if isinstance(target.on_invoke_handoff, _Redirected):
            return target
        twin = copy.copy(target)
        twin.on_invoke_handoff = _Redirected(self, target)
        if agent := _private.agent_behind(target):
            _private.point_at(twin, self.member(agent))
        return twin


class _Redirected:
    def __init__(self, cast: Cast, handoff: Handoff[Any, Any]) -> None:
        self.cast, self.handoff = cast, handoff

    async def __call__(self, context: RunContextWrapper[Any], arguments: str) -> Agent[Any]:
        return self.cast.member(await self.handoff.on_invoke_handoff(context, arguments))


class Supervised(Agent[Any]):
    """Mixed in ahead of the agent's own class."""

    dot_reflex_cast: ClassVar[Cast]

    async def get_all_tools(self, run_context: RunContextWrapper[Any]) -> list[Tool]:
        cast, turn = self.dot_reflex_cast, CURRENT.get()
        if turn:
            await turn.enter(self, run_context, cast.relays, cast.chats)
        cast.adopt(self)
        tools = [cast.tool(tool) for tool in await super().get_all_tools(run_context)]
        if (turn.relays if turn else cast.relays).settings.ask != "pause":
            return tools
        held = {held["call"]["tool"] for held in turn.held.values() if held["call"]} if turn else ()
        return [
            *(_tools.pausing(t, turn) if turn and isinstance(t, FunctionTool) and t.name in held else t for t in tools),
            _tools.QUESTION,
        ]

    async def get_system_prompt(self, run_context: RunContextWrapper[Any]) -> str | None:
        if open_turn() is None:  # the last step before a request, and one that only a real run takes
            raise ReflexError(
                f"{self.name} would run unsupervised: start it with agents.Runner, from a supervised agent, "
                "and call supervise() after any set_default_agent_runner()"
            )
        return await super().get_system_prompt(run_context)


class _JudgedOutput:
    """A `tool_use_behavior` under which a refusal is never the final output, and the final output is judged."""

    def __init__(self, behavior: Any) -> None:
        self.behavior = behavior

    async def __call__(
        self, context: RunContextWrapper[Any], results: list[FunctionToolResult]
    ) -> ToolsToFinalOutputResult:
        turn = open_turn()
        if turn is None:
            return await _private.final_output(self.behavior, results, context)
        by_id = {_items.field(_items.field(result.run_item, "raw_item"), "call_id"): result for result in results}
        real = [result for id, result in by_id.items() if id not in turn.refusals and not _items.is_question(id)]
        final = await _private.final_output(self.behavior, real, context)
        if not final.is_final_output:
            return final
        await turn.settle([{"call_id": id, "output": result.output} for id, result in by_id.items()])
        if turn.relay.halt is not None or turn.relay.waiting:
            return _NOT_FINAL
        text = result_event("", final.final_output).output
        verdict = await turn.relay.aobserve(Completion(text, agent=turn.agent.name))
        if verdict.directive == "proceed":
            turn.remember("", None)
            return final
        if verdict.directive in ("block", "switch"):
            turn.feedback.append(_items.user_message(verdict.message))
        return _NOT_FINAL
