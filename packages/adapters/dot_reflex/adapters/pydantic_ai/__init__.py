"""Supervise a Pydantic AI agent: `agent = supervise(agent)`, then run it as before."""

import copy
from typing import Any, NoReturn, TypeVar

from ... import InputError, Run, Supervisor
from ...kit import Adapter, check_type, find_run, mixed, needs_extra

with needs_extra("pydantic-ai"):
    from pydantic_ai import Agent
    from pydantic_ai.models import Model

    from ._capability import Supervision
    from ._invocation import Invocation, stamp_in
    from ._model_call import HaltedError

__all__ = ["HaltedError", "run_of", "supervise"]

_Agent = TypeVar("_Agent", bound=Agent[Any, Any])


def supervise(agent: _Agent, supervisor: Supervisor | None = None) -> _Agent:
    """A supervised copy of the agent. The two share their model and their tools."""
    check_type(agent, Agent, "supervise() takes a pydantic_ai.Agent")
    twin: Any = copy.copy(agent)
    twin.__class__ = mixed(_Supervised, type(agent))
    if supervisor is not None or not isinstance(agent, _Supervised):
        twin.dot_reflex_adapter = Adapter(supervisor, model=Model)
    return twin  # type: ignore[no-any-return]


def run_of(result: Any) -> Run:
    """The run, with its outcome and receipts, behind a result, whole or streamed, or a list of messages."""
    messages = result.all_messages() if hasattr(result, "all_messages") else result
    if stamp := isinstance(messages, list) and stamp_in(messages):
        return find_run(stamp["run"])
    raise InputError(f"this {type(result).__name__} did not come from a supervised agent")


class _Supervised(Agent[Any, Any]):
    dot_reflex_adapter: Adapter

    def iter(self, *arguments: Any, capabilities: Any = None, **options: Any) -> Any:
        """Every other way to run an agent calls this one."""
        capabilities = [*(capabilities or ()), Supervision(Invocation(self.dot_reflex_adapter))]
        return super().iter(*arguments, capabilities=capabilities, **options)

    def realtime(self, *arguments: Any, **options: Any) -> NoReturn:
        raise InputError("a realtime session cannot be supervised; start it from the original agent")
