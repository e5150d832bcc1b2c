"""Supervise an OpenAI Agents SDK agent: `agent = supervise(agent)`, then the stock `Runner`."""

from typing import TypeVar

from ... import InputError, Run, Supervisor
from ...kit import check_type, needs_extra

with needs_extra("openai-agents"):
    from agents import Agent, AgentsException, RunResult, RunResultStreaming

    from . import _private
    from ._agent import Copies, Supervised
    from ._invocation import BY_CONTEXT, HaltedError
    from ._runner import install_runner

__all__ = ["HaltedError", "run_of", "supervise"]

_Context = TypeVar("_Context")


def supervise(agent: Agent[_Context], supervisor: Supervisor | None = None) -> Agent[_Context]:
    """A supervised copy of the agent, and of every agent that it hands off to or calls as a tool."""
    check_type(agent, Agent, "supervise() takes an agents.Agent")
    if supervisor is None and isinstance(agent, Supervised):
        supervisor = agent.dot_reflex_copies.supervisor
    return Copies(supervisor, has_runner=install_runner(), can_resume=_private.check()).copy_of(agent)


def run_of(result: RunResult | RunResultStreaming | AgentsException) -> Run:
    """The run, with its outcome and receipts, behind a result or an exception of the SDK."""
    invocation = BY_CONTEXT.get(getattr(getattr(result, "run_data", result), "context_wrapper", None))
    if invocation is None:
        raise InputError(f"this {type(result).__name__} did not come from a supervised agent that had started")
    return invocation.conversation.run
