"""Codex's hooks, for `dot-reflex hook codex`."""

import re
from functools import partial
from typing import Any

from .. import ToolCall, ToolResult
from ._hook_protocol.fields import call_in, exit_code_at, output_of, result_of, table_at, text_at
from ._hook_protocol.files import rows_with
from ._hook_protocol.lifecycle import read_lifecycle
from ._hook_protocol.model import Hook, Payload, Reply

__all__: list[str] = []

EVENT_KEY = "hook_event_name"
CALL_EVENTS: tuple[str, ...] = ("PreToolUse",)
UNABLE: tuple[str, ...] = ("switch", "pause")


def read(payload: Payload) -> Hook | None:
    name, transcript = text_at(payload, EVENT_KEY), text_at(payload, "transcript_path")
    hook = Hook("results", text_at(payload, "session_id"), text_at(payload, "cwd") or None)
    if name not in (*CALL_EVENTS, "PostToolUse"):
        return read_lifecycle(payload, hook._replace(look_up=partial(_logged, transcript)))
    call = call_in(payload, text_at(payload, "agent_id") or None)
    if name in CALL_EVENTS:
        return hook._replace(kind="call", call=call)
    return hook._replace(results=[(call, _result(call, payload.get("tool_response"), transcript))])


def _result(call: ToolCall, response: Any, transcript: str) -> ToolResult:
    output = output_of(response)
    if call.tool == "apply_patch" and (header := re.match(r"Exit code: (-?\d{1,9})\n", output)):
        return result_of(call, output.partition("Output:\n")[2], int(header[1]))
    logged = _logged(transcript, call.id) if call.tool == "Bash" else None  # the payload has no exit code
    failed = isinstance(response, dict) and response.get("isError") is True
    return result_of(call, response, logged.exit_code if logged else None, "error" if failed else None)


def _logged(transcript: str, id: str, log: str = "") -> ToolResult | None:
    """How a command stands. One that outlives its call and is not polled to its end gets no event."""
    running = None
    for row in rows_with(transcript, id):
        entry = table_at(row, "payload")
        item = table_at(entry, "item")
        if item.get("type") == "CommandExecution" and item.get("id") == id and "exit_code" in item:
            return ToolResult(id, text_at(item, "aggregated_output"), exit_code_at(item, "exit_code"))
        if entry.get("call_id") == id and "\nProcess running" in text_at(entry, "output").partition("Output:")[0]:
            running = ToolResult(id, status="running")
    return running


def write(payload: Payload, reply: Reply) -> dict[str, Any]:
    """Codex drops a denial that comes with `continue` or with a key that it does not know, and then runs the call."""
    name, action = text_at(payload, EVENT_KEY), reply.action
    native: dict[str, Any] = {"systemMessage": reply.for_user} if reply.for_user else {}
    if action == "nothing":
        return native
    if name == "Stop":
        ending = {"continue": False, "stopReason": reply.for_user}
        return native | (ending if action == "halt" else {"decision": "block", "reason": reply.for_agent})
    denial = {"permissionDecision": "deny", "permissionDecisionReason": reply.for_agent}
    specific = denial if name in CALL_EVENTS else {"additionalContext": reply.for_agent}
    return native | {"hookSpecificOutput": {"hookEventName": name, **specific}}
