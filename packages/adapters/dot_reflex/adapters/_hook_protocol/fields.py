"""Reading payloads, whose shapes change between releases. A field of the wrong type counts as absent."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ... import ToolCall, ToolResult
from ...kit import as_exit_code, call_event, text_of
from .model import Payload, Status

_BULK = ("originalFile", "base64")  # the program's own copies, which the model is not shown as text


def text_at(payload: Payload, key: str) -> str:
    value = payload.get(key)
    return value if isinstance(value, str) else ""


def table_at(payload: Payload, key: str) -> Payload:
    value = payload.get(key)
    return value if isinstance(value, Mapping) else {}


def tables_at(payload: Payload, key: str) -> list[Payload]:
    value = payload.get(key)
    return [item for item in value if isinstance(item, Mapping)] if isinstance(value, list) else []


def exit_code_at(payload: Payload, key: str) -> int | None:
    value = payload.get(key)
    return as_exit_code(int(value) if isinstance(value, float) and value.is_integer() else value)


def call_in(payload: Payload, agent: str | None = None) -> ToolCall:
    """All programs but OpenClaw name the parts of a call alike."""
    id, tool = text_at(payload, "tool_use_id"), text_at(payload, "tool_name")
    return call_event(id, tool, payload.get("tool_input"), agent=agent)


def made_up_id(*parts: object) -> str:
    """For a program that gives its calls no id. A call and its result repeat the same parts."""
    from hashlib import sha256

    return sha256(ascii(parts).encode()).hexdigest()[:16]


def with_an_id(call: ToolCall) -> ToolCall:
    return call if call.id else replace(call, id=made_up_id(call.agent, call.tool, sorted(call.arguments.items())))


def result_of(call: ToolCall, value: Any, exit_code: int | None = None, status: Status | None = None) -> ToolResult:
    return ToolResult(call.id, output_of(value), exit_code, status, unseen=_is_partial(value) or None, agent=call.agent)


def output_of(value: Any) -> str:
    """A tool's result as the model reads it: its streams, its text blocks, or else its JSON."""
    if isinstance(value, Mapping):
        if isinstance(value.get("stdout"), str):
            return "\n".join(filter(None, (value["stdout"], text_at(value, "stderr"))))
        if isinstance(table_at(value, "file").get("content"), str):
            return text_at(value["file"], "content")
        if _is_blocks(value.get("content")):
            return output_of(value["content"])
        return text_of(_without_bulk(value))
    if _is_blocks(value):
        return "\n".join(text_at(block, "text") or f"[{block['type']}]" for block in value)
    return text_of(value)


def _is_partial(value: Any) -> bool:
    """Whether the model has more than `output_of` gives: a picture, a file, or a result that the payload lacks."""
    if isinstance(value, Mapping):
        is_elsewhere = bool(value.get("isImage") or value.get("persistedOutputPath"))
        has_picture = "base64" in value or "base64" in table_at(value, "file")
        return is_elsewhere or has_picture or _has_media(value.get("content"))
    return value is None or _has_media(value)


def _has_media(value: Any) -> bool:
    return _is_blocks(value) and any(block["type"] != "text" for block in value)


def _is_blocks(value: Any) -> bool:
    kinds = ("text", "image", "audio", "resource", "resource_link")
    return isinstance(value, list) and all(isinstance(item, Mapping) and item.get("type") in kinds for item in value)


def _without_bulk(table: Payload) -> dict[str, Any]:
    return {
        key: _without_bulk(value) if key == "file" and isinstance(value, Mapping) else value
        for key, value in table.items()
        if key not in _BULK
    }
