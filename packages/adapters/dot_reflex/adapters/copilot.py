"""GitHub Copilot CLI's hooks, for `dot-reflex hook copilot`. It also runs those in Claude Code's settings.

Events are installed under Claude Code's names, since only then does a payload name its event.
"""

import re
import time
from dataclasses import replace
from typing import Any

from .. import ToolCall, ToolResult
from ._hook_protocol.fields import call_in, result_of, table_at, text_at, with_an_id
from ._hook_protocol.files import rows_with
from ._hook_protocol.lifecycle import read_lifecycle
from ._hook_protocol.model import Hook, Job, Payload, Reply, Status

__all__: list[str] = []

EVENT_KEY = "hook_event_name"
CALL_EVENTS: tuple[str, ...] = ("PreToolUse",)
UNABLE: tuple[str, ...] = ("switch", "usage", "pause")

_SECONDS_TO_FLUSH = 1.5
_STATUSES: dict[str, Status] = {"failure": "error", "timeout": "timeout", "denied": "blocked", "rejected": "blocked"}
# A shell's result closes with a line on how it stands. The shell's number differs in each.
_ENDED = r"<(?:shellId: (?P<shell>\S+) completed|exited) with exit code (?P<code>-?\d{1,9})>"
_RUNNING = r"<command (?:started in .{0,40}?)?with shellId: (?P<shell>[^\s>]+)(?:>| is still running.*)"
_NOTIFIED = r"\(shellId: (?P<shell>\S+)\) has (?:exited with exit code (?P<code>-?\d{1,9})|completed successfully)"


def read(payload: Payload) -> Hook | None:
    name = text_at(payload, EVENT_KEY)
    session = text_at(payload, "parent_agent_id") or text_at(payload, "session_id")  # a sub-agent has its own
    base = Hook("results", session, text_at(payload, "cwd") or None)
    if name == "SessionStart" and payload.get("source") == "new":  # it can come after the first prompt
        return None
    if name in CALL_EVENTS:
        return base._replace(kind="call", call=_call(payload))
    if name == "PostToolUse":
        return _with_result(base, _call(payload), payload)
    if name == "PostToolUseFailure":
        call = _call(payload)
        return base._replace(results=[(call, result_of(call, payload.get("error"), status="error"))])
    hook = base._replace(kind="compact") if name == "PreCompact" else read_lifecycle(payload, base)
    if hook and hook.kind == "answer" and not hook.text:
        transcript = text_at(payload, "transcript_path")
        _wait_until_written(transcript, text_at(payload, "timestamp"))
        return hook._replace(text=_last_answer(transcript))
    if hook and hook.speaker == "harness":
        return hook._replace(jobs=[_notified(found) for found in re.finditer(_NOTIFIED, hook.text)])
    return hook


def _call(payload: Payload) -> ToolCall:
    return with_an_id(call_in(payload, text_at(payload, "agent_id") or None))


def _with_result(hook: Hook, call: ToolCall, payload: Payload) -> Hook:
    details = table_at(payload, "tool_result")
    value = details.get("text_result_for_llm", payload.get("tool_response"))
    result = result_of(call, value, status=_STATUSES.get(text_at(details, "result_type")))
    if details.get("binary_results_for_llm"):
        result = replace(result, unseen=True)
    output, _, last = result.output.rstrip().rpartition("\n")
    is_poll, jobs = "shellId" in call.arguments and "command" not in call.arguments, []
    if is_poll and (ended := re.fullmatch(_ENDED, last)):
        jobs = [Job(text_at(call.arguments, "shellId"), end=ToolResult("", output, int(ended["code"])))]
    elif "command" in call.arguments and (ended := re.fullmatch(_ENDED, last)):
        result = replace(result, output=output, exit_code=int(ended["code"]))
    elif "command" in call.arguments and (running := re.fullmatch(_RUNNING, last)):
        result, jobs = replace(result, output=output, status="running"), [Job(running["shell"], call)]
    return hook._replace(results=[(call, result)], jobs=jobs)


def _notified(found: re.Match[str]) -> Job:
    return Job(found["shell"], end=ToolResult("", exit_code=int(found["code"] or 0), unseen=True))


def _wait_until_written(transcript: str, moment: str) -> None:
    """Copilot writes its log in batches, so the answer in it may still be the one before. It logs this hook too."""
    deadline = time.monotonic() + _SECONDS_TO_FLUSH
    while time.monotonic() < deadline:
        newest = text_at(next(rows_with(transcript, "timestamp"), {}), "timestamp")
        if not newest or newest >= moment:  # both are ISO times in UTC
            return
        time.sleep(0.02)


def _last_answer(transcript: str) -> str:
    for row in rows_with(transcript, "assistant.message"):
        message = table_at(row, "data")
        if row.get("type") == "assistant.message" and not (row.get("agentId") or message.get("parentToolCallId")):
            return text_at(message, "content")
    return ""


def write(payload: Payload, reply: Reply) -> dict[str, Any]:
    """Copilot reads context only at the top level, and a denial there or in Claude Code's place for it."""
    name = text_at(payload, EVENT_KEY)
    if reply.action == "nothing":
        return {}
    if name == "Stop":
        return {"decision": "block", "reason": reply.for_agent} if reply.action == "refuse" else {}
    if name in CALL_EVENTS:
        denial = {"permissionDecision": "deny", "permissionDecisionReason": reply.for_both}
        return denial | {"hookSpecificOutput": {"hookEventName": name, **denial}}
    return {"additionalContext": reply.for_agent}
