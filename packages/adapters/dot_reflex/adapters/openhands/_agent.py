"""The supervised agent: a subclass of the user's own class, with each step wrapped."""

import os
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache, partial
from typing import TYPE_CHECKING, Any, Self, TypeVar, cast
from weakref import WeakValueDictionary

from openhands.sdk import LLM, Agent, AgentBase, Event, LocalConversation
from openhands.sdk.event import ActionEvent
from pydantic import PrivateAttr

from ... import Supervisor
from ...kit import Adapter, blocking, either, setting, unmixed, warn
from . import _private
from ._steps import Steps

if TYPE_CHECKING:
    _Base = Agent
else:
    _Base = object

_Agent = TypeVar("_Agent", bound=Agent)
_CALLER: ContextVar[Steps | None] = ContextVar("dot_reflex_openhands_caller", default=None)  # whose tool is at work


@dataclass
class Link:
    """What cannot be serialised. A fork rebuilds its agent from JSON, and finds this again by a key."""

    adapter: Adapter
    parent: str | None = None

    def __deepcopy__(self, memo: object) -> Self:
        return self


_LINKS: WeakValueDictionary[str, Link] = WeakValueDictionary()


class Supervised(_Base):
    """Goes ahead of an agent's class. It is no agent itself, since the SDK registers each of those as a kind."""

    if TYPE_CHECKING:
        dot_reflex_key: str
        _link: Link | None

    def model_post_init(self, context: object, /) -> None:
        super().model_post_init(context)
        self._link = _LINKS.get(self.dot_reflex_key)

    @property
    def name(self) -> str:
        return str(unmixed(Supervised, type(self)).__name__)

    def verify(self, persisted: AgentBase, events: Sequence[Any] | None = None) -> AgentBase:
        """A conversation that began unsupervised may go on supervised."""
        if type(persisted) is unmixed(Supervised, type(self)):
            persisted = supervised_copy(cast(Agent, persisted), self.link().adapter)
        return super().verify(persisted, events)

    def link(self) -> Link:
        if self._link is None:
            warn("this agent was loaded without its Supervisor, so reflex.toml or the defaults apply")
            self._link = Link(new_adapter(None))
        return self._link

    # The SDK's tracing decorator loses these two signatures.
    def step(self, conversation: Any, on_event: Any, on_token: Any = None) -> None:  # type: ignore[override]
        blocking(self._take_step(conversation, on_event, on_token))

    async def astep(self, conversation: Any, on_event: Any, on_token: Any = None) -> None:  # type: ignore[override]
        await self._take_step(conversation, on_event, on_token)

    async def _take_step(self, native: LocalConversation, on_event: Any, on_token: Any) -> None:
        link, caller = self.link(), _CALLER.get()
        parent = link.parent or (caller.conversation.run.id if caller else None)
        steps = Steps.of(native) or Steps(native, link.adapter, parent)
        if steps.in_step:  # it has called back here for the SDK's own step
            await either(super().step, super().astep, native, on_event, on_token)  # type: ignore[misc]
        else:
            await steps.take(on_event, on_token)

    def _execute_actions(self, conversation: Any, action_events: list[ActionEvent], on_event: Any) -> None:
        blocking(self._run_batch(conversation, action_events, on_event))

    async def _aexecute_actions(self, conversation: Any, action_events: list[ActionEvent], on_event: Any) -> None:
        await self._run_batch(conversation, action_events, on_event)

    async def _run_batch(self, native: LocalConversation, actions: list[ActionEvent], on_event: Any) -> None:
        """Between the user's confirmation policy and the tools."""
        steps, own = Steps.of(native), partial(getattr, super())
        execute = partial(
            either, own("_execute_actions", None), own("_aexecute_actions", None), native, on_event=on_event
        )
        await (steps.batch(actions, execute) if steps and steps.has_batches else execute(actions))

    def _execute_action_event(self, conversation: LocalConversation, action_event: ActionEvent) -> list[Event]:
        """Runs on the tool's own thread."""
        steps = cast(Steps, Steps.of(conversation))
        _private.wrap_agent_factories(_Adopting)
        try:
            with setting(_CALLER, steps), steps.conversation.calling():
                return super()._execute_action_event(conversation, action_event)
        except Exception as error:
            steps.raised[action_event.id] = error  # the SDK passes on only its text
            raise


@dataclass
class _Adopting:
    """A registered factory of sub-agents. Each gets its caller's supervisor, unless the factory gave it one."""

    factory: Callable[[LLM], AgentBase]

    def __call__(self, llm: LLM) -> AgentBase:
        agent, caller = self.factory(llm), _CALLER.get()
        if caller and isinstance(agent, Agent):
            adapter = agent.link().adapter if isinstance(agent, Supervised) else caller.adapter
            return supervised_copy(agent, adapter, caller.conversation.run.id)
        if caller:
            warn(f"a sub-agent of type {type(agent).__name__} runs unsupervised")
        return agent


def new_adapter(supervisor: Supervisor | None) -> Adapter:
    return Adapter(supervisor, model=LLM, unable=() if _private.check() else ["pause"])


def supervised_copy(agent: _Agent, adapter: Adapter, parent: str | None = None) -> _Agent:
    kind, key = _supervised_class(unmixed(Supervised, type(agent))), os.urandom(8).hex()
    link = _LINKS[key] = Link(adapter, parent)
    copy = kind.model_construct({*agent.model_fields_set, "dot_reflex_key"}, **vars(agent) | {"dot_reflex_key": key})
    copy.__pydantic_private__ = {**(agent.__pydantic_private__ or {}), "_link": link}
    return cast(_Agent, copy)


@cache
def _supervised_class(kind: type[Agent]) -> type[Agent]:
    namespace = {
        "__module__": kind.__module__,  # the SDK looks for an agent's prompts beside its module
        "__annotations__": {"dot_reflex_key": str},
        "dot_reflex_key": "",
        "_link": PrivateAttr(None),
    }
    return type(f"Supervised{kind.__name__}", (Supervised, kind), namespace)


_supervised_class(Agent)  # so that importing the adapter is enough to load a saved conversation
