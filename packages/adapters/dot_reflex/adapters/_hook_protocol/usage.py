"""Where each program's transcript says what a response used. No payload does."""

import os
from collections.abc import Callable
from typing import NamedTuple

from .fields import table_at, text_at
from .model import Payload


class Response(NamedTuple):
    id: str  # a response is written more than once, and its counts may grow
    model: str  # or empty, for the one that was last named
    counts: tuple[int, ...] = ()  # input with the cached, output, cache reads, cache writes, and those kept an hour


class Transcripts(NamedTuple):
    marks: tuple[bytes, ...]  # a row that has none of these is not parsed
    response_in: Callable[[Payload], Response | None]
    subagents: Callable[[str, str], str] | None = None  # their folder, given the transcript and the session


def _counts(table: Payload, *keys: str) -> list[int]:
    counts = (table.get(key, 0) for key in keys)
    return [int(count) if type(count) in (int, float) and 0 < count < 2**40 else 0 for count in counts]


def _claude_code(row: Payload) -> Response | None:
    message = table_at(row, "message")
    usage = table_at(message, "usage")
    if row.get("type") != "assistant" or not usage:
        return None
    fresh, output = _counts(usage, "input_tokens", "output_tokens")
    read, written = _counts(usage, "cache_read_input_tokens", "cache_creation_input_tokens")
    [for_an_hour] = _counts(table_at(usage, "cache_creation"), "ephemeral_1h_input_tokens")
    counts = (fresh + read + written, output, read, written, for_an_hour)
    return Response(text_at(message, "id"), text_at(message, "model"), counts)


def _codex(row: Payload) -> Response | None:
    entry = table_at(row, "payload")
    if row.get("type") == "turn_context":
        return Response("", text_at(entry, "model"))
    if entry.get("type") != "token_count":
        return None
    info, keys = table_at(entry, "info"), ("input_tokens", "output_tokens", "cached_input_tokens")
    so_far = _counts(table_at(info, "total_token_usage"), *keys)
    return Response(str(so_far), "", tuple(_counts(table_at(info, "last_token_usage"), *keys)))


def _gemini(row: Payload) -> Response | None:
    if row.get("type") != "gemini":
        return None
    sent, for_tools, output, thoughts, cached = _counts(
        table_at(row, "tokens"), "input", "tool", "output", "thoughts", "cached"
    )
    return Response(text_at(row, "id"), text_at(row, "model"), (sent + for_tools, output + thoughts, cached))


TRANSCRIPTS = {
    "claude-code": Transcripts((b'"usage"',), _claude_code, lambda path, _: f"{path.removesuffix('.jsonl')}/subagents"),
    "codex": Transcripts((b'"token_count"', b'"turn_context"'), _codex),
    "gemini": Transcripts((b'"tokens"',), _gemini, lambda path, session: os.path.join(os.path.dirname(path), session)),
}
