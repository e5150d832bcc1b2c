"""Reading payloads, whose shapes change between releases. A field of the wrong type counts as absent."""

from collections.abc import Mapping
from typing import Any

from ..._model._event_log import as_text
from ..._model._events import ToolCall
from ...kit import as_exit_code, call_event
from .model import Payload

_BULK = ("originalFile", "base64")  # the program's own copies, which the model is not shown as text


def text_at(payload: Payload, key: str) -> str:
    value = payload.get(key)
    return value if isinstance(value, str) else ""


def table_at(payload: Payload, key: str) -> Payload:
    value = payload.get(key)
    return value if isinstance(value, Mapping) else {}


def exit_code_at(payload: Payload, key: str) -> int | None:
    return as_exit_code(payload.get(key))


def call_in(payload: Payload, agent: str | None = None) -> ToolCall:
    """Claude Code, Codex and Cursor name the parts of a call alike."""
    id, tool = text_at(payload, "tool_use_id"), text_at(payload, "tool_name")
    return call_event(id, tool, payload.get("tool_input"), agent=agent)


def output_of(value: Any) -> str:
    """A tool's result as the model reads it: its streams, its text blocks, or else its JSON."""
    if isinstance(value, Mapping):
        if isinstance(value.get("stdout"), str):
            return "\n".join(filter(None, (value["stdout"], text_at(value, "stderr"))))
        if isinstance(table_at(value, "file").get("content"), str):
            return text_at(value["file"], "content")
        if _is_blocks(value.get("content")):
            return output_of(value["content"])
        return as_text(_without_bulk(value))
    if _is_blocks(value):
        return "\n".join(text_at(block, "text") or f"[{block['type']}]" for block in value)
    return "" if value is None else as_text(value)


def _is_blocks(value: Any) -> bool:
    kinds = ("text", "image", "audio", "resource", "resource_link")
    return isinstance(value, list) and all(isinstance(item, Mapping) and item.get("type") in kinds for item in value)


def _without_bulk(table: Payload) -> dict[str, Any]:
    return {
        key: _without_bulk(value) if key == "file" and isinstance(value, Mapping) else value
        for key, value in table.items()
        if key not in _BULK
    }
