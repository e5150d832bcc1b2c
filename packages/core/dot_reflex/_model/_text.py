"""Shortening and quoting text that came from users, agents and tools."""

import json
import re

_ESCAPE = re.compile(r"\x1b(?:\[[0-9;?]{0,32}[ -/]{0,4}[@-~]|\][^\x07\x1b]{0,512}(?:\x07|\x1b\\))")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str) -> str:
    """Text without terminal escapes, control characters or lone surrogates. Tabs and newlines stay."""
    return text if text.isprintable() else _CONTROL.sub("", _ESCAPE.sub("", text))


def clip(text: str, limit: int) -> str:
    """At most `limit` characters, keeping both ends: errors and summaries come last."""
    if len(text) <= limit:
        return text
    gap = " [...] "
    room = limit - len(gap)
    if room < 2:
        return text[:limit]
    return text[: room // 2] + gap + text[room // 2 - room :]


def one_line(text: str, limit: int = 200) -> str:
    """Text that is safe to print on one line of a terminal."""
    return clip(" ".join(plain(clip(text, limit * 8)).split()), limit)


def quoted(text: str, limit: int = 200) -> str:
    """A JSON string, so that the text cannot close its own quotes inside a message."""
    return json.dumps(one_line(text, limit), ensure_ascii=False)
