"""Supervise an OpenAI Agents SDK agent: `agent = supervise(agent)`, then the stock `Runner`."""

from typing import TYPE_CHECKING, TypeVar

from ..._model._errors import InputError
from .._shared.framework import needs_extra
from .._shared.relays import Relays

with needs_extra("openai-agents"):
    from agents import Agent, Model

    from . import _private
    from ._agent import Cast, Supervised
    from ._runner import install_runner
    from ._turn import RELAYS_BY_CONTEXT, HaltedError

if TYPE_CHECKING:
    from agents import AgentsException, RunResult, RunResultStreaming

    from ..._flow._run import Run
    from ..._supervisor import Supervisor

__all__ = ["HaltedError", "run_of", "supervise"]

_Context = TypeVar("_Context")


def supervise(agent: Agent[_Context], supervisor: "Supervisor | None" = None) -> Agent[_Context]:
    """A supervised copy of the agent, and of every agent that it hands off to or calls as a tool."""
    if not isinstance(agent, Agent):
        raise InputError(f"supervise() takes an agents.Agent, not {type(agent).__name__}")
    _private.check()
    install_runner()
    if supervisor is None and isinstance(agent, Supervised):
        supervisor = agent.dot_reflex_cast.relays.supervisor
    relays = Relays("openai_agents", supervisor)
    relays.check_alternates(Model, "each of models= must be a name or an agents.Model")
    return Cast(relays).copy_of(agent)


def run_of(result: "RunResult | RunResultStreaming | AgentsException") -> "Run":
    """The run, with its outcome and receipts, behind a result or an exception of the SDK."""
    context = getattr(getattr(result, "run_data", result), "context_wrapper", None)
    if context is None or context not in RELAYS_BY_CONTEXT:
        raise InputError(f"this {type(result).__name__} did not come from a supervised agent that had started")
    return RELAYS_BY_CONTEXT[context].run
