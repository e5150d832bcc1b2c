"""Codex's hooks, for `dot-reflex hook codex`."""

import json
import os
import re
from typing import Any

from .._model._events import ToolCall, ToolResult
from ._hook_protocol.fields import call_in, exit_code_at, output_of, table_at, text_at
from ._hook_protocol.lifecycle import read_lifecycle
from ._hook_protocol.model import Hook, Payload, Reply

__all__: list[str] = []

EVENT_KEY, CALL_EVENT = "hook_event_name", "PreToolUse"
UNABLE: tuple[str, ...] = ("switch", "usage", "pause")

_TAIL_BYTES = (2**17, 2**23)


def read(payload: Payload) -> Hook | None:
    name = text_at(payload, EVENT_KEY)
    hook = Hook("results", text_at(payload, "session_id"), text_at(payload, "cwd") or None)
    if name not in (CALL_EVENT, "PostToolUse"):
        return read_lifecycle(payload, hook)
    call = call_in(payload, text_at(payload, "agent_id") or None)
    if name == CALL_EVENT:
        return hook._replace(kind="call", call=call)
    return hook._replace(results=[(call, _result(payload, call))])


def _result(payload: Payload, call: ToolCall) -> ToolResult:
    output = output_of(payload.get("tool_response"))
    if call.tool == "apply_patch" and (header := re.match(r"Exit code: (-?\d{1,9})\n", output)):
        return ToolResult(call.id, output.partition("Output:\n")[2], int(header[1]), agent=call.agent)
    code = _logged_exit_code(text_at(payload, "transcript_path"), call.id) if call.tool == "Bash" else None
    failed = table_at(payload, "tool_response").get("isError") is True
    return ToolResult(call.id, output, code, "error" if failed else None, agent=call.agent)


def _logged_exit_code(transcript: str, id: str) -> int | None:
    """The payload has none. The command's row is near the end of the transcript, unless its output was long."""
    if not os.path.isfile(transcript):
        return None
    try:
        with open(transcript, "rb") as file:
            size = file.seek(0, os.SEEK_END)
            for length in _TAIL_BYTES:
                file.seek(max(size - length, 0))
                if (item := _command_in(file.read(length), id)) is not None:
                    return exit_code_at(item, "exit_code")
    except OSError:
        pass
    return None


def _command_in(tail: bytes, id: str) -> Payload | None:
    quoted = json.dumps(id).encode()
    for line in reversed(tail.split(b"\n")):
        if quoted in line and b"CommandExecution" in line:
            try:
                item = table_at(table_at(json.loads(line), "payload"), "item")
            except (ValueError, AttributeError, RecursionError):
                continue
            if item.get("id") == id and "exit_code" in item:
                return item
    return None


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
    specific = denial if name == CALL_EVENT else {"additionalContext": reply.for_agent}
    return native | {"hookSpecificOutput": {"hookEventName": name, **specific}}
