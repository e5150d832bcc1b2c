"""The user's own functions, where a setting may be one."""

from collections.abc import Callable, Mapping
from typing import Any

from .._model._events import ToolCall
from ._values import Unreadable, digest, plain

SAVED = "python:"  # starts what a saved run keeps of a function; no CEL expression can


class Function:
    """It has one name in every process, under which a run's tallies are kept."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        code = getattr(function, "__code__", None)
        constants = [each for each in code.co_consts if isinstance(each, str | int | float)] if code else []
        name = getattr(function, "__name__", type(function).__name__)
        self._name = f"{SAVED}{name}:{digest([repr(constants), code.co_names if code else ()])}"

    def __repr__(self) -> str:
        return self._name

    def __call__(self, call: ToolCall) -> Any:
        return self.function(call)


class Condition(Function):
    """It is given those of `args`, `tool`, `agent`, `labels` and `call` that it names. Raises TypeError if unusable."""

    def __init__(self, function: Callable[..., Any]) -> None:
        from inspect import iscoroutinefunction, signature

        super().__init__(function)
        if iscoroutinefunction(function):
            raise TypeError("it may not be async")
        known, parameters = ("args", "tool", "agent", "labels", "call"), signature(function).parameters.values()
        by_name = (each for each in parameters if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY))
        self._names = [each.name for each in by_name if each.name in known]
        if any(each.kind == each.VAR_KEYWORD for each in parameters):
            self._names = list(known)
        try:
            signature(function).bind(*[None] * (not self._names), **dict.fromkeys(self._names))
        except TypeError:
            raise TypeError(f"its parameters must be among {', '.join(known)}") from None

    def holds(self, call: ToolCall, others: Mapping[str, Any]) -> bool:
        """It gets a copy, so it cannot change what the tool or the next rule sees."""
        arguments = plain(call.arguments)
        given = {"args": arguments, **others, "call": ToolCall(**vars(call) | {"arguments": arguments})}
        named = {name: given[name] for name in self._names}
        result = self.function(**named) if named else self.function(arguments)
        if not isinstance(result, bool):
            raise Unreadable(f"its function gave a {type(result).__name__}, not True or False")
        return result


def is_saved_function(value: object) -> bool:
    return isinstance(value, str) and value.startswith(SAVED)
