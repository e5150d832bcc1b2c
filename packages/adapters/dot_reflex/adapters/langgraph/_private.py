"""All that this adapter uses of LangGraph and LangChain beyond their public names."""

from collections.abc import Callable
from copy import copy
from dataclasses import fields
from types import CellType, FunctionType, SimpleNamespace
from typing import Any

from langchain_core.messages import ToolCall
from langgraph.config import get_config
from langgraph.prebuilt import ToolNode

from ..._model._errors import ReflexError
from .._shared.framework import require_attributes

_SCRATCHPAD = "__pregel_scratchpad"
_MODEL_CALLS = {"func": "_execute_model_sync", "afunc": "_execute_model_async"}


def check() -> None:
    try:
        from langgraph._internal import _constants, _scratchpad
    except ImportError as error:
        raise ReflexError(f"cannot supervise this version of LangGraph: {error}. Upgrade dot-reflex.") from error
    pad = SimpleNamespace(**{field.name: None for field in fields(_scratchpad.PregelScratchpad)})
    require_attributes(pad, "resume", "get_null_resume")
    require_attributes(SimpleNamespace(**{str(value): None for value in vars(_constants).values()}), _SCRATCHPAD)


def resume_values() -> list[Any]:
    """The live list from which `interrupt()` answers this task. It is saved with the checkpoint."""
    pad = get_config()["configurable"].get(_SCRATCHPAD)
    return pad.resume if pad else []


def unaddressed_resume(*, take: bool) -> Any:
    """The value of a `Command(resume=...)` that names no interrupt, or None."""
    return get_config()["configurable"][_SCRATCHPAD].get_null_resume(take)


def is_agent_model(node: object) -> bool:
    """Whether this is the model node that `create_agent` makes."""
    return getattr(getattr(node, "func", None), "__module__", None) == "langchain.agents.factory"


def with_model_hooks(node: Any, hook: Callable[..., Any], ahook: Callable[..., Any]) -> Any:
    """A copy of `create_agent`'s model node, with one more middleware inside all the others."""
    require_attributes(node, *_MODEL_CALLS)
    node = copy(node)
    for (attribute, variable), around in zip(_MODEL_CALLS.items(), (hook, ahook), strict=True):
        setattr(node, attribute, _rebound(getattr(node, attribute), variable, around))
    return node


def _rebound(function: FunctionType, variable: str, around: Callable[..., Any]) -> FunctionType:
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
    if variable not in cells:
        raise ReflexError(
            "cannot reach into an agent of this LangChain version. "
            "Write create_agent(..., middleware=[ReflexMiddleware()]) instead."
        )
    inner = cells[variable].cell_contents
    cells[variable] = CellType(lambda request: around(request, inner))
    return FunctionType(function.__code__, function.__globals__, function.__name__, None, tuple(cells.values()))


def with_tool_hooks(node: ToolNode, hook: Callable[..., Any], ahook: Callable[..., Any]) -> ToolNode:
    """A copy of the node, with these hooks inside the user's, where the arguments are final."""
    require_attributes(node, "_wrap_tool_call", "_awrap_tool_call", "_func", "_afunc", "_parse_input", "_messages_key")
    theirs, atheirs = node._wrap_tool_call, node._awrap_tool_call
    node = copy(node)
    node.func, node.afunc = node._func, node._afunc
    node._wrap_tool_call = _inside(theirs, hook)
    # Given only a sync wrapper, a ToolNode uses it under `ainvoke` too.
    node._awrap_tool_call = None if theirs and not atheirs else _inside(atheirs, ahook)
    return node


def _inside(outer: Callable[..., Any] | None, inner: Callable[..., Any]) -> Callable[..., Any]:
    if outer is None:
        return inner
    return lambda request, execute: outer(request, lambda final: inner(final, execute))


def calls_for(node: ToolNode, given: Any) -> list[ToolCall]:
    return node._parse_input(given)[0]


def messages_key(node: ToolNode) -> str:
    require_attributes(node, "_messages_key")
    return node._messages_key
