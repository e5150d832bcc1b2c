"""What this adapter uses or overrides of CrewAI beyond its public names. Calls are held without any of it."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from copy import copy
from dataclasses import replace
from typing import Any

from crewai import LLM, Agent, BaseLLM, Crew, Task
from crewai.agents.agent_executor import AgentExecutor
from crewai.events import event_context
from crewai.llms.base_llm import LLMCallBlockedError, llm_call_context
from crewai.utilities import agent_utils
from crewai_core.printer import PRINTER

from ...kit import probe, setting

_STALE_INPUTS = "a crew must not be kicked off twice at once with different inputs"
_ANSWER_TOOLS = "the result of a result_as_answer tool ends its task, even if it is a refusal"
_LOST = (
    (BaseLLM, "_emit_stream_chunk_event", "an answer that was held is not streamed"),
    (BaseLLM, "_effective_stream", "only a model made with stream=True is known to stream"),
    (BaseLLM, "_track_token_usage_internal", "tokens are not counted"),
    (LLM, "_resolve_route", "an alternate keeps the agent's key only if its name has the provider in front"),
    (Crew, "_interpolate_inputs", _STALE_INPUTS),
    (Task, "_original_description", _STALE_INPUTS),
    (Agent, "_original_role", _STALE_INPUTS),
    (AgentExecutor, "_tool_call_counts", "CrewAI may force an answer before the model has acted on a steer"),
    (AgentExecutor, "_setup_native_tools", _ANSWER_TOOLS),
    (agent_utils, "_setup_before_llm_call_hooks", "your hooks do not see the request that sends an answer back"),
    (event_context, "_event_context_config", "CrewAI warns of unpaired events after a halt or a pause"),
)


def check() -> bool:
    """Warn of what this release takes away. True if a paused kickoff can be resumed."""
    for owner, name, lost in _LOST:
        probe(owner, name, lost)
    return probe(Crew, "_get_execution_start_index", "a run cannot pause")


def notes_on(thing: object) -> dict[str, Any]:
    """Pydantic's private attributes: copied with the object, and left out of dumps and checkpoints."""
    return getattr(thing, "__pydantic_private__", None) or {}


def copy_with_templates(crew: Crew) -> Crew:
    """`Crew.copy` keeps the text that the last inputs gave, and forgets the placeholders."""
    spare = crew.copy()
    parts = [[*each.agents, *each.tasks, each.manager_agent] for each in (crew, spare)]
    for old, new in zip(*parts, strict=True):
        notes_on(new).update({name: kept for name, kept in notes_on(old).items() if name.startswith("_original_")})
    return spare


def is_served_like(name: str, llm: BaseLLM) -> bool:
    """Whether CrewAI takes this model name to the provider that `llm` uses, through the same client."""
    route = LLM._resolve_route(name, {}) if hasattr(LLM, "_resolve_route") else None
    return bool(route and route.native_class and isinstance(llm, route.native_class) and route.provider == llm.provider)


def is_streaming(llm: BaseLLM) -> bool:
    return bool(llm._effective_stream() if hasattr(llm, "_effective_stream") else llm.stream)


def can_hold_chunks(llm: BaseLLM) -> bool:
    """LiteLLM's go straight to the event bus."""
    return hasattr(BaseLLM, "_emit_stream_chunk_event") and not llm.is_litellm


def stream_text(llm: object, text: str, task: Task | None, agent: Any) -> None:
    if isinstance(llm, BaseLLM) and is_streaming(llm) and hasattr(BaseLLM, "_emit_stream_chunk_event"):
        with llm_call_context():
            BaseLLM._emit_stream_chunk_event(llm, text, task, agent)


def reset_loop_guard(executor: AgentExecutor | None) -> None:
    """CrewAI forces an answer at the fifth identical call, which would cut the supervisor's later steps off."""
    getattr(executor, "_tool_call_counts", {}).clear()


def run_request_hooks(executor: AgentExecutor) -> None:
    """What CrewAI does ahead of each request, for one that the adapter adds."""
    agent_utils.enforce_rpm_limit(executor.request_within_rpm_limit)
    run_hooks = getattr(agent_utils, "_setup_before_llm_call_hooks", None)
    if run_hooks and not run_hooks(executor, PRINTER, verbose=False):
        raise LLMCallBlockedError("LLM call blocked by before_llm_call hook")


def own_answer_tools(executor: AgentExecutor) -> dict[str, Any]:
    """Give the executor its own copy of each `result_as_answer` tool, so that the flag can be lowered for one call."""
    if not (hasattr(executor, "_setup_native_tools") and any(t.result_as_answer for t in executor.original_tools)):
        return {}
    executor._setup_native_tools()
    tools = executor._tool_name_mapping if probe(executor, "_tool_name_mapping", _ANSWER_TOOLS) else {}
    copies = {name: copy(tool) for name, tool in tools.items() if tool.result_as_answer}
    tools.update(copies)
    return copies


@contextmanager
def event_pairing() -> Iterator[None]:
    """A stop leaves CrewAI's "agent started" event open. This closes it, and lets `hush` act on one kickoff alone."""
    config, parent = getattr(event_context, "_event_context_config", None), event_context.get_current_parent_id()
    try:
        with setting(config, replace(config.get() or event_context.EventContextConfig())) if config else nullcontext():
            yield
    finally:
        while event_context.get_current_parent_id() not in (parent, None):
            event_context.pop_event_scope()


def hush() -> None:
    """Keep CrewAI from warning of the events that a stop leaves open."""
    if hasattr(event_context, "_event_context_config") and (config := event_context._event_context_config.get()):
        config.mismatch_behavior = config.empty_pop_behavior = event_context.MismatchBehavior.SILENT
