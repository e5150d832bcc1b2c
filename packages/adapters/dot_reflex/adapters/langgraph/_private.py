"""All that this adapter uses of LangGraph and LangChain beyond their public names."""

from collections.abc import Callable
from copy import copy
from types import CellType, FunctionType
from typing import Any

from langchain_core.messages import ToolCall
from langgraph.config import get_config
from langgraph.prebuilt import ToolNode

from ...kit import blocking, find, probe, warn
from ._stamps import history_in

_SCRATCHPAD = "__pregel_scratchpad"
_MODEL_CALLS = {"func": "_execute_model_sync", "afunc": "_execute_model_async"}


def can_pause() -> bool:
    lost = "a run cannot pause"
    if _SCRATCHPAD not in getattr(find("langgraph._internal._constants"), "__dict__", {}).values():
        warn(f"this release of LangGraph has no {_SCRATCHPAD}, so {lost}")
        return False
    return probe("langgraph._internal._scratchpad:PregelScratchpad", "resume get_null_resume", lost)


def resume_values() -> list[Any]:
    """The live list from which `interrupt()` answers this task. It is saved with the checkpoint."""
    pad = get_config()["configurable"].get(_SCRATCHPAD)
    return getattr(pad, "resume", [])


def unaddressed_resume(*, take: bool) -> Any:
    """The value of a `Command(resume=...)` that names no interrupt, or None."""
    return get_config()["configurable"][_SCRATCHPAD].get_null_resume(take)


def is_agent_model(node: object) -> bool:
    """Whether this is the model node that `create_agent` makes."""
    return getattr(getattr(node, "func", None), "__module__", None) == "langchain.agents.factory"


def has_model_hooks(node: object) -> bool:
    """Whether middleware can be added to an agent that is already built. Otherwise its node is supervised whole."""
    for attribute, variable in _MODEL_CALLS.items():
        if variable not in getattr(getattr(getattr(node, attribute, None), "__code__", None), "co_freevars", ()):
            warn(
                f"this release of create_agent has no {variable}, so models cannot be switched, typed answers are not "
                "judged, and your model middleware runs again for an answer that is sent back. To lose nothing, write "
                "create_agent(..., middleware=[ReflexMiddleware()])."
            )
            return False
    return True


def with_model_hooks(node: Any, flow: Callable[..., Any]) -> Any:
    """A copy of `create_agent`'s model node, with one more middleware inside all the others."""
    node = copy(node)
    node.func = _rebound(node.func, _MODEL_CALLS["func"], lambda *arguments: blocking(flow(*arguments)))
    node.afunc = _rebound(node.afunc, _MODEL_CALLS["afunc"], flow)
    return node


def _rebound(function: FunctionType, variable: str, around: Callable[..., Any]) -> FunctionType:
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
    inner = cells[variable].cell_contents
    cells[variable] = CellType(lambda request: around(request, inner))
    return FunctionType(function.__code__, function.__globals__, function.__name__, None, tuple(cells.values()))


def with_tool_hooks(node: ToolNode, flow: Callable[..., Any]) -> ToolNode:
    """A copy of the node, with this flow inside the user's hooks, where the arguments are final."""
    probe(node, "_wrap_tool_call _awrap_tool_call _func _afunc")
    theirs, atheirs = node._wrap_tool_call, node._awrap_tool_call
    node = copy(node)
    node.func, node.afunc = node._func, node._afunc
    node._wrap_tool_call = _inside(theirs, lambda *arguments: blocking(flow(*arguments)))
    # Given only a sync wrapper, a ToolNode uses it under `ainvoke` too.
    node._awrap_tool_call = None if theirs and not atheirs else _inside(atheirs, flow)
    return node


def _inside(outer: Callable[..., Any] | None, inner: Callable[..., Any]) -> Callable[..., Any]:
    if outer is None:
        return inner
    return lambda request, execute: outer(request, lambda final: inner(final, execute))


def calls_for(node: ToolNode, given: Any, key: str) -> list[ToolCall]:
    if probe(node, "_parse_input", "calls that come in no message may run again after a pause beside them"):
        return node._parse_input(given)[0]
    return [call for message in history_in(given, key)[-1:] for call in getattr(message, "tool_calls", ())]


def messages_key(node: ToolNode) -> str:
    return node._messages_key if probe(node, "_messages_key", 'the messages must be under "messages"') else "messages"
