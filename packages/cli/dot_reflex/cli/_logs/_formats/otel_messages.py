"""The messages of a model's span. The GenAI conventions have had three forms, and OpenInference has a fourth."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ...._model._errors import InputError
from .._fields import dig, object_at, objects_at, visible_text, word
from .._text_files import parse_json
from .otel_spans import Span

_FLATTENED = {
    "input": ("gen_ai.prompt.", "llm.input_messages."),
    "output": ("gen_ai.completion.", "llm.output_messages."),
}
_WRAPPERS = ("message", "message_content", "tool_call")  # OpenInference's, around each message, part and call
_MESSAGE_EVENT = re.compile(r"gen_ai\.(system|user|assistant|tool)\.message")


class Said(NamedTuple):
    role: str
    text: str
    calls: list[tuple[Any, str, Any]]  # id, tool and arguments
    results: list[tuple[Any, Any]]  # id and content


def messages_of(span: Span, side: str) -> list[Said]:
    """`side` is "input" or "output"."""
    key = f"gen_ai.{side}.messages"
    for attributes in (span.attributes, *(attributes for _, attributes in span.events)):
        if attributes.get(key):
            return [_said(message) for message in objects_at({key: _decoded(attributes[key], key)}, key)]
    return [_said(message) for message in _unflattened(span.attributes, _FLATTENED[side]) or _in_events(span, side)]


def _decoded(value: Any, key: str) -> Any:
    try:
        return parse_json(value) if isinstance(value, str) else value
    except InputError:
        raise InputError(f"{key} is not valid JSON; the exporter may have cut it at its limit on length") from None


def _in_events(span: Span, side: str) -> Iterator[dict[str, Any]]:
    for name, attributes in span.events:
        body = _decoded(attributes.get("gen_ai.event.content", attributes), name)
        if side == "input" and (found := _MESSAGE_EVENT.fullmatch(name)) and isinstance(body, dict):
            yield body | {"role": found[1]}
        elif side == "output" and name == "gen_ai.choice":
            message = dig(body, "message")
            yield (message if isinstance(message, dict) else {"content": message}) | {"role": "assistant"}


def _unflattened(attributes: dict[str, Any], prefixes: tuple[str, ...]) -> list[dict[str, Any]]:
    """From keys such as `gen_ai.prompt.2.tool_calls.0.name`."""
    tree: dict[str, Any] = {}
    for key, value in attributes.items():
        path = [step for step in key.split(".")[2:12] if step not in _WRAPPERS]
        if key.startswith(prefixes) and len(path) > 1:
            branch = tree
            for step in path[:-1]:
                if not isinstance(branch.get(step), dict):
                    branch[step] = {}
                branch = branch[step]
            branch[path[-1]] = value
    listed = _with_lists(tree)
    return listed if isinstance(listed, list) else []


def _with_lists(node: Any) -> Any:
    if not isinstance(node, dict):
        return node
    if node and all(re.fullmatch(r"[0-9]{1,9}", key) for key in node):
        return [_with_lists(node[key]) for key in sorted(node, key=int)]
    return {key: _with_lists(value) for key, value in node.items()}


def _said(message: dict[str, Any]) -> Said:
    role = word(message, "role").lower()
    role = {"model": "assistant", "ai": "assistant", "human": "user"}.get(role, role)
    if "parts" in message:
        return _in_parts(role, objects_at(message, "parts"))
    content = message.get("content", message.get("contents"))
    if role == "tool":
        return Said(role, "", [], [(message.get("tool_call_id", message.get("id")), content)])
    calls = [(call.get("id"), object_at(call, "function") or call) for call in objects_at(message, "tool_calls")]
    return Said(
        role, visible_text(content), [(id, word(call, "name"), call.get("arguments")) for id, call in calls], []
    )


def _in_parts(role: str, parts: list[dict[str, Any]]) -> Said:
    def of_type(kind: str) -> list[dict[str, Any]]:
        return [part for part in parts if part.get("type") == kind]

    return Said(
        role,
        "\n".join(word(part, "content") for part in of_type("text")),
        [(part.get("id"), word(part, "name"), part.get("arguments")) for part in of_type("tool_call")],
        [(part.get("id"), part.get("response", part.get("result"))) for part in of_type("tool_call_response")],
    )
