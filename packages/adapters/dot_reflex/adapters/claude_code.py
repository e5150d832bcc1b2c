"""Claude Code's hooks, for `dot-reflex hook claude-code`."""

import os
import re
from collections.abc import Mapping
from typing import Any

from .._model._events import ToolCall, ToolResult
from .._model._vocabulary import Status
from ._hook_protocol.fields import call_in, output_of, table_at, text_at
from ._hook_protocol.lifecycle import read_lifecycle
from ._hook_protocol.model import Hook, Payload, Reply

__all__: list[str] = []

EVENT_KEY, CALL_EVENT = "hook_event_name", "PreToolUse"
UNABLE: tuple[str, ...] = ("switch", "usage")

_NEVER_PROMPTS = ("bypassPermissions", "dontAsk")
_LONGEST_QUESTION = 9000
_NOTIFICATION = "<task-notification>"


def read(payload: Payload) -> Hook | None:
    name, cwd = text_at(payload, EVENT_KEY), text_at(payload, "cwd") or None
    hook = Hook("results", text_at(payload, "session_id"), cwd, _project(cwd))
    agent = text_at(payload, "agent_id") or None
    if name == CALL_EVENT:
        room = _LONGEST_QUESTION if _prompts(payload) else 0
        return hook._replace(kind="call", call=call_in(payload, agent), longest_question=room)
    if name in ("PostToolUse", "PostToolUseFailure"):
        call = call_in(payload, agent)
        result = _success(payload, call, cwd) if name == "PostToolUse" else _failure(payload, call)
        return hook._replace(results=[(call, result)])
    if name == "PostToolBatch":
        listed = payload.get("tool_calls")
        entries = [entry for entry in listed if isinstance(entry, Mapping)] if isinstance(listed, list) else []
        return hook._replace(kind="leftovers", results=[_leftover(entry, agent) for entry in entries])
    prompt = text_at(payload, "prompt")
    if name == "UserPromptSubmit" and prompt.lstrip().startswith(_NOTIFICATION):
        return hook._replace(results=[(None, _notified(part)) for part in prompt.split(_NOTIFICATION)[1:]])
    return read_lifecycle(payload, hook)


def _project(cwd: str | None) -> str | None:
    project = os.environ.get("CLAUDE_PROJECT_DIR", "").rstrip(os.sep)
    return project if project and (cwd is None or (cwd + os.sep).startswith(project + os.sep)) else None


def _prompts(payload: Payload) -> bool:
    headless = os.environ.get("CLAUDE_CODE_ENTRYPOINT") == "sdk-cli"
    return not headless and text_at(payload, "permission_mode") not in _NEVER_PROMPTS


def _success(payload: Payload, call: ToolCall, cwd: str | None) -> ToolResult:
    details, output = table_at(payload, "tool_response"), output_of(payload.get("tool_response"))
    if "stdout" not in details:
        return ToolResult(call.id, output, agent=call.agent)
    status: Status | None = None
    if details.get("backgroundTaskId"):
        status = "running"
    elif details.get("interrupted"):
        status = "error"
    elif details.get("exitMeaning") or details.get("returnCodeInterpretation"):  # such as a grep with no match
        status = "ok"
    return ToolResult(call.id, output, None if status else 0, status, cwd, agent=call.agent)


def _failure(payload: Payload, call: ToolCall) -> ToolResult:
    error = text_at(payload, "error")
    first, _, rest = error.partition("\n")
    code = re.fullmatch(r"Exit code (-?\d{1,9})", first)
    status: Status = "timeout" if "Command timed out" in error[:200] else "error"
    return ToolResult(call.id, rest if code else error, int(code[1]) if code else None, status, agent=call.agent)


def _leftover(entry: Payload, agent: str | None) -> tuple[ToolCall, ToolResult]:
    call, output = call_in(entry, agent), output_of(entry.get("tool_response"))
    invalid = output.startswith("<tool_use_error>")
    output = output.removeprefix("<tool_use_error>").removesuffix("</tool_use_error>")
    return call, ToolResult(call.id, output, status="error" if invalid else "blocked", agent=agent)


def _notified(text: str) -> ToolResult:
    """The end of a command that ran in the background."""
    id, status, summary = (
        text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0] for tag in ("tool-use-id", "status", "summary")
    )
    codes = re.findall(r"exit code (-?\d{1,9})", summary)
    return ToolResult(id, summary, int(codes[-1]) if codes else None, "ok" if status == "completed" else "error")


def write(payload: Payload, reply: Reply) -> dict[str, Any]:
    name, action = text_at(payload, EVENT_KEY), reply.action
    native: dict[str, Any] = {}
    specific: dict[str, str] = {}
    if action == "halt":
        native = {"continue": False, "stopReason": reply.for_user}
    elif reply.for_user and action != "ask":
        native = {"systemMessage": reply.for_user}
    if action == "ask":
        specific = {"permissionDecision": "ask", "permissionDecisionReason": reply.for_user}
    elif name == CALL_EVENT and action in ("refuse", "halt"):  # a halt alone would let the call run
        specific = {"permissionDecision": "deny", "permissionDecisionReason": reply.for_agent}
    elif action == "refuse":
        native |= {"decision": "block", "reason": reply.for_agent}
    elif action == "tell":
        specific = {"additionalContext": reply.for_agent}
    return native | ({"hookSpecificOutput": {"hookEventName": name, **specific}} if specific else {})
