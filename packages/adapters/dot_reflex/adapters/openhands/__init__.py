"""Supervise an OpenHands agent: `Conversation(agent=supervise(agent), ...)`, then use the conversation as before."""

from typing import TYPE_CHECKING, TypeVar

from ..._model._errors import InputError
from .._shared.framework import needs_extra
from .._shared.relays import Relays

with needs_extra("openhands"):
    from openhands.sdk import LLM, Agent, LocalConversation

    from . import _private
    from ._agent import Supervised, Supervision, supervised_copy
    from ._session import Session, saved_in

if TYPE_CHECKING:
    from openhands.sdk import BaseConversation

    from ..._flow._run import Run
    from ..._supervisor import Supervisor

__all__ = ["run_of", "supervise"]

_Agent = TypeVar("_Agent", bound=Agent)


def supervise(agent: _Agent, supervisor: "Supervisor | None" = None) -> _Agent:
    """A supervised copy of the agent. The sub-agents that it delegates to are supervised too."""
    if not isinstance(agent, Agent):
        raise InputError(f"supervise() takes an openhands.sdk.Agent, not {type(agent).__name__}")
    _private.check()
    if isinstance(agent, Supervised) and supervisor is None:
        return agent
    relays = Relays("openhands", supervisor)
    relays.check_alternates(LLM, "an alternate model must be a name or an openhands.sdk.LLM")
    return supervised_copy(agent, Supervision(relays))


def run_of(conversation: "BaseConversation") -> "Run":
    """The run, with its outcome and receipts, behind a conversation."""
    if isinstance(conversation, LocalConversation) and isinstance(conversation.agent, Supervised):
        if session := Session.of(conversation):
            return session.relay.run
        if saved := saved_in(conversation):
            return conversation.agent.supervision().relays.run(saved.relay["run"])
    raise InputError(f"this {type(conversation).__name__} is not a local conversation that a supervised agent has run")
