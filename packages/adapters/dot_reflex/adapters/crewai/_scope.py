"""The hooks and the event sink that are in force during a supervised kickoff, in its threads and tasks alone."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any

from crewai.events.stream_context import add_stream_sink, reset_stream_sinks
from crewai.hooks.dispatch import InterceptionPoint, get_scoped_hooks, register_scoped, scoped_hooks
from crewai.utilities.message_utils import message_content_text

from ...kit import setting
from ._assignment import CALL, CURRENT, current
from ._calls import after_call, before_call
from ._invocation import Invocation
from ._model_call import before_request, watch
from ._private import event_pairing

INVOCATION: ContextVar[Invocation | None] = ContextVar("dot_reflex_crewai_invocation", default=None)
_HOOKS: dict[InterceptionPoint, Callable[[Any], Any]] = {
    InterceptionPoint.PRE_MODEL_CALL: before_request,
    InterceptionPoint.PRE_TOOL_CALL: before_call,
    InterceptionPoint.POST_TOOL_CALL: after_call,
}


@contextmanager
def scope_of(invocation: Invocation) -> Iterator[None]:
    hooks = {point: get_scoped_hooks(point) for point in InterceptionPoint}
    with ExitStack() as stack, scoped_hooks(hooks), event_pairing():
        if INVOCATION.get() is None:
            stack.callback(reset_stream_sinks, add_stream_sink(_on_event))
        with setting(INVOCATION, invocation), setting(CURRENT, CURRENT.get()), setting(CALL, CALL.get()):
            yield


def _on_event(source: Any, event: Any) -> None:
    """A sink, unlike a listener on the bus, runs at once and in the context of whatever sent the event."""
    if (invocation := INVOCATION.get()) is None:
        return
    match event.type:
        case "agent_execution_started":
            _begin(invocation, source, event.task, event.task.description)
        case "lite_agent_execution_started":
            _begin(invocation, source, None, _request_in(event.messages))
        case "agent_execution_completed" | "lite_agent_execution_completed" if assignment := current(source):
            assignment.finish(event.output)
        case "tool_usage_started" | "tool_usage_error" if call := CALL.get():
            if event.agent_role == call.assignment.agent.role:
                call.error = getattr(event, "error", None)  # a new start clears it, since CrewAI may retry a tool
        case "task_started" | "task_completed" | "task_failed":
            invocation.note_task(source, event)


def _begin(invocation: Invocation, agent: Any, task: Any, request: str) -> None:
    if assignment := invocation.begin(agent, task, request):
        CURRENT.set(assignment)
        watch(agent.llm)
        for point, hook in _HOOKS.items():  # here, because a scope that the user opens in a tool replaces the kickoff's
            if hook not in get_scoped_hooks(point):
                register_scoped(point, hook)


def _request_in(messages: Any) -> str:
    if isinstance(messages, str):
        return messages
    return next((message_content_text(message) for message in reversed(messages) if message.get("role") == "user"), "")
