"""Every use of the SDK's internals.

Its public seams are callbacks, which cannot await a verdict or hold a call, and the security analyzer, of which a
conversation has one: the user's.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, cast

from openhands.sdk import Agent, Event, LocalConversation
from openhands.sdk.conversation import ConversationCallbackType
from openhands.sdk.event import ActionEvent
from openhands.sdk.subagent import registry

from ..._flow._drivers import Flow, Work
from ..._host._driving import adrive, drive
from .._shared.framework import require_attributes
from ._delegation import AdoptingFactory

Execute = Callable[[list[ActionEvent]], Work]

if TYPE_CHECKING:
    _Base = Agent
else:
    _Base = object


def check() -> None:
    require_attributes(Agent, "_execute_actions", "_aexecute_actions", "_execute_action_event")
    require_attributes(registry, "_agent_factories", "_registry_lock")
    # These are set on instances, so the class has only their annotations.
    declared = type("LocalConversation", (), dict(LocalConversation.__annotations__))
    require_attributes(declared, "_on_event", *["_on_stream"] * hasattr(LocalConversation, "on_stream"))


class Seams(_Base):
    """Between the user's confirmation policy and the tools."""

    def around_batch(self, conversation: LocalConversation, actions: list[ActionEvent], execute: Execute) -> Flow[None]:
        raise NotImplementedError

    def around_tool(self, conversation: LocalConversation, action: ActionEvent) -> AbstractContextManager[None]:
        raise NotImplementedError

    def _execute_actions(
        self, conversation: LocalConversation, action_events: list[ActionEvent], on_event: ConversationCallbackType
    ) -> None:
        drive(self.around_batch(conversation, action_events, partial(self._execution, conversation, on_event)))

    async def _aexecute_actions(
        self, conversation: LocalConversation, action_events: list[ActionEvent], on_event: ConversationCallbackType
    ) -> None:
        await adrive(self.around_batch(conversation, action_events, partial(self._execution, conversation, on_event)))

    def _execute_action_event(self, conversation: LocalConversation, action_event: ActionEvent) -> list[Event]:
        with self.around_tool(conversation, action_event):
            return super()._execute_action_event(conversation, action_event)

    def _execution(
        self, conversation: LocalConversation, on_event: ConversationCallbackType, actions: list[ActionEvent]
    ) -> Work:
        return either(super()._execute_actions, super()._aexecute_actions, conversation, actions, on_event)


def either(call: Callable[..., Any], acall: Callable[..., Any], *arguments: object) -> Work:
    """`call` under `run()`, and `acall` under `arun()`."""
    return Work(partial(call, *arguments), partial(acall, *arguments), slow=True)


def listen(conversation: LocalConversation, listener: Callable[[Event], None]) -> None:
    """Hear of events from outside a step too. Callbacks can be given only to the constructor."""
    emit = conversation._on_event

    def emit_and_tell(event: Event) -> None:
        emit(event)
        listener(event)

    conversation._on_event = emit_and_tell


@contextmanager
def diverting_stream(conversation: LocalConversation, divert: Callable[[Any], Any]) -> Iterator[None]:
    """Wrap the conversation's `stream_callbacks`, in the releases that have them."""
    original = getattr(conversation, "_on_stream", None)
    if original:
        vars(conversation)["_on_stream"] = divert(original)
    try:
        yield
    finally:
        if original:
            vars(conversation)["_on_stream"] = original


def wrap_agent_factories() -> None:
    """The registry has no way to replace an entry."""
    with registry._registry_lock:
        for name, entry in registry._agent_factories.items():
            if not isinstance(entry.factory_func, AdoptingFactory):
                adopting = cast(Any, AdoptingFactory(entry.factory_func))
                registry._agent_factories[name] = entry._replace(factory_func=adopting)
