"""Supervised copies of agents. The originals are never changed."""

import copy
from dataclasses import dataclass
from typing import Any, ClassVar

import agents
from agents import Agent, FunctionTool, FunctionToolResult, Handoff, RunContextWrapper, Tool, ToolsToFinalOutputResult

from ... import ReflexError, Supervisor
from ...kit import Links, field, resolved, text_of, unmixed
from . import _items, _native_tools, _private, _tools
from ._histories import HistoryAdapter
from ._invocation import BY_CONTEXT, CURRENT, Invocation, under_way
from ._model import wrapped
from ._model_call import without_timeout

_NOT_FINAL = ToolsToFinalOutputResult(is_final_output=False)


class Copies(HistoryAdapter):
    """The agents of one `supervise()` call."""

    def __init__(self, supervisor: Supervisor | None, *, has_runner: bool, can_resume: bool) -> None:
        super().__init__(supervisor, model=agents.Model, unable=() if has_runner and can_resume else ["pause"])
        self.has_runner = has_runner
        self._made: Links[Agent[Any]] = Links()

    def copy_of(self, agent: Agent[Any]) -> Agent[Any]:
        if twin := self._made.get(agent):
            return twin
        twin = copy.copy(agent)  # unlike `clone`, this keeps a subclass's attributes and never calls its constructor
        base = unmixed(Supervised, type(agent))
        twin.__class__ = type(base.__name__, (Supervised, base), {"dot_reflex_copies": self})  # so `clone` keeps it
        self._made.put(agent, twin)  # before its handoffs are copied, since they may lead back here
        self.adopt(twin)
        twin.tools = [self.tool(tool) for tool in twin.tools]
        return twin

    def member(self, agent: Agent[Any]) -> Agent[Any]:
        return agent if isinstance(agent, Supervised) else self.copy_of(agent)

    def adopt(self, agent: Agent[Any]) -> None:
        """Wrap whatever is not wrapped yet. This runs before each request too, since agents get cloned and changed."""
        agent.model, agent.model_settings = wrapped(agent.model), without_timeout(agent.model_settings)
        if agent.tool_use_behavior != "run_llm_again" and not isinstance(agent.tool_use_behavior, _JudgedOutput):
            agent.tool_use_behavior = _JudgedOutput(agent.tool_use_behavior)
        agent.handoffs = [self._handoff(target) for target in agent.handoffs]

    def tool(self, tool: Tool) -> Tool:
        if not isinstance(tool, FunctionTool):
            return _native_tools.gated(tool)
        return tool if _tools.is_gated(tool) else _private.repointed(_tools.gated(tool), self.member)

    def _handoff(self, target: Agent[Any] | Handoff[Any, Any]) -> Agent[Any] | Handoff[Any, Any]:
        if isinstance(target, Agent):
            return self.member(target)
        if isinstance(target.on_invoke_handoff, _Redirected):
            return target
        twin = copy.copy(target)
        twin.on_invoke_handoff = _Redirected(self, target)
        return _private.repointed(twin, self.member)


@dataclass(eq=False)
class _Redirected:
    copies: Copies
    handoff: Handoff[Any, Any]

    async def __call__(self, context: RunContextWrapper[Any], arguments: str) -> Agent[Any]:
        return self.copies.member(await self.handoff.on_invoke_handoff(context, arguments))


class Supervised(Agent[Any]):
    """Mixed in ahead of the agent's own class."""

    dot_reflex_copies: ClassVar[Copies]

    async def get_all_tools(self, run_context: RunContextWrapper[Any]) -> list[Tool]:
        copies = self.dot_reflex_copies
        if not copies.has_runner:  # this is the first public step of each request, in the task that runs its tools
            CURRENT.set(BY_CONTEXT.get(run_context) or Invocation(None, {}, agents.RunConfig()))
        if invocation := CURRENT.get():
            await invocation.enter(self, run_context, copies)
        copies.adopt(self)
        tools = [copies.tool(tool) for tool in await super().get_all_tools(run_context)]
        if not (invocation.adapter if invocation else copies).pauses:
            return tools
        return [*(_tools.pausing(tool, invocation) for tool in tools), _tools.QUESTION]

    async def get_system_prompt(self, run_context: RunContextWrapper[Any]) -> str | None:
        if under_way() is None:  # the last step before a request, and one that only a real run takes
            raise ReflexError(
                f"{self.name} would run unsupervised: start it with agents.Runner, from a supervised agent, "
                "and call supervise() after any set_default_agent_runner()"
            )
        return await super().get_system_prompt(run_context)


@dataclass(eq=False)
class _JudgedOutput:
    """A `tool_use_behavior` under which a refusal is never the final output, and the final output is judged."""

    behavior: Any

    async def __call__(
        self, context: RunContextWrapper[Any], results: list[FunctionToolResult]
    ) -> ToolsToFinalOutputResult:
        if (invocation := under_way()) is None:
            return await self._native(context, results)
        by_id = {field(field(result.run_item, "raw_item"), "call_id"): result for result in results}
        real = [result for id, result in by_id.items() if id not in invocation.refusals and not _items.is_question(id)]
        final = await self._native(context, real) if real else _NOT_FINAL
        if not final.is_final_output:
            return final
        await invocation.report_rest([{"call_id": id, "output": result.output} for id, result in by_id.items()])
        if invocation.conversation.must_stop:
            return _NOT_FINAL
        verdict = await invocation.conversation.judge_answer(text_of(final.final_output), invocation.agent.name)
        if verdict.directive == "proceed":
            invocation.remember("", None)
            return final
        if verdict.directive in ("block", "switch"):
            invocation.feedback.append(_items.user_message(verdict.message))
        return _NOT_FINAL

    async def _native(self, context: object, results: list[FunctionToolResult]) -> ToolsToFinalOutputResult:
        if callable(self.behavior):
            final: ToolsToFinalOutputResult = await resolved(self.behavior(context, results))
            return final
        names = field(self.behavior, "stop_at_tool_names") or ()
        for result in results:
            if (
                self.behavior == "stop_on_first_tool"
                or result.tool.name in names
                or result.tool.qualified_name in names
            ):
                return ToolsToFinalOutputResult(is_final_output=True, final_output=result.output)
        return _NOT_FINAL
