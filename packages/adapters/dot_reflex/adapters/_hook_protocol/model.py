"""A hook event and its reply, in terms that no program owns."""

import sys
from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any, Literal, NamedTuple, Protocol

from ..._model._events import ToolCall, ToolResult
from ..._model._text import one_line

Payload = Mapping[str, Any]
# "leftovers" lists calls that may have ended with no event of their own. "said" is text that an "answer" will lack.
Kind = Literal["resume", "compact", "prompt", "call", "results", "leftovers", "said", "answer", "turn_end", "end"]
PROGRAMS = ("claude-code", "codex", "cursor", "openclaw")


class Hook(NamedTuple):
    kind: Kind
    session: str
    cwd: str | None = None
    root: str | None = None  # the project, where the program tells it from `cwd`
    text: str = ""
    call: ToolCall | None = None
    results: Sequence[tuple[ToolCall | None, ToolResult]] = ()  # each with its call, if the payload repeats that
    longest_question: int = 0  # characters that the program's own prompt shows; 0 when it cannot ask now
    can_tell: bool = True  # whether a reply to this event reaches the model


class Reply(NamedTuple):
    action: Literal["nothing", "tell", "refuse", "ask", "halt"] = "nothing"
    for_agent: str = ""
    for_user: str = ""


class Program(Protocol):
    """A module that translates one program's hooks."""

    EVENT_KEY: str  # where a payload names its event
    CALL_EVENT: str
    UNABLE: tuple[str, ...]  # features that a setting can ask for in vain

    def read(self, payload: Payload) -> Hook | None:
        """None for an event that says nothing about the agent's work."""

    def write(self, payload: Payload, reply: Reply) -> dict[str, Any]: ...


def program_named(name: str) -> Program:
    program: Any = import_module(f"..{name.replace('-', '_')}", __package__)
    return program  # type: ignore[no-any-return]


def complain(problem: object) -> None:
    """Standard output belongs to the reply."""
    try:
        print(f"dot-reflex: {one_line(str(problem), 1000)}", file=sys.stderr, flush=True)
    except (OSError, ValueError):
        return
