"""Supervise an OpenHands agent: `Conversation(agent=supervise(agent), ...)`, then use the conversation as before."""

from typing import TypeVar

from ... import InputError, Run, Supervisor
from ...kit import check_type, needs_extra

with needs_extra("openhands"):
    from openhands.sdk import Agent, BaseConversation, LocalConversation

    from ._agent import Supervised, new_adapter, supervised_copy
    from ._steps import Steps
    from ._transcript import saved_in

__all__ = ["run_of", "supervise"]

_Agent = TypeVar("_Agent", bound=Agent)


def supervise(agent: _Agent, supervisor: Supervisor | None = None) -> _Agent:
    """A supervised copy of the agent. The sub-agents that it delegates to are supervised too."""
    check_type(agent, Agent, "supervise() takes an openhands.sdk.Agent")
    if isinstance(agent, Supervised) and supervisor is None:
        return agent
    return supervised_copy(agent, new_adapter(supervisor))


def run_of(conversation: BaseConversation) -> Run:
    """The run, with its outcome and receipts, behind a conversation."""
    if isinstance(conversation, LocalConversation) and isinstance(conversation.agent, Supervised):
        if (steps := Steps.of(conversation)) and steps.is_open:
            return steps.conversation.run
        if saved := saved_in(conversation.state):
            return conversation.agent.link().adapter.run(saved.relay["run"])
    raise InputError(f"this {type(conversation).__name__} is not a local conversation that a supervised agent has run")
