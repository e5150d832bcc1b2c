"""Supervise a CrewAI crew or agent: `crew = supervise(crew)`, then any of its kickoff methods."""

import warnings
from typing import TYPE_CHECKING, Any, TypeVar

from ..._model._errors import InputError
from .._shared.framework import needs_extra

with needs_extra("crewai"):
    from crewai import Agent, Crew

    from . import _private
    from ._kickoffs import supervised_copy, supervision_of
    from ._results import ending_of
    from ._saved import read_state
    from ._supervision import Supervision

if TYPE_CHECKING:
    from ..._flow._run import Run
    from ..._supervisor import Supervisor

__all__ = ["resume", "run_of", "state_of", "supervise"]

_Thing = TypeVar("_Thing", Crew, Agent)


def supervise(thing: _Thing, supervisor: "Supervisor | None" = None) -> _Thing:
    """A supervised twin of the crew or agent. It shares the original's agents, tasks and tools."""
    if not isinstance(thing, Crew | Agent):
        raise InputError(f"supervise() takes a crewai.Crew or a crewai.Agent, not {type(thing).__name__}")
    _private.check()
    if any(name in vars(thing) for name in ("kickoff", "execute_task")):  # bound to the original, as `a2a` does it
        raise InputError(f"this {type(thing).__name__} has a kickoff of its own; supervise a crew that holds the agent")
    for agent in thing.agents if isinstance(thing, Crew) else [thing]:
        if not isinstance(agent, Agent):
            reason = f"{type(agent).__name__} runs a loop of its own"
            warnings.warn(f"dot-reflex: the calls of {agent.role!r} are not supervised: {reason}", stacklevel=2)
    earlier = supervision_of(thing)
    return supervised_copy(thing, earlier if earlier and supervisor is None else Supervision(supervisor))


def run_of(result: object) -> "Run":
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
    supervision = supervision_of(thing)
    if supervision is None:
        raise InputError(f"resume() takes a crew or agent from supervise(), not a plain {type(thing).__name__}")
    if approved is not None and not isinstance(approved, bool):
        raise InputError(f"approved must be True, False or None, not {type(approved).__name__}")
    saved = read_state(state, thing.key)
    question = supervision.relays.supervisor.resume(saved.asking).question
    if question is None or question.id != saved.question:
        raise InputError(f"run {saved.asking} has already gone on from this pause")
    saved.approved = approved
    return supervised_copy(thing, supervision, saved).kickoff(saved.given, **options)
