"""Taking part in `Runner.run`: only there are a run's configuration, session, saved state and end all in view."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from agents import Agent, RunConfig, RunState, ToolErrorFormatterArgs
from agents import run as sdk
from agents.result import RunResultBase

from ...kit import StandIn, blocking, mixed, probe, resolved, setting
from . import _private
from ._agent import Supervised
from ._invocation import CURRENT, Invocation
from ._model import SupervisedProvider, wrapped
from ._model_call import without_timeout
from ._tools import RUNNING, Gate

_CLOSING: set[asyncio.Task[None]] = set()
_WITHOUT_A_RUNNER = (
    "a run cannot pause, an agent called as a tool is supervised only if you supervise it first, a chat is followed "
    "only by its history, and a model that is given by name or in a RunConfig is not steered, judged or halted"
)


def install_runner() -> bool:
    if not probe(sdk, "AgentRunner get_default_agent_runner set_default_agent_runner", _WITHOUT_A_RUNNER):
        return False
    if not isinstance(runner := sdk.get_default_agent_runner(), _Runner):
        sdk.set_default_agent_runner(mixed(_Runner, sdk.AgentRunner)(runner))
    return True


class _Runner:
    """Hands every run to the runner that was there before. One with no supervised agent goes to it untouched."""

    def __init__(self, inner: Any) -> None:
        self.inner = inner

    async def run(self, starting_agent: Agent[Any], input: Any, **options: Any) -> Any:
        start = _Start(starting_agent, input, options)
        try:
            with start.entered():
                result = await self.inner.run(start.agent, input, **start.options)
            start.note(result)
            return result
        finally:
            await start.close()

    def run_sync(self, starting_agent: Agent[Any], input: Any, **options: Any) -> Any:
        is_ours = _reaches_a_supervised_agent(starting_agent, input) or CURRENT.get()
        runner: Any = super() if is_ours else self.inner  # the SDK's own calls `run`
        return runner.run_sync(starting_agent, input, **options)

    def run_streamed(self, starting_agent: Agent[Any], input: Any, **options: Any) -> Any:
        start = _Start(starting_agent, input, options)
        with start.entered():
            result = self.inner.run_streamed(start.agent, input, **start.options)

        def finish(task: object) -> None:
            start.note(result)
            if start.invocation:
                blocking(start.invocation.close())  # done already, unless no model was asked
            if start.owns_provider:
                _CLOSING.add(closing := asyncio.ensure_future(start.close()))
                closing.add_done_callback(_CLOSING.discard)

        if start.invocation and result.run_loop_task:
            result.run_loop_task.add_done_callback(finish)
        return result


class _Start:
    """What one call of the runner is given in place of its caller's arguments."""

    def __init__(self, agent: Agent[Any], given: object, options: dict[str, Any]) -> None:
        self.caller = RUNNING.get()
        twin = _private.agent_behind(self.caller.tool) if self.caller else None
        if twin and twin.name == agent.name:  # `as_tool` starts the agent that it was made from, not the copy
            agent = twin
        self.agent, self.options, self.owns_provider = agent, options, False
        self.invocation: Invocation | None = None
        if not _reaches_a_supervised_agent(agent, given):
            return
        config = options.get("run_config") or {}
        if isinstance(config, dict):
            self.owns_provider, config = "model_provider" not in config, RunConfig(**config)
        config = _bare(config)
        self.invocation = Invocation(given if isinstance(given, RunState) else None, options, config)
        model, provider = wrapped(config.model), SupervisedProvider(config.model_provider)
        config = replace(config, model=model, model_provider=provider, tool_error_formatter=_Refusals(self.invocation))
        if config.model_settings and isinstance(agent, Supervised):  # otherwise the first requests are the SDK's alone
            config.model_settings = without_timeout(config.model_settings)
        self.options = options | {"run_config": config}

    @contextmanager
    def entered(self) -> Iterator[None]:
        """A run inside a tool or a guardrail is a conversation of its own, supervised or not."""
        with setting(CURRENT, self.invocation), setting(RUNNING, None):
            yield

    def note(self, result: RunResultBase) -> None:
        if self.caller:
            parent, call, _ = self.caller
            parent.suspended = [id for id in parent.suspended if id != call]
            if getattr(result, "interruptions", None):
                parent.suspended.append(call)
        if self.invocation:
            self.invocation.leave_stamp(result)
            results = result.tool_input_guardrail_results
            results[:] = [found for found in results if found.guardrail.get_name() != Gate.NAME]

    async def close(self) -> None:
        if self.invocation:
            await self.invocation.close()
            if self.owns_provider:  # the SDK closes only a provider that it made itself
                await self.invocation.config.model_provider.aclose()


def _reaches_a_supervised_agent(agent: Agent[Any], given: object) -> bool:
    agents, seen = [_private.agent_behind(given) or agent], set()
    while agents:
        if isinstance(found := agents.pop(), Supervised):
            return True
        if id(found) not in seen:
            seen.add(id(found))
            agents += filter(None, map(_private.agent_behind, getattr(found, "handoffs", ())))
    return False


@dataclass(eq=False)
class _Refusals:
    """A `tool_error_formatter` that gives the model the supervisor's words for a call that a person refused."""

    invocation: Invocation

    async def __call__(self, failure: ToolErrorFormatterArgs[Any]) -> str | None:
        theirs = self.invocation.config.tool_error_formatter
        message = await resolved(theirs(failure)) if theirs else None
        if message is None and failure.kind == "approval_rejected":
            return self.invocation.refusals.get(failure.call_id)
        return message


def _bare(config: RunConfig) -> RunConfig:
    """A sub-agent inherits its parent's configuration, wrappers and all."""
    if not isinstance(config.tool_error_formatter, _Refusals):
        return config
    theirs = config.tool_error_formatter.invocation.config.tool_error_formatter
    model, provider = StandIn.unwrapped(config.model), StandIn.unwrapped(config.model_provider)
    return replace(config, model=model, model_provider=provider, tool_error_formatter=theirs)
