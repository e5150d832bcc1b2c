"""Logs that no reader takes. They are named, since several look enough like a known format to be misread."""

from collections.abc import Callable
from typing import Any

from .._fields import dig, word
from .._model import Source

_Sign = Callable[[dict[str, Any]], bool]
_ENTRIES_LOOKED_AT = 50


def _keys(*present: str, without: tuple[str, ...] = ()) -> _Sign:
    return lambda entry: all(key in entry for key in present) and not any(key in entry for key in without)


def _typed(*types: str, holding: str) -> _Sign:
    return lambda entry: word(entry, "type") in types and holding in entry


def _part(sign: _Sign) -> _Sign:
    """A sign in one of a chat message's content parts."""

    def shows(entry: dict[str, Any]) -> bool:
        parts = entry.get("content")
        return "role" in entry and isinstance(parts, list) and any(isinstance(p, dict) and sign(p) for p in parts)

    return shows


# The first that fits the file's outer object, or one of its first entries, names it.
_SIGNS: dict[str, tuple[_Sign, ...]] = {
    "the output of `gemini --output-format stream-json`, not the session in ~/.gemini/tmp": (
        _typed("tool_use", "tool_result", holding="tool_id"),
        _typed("init", holding="session_id"),
    ),
    "a Qwen Code session": (lambda entry: "sessionId" in entry and dig(entry, "message", "parts") is not None,),
    "a Cline or Roo Code task": (
        _typed("say", "ask", holding="ts"),
        _part(lambda part: word(part, "text").startswith("<environment_details>")),
    ),
    "a Cursor transcript": (lambda entry: _keys("role", without=("type", "content"))(entry) and "message" in entry,),
    "an OpenClaw or pi session": (lambda entry: _typed("message", holding="parentId")(entry) and "message" in entry,),
    "a Goose session": (_part(_typed("toolRequest", holding="toolCall")),),
    "a VS Code chat export": (_keys("requests", "responderUsername"),),
    "the output of `codex exec --json`, not the rollout in ~/.codex/sessions": (
        _typed("thread.started", holding="thread_id"),
        _typed("item.completed", holding="item"),
    ),
    "a file of OpenTelemetry logs, not of spans": (_keys("resourceLogs"),),
    "a LangSmith run": (_keys("run_type", "inputs"),),
    "a list of LangChain messages": (_typed("human", "ai", holding="content"), _typed("human", "ai", holding="data")),
    "an Inspect log": (_keys("eval", "plan", "status"),),
    "a Google ADK session": (_keys("author", "invocationId"), _keys("author", "invocation_id")),
    "a Gemini API or AI SDK conversation": (
        _keys("role", "parts", without=("content",)),
        _part(_typed("tool-call", holding="toolName")),
    ),
    "a Bedrock Converse conversation": (_part(_keys("toolUse")),),
    "a SWE-agent history without its trajectory": (_keys("role", "agent", "thought", "action"),),
}


def name_of(source: Source) -> str | None:
    entries = [source.header, *(row.data for row in source.rows[:_ENTRIES_LOOKED_AT])]
    return next((name for name, signs in _SIGNS.items() if any(any(map(sign, entries)) for sign in signs)), None)
