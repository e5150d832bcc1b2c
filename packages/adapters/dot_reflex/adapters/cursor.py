"""Cursor's hooks, for `dot-reflex hook cursor`. Written from its documentation and its SDK, and never run with it."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from .. import ToolCall, ToolResult
from ._hook_protocol.fields import call_in, exit_code_at, made_up_id, result_of, text_at
from ._hook_protocol.model import Hook, Kind, Payload, Reply, Status

__all__: list[str] = []

EVENT_KEY = "hook_event_name"
CALL_EVENTS: tuple[str, ...] = ("preToolUse", "beforeShellExecution")
UNABLE: tuple[str, ...] = ("switch", "usage", "pause")

_PLAIN: dict[str, tuple[Kind, str]] = {  # each with the key of its text
    "beforeSubmitPrompt": ("prompt", "prompt"),
    "afterAgentResponse": ("said", "text"),
    "preCompact": ("compact", ""),
    "sessionEnd": ("end", ""),
}
_FAILURES: dict[str, Status] = {"timeout": "timeout", "permission_denied": "blocked"}


def read(payload: Payload) -> Hook | None:
    name, roots = text_at(payload, EVENT_KEY), payload.get("workspace_roots")
    root = roots[0] if isinstance(roots, list) and roots and isinstance(roots[0], str) else None
    session = text_at(payload, "conversation_id") or text_at(payload, "session_id")
    hook = Hook("results", session, text_at(payload, "cwd") or root, root)
    if name in _PLAIN:
        kind, key = _PLAIN[name]
        return hook._replace(kind=kind, text=text_at(payload, key))
    if name == "stop":
        return hook._replace(kind="answer") if payload.get("status", "completed") == "completed" else None
    if name == "preToolUse":
        return hook._replace(kind="call", call=call_in(payload))
    if name in ("postToolUse", "postToolUseFailure"):
        call = call_in(payload)
        return hook._replace(results=[(call, (_success if name == "postToolUse" else _failure)(payload, call))])
    if name not in ("beforeShellExecution", "afterShellExecution"):
        return None
    command = text_at(payload, "command")  # these two have no id, and serve those who hook the shell alone
    call = ToolCall(made_up_id(command), "Shell", {"command": command})
    if name == "beforeShellExecution":
        return hook._replace(kind="call", call=call)
    return hook._replace(results=[(call, result_of(call, payload.get("output")))], can_tell=False)


def _success(payload: Payload, call: ToolCall) -> ToolResult:
    output = payload.get("tool_output")
    try:
        details = json.loads(output) if isinstance(output, str) else output
    except (ValueError, RecursionError):
        details = None
    if not isinstance(details, Mapping):
        return result_of(call, output)
    if (code := exit_code_at(details, "exitCode")) is not None:
        return result_of(call, details["output"] if isinstance(details.get("output"), str) else details, code)
    if "shell_id" in details and "command" in call.arguments:
        return ToolResult(call.id, status="running", unseen=True)
    result = result_of(call, details, status="error" if details.get("isError") is True else None)
    # Cursor's own tools report only a summary, such as the length of what was read.
    return result if "content" in details or "stdout" in details else replace(result, unseen=True)


def _failure(payload: Payload, call: ToolCall) -> ToolResult:
    silent = re.fullmatch(r"Command failed with exit code (-?\d{1,9})", text_at(payload, "error_message"))
    status = _FAILURES.get(text_at(payload, "failure_type"), "error")
    if silent:
        return result_of(call, "", int(silent[1]), status)
    return result_of(call, payload.get("error_message"), status=status)


def write(payload: Payload, reply: Reply) -> dict[str, Any]:
    name = text_at(payload, EVENT_KEY)
    context = {"additional_context": reply.for_agent} if reply.action != "nothing" else {}
    if name == "beforeSubmitPrompt":
        return {"continue": True, **context}
    if name == "stop":
        return {"followup_message": reply.for_agent} if reply.action == "refuse" else {}
    if name in CALL_EVENTS and reply.action != "nothing":  # it is `user_message` that the model is shown
        return {"permission": "deny", "agent_message": reply.for_agent, "user_message": reply.for_both}
    return context if name.startswith("postToolUse") else {}
