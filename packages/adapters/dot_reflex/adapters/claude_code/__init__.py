"""Claude Code's hooks, for `dot-reflex hook claude-code`."""

import os
import re
from dataclasses import replace
from typing import Any

from ... import ToolCall, ToolResult
from .._hook_protocol.fields import call_in, output_of, result_of, table_at, tables_at, text_at
from .._hook_protocol.files import rows_with
from .._hook_protocol.lifecycle import read_lifecycle
from .._hook_protocol.model import Hook, Payload, Reply, Speaker, Status
from . import _background

__all__: list[str] = []

EVENT_KEY = "hook_event_name"
CALL_EVENTS: tuple[str, ...] = ("PreToolUse", "PreSkillShellCommand")
UNABLE: tuple[str, ...] = ("switch",)

_NEVER_PROMPTS = ("bypassPermissions", "dontAsk")
_LONGEST_QUESTION = 9000
_EDITS = ("Write", "Edit", "MultiEdit")
_SCHEDULERS = ("CronCreate", "ScheduleWakeup")
# The terminal, `claude -p`, the editor and the desktop app. The others are host programs, chats and the cloud.
_OWN_ENTRIES = ("cli", "sdk-cli", "claude-vscode", "claude-desktop", "claude-desktop-3p")
_SPEAKERS: dict[str, Speaker] = {
    "": "presumed",
    "sdk": "presumed",
    "user": "person",
    "system": "harness",
    "poll_event": "harness",
}  # any other source is a kind of schedule


def read(payload: Payload) -> Hook | None:
    name, cwd = text_at(payload, EVENT_KEY), text_at(payload, "cwd") or None
    hook = Hook("results", text_at(payload, "session_id"), cwd, _project(cwd))
    agent = text_at(payload, "agent_id") or None
    if name in CALL_EVENTS:
        return _with_call(hook, call_in(payload, agent), payload)
    if name == "PostToolUse":
        return _with_success(hook, call_in(payload, agent), payload)
    if name == "PostToolUseFailure":
        call = call_in(payload, agent)
        return hook._replace(results=[(call, _failure(payload, call))])
    if name == "PostToolBatch":
        leftovers = [_leftover(entry, agent) for entry in tables_at(payload, "tool_calls")]
        return hook._replace(kind="leftovers", results=leftovers)
    if name == "StopFailure":
        words = (text_at(payload, key) for key in ("error", "error_details", "last_assistant_message"))
        return None if agent else hook._replace(kind="model_error", text=": ".join(dict.fromkeys(filter(None, words))))
    if name == "SessionEnd":
        return hook._replace(kind="end", text=_error_at_the_end(text_at(payload, "transcript_path")))
    if name == "UserPromptSubmit":
        hook = hook._replace(speaker=_speaker(payload), jobs=_background.notified_in(text_at(payload, "prompt")))
    elif name == "Stop":
        scheduled = [text_at(cron, "prompt") for cron in tables_at(payload, "session_crons")]
        hook = hook._replace(jobs=_background.listed_in(payload), look_up=_background.logged_end, scheduled=scheduled)
    return read_lifecycle(payload, hook)


def _error_at_the_end(transcript: str) -> str:
    """`claude -p` exits without waiting for the hook of StopFailure."""
    last = next((row for row in rows_with(transcript, "message") if row.get("type") in ("user", "assistant")), {})
    words = (
        text_at(last, "error"),
        *(text_at(part, "text") for part in tables_at(table_at(last, "message"), "content")),
    )
    return ": ".join(filter(None, words)) if last.get("isApiErrorMessage") is True else ""


def _project(cwd: str | None) -> str | None:
    project = os.environ.get("CLAUDE_PROJECT_DIR", "").rstrip(os.sep)
    return project if project and (cwd is None or (cwd + os.sep).startswith(project + os.sep)) else None


def _prompts(payload: Payload) -> bool:
    headless = os.environ.get("CLAUDE_CODE_ENTRYPOINT") == "sdk-cli"
    return not headless and text_at(payload, "permission_mode") not in _NEVER_PROMPTS


def _speaker(payload: Payload) -> Speaker:
    source = text_at(payload, "source")
    speaker = _SPEAKERS.get(source, "schedule")
    entry = os.environ.get("CLAUDE_CODE_ENTRYPOINT") or ("sdk" if source == "sdk" else "cli")
    return "outsider" if speaker in ("person", "presumed") and entry not in _OWN_ENTRIES else speaker


def _with_call(hook: Hook, call: ToolCall, payload: Payload) -> Hook:
    if payload[EVENT_KEY] == "PreSkillShellCommand":
        return hook._replace(kind="call", call=call, unreported=True)
    return hook._replace(
        kind="call",
        call=call,
        edited=text_at(call.arguments, "file_path") if call.tool in _EDITS and not call.agent else "",
        scheduled=[text_at(call.arguments, "prompt")] if call.tool in _SCHEDULERS else [],
        longest_question=_LONGEST_QUESTION if _prompts(payload) else 0,
    )


def _with_success(hook: Hook, call: ToolCall, payload: Payload) -> Hook:
    details, result = table_at(payload, "tool_response"), result_of(call, payload.get("tool_response"))
    if job := _background.started_in(call, details):
        return hook._replace(results=[(call, replace(result, status="running", cwd=hook.cwd))], jobs=[job])
    jobs = _background.polled_in(call, details)
    if "stdout" in details and "shellId" not in details:
        status = _shell_status(details)
        result = replace(result, exit_code=None if status else 0, status=status, cwd=hook.cwd)
    moves = {"EnterWorktree": text_at(details, "worktreePath") or hook.cwd, "ExitWorktree": ""}
    return hook._replace(results=[(call, result)], jobs=jobs, worktree=None if call.agent else moves.get(call.tool))


def _shell_status(details: Payload) -> Status | None:
    """None for an exit code of 0."""
    if details.get("interrupted"):
        return "error"
    is_harmless = details.get("exitMeaning") or details.get("returnCodeInterpretation")  # such as a grep with no match
    return "ok" if is_harmless else None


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
    elif name in CALL_EVENTS and action in ("refuse", "halt"):  # a halt alone would let the call run
        specific = {"permissionDecision": "deny", "permissionDecisionReason": reply.for_agent}
    elif action == "refuse":
        native |= {"decision": "block", "reason": reply.for_agent}
    elif action == "tell":
        specific = {"additionalContext": reply.for_agent}
    return native | ({"hookSpecificOutput": {"hookEventName": name, **specific}} if specific else {})
