"""Cursor's hooks, for `dot-reflex hook cursor`. Written from its documentation; Cursor itself has not been run."""

import json
from collections.abc import Mapping
from typing import Any

from .._evidence._outputs import digest
from .._model._events import ToolCall, ToolResult
from .._model._vocabulary import Status
from ._hook_protocol.fields import call_in, exit_code_at, output_of, text_at
from ._hook_protocol.model import Hook, Kind, Payload, Reply

__all__: list[str] = []

EVENT_KEY, CALL_EVENT = "hook_event_name", "preToolUse"
UNABLE: tuple[str, ...] = ("switch", "usage", "pause", "routing")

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
        return hook._replace(kind=kind, text=text_at(payload, key), can_tell=False)
    if name == "stop":
        return hook._replace(kind="answer") if payload.get("status", "completed") == "completed" else None
    if name == CALL_EVENT:
        return hook._replace(kind="call", call=call_in(payload))
    if name in ("postToolUse", "postToolUseFailure"):
        call = call_in(payload)
        return hook._replace(results=[(call, (_success if name == "postToolUse" else _failure)(payload, call.id))])
    if name not in ("beforeShellExecution", "afterShellExecution"):
        return None
    command = text_at(payload, "command")  # these two have no id, and serve those who hook the shell alone
    call = ToolCall(digest(command), "Shell", {"command": command})
    if name == "beforeShellExecution":
        return hook._replace(kind="call", call=call)
    return hook._replace(results=[(call, ToolResult(call.id, text_at(payload, "output")))], can_tell=False)


def _success(payload: Payload, id: str) -> ToolResult:
    output = payload.get("tool_output")
    try:
        details = json.loads(output) if isinstance(output, str) else output
    except (ValueError, RecursionError):
        details = None
    if not isinstance(details, Mapping):
        return ToolResult(id, output_of(output))
    code = exit_code_at(details, "exitCode")
    text = details["output"] if code is not None and isinstance(details.get("output"), str) else output_of(details)
    return ToolResult(id, text, code, "error" if details.get("isError") is True else None)


def _failure(payload: Payload, id: str) -> ToolResult:
    status = _FAILURES.get(text_at(payload, "failure_type"), "error")
    return ToolResult(id, text_at(payload, "error_message"), status=status)


def write(payload: Payload, reply: Reply) -> dict[str, Any]:
    name = text_at(payload, EVENT_KEY)
    if name == "beforeSubmitPrompt":
        return {"continue": True}
    if reply.action == "nothing":
        return {}
    if name == "stop":
        return {"followup_message": reply.for_agent} if reply.action == "refuse" else {}
    if name in (CALL_EVENT, "beforeShellExecution"):
        for_user = reply.for_user or reply.for_agent
        return {"permission": "deny", "agent_message": reply.for_agent, "user_message": for_user}
    return {"additional_context": reply.for_agent} if name.startswith("postToolUse") else {}
