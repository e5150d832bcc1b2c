"""Events from what frameworks hand over: JSON text, any return value, an exception."""

import json
from collections.abc import Mapping
from typing import Any

from ..._model._event_log import as_text
from ..._model._events import ModelError, ToolCall, ToolResult

_EXIT_CODE_KEYS = ("exit_code", "returncode")


def call_event(
    id: str, tool: str, arguments: object, *, annotations: Mapping[str, Any] | None = None, agent: str | None = None
) -> ToolCall:
    """`arguments` is a mapping or the model's JSON text. Anything else is kept, as text, under "input"."""
    parsed = arguments or {}
    if isinstance(parsed, str):
        try:
            parsed = json.loads(parsed)
        except (ValueError, RecursionError):
            parsed = None
    values = dict(parsed) if isinstance(parsed, Mapping) else {"input": as_text(arguments)}
    return ToolCall(id, tool, values, annotations=annotations, agent=agent)


def result_event(id: str, value: object, *, failed: bool = False, agent: str | None = None) -> ToolResult:
    """What a tool returned or raised. `failed` is for frameworks that have already made the error into text."""
    if isinstance(value, BaseException):
        timed_out = any("Timeout" in kind.__name__ for kind in type(value).__mro__)
        return ToolResult(id, _describe(value), status="timeout" if timed_out else "error", agent=agent)
    value = _plain(value)
    status = "error" if failed else None
    return ToolResult(id, text_of(value), exit_code=_exit_code(value), status=status, agent=agent)  # type: ignore[arg-type]


def error_event(error: BaseException, *, agent: str | None = None) -> ModelError:
    return ModelError(_describe(error), agent=agent)


def text_of(value: object) -> str:
    """A result or a typed answer as text. The streams of a finished process stay as lines, for the check readers."""
    value = _plain(value)
    if _exit_code(value) is not None:
        streams = [_field(value, key) for key in ("output", "stdout", "stderr")]
        if any(isinstance(stream, str | bytes) for stream in streams):
            return "\n".join(as_text(stream) for stream in (*streams, _field(value, "error")) if stream)
    return "" if value is None else as_text(value)


def as_exit_code(value: object) -> int | None:
    """The value, if an event can hold it as an exit code."""
    return value if type(value) is int and abs(value) < 2**63 else None


def _plain(value: object) -> object:
    dump = None if isinstance(value, type) else getattr(value, "model_dump", None)
    return dump() if callable(dump) else value


def _describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")


def _field(value: object, name: str) -> object:
    return value.get(name) if isinstance(value, Mapping) else getattr(value, name, None)


def _exit_code(value: object) -> int | None:
    codes = (as_exit_code(_field(value, key)) for key in _EXIT_CODE_KEYS)
    return next((code for code in codes if code is not None), None)
