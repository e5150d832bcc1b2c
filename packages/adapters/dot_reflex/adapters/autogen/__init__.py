"""Supervision for AutoGen AgentChat: one agent, or a team."""

from typing import TypeVar

from ... import InputError, Run, Supervisor
from ...kit import check_type, needs_extra

with needs_extra("autogen"):
    from autogen_agentchat.agents import BaseChatAgent
    from autogen_agentchat.base import Response, TaskResult
    from autogen_agentchat.messages import BaseChatMessage
    from autogen_agentchat.teams import BaseGroupChat

    from ._copies import supervised
    from ._state import RUNS

__all__ = ["run_of", "supervise"]

_Runner = TypeVar("_Runner", bound=BaseChatAgent | BaseGroupChat)


def supervise(agent: _Runner, supervisor: Supervisor | None = None) -> _Runner:
    """A supervised copy of an agent or a team, to use in its place. The two share their history and their tools."""
    check_type(agent, BaseChatAgent | BaseGroupChat, "supervise() takes an AutoGen agent or team")
    return supervised(agent, supervisor)


def run_of(result: TaskResult | Response | BaseChatMessage) -> Run:
    """The run that gave this result, with its outcome and receipts."""
    for part in (getattr(result, "chat_message", result), *reversed(getattr(result, "messages", ()))):
        if run := RUNS.get(part):
            return run
    raise InputError(f"this {type(result).__name__} did not come from a supervised agent or team")
