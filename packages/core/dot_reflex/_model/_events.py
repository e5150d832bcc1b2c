"""What an agent did, as a supervisor is told of it. Private reasoning is never an event."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from ._vocabulary import Action, CheckStatus, Effect, Status


@dataclass(frozen=True, kw_only=True)
class Event:
    """Base of all events. `time` is in epoch seconds; `usage` may hold input_tokens, output_tokens, cost, model."""

    type: ClassVar[str]
    time: float | None = None
    agent: str | None = None
    usage: Mapping[str, Any] | None = None


@dataclass(frozen=True)
class Task(Event):
    """What the agent was asked to do. `controls` lists the optional recoveries that the live run had.

    `trusted` says that the user may permit what the command gate would hold. It holds for their later turns too.
    `instructions` are the project's own, as in AGENTS.md. They can rule a call out, and never permit one.
    """

    type = "task"
    text: str
    cwd: str | None = None
    version: int | None = None
    run: str | None = None
    parent: str | None = None
    controls: Sequence[Action] | None = None
    trusted: bool | None = None
    labels: Mapping[str, str] | None = None
    instructions: str | None = None


@dataclass(frozen=True)
class ToolCall(Event):
    """A call that is about to run.

    `annotations` are the tool's MCP hints. `existing` lists the paths that it writes which were there already.
    """

    type = "tool_call"
    id: str
    tool: str
    arguments: Mapping[str, Any] = field(default_factory=dict)
    effect: Effect | None = None
    annotations: Mapping[str, Any] | None = None
    existing: Sequence[str] | None = None


@dataclass(frozen=True)
class ToolResult(Event):
    """What a call gave. `changed` lists the workspace files that changed while it ran, where that is known.

    `unseen` says that `output` is not all that the agent was shown, so equal outputs prove no repetition.
    """

    type = "tool_result"
    id: str
    output: str = ""
    exit_code: int | None = None
    status: Status | None = None
    cwd: str | None = None
    changed: Sequence[str] | None = None
    unseen: bool | None = None


@dataclass(frozen=True)
class Message(Event):
    """Chat text. One from the user opens a new turn; one from the harness, such as a notification, does not.

    `trusted` overrides the task's for this turn.
    """

    type = "message"
    role: Literal["user", "agent", "harness"]
    text: str
    trusted: bool | None = None


@dataclass(frozen=True)
class ModelError(Event):
    """A request to the worker model failed."""

    type = "model_error"
    error: str


@dataclass(frozen=True)
class ContextRestored(Event):
    """The agent's history was compacted or reloaded."""

    type = "context_restored"
    text: str | None = None


@dataclass(frozen=True)
class Completion(Event):
    """The agent's final answer of a turn. One that was already `delivered` is judged but never sent back."""

    type = "completion"
    text: str
    delivered: bool | None = None


@dataclass(frozen=True)
class Approval(Event):
    """A person's answer. `id` is that of the question, or of the call that it holds. `by` is never redacted."""

    type = "approval"
    id: str
    approved: bool
    by: str | None = None
    reason: str | None = None


@dataclass(frozen=True)
class CheckResult(Event):
    """One of the user's checks, as run by the supervisor. `failures` names the tests that newly fail."""

    type = "check"
    command: str
    status: CheckStatus
    output: str = ""
    exit_code: int | None = None
    failures: Sequence[str] | None = None


@dataclass(frozen=True)
class WorkspaceState(Event):
    """The workspace's revision, and the files that changed outside the agent's calls."""

    type = "workspace"
    revision: str | None = None
    changed: Sequence[str] | None = None


def request_in(event: Event) -> str | None:
    """The user's words, if this event opens a turn."""
    return event.text if isinstance(event, Task) or (isinstance(event, Message) and event.role == "user") else None
