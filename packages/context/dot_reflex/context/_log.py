"""A short log of what was chosen. It never holds the messages."""

import json
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from .._model._errors import InputError
from ._entries import DOC, SKILL, Choice
from ._files import make_private, state_file

_VERSION = 1
_LARGEST_BYTES = 250_000


def answer(choice: Choice) -> dict[str, Any]:
    names = {kind: [entry.name for entry in choice.picks if entry.kind == kind] for kind in (DOC, SKILL)}
    return {"reasoning": choice.reasoning, "docs": names[DOC], "skills": names[SKILL]}


def record(choice: Choice, cwd: str, entries: int, messages: int, started: float, redact: Sequence[str] = ()) -> None:
    """A log that cannot be written never stops routing."""
    from .._redaction._redactor import Redactor

    line = {
        "version": _VERSION,
        "ts": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        "status": "error" if choice.error else "ok" if entries else "skipped",
        "router": choice.router,
        "message_count": messages,
        "entry_count": entries,
        "latency_ms": round((time.monotonic() - started) * 1000),
        **Redactor(redact).value({"cwd": cwd, "result": answer(choice), "error": choice.error}),
    }
    file = state_file("log.jsonl")
    with suppress(OSError):
        make_private(os.path.dirname(file))
        with open(file, "ab", buffering=0) as stream:  # one write, so lines of concurrent processes stay whole
            stream.write(json.dumps(line).encode() + b"\n")
            full = stream.tell() > _LARGEST_BYTES
        if full:
            os.replace(file, state_file("log.old.jsonl"))


def last(count: int) -> list[dict[str, Any]]:
    lines: list[dict[str, Any]] = []
    for name in ("log.old.jsonl", "log.jsonl"):
        with suppress(FileNotFoundError), open(state_file(name), "rb") as stream:
            for text in stream:
                with suppress(ValueError):  # a line cut short by a full disk
                    if isinstance(line := json.loads(text), dict) and isinstance(line.get("result"), dict):
                        lines.append(line)
    if any(line.get("version") != _VERSION for line in lines):
        raise InputError(f"{state_file('log.jsonl')} was written by a newer dot-reflex; upgrade to read it")
    return lines[-count:]
