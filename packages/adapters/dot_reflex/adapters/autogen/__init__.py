"""Supervision for AutoGen AgentChat: one agent, or a team."""

from typing import TypeVar

from .._shared.framework import needs_extra

with needs_extra("autogen"):
    from autogen_agentchat.agents import BaseChatAgent
    from autogen_agentchat.teams import BaseGroupChat

from ..._model._errors import InputError
from ..._supervisor import Supervisor
from ._copies import supervised
from ._results import run_of

__all__ = ["run_of", "supervise"]

_Runner = TypeVar("_Runner", bound=BaseChatAgent | BaseGroupChat)


def supervise(agent: _Runner, supervisor: Supervisor | None = None) -> _Runner:
    """A supervised copy of an agent or a team, to use in its place. The two share their history and their tools."""
    if not isinstance(agent, BaseChatAgent | BaseGroupChat):
        raise InputError(f"supervise() takes an AutoGen agent or team, not {type(agent).__name__}")
    return supervised(agent, supervisor)
