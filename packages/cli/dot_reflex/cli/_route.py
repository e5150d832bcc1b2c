"""`dot-reflex route`: JSON in, one line of JSON out, and exit status 0 whatever happens."""

import json
import os
import sys
import time
from typing import Any, TextIO

from .._model._errors import InputError
from .._model._text import one_line, plain
from ..context._conversation import request_for
from ..context._entries import DOC, SKILL, Choice, Entry, Request
from ..context._factory import make_router
from ..context._index import Index
from ..context._log import answer, record
from ..context._options import Options
from ..context._provider import load_config

_ROLES = {"user": "user", "assistant": "agent"}


def main(arguments: list[str]) -> int:
    reply: dict[str, Any] = {"docs": [], "skills": []}
    try:
        reply = _route(_config_argument(arguments))
    except Exception as error:  # the caller is a hook, and a failed hook would disturb its agent
        warn(str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}")
    try:
        print(json.dumps(reply), flush=True)
    except OSError:  # the caller has gone
        _discard(sys.stdout)
    return 0


def warn(text: str) -> None:
    if sys.stderr is None:  # `print` would fall back on standard output
        return
    try:
        print(f"dot-reflex: {one_line(text, 500)}", file=sys.stderr, flush=True)
    except OSError:
        _discard(sys.stderr)


def _discard(stream: TextIO) -> None:
    """For a stream that cannot be written. The flush at exit would fail too, and change the exit status."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _config_argument(arguments: list[str]) -> str | None:
    match arguments:
        case []:
            return None
        case ["--config", file]:
            return file
        case [option] if option.startswith("--config="):
            return option.partition("=")[2]
    warn("ignored the arguments; usage: dot-reflex route [--config FILE]")
    return None


def _route(config_file: str | None) -> dict[str, Any]:
    try:
        given = json.loads(sys.stdin.buffer.read())
    except (ValueError, RecursionError) as error:
        raise InputError(f"standard input is not JSON: {error}") from None
    started = time.monotonic()
    if not isinstance(given, dict):
        raise InputError("standard input must be a JSON object")
    entries, request = _entries(_field(given, "registry", dict)), _request(given)
    choice = Choice((), "There is nothing to route.", "none")
    if request.text and any(entry.id not in request.already for entry in entries):
        config = load_config(warn, config_file)
        choice = make_router(Options(config.chosen_router), config.provider).choose(Index.of(entries), request)
    if choice.error:
        warn(f"the lexical router answered, because {choice.error}")
    record(choice, os.getcwd(), len(entries), len(request.history) + bool(request.text), started)
    return answer(choice)


def _field(table: dict[str, Any], key: str, kind: type, of: type | None = None) -> Any:
    """A missing or null field is empty."""
    value = kind() if table.get(key) is None else table[key]
    if not isinstance(value, kind) or (of and not all(isinstance(item, of) for item in table.get(key) or ())):
        wanted: dict[type, str] = {
            dict: "an object",
            str: "a string",
            list: f"a list of {'objects' if of is dict else 'strings'}",
        }
        raise InputError(f"{key} must be {wanted[kind]}")
    return value


def _entries(registry: dict[str, Any]) -> list[Entry]:
    entries = []
    for doc in _field(registry, "docs", list, dict):
        path, hints = _field(doc, "path", str), doc.get("read_when")
        when = [hints] if isinstance(hints, str) else _field(doc, "read_when", list, str)
        entries.append(Entry(DOC, path, path, plain(_field(doc, "summary", str)), tuple(when)))
    for skill in _field(registry, "skills", list, dict):
        entries.append(Entry(SKILL, _field(skill, "name", str), "", plain(_field(skill, "description", str))))
    return list({entry.id: entry for entry in entries if entry.name}.values())


def _request(given: dict[str, Any]) -> Request:
    messages = [
        (_ROLES[kind], _field(message, "text", str))
        for message in _field(given, "messages", list, dict)
        if (kind := _field(message, "type", str)) in _ROLES
    ]
    session = _field(given, "session", dict)
    already = {f"{DOC}:{path}" for path in _field(session, "docs_read", list, str)}
    already |= {f"{SKILL}:{name}" for name in _field(session, "skills_used", list, str)}
    users = [position for position, (role, _) in enumerate(messages) if role == "user"]
    last = users[-1] if users else len(messages) - 1
    return request_for(messages[last][1] if messages else "", messages[:last], already, Options().limit)
