"""A hook event and its reply, in terms that no program owns."""

from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import Any, Literal, NamedTuple, Protocol

from ... import ToolCall, ToolResult

Payload = Mapping[str, Any]
Status = Literal["ok", "error", "timeout", "blocked", "running"]
# "leftovers" lists calls that may have ended with no event of their own. "said" is text that an "answer" will lack.
# The text of an "end" is the provider's error on which the session ended.
Kind = Literal[
    "resume", "compact", "prompt", "call", "results", "leftovers", "said", "answer", "model_error", "turn_end", "end"
]
Speaker = Literal[
    "person",  # the program says that its user typed the prompt
    "presumed",  # the program does not say who did
    "outsider",  # a host program, or someone in a chat channel
    "schedule",  # a timer or another session, which may bring new work while nobody is there
    "harness",  # a notice, which brings none
]
PROGRAMS = ("claude-code", "codex", "copilot", "cursor", "gemini", "openclaw", "opencode", "openhands")


class Job(NamedTuple):
    """News of a command in the background. Later news may give only its `name`."""

    name: str  # the program's own
    call: ToolCall | None = None  # that started it
    log: str = ""  # the file that takes its output
    end: ToolResult | None = None  # its id is the call's, or empty where the program does not repeat that


class Hook(NamedTuple):
    kind: Kind
    session: str
    cwd: str | None = None
    root: str | None = None  # the project, where the program tells it from `cwd`
    transcript: str = ""  # the file, where the payload names one
    text: str = ""
    speaker: Speaker = "presumed"
    call: ToolCall | None = None
    unreported: bool = False  # no event will give this call's result
    results: Sequence[tuple[ToolCall | None, ToolResult]] = ()  # each with its call, if the payload repeats that
    jobs: Sequence[Job] = ()
    look_up: Callable[[str, str], ToolResult | None] | None = None  # how an open call stands, by its id and job's log
    scheduled: Sequence[str] = ()  # prompts that the agent has arranged to be sent later
    worktree: str | None = None  # the one that the session has just entered, or "" when it has just left one
    edited: str = ""  # the file that the main agent's call writes
    longest_question: int = 0  # characters that the program's own prompt shows; 0 when it cannot ask now
    can_tell: bool = True  # whether a reply to this event reaches the model
    tells_by_refusing: bool = False  # nothing but a refusal of this call can carry words that are waiting


class Reply(NamedTuple):
    action: Literal["nothing", "tell", "refuse", "ask", "halt"] = "nothing"
    for_agent: str = ""
    for_user: str = ""

    @property
    def for_both(self) -> str:
        """For a program that shows the model and the user the same text."""
        return "\n".join(filter(None, (self.for_agent, self.for_user)))


class Program(Protocol):
    """A module that translates one program's hooks."""

    EVENT_KEY: str  # where a payload names its event
    CALL_EVENTS: tuple[str, ...]
    UNABLE: tuple[str, ...]  # features that a setting can ask for in vain

    def read(self, payload: Payload) -> Hook | None:
        """None for an event that says nothing about the agent's work."""

    def write(self, payload: Payload, reply: Reply) -> dict[str, Any]: ...


def program_named(name: str) -> Program:
    module = "openhands_app" if name == "openhands" else name.replace("-", "_")  # `openhands` is for its SDK
    program: Any = import_module(f"..{module}", __package__)
    return program  # type: ignore[no-any-return]
