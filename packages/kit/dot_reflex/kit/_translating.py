"""Events from what frameworks hand over: JSON text, any return value, an exception, a person's reply."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from .._model._event_log import as_text
from .._model._events import ToolCall, ToolResult

_EXIT_CODE_KEYS = ("exit_code", "returncode")
_LONGEST_LITERAL = 1_000_000
_YES = ("y", "yes", "approve", "approved", "true")
_NO = ("n", "no", "deny")


def call_event(
    id: str, tool: str, arguments: object, *, annotations: Any = None, agent: str | None = None, handoff: bool = False
) -> ToolCall:
    """`arguments` is a mapping or the model's JSON text. Anything else is kept, as text, under "input".

    `annotations` are MCP's hints, as a mapping or as its own model. A `handoff` is not judged by its name, which
    would read as a transfer of money.
    """
    parsed = arguments or {}
    if isinstance(parsed, str):
        with suppress(ValueError, RecursionError):
            parsed = json.loads(parsed)
    values = dict(parsed) if isinstance(parsed, (dict, Mapping)) else {"input": as_text(arguments)}
    if hasattr(annotations, "model_dump"):
        annotations = annotations.model_dump(mode="json", by_alias=True, exclude_none=True)
    return ToolCall(id, tool, values, "unknown" if handoff else None, annotations or None, agent=agent)


def result_event(id: str, value: object, *, failed: bool = False, agent: str | None = None) -> ToolResult:
    """What a tool returned or raised. `failed` is for frameworks that have already made the error into text."""
    if type(value) is str:
        return ToolResult(id, value, None, "error" if failed else None, agent=agent)
    if isinstance(value, BaseException):
        timed_out = any("Timeout" in kind.__name__ for kind in type(value).__mro__)
        return ToolResult(id, text_of(value), status="timeout" if timed_out else "error", agent=agent)
    value = _plain(value)
    return ToolResult(id, text_of(value), _exit_code(value), "error" if failed else None, agent=agent)


def text_of(value: object) -> str:
    """A result, an error or a typed answer as text. A finished process's streams stay lines, for the check readers."""
    if isinstance(value, BaseException):
        return f"{type(value).__name__}: {value}".removesuffix(": ")
    value = _plain(value)
    if _exit_code(value) is not None:
        streams = [field(value, key) for key in ("output", "stdout", "stderr")]
        if any(isinstance(stream, str | bytes) for stream in streams):
            return "\n".join(as_text(stream) for stream in (*streams, field(value, "error")) if stream)
    return "" if value is None else as_text(value)


def read_back(text: str) -> object:
    """A result that a framework has already made into text, as it was returned if it holds an exit code."""
    if text.startswith("{") and any(key in text for key in _EXIT_CODE_KEYS):
        from ast import literal_eval

        with suppress(ValueError, RecursionError):
            return json.loads(text)
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return literal_eval(text) if len(text) < _LONGEST_LITERAL else text
    return text


def approval_in(reply: object) -> bool | None:
    """True for a plain yes, False for a plain no, and None for anything else."""
    if isinstance(reply, bool):
        return reply
    word = reply.strip().rstrip(".!").lower() if isinstance(reply, str) else None
    return word in _YES if word in (*_YES, *_NO) else None


def as_exit_code(value: object) -> int | None:
    """The value, if an event can hold it as an exit code."""
    return value if type(value) is int and abs(value) < 2**63 else None


def field(value: object, name: str) -> Any:
    """A key of a mapping or an attribute of an object, or None."""
    is_mapping = type(value) is dict or isinstance(value, Mapping)  # the second test is slow
    return value.get(name) if is_mapping else getattr(value, name, None)  # type: ignore[attr-defined]


def _plain(value: object) -> object:
    dump = None if isinstance(value, type) else getattr(value, "model_dump", None)
    return dump() if callable(dump) else value


def _exit_code(value: object) -> int | None:
    codes = (as_exit_code(field(value, key)) for key in _EXIT_CODE_KEYS)
    return next((code for code in codes if code is not None), None)
