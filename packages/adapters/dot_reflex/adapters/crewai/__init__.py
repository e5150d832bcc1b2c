"""Supervise a CrewAI crew or agent: `crew = supervise(crew)`, then any of its kickoff methods."""

from typing import Any, TypeVar

from ... import InputError, Run, Supervisor
from ...kit import check_type, needs_extra, warn

with needs_extra("crewai"):
    from crewai import Agent, Crew

    from ._adapter import CrewAdapter, adapter_of, ending_of
    from ._kickoffs import supervised_copy
    from ._saved import read_state

__all__ = ["resume", "run_of", "state_of", "supervise"]

_Thing = TypeVar("_Thing", Crew, Agent)


def supervise(thing: _Thing, supervisor: Supervisor | None = None) -> _Thing:
    """A supervised twin of the crew or agent. It shares the original's agents, tasks and tools."""
    check_type(thing, Crew | Agent, "supervise() takes a crewai.Crew or a crewai.Agent")
    if any(name in vars(thing) for name in ("kickoff", "execute_task")):  # bound to the original, as `a2a` does it
        raise InputError(f"this {type(thing).__name__} has a kickoff of its own; supervise a crew that holds the agent")
    for agent in thing.agents if isinstance(thing, Crew) else [thing]:
        if not isinstance(agent, Agent):
            warn(f"the calls of {agent.role!r} are not supervised: {type(agent).__name__} runs a loop of its own")
    earlier = adapter_of(thing) if supervisor is None else None
    return supervised_copy(thing, earlier or CrewAdapter(supervisor))


def run_of(result: object) -> Run:
    """The run behind a kickoff's output or finished stream, or the latest of a supervised crew or agent."""
    return ending_of(result).run


def state_of(result: object) -> str | None:
    """If this kickoff paused, the JSON text that `resume` needs. It holds the conversation, unredacted."""
    return ending_of(result).state


def resume(thing: Crew | Agent, state: str, approved: bool | None = None, **options: Any) -> Any:
    """Go on from a pause, in any process, and give what `kickoff` gives.

    Without `approved`, the answer is the one given to `dot-reflex approve` or `deny`; if there is none yet, the run
    pauses again. `options` are the first kickoff's `response_format`, `input_files` and `artifact`, if it had any.
    """
    adapter = adapter_of(thing)
    if adapter is None:
        raise InputError(f"resume() takes a crew or agent from supervise(), not a plain {type(thing).__name__}")
    check_type(approved, bool | None, "approved must be True, False or None")
    saved = read_state(state, thing.key)
    question = adapter.supervisor.resume(saved.asking).question
    if question is None or question.id != saved.question:
        raise InputError(f"run {saved.asking} has already gone on from this pause")
    saved.approved = approved
    return supervised_copy(thing, adapter, saved).kickoff(saved.given, **options)
