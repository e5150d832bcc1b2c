"""Every use of AutoGen's private attributes. It has no hooks, and no public way into an agent or team once built."""

import asyncio
import copy
from collections.abc import Awaitable, Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import Any, Literal

from autogen_agentchat.agents import AssistantAgent, CodeExecutorAgent, MessageFilterAgent, SocietyOfMindAgent
from autogen_agentchat.messages import BaseChatMessage, MessageFactory, StopMessage, StructuredMessage
from autogen_agentchat.teams import BaseGroupChat, GraphFlow, MagenticOneGroupChat
from autogen_agentchat.tools import AgentTool, TeamTool
from autogen_core import FunctionCall, SingleThreadedAgentRuntime
from autogen_core.model_context import ChatCompletionContext
from autogen_core.models import FunctionExecutionResult
from autogen_core.tools import StaticStreamWorkbench, StaticWorkbench

from ...kit import probe
from ._screen import Item
from ._state import SOURCE

Interruption = Literal["halt", "pause"] | None
# A result, and the exception that it stands for.
Execute = Callable[[], Awaitable[tuple[FunctionExecutionResult, Exception | None]]]
_RAISED: ContextVar[Exception | None] = ContextVar("dot_reflex_raised", default=None)  # each call has its own task
_Convert = Callable[[Any], Any]

_WITH_CLIENTS = AssistantAgent | CodeExecutorAgent | SocietyOfMindAgent
# Without these, calls could not be held.
_NEEDED: dict[type, str] = {
    AssistantAgent: "_execute_tool_call",
    SocietyOfMindAgent: "_team",
    MessageFilterAgent: "_wrapped_agent",
    BaseGroupChat: "_participants _initialized _embedded_runtime _runtime _output_message_queue",
}
_APART = "an agent called as a tool is supervised only if you supervise it first"
_UNSTOPPED = "a team cannot pause, and a halt ends it with an error"
# By use: what has the names, the names, and what is lost without them.
_USED: dict[str, tuple[Any, str, str]] = {
    "client": (_WITH_CLIENTS, "_model_client", "its model is not steered, switched or counted, and it cannot pause"),
    "handoffs": (AssistantAgent, "_handoffs", "a handoff is judged like any other call"),
    "memory": (AssistantAgent, "_memory", "memories are added again when an answer is sent back"),
    "typed": (AssistantAgent, "_output_content_type", "it cannot pause"),
    "workbench": (AssistantAgent, "_workbench", f"an exception is seen only as text, and {_APART}"),
    "tools": (StaticWorkbench, "_tools _format_errors", f"an exception is seen only as text, and {_APART}"),
    "runner": (AgentTool | TeamTool, "_task_runner", _APART),
    "messages": (BaseGroupChat, "_message_factory", "it cannot pause"),
    "manager": (BaseGroupChat, "_create_group_chat_manager_factory _base_group_chat_manager_class", _UNSTOPPED),
}
_USED_OF_MANAGERS: dict[type, str] = {
    BaseGroupChat: "_apply_termination_condition _signal_termination _current_turn _termination_condition",
    GraphFlow: "_reset_execution_state",
    MagenticOneGroupChat: "_orchestrate_step",
}


def has(thing: object, use: str) -> bool:
    kind, names, lost = _USED[use]
    kinds = getattr(kind, "__args__", [kind])  # AutoGen's classes are protocols, for which `isinstance` is slow
    return any(map(type(thing).__mro__.__contains__, kinds)) and probe(thing, names, lost)


def check(thing: object) -> None:
    """Fail, or warn of what this release takes away."""
    for kind, names in _NEEDED.items():
        if isinstance(thing, kind):
            probe(thing, names)
    for use in _USED:
        has(thing, use)


def can_stop(team: Any) -> bool:
    needed = (names for kind, names in _USED_OF_MANAGERS.items() if isinstance(team, kind))
    return has(team, "manager") and probe(team._base_group_chat_manager_class, " ".join(needed), _UNSTOPPED)


def can_resume(thing: object) -> bool:
    if isinstance(thing, BaseGroupChat):
        return can_stop(thing) and has(thing, "messages")
    return not isinstance(thing, AssistantAgent) or (has(thing, "client") and has(thing, "typed"))


def client_of(agent: Any) -> Any:
    return agent._model_client if has(agent, "client") else None


def set_client(agent: Any, client: object) -> None:
    agent._model_client = client


def steered_context(agent: object) -> ChatCompletionContext | None:
    """The history that this agent's model is shown, if there is one."""
    return agent.model_context if isinstance(agent, AssistantAgent | CodeExecutorAgent) and client_of(agent) else None


def handoff_names(agent: Any) -> Collection[str]:
    return list(agent._handoffs) if has(agent, "handoffs") else ()


def memory_withheld(agent: Any, is_withheld: bool) -> AbstractContextManager[None]:
    """An agent adds its memories to its history each time that it is entered, and a turn needs them once."""
    return _without_memory(agent) if is_withheld and has(agent, "memory") and agent._memory else nullcontext()


@contextmanager
def _without_memory(agent: Any) -> Iterator[None]:
    memory, agent._memory = agent._memory, None
    try:
        yield
    finally:
        agent._memory = memory


def load_message(speaker: Any, data: Mapping[str, Any]) -> BaseChatMessage:
    factory = speaker._message_factory if isinstance(speaker, BaseGroupChat) else MessageFactory()
    kinds = list(getattr(speaker, "produced_message_types", ()))
    if isinstance(speaker, AssistantAgent) and speaker._output_content_type:
        kinds.append(StructuredMessage.__class_getitem__(speaker._output_content_type))
    for kind in kinds:
        if not factory.is_registered(kind):
            factory.register(kind)
    message = factory.create(data)
    assert isinstance(message, BaseChatMessage)
    return message


def has_run(team: BaseGroupChat) -> bool:
    return team._initialized


def parts_of(thing: object) -> list[Any]:
    """The agents and teams that speak for this one."""
    if isinstance(thing, BaseGroupChat):
        return list(thing._participants)
    if isinstance(thing, SocietyOfMindAgent):
        return [thing._team]
    return [thing._wrapped_agent] if isinstance(thing, MessageFilterAgent) else []


def set_parts(thing: object, parts: list[Any]) -> None:
    """Give a copy parts of its own."""
    if isinstance(thing, BaseGroupChat):
        thing._participants, thing._output_message_queue = parts, asyncio.Queue()
        if thing._embedded_runtime:
            thing._runtime = SingleThreadedAgentRuntime(ignore_unhandled_exceptions=False)
    elif isinstance(thing, SocietyOfMindAgent):
        [thing._team] = parts
    elif isinstance(thing, MessageFilterAgent):
        [thing._wrapped_agent] = parts


def copy_workbenches(agent: Any, convert: _Convert) -> None:
    """Give a copy workbenches that keep the type of an exception, with each agent or team among the tools converted."""

    def tool_for(tool: Any) -> Any:
        if has(tool, "runner"):
            tool = copy.copy(tool)
            tool._task_runner = convert(tool._task_runner)
        return tool

    def workbench_for(workbench: Any) -> Any:
        if not has(workbench, "tools"):
            return workbench
        tools = workbench._tools
        has_sub_agents = any(isinstance(tool, AgentTool | TeamTool) for tool in tools)
        if not has_sub_agents and type(workbench) not in (StaticWorkbench, StaticStreamWorkbench):
            return workbench

        def format_errors(error: Exception) -> Any:
            _RAISED.set(error)
            return type(workbench)._format_errors(made, error)

        made = copy.copy(workbench)
        made._tools, made._format_errors = [*map(tool_for, tools)] if has_sub_agents else tools, format_errors
        return made

    agent._workbench = [workbench_for(workbench) for workbench in agent._workbench]


class CallHook:
    """Sees every call of an `AssistantAgent`. A workbench would miss handoffs, unknown tools and bad arguments."""

    @staticmethod
    async def around_call(call: FunctionCall, execute: Execute) -> FunctionExecutionResult:
        raise NotImplementedError

    @classmethod
    async def _execute_tool_call(
        cls, tool_call: FunctionCall, **options: Any
    ) -> tuple[FunctionCall, FunctionExecutionResult]:
        native: Any = super()

        async def execute() -> tuple[FunctionExecutionResult, Exception | None]:
            _RAISED.set(None)
            _, result = await native._execute_tool_call(tool_call=tool_call, **options)
            return result, _RAISED.get()

        try:
            return tool_call, await cls.around_call(tool_call, execute)
        except BaseException:
            options["stream"].put_nowait(None)  # the end of the batch, which the agent would wait for for ever
            raise


class ManagerHook:
    """Stops a team between two speakers. A termination condition would lose its place in a graph and its counts."""

    stopped_by = ""  # the conditions that last stopped the team
    starts_afresh = False  # a new task follows a pause
    late_response: Sequence[Item] = ()  # a member's turn, which the next task stands for

    def interruption(self) -> Interruption:
        raise NotImplementedError

    def _create_group_chat_manager_factory(self, *arguments: Any, **options: Any) -> Callable[[], Any]:
        native: Any = super()
        factory = native._create_group_chat_manager_factory(*arguments, **options)
        return (lambda: self._hooked(factory())) if can_stop(self) else factory

    def _hooked(self, manager: Any) -> Any:
        apply, signal = manager._apply_termination_condition, manager._signal_termination
        step = getattr(manager, "_orchestrate_step", None)

        async def rewind() -> None:
            manager._current_turn = 0
            if manager._termination_condition:
                await manager._termination_condition.reset()
            if isinstance(self, GraphFlow):
                manager._reset_execution_state()

        async def stops() -> bool:
            if interruption := self.interruption():
                if interruption == "halt":
                    await rewind()
                await signal(StopMessage(content=interruption, source=SOURCE))
            return bool(interruption)

        async def apply_condition(delta: Sequence[Item], increment_turn_count: bool = False) -> bool:
            late, self.late_response = self.late_response, ()
            if self.starts_afresh:
                self.starts_afresh = False
                await rewind()
            return await stops() or bool(await apply(late or delta, increment_turn_count or bool(late)))

        async def signal_termination(message: StopMessage) -> None:
            self.stopped_by = message.source
            await signal(message)

        async def orchestrate(*arguments: Any, **options: Any) -> None:
            if step and not await stops():
                await step(*arguments, **options)

        manager._apply_termination_condition, manager._signal_termination = apply_condition, signal_termination
        manager._orchestrate_step = orchestrate
        return manager
