"""The plugin, which ADK calls for every agent and tool of an app."""

import asyncio
import copy
import weakref
from typing import Any

from google.adk.agents import BaseAgent, Context, InvocationContext, LlmAgent
from google.adk.events import Event
from google.adk.models.llm_request import LlmRequest
from google.adk.models.llm_response import LlmResponse
from google.adk.plugins import BasePlugin
from google.adk.tools.agent_tool import AgentTool
from google.adk.tools.base_tool import BaseTool

from ... import Supervisor
from ...kit import Adapter, warn
from ._agent import branch_in, view_of
from ._interlude import is_interlude, play, spoken
from ._invocation import Branch, Invocation
from ._private import running
from ._tools import judge, report

_NAME = "dot_reflex"


class ReflexPlugin(BasePlugin):
    def __init__(self, adapter: Adapter, root: object) -> None:
        super().__init__(_NAME)
        self.adapter, self._root = adapter, root
        self._invocations: dict[tuple[str, int], Invocation] = {}
        self._latest: weakref.WeakValueDictionary[tuple[str, str, str], Invocation] = weakref.WeakValueDictionary()

    def __deepcopy__(self, memo: object) -> "ReflexPlugin":
        return self

    def carried_by(self, agent: BaseAgent, *, replace: bool = False) -> BaseAgent:
        """A copy of the agent that brings this plugin to whichever runner runs it."""
        carrier = agent.clone()
        waiting = [carrier]
        while waiting:  # a later turn of a chat starts at the agent that spoke last
            member = waiting.pop()
            waiting += member.sub_agents
            callbacks = member.canonical_before_agent_callbacks
            others = [callback for callback in callbacks if not isinstance(callback, _Joining)]
            if replace or len(others) == len(callbacks):
                member.before_agent_callback = [_Joining(self), *others]
        return carrier

    async def before_run_callback(self, *, invocation_context: InvocationContext) -> None:
        await self._open(invocation_context)

    async def after_run_callback(self, *, invocation_context: InvocationContext) -> None:
        if invocation := self._invocations.pop(_key(invocation_context), None):
            try:
                await invocation.finish()
            finally:
                await invocation.end()

    async def on_run_error_callback(self, *, invocation_context: InvocationContext, error: Exception) -> None:
        if invocation := self._invocations.pop(_key(invocation_context), None):
            await invocation.end()

    async def on_event_callback(self, *, invocation_context: InvocationContext, event: Event) -> None:
        if not event.partial and (invocation := self._invocations.get(_key(invocation_context))):
            invocation.pass_on(invocation_context, event)

    async def before_agent_callback(self, *, agent: BaseAgent, callback_context: Context) -> None:
        adk = running(callback_context)
        invocation = await self._invocation(adk)
        if not isinstance(agent, LlmAgent):
            adk.end_invocation |= invocation.is_halted
            return
        if agent.code_executor:
            warn(f"the code executor of {agent.name} is not supervised")
        if adk.live_request_queue or (adk.run_config and adk.run_config.support_cfc):
            warn("in a live session only tool calls are supervised")
        adk.agent = view_of(agent, await invocation.branch_of(adk))

    async def before_model_callback(self, *, callback_context: Context, llm_request: LlmRequest) -> LlmResponse | None:
        adk, branch = running(callback_context), await self._branch(callback_context)
        await (await self._invocation(adk)).note_compaction(adk, branch)
        if branch_in(adk):
            return None
        llm_request.contents = branch.conversation.weave(
            llm_request.contents, spoken
        )  # all that can be done with no view
        return LlmResponse(content=spoken(branch.conversation.halt, "model")) if branch.conversation.halt else None

    async def on_model_error_callback(
        self, *, callback_context: Context, llm_request: LlmRequest, error: BaseException
    ) -> None:
        await self._close_if_cancelled(callback_context, error)

    async def before_tool_callback(
        self, *, tool: BaseTool, tool_args: dict[str, Any], tool_context: Context
    ) -> dict[str, Any] | None:
        if is_interlude(tool.name, tool_context.function_call_id):
            return await play(await self._branch(tool_context), tool_args, tool_context)
        if branch_in(running(tool_context)) and tool_context.node is None:
            return None  # judged after the user's own callbacks
        return await judge(await self._branch(tool_context), tool, tool_args, tool_context)

    async def after_tool_callback(
        self, *, tool: BaseTool, tool_args: dict[str, Any], tool_context: Context, result: dict[str, Any]
    ) -> dict[str, Any] | None:
        if is_interlude(tool.name, tool_context.function_call_id):
            return result  # the user's callbacks know only the user's tools
        branch = await self._branch(tool_context)
        refusal = await judge(branch, tool, tool_args, tool_context)  # only now, if a callback answered for the tool
        await report(branch, tool, tool_context, result)
        return refusal

    async def on_tool_error_callback(
        self, *, tool: BaseTool, tool_args: dict[str, Any], tool_context: Context, error: BaseException
    ) -> None:
        await report(await self._branch(tool_context), tool, tool_context, error)
        await self._close_if_cancelled(tool_context, error)

    async def _close_if_cancelled(self, context: Context, error: BaseException) -> None:
        if isinstance(error, asyncio.CancelledError):  # no run callback follows
            await (await self._invocation(running(context))).close()

    async def _open(self, adk: InvocationContext) -> Invocation:
        session = adk.session
        chat = session.app_name, session.user_id, session.id
        invocation = self._latest[chat] = Invocation(
            self.adapter, adk, self._root, self._covered, self._latest.get(chat)
        )
        await invocation.open(adk)
        self._invocations[_key(adk)] = invocation
        weakref.finalize(session, self._invocations.pop, _key(adk), None)
        return invocation

    async def _invocation(self, adk: InvocationContext) -> Invocation:
        return self._invocations.get(_key(adk)) or await self._open(adk)

    async def _branch(self, context: Context) -> Branch:
        adk = running(context)
        return branch_in(adk) or await (await self._invocation(adk)).branch_of(adk)

    def _covered(self, tool: BaseTool) -> BaseTool:
        """An `AgentTool` that keeps the app's plugins out is supervised all the same."""
        if isinstance(tool, AgentTool) and not tool.include_plugins:
            tool = copy.copy(tool)
            tool.agent = self.carried_by(tool.agent)
        return tool


class _Joining:
    """An agent's first callback. A plugin that the runner already has comes before this one."""

    def __init__(self, plugin: ReflexPlugin) -> None:
        self.plugin, self.__name__ = plugin, _NAME

    async def __call__(self, callback_context: Context) -> None:
        adk = running(callback_context)
        manager = adk.plugin_manager
        if manager.get_plugin(_NAME) is None:
            manager.plugins = [self.plugin, *manager.plugins]
        plugin, agent = manager.get_plugin(_NAME), adk.agent
        assert isinstance(plugin, ReflexPlugin) and isinstance(agent, BaseAgent)
        if self.plugin.adapter.chosen and self.plugin.adapter.settings != plugin.adapter.settings:
            fault = f"the settings of {agent.name} are not used, since its app or root agent has others"
            warn(f"{fault}. Give both the same Supervisor.")
        await plugin.before_agent_callback(agent=agent, callback_context=callback_context)


def supervisor_of(agent: object) -> Supervisor | None:
    """The one that `supervise` was given for this agent."""
    callbacks = agent.canonical_before_agent_callbacks if isinstance(agent, BaseAgent) else ()
    return next((each.plugin.adapter.chosen for each in callbacks if isinstance(each, _Joining)), None)


def _key(adk: InvocationContext) -> tuple[str, int]:
    """A resumed invocation has the id of the paused one, but its own copy of the session."""
    return adk.invocation_id, id(adk.session)
