"""OpenAI chat messages. Responses API items and Anthropic's content blocks read the same way."""

import re
from typing import Any

from ...._model._errors import InputError
from ...._model._text import quoted
from .._fields import object_at, objects_at, text_at, visible_text, word
from .._model import Log, Source
from .._outputs import Output, content_output
from .._transcript import Transcript

CALL_ITEMS = ("function_call", "custom_tool_call")
RESULT_ITEMS = ("function_call_output", "custom_tool_call_output")
_INLINE_REASONING = re.compile(r"\s*<(think|thinking(?:-content-\w{1,64})?)>")


def claims(source: Source) -> bool:
    return any("role" in row.data and row.data.keys() & {"content", "tool_calls"} for row in source.rows)


def read(source: Source) -> Log:
    transcript = Transcript()
    transcript.cwd = word(source.header, "cwd") or None
    transcript.read(source.rows, lambda message: _message(transcript, message))
    return transcript.log("OpenAI chat")


def without_reasoning(text: str) -> str:
    """Open models put their reasoning in tags at the start of the text."""
    match = _INLINE_REASONING.match(text)
    return text.partition(f"</{match[1]}>")[2].lstrip() if match else text


def blocks(content: Any, kind: str) -> list[dict[str, Any]]:
    return [block for block in content if word(block, "type") == kind] if isinstance(content, list) else []


def tool_output(content: Any, *, failed: Any = False) -> Output:
    output = content_output(content)
    return output._replace(status=output.status or "error") if failed is True and not output.exit_code else output


def _message(transcript: Transcript, message: dict[str, Any]) -> None:
    role, content, kind = text_at(message, "role"), message.get("content"), word(message, "type")
    transcript.at(message.get("timestamp"))
    if kind in CALL_ITEMS:
        transcript.call(
            message.get("call_id"), text_at(message, "name"), message.get("arguments", message.get("input"))
        )
    elif kind in RESULT_ITEMS:
        transcript.result(message.get("call_id"), tool_output(message.get("output")))
    elif role == "assistant":
        _assistant(transcript, message)
    elif role in ("tool", "function"):
        failed = message.get("is_error") is True or message.get("status") == "error"
        transcript.result(message.get("tool_call_id"), tool_output(content, failed=failed))
    elif role == "user":
        results = blocks(content, "tool_result")
        for block in results:
            transcript.result(block.get("tool_use_id"), tool_output(block.get("content"), failed=block.get("is_error")))
        if not results:
            transcript.user(visible_text(content))
    elif role not in ("system", "developer") and (role or not kind):
        raise InputError(f"unknown role {quoted(role, 40)}" if role else 'a message needs a "role"')


def _assistant(transcript: Transcript, message: dict[str, Any]) -> None:
    content = message.get("content")
    transcript.stop_waiting()
    transcript.spend(message.get("usage"))
    transcript.say(without_reasoning(visible_text(content)) or word(message, "refusal"))
    for call in objects_at(message, "tool_calls"):
        function = object_at(call, "function") or object_at(call, "custom") or call
        arguments = next((function[key] for key in ("arguments", "input", "args") if key in function), None)
        transcript.call(call.get("id"), text_at(function, "name"), arguments)
    if function := object_at(message, "function_call"):
        transcript.call(None, text_at(function, "name"), function.get("arguments"))
    for block in blocks(content, "tool_use"):
        transcript.call(block.get("id"), text_at(block, "name"), block.get("input"))
