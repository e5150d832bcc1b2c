"""What this adapter uses or overrides of the SDK beyond its public names. Calls are held without any of it.

The public seams are callbacks, which cannot await a verdict or pause, and the security analyzer, of which a
conversation has one: the user's.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from typing import Any

from openhands.sdk import Agent, Event, LocalConversation
from openhands.sdk.subagent import registry

from ...kit import probe

_SUB_AGENTS = "a sub-agent is supervised only if its factory calls supervise()"


def check() -> bool:
    """Warn of what this release takes away. True if a response's calls can be judged together, before any runs."""
    probe(Agent, "_execute_action_event", f"a tool's timeout is seen as an error, and {_SUB_AGENTS}")
    probe(registry, "_agent_factories _registry_lock", _SUB_AGENTS)
    probe(LocalConversation, "_on_event", "a run that pause() or a limit cuts short is not saved")
    if hasattr(LocalConversation, "on_stream"):
        probe(LocalConversation, "_on_stream", "stream_callbacks get an answer before it is judged")
    lost = "a run cannot pause, verdicts hold up the event loop, and a finish is judged before the calls beside it run"
    return probe(Agent, "_execute_actions _aexecute_actions", lost)


def has_batches() -> bool:
    return hasattr(Agent, "_execute_actions") and hasattr(Agent, "_aexecute_actions")


def listen(native: LocalConversation, listener: Callable[[Event], None]) -> None:
    """Hear of events from outside a step too. Callbacks can be given only to the constructor."""
    if emit := getattr(native, "_on_event", None):

        def emit_and_tell(event: Event) -> None:
            emit(event)
            listener(event)

        native._on_event = emit_and_tell


def diverting_stream(native: LocalConversation, divert: Callable[[Any], Any]) -> AbstractContextManager[object]:
    """Wrap the conversation's `stream_callbacks` for one block, in the releases that have them."""
    stack = ExitStack()
    if original := getattr(native, "_on_stream", None):
        stack.callback(setattr, native, "_on_stream", original)
        vars(native)["_on_stream"] = divert(original)
    return stack


def wrap_agent_factories(wrapper: type) -> None:
    """The registry has no way to replace an entry."""
    with getattr(registry, "_registry_lock", ExitStack()):
        for name, entry in list(getattr(registry, "_agent_factories", {}).items()):
            if not isinstance(entry.factory_func, wrapper):
                registry._agent_factories[name] = entry._replace(factory_func=wrapper(entry.factory_func))
