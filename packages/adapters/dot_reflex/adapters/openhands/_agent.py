"""The supervised agent: a subclass of the user's own class, with each step wrapped."""

import asyncio
import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar, cast
from weakref import WeakValueDictionary

from openhands.sdk import Agent, AgentBase, LocalConversation
from openhands.sdk.conversation import ConversationCallbackType, ConversationTokenCallbackType
from pydantic import PrivateAttr

from ..._flow._drivers import Flow
from ..._host._driving import adrive, drive
from .._shared.relays import Relays
from . import _private
from ._delegation import CALLER, Caller
from ._session import Session
from ._step import Step

if TYPE_CHECKING:
    from openhands.sdk.event import ActionEvent

_Agent = TypeVar("_Agent", bound=Agent)


class Supervision:
    """What cannot be serialised. A fork rebuilds its agent from JSON, and finds this again by `key`."""

    by_key: ClassVar[WeakValueDictionary[str, "Supervision"]] = WeakValueDictionary()

    def __init__(self, relays: Relays, parent: str | None = None) -> None:
        self.relays, self.parent, self.key = relays, parent, os.urandom(8).hex()
        self.by_key[self.key] = self

    def __deepcopy__(self, memo: object) -> "Supervision":
        return self


class Supervised(_private.Seams):
    """Goes ahead of an agent's class. It is no agent itself, since the SDK registers each of those as a kind."""

    if TYPE_CHECKING:
        dot_reflex_key: str
        _supervision: Supervision | None

    def model_post_init(self, context: object, /) -> None:
        super().model_post_init(context)
        self._supervision = Supervision.by_key.get(self.dot_reflex_key)

    @property
    def name(self) -> str:
        return _original(type(self)).__name__

    def verify(self, persisted: AgentBase, events: Sequence[Any] | None = None) -> AgentBase:
        """A conversation that began unsupervised may go on supervised."""
        if type(persisted) is _original(type(self)):
            persisted = supervised_copy(persisted, self.supervision())
        return super().verify(persisted, events)

    def supervision(self) -> Supervision:
        if self._supervision is None:
            warnings.warn(
                "dot-reflex: this agent was loaded without its Supervisor, so reflex.toml or the defaults apply",
                stacklevel=2,
            )
            self._supervision = Supervision(Relays("openhands", None))
        return self._supervision

    def step(  # type: ignore[override]  # the SDK's tracing decorator loses the signature
        self,
        conversation: LocalConversation,
        on_event: ConversationCallbackType,
        on_token: ConversationTokenCallbackType | None = None,
    ) -> None:
        if _step_of(conversation):  # `Step` calls back here for the SDK's own step
            cast(Any, super()).step(conversation, on_event, on_token)
            return
        session = self._session(conversation)
        try:
            drive(Step(session, on_event, on_token).take())
        finally:
            if session.end_step():
                session.save()

    async def astep(  # type: ignore[override]
        self,
        conversation: LocalConversation,
        on_event: ConversationCallbackType,
        on_token: ConversationTokenCallbackType | None = None,
    ) -> None:
        if _step_of(conversation):
            await cast(Any, super()).astep(conversation, on_event, on_token)
            return
        session = self._session(conversation)
        try:
            await adrive(Step(session, on_event, on_token).take())
        finally:
            if session.end_step():
                await asyncio.to_thread(session.save)

    def around_batch(
        self, conversation: LocalConversation, actions: "list[ActionEvent]", execute: _private.Execute
    ) -> Flow[None]:
        step = _step_of(conversation)
        assert step, "the SDK executes actions only within a step"
        return step.batch(actions, execute)

    @contextmanager
    def around_tool(self, conversation: LocalConversation, action: "ActionEvent") -> Iterator[None]:
        """Runs on the tool's own thread."""
        session = Session.of(conversation)
        assert session
        _private.wrap_agent_factories()
        run = session.relay.run.id
        token = CALLER.set(Caller(run, partial(_adopt, session.relays, run)))
        try:
            yield
        except Exception as error:
            session.raised[action.id] = error  # the SDK passes on only its text
            raise
        finally:
            CALLER.reset(token)

    def _session(self, conversation: LocalConversation) -> Session:
        supervision, caller = self.supervision(), CALLER.get()
        parent = supervision.parent or (caller.run if caller else None)
        return Session.of(conversation) or Session(conversation, supervision.relays, parent)


def supervised_copy(agent: _Agent, supervision: Supervision) -> _Agent:
    kind = _supervised_class(_original(type(agent)))
    fields = {**vars(agent), "dot_reflex_key": supervision.key}
    copy = kind.model_construct({*agent.model_fields_set, "dot_reflex_key"}, **fields)
    copy.__pydantic_private__ = {**(agent.__pydantic_private__ or {}), "_supervision": supervision}
    return cast(_Agent, copy)


def _adopt(relays: Relays, parent: str, agent: AgentBase) -> AgentBase:
    """A sub-agent gets its caller's supervisor, unless its factory gave it one."""
    if not isinstance(agent, Agent):
        warnings.warn(f"dot-reflex: a sub-agent of type {type(agent).__name__} runs unsupervised", stacklevel=2)
        return agent
    own = agent.supervision().relays if isinstance(agent, Supervised) else relays
    return supervised_copy(agent, Supervision(own, parent))


def _step_of(conversation: LocalConversation) -> Step | None:
    session = Session.of(conversation)
    return session.step if session else None


def _original(kind: type[Agent]) -> type[Agent]:
    return kind.__bases__[1] if Supervised in kind.__bases__ else kind


@cache
def _supervised_class(kind: type[Agent]) -> type[Agent]:
    namespace = {
        "__module__": kind.__module__,  # the SDK looks for an agent's prompts beside its module
        "__annotations__": {"dot_reflex_key": str},
        "dot_reflex_key": "",
        "_supervision": PrivateAttr(None),
    }
    return type(f"Supervised{kind.__name__}", (Supervised, kind), namespace)


_supervised_class(Agent)  # so that importing the adapter is enough to load a saved conversation
