"""OpenClaw's hooks, which the plugin in `plugin/` passes to `dot-reflex hook openclaw`."""

from typing import Any

from ..._model._events import ToolCall, ToolResult
from ..._model._vocabulary import Status
from ...kit import call_event
from .._hook_protocol.fields import exit_code_at, output_of, table_at, text_at
from .._hook_protocol.model import Hook, Kind, Payload, Reply

__all__: list[str] = []

EVENT_KEY, CALL_EVENT = "hook", "before_tool_call"
UNABLE: tuple[str, ...] = ("switch", "usage")

_LONGEST_QUESTION = 512  # OpenClaw cuts the description of an approval here
_PLAIN: dict[str, Kind] = {"after_compaction": "compact", "agent_end": "turn_end", "session_end": "end"}
_STATUSES: dict[str, Status] = {"blocked": "blocked", "running": "running", "failed": "error", "error": "error"}


def read(payload: Payload) -> Hook | None:
    name, event, context = text_at(payload, EVENT_KEY), table_at(payload, "event"), table_at(payload, "ctx")
    session = text_at(context, "sessionId") or text_at(event, "sessionId") or text_at(context, "sessionKey")
    hook = Hook("results", session, text_at(context, "workspaceDir") or text_at(event, "cwd") or None)
    if name in _PLAIN:
        return hook._replace(kind=_PLAIN[name])
    if name == "before_prompt_build":
        return hook._replace(kind="prompt", text=text_at(event, "currentUserMessage") or text_at(event, "prompt"))
    if name == "before_agent_finalize":
        return hook._replace(kind="answer", text=text_at(event, "lastAssistantMessage"))
    call = call_event(text_at(event, "toolCallId"), text_at(event, "toolName"), event.get("params", event.get("args")))
    if name == CALL_EVENT:
        if event.get("toolKind") == "code_mode_exec":  # a script, whose own calls come here one by one
            return None
        in_a_chat = bool(text_at(table_at(context, "requester"), "channel"))
        return hook._replace(kind="call", call=call, longest_question=_LONGEST_QUESTION * in_a_chat)
    if name in ("tool_result", "after_tool_call"):  # only the first, the result middleware, can add text
        return hook._replace(results=[(call, _result(event, call))], can_tell=name == "tool_result")
    return None


def _result(event: Payload, call: ToolCall) -> ToolResult:
    result = table_at(event, "result")
    details = table_at(result, "details")
    status = _STATUSES.get(text_at(details, "status"))
    if details.get("timedOut") or text_at(details, "exitReason").endswith("timeout"):
        status = "timeout"
    elif status is None and (event.get("error") or event.get("isError")):
        status = "error"
    output = output_of(result) if result else text_at(event, "error")
    return ToolResult(call.id, output, exit_code_at(details, "exitCode"), status)


def write(payload: Payload, reply: Reply) -> dict[str, Any]:
    """OpenClaw's own results, with two keys for the plugin: `append` for a tool's result, and `notice` for the log."""
    name, action = text_at(payload, EVENT_KEY), reply.action
    if action == "ask":
        question = {"title": "Allow this call?", "description": reply.for_user, "severity": "warning"}
        return {"requireApproval": question | {"allowedDecisions": ["allow-once", "deny"]}}
    native: dict[str, Any] = {"notice": reply.for_user} if reply.for_user else {}
    if action == "nothing":
        return native
    replies: dict[str, dict[str, Any]] = {
        CALL_EVENT: {"block": True, "blockReason": reply.for_agent},
        "before_prompt_build": {"prependContext": reply.for_agent},
        "tool_result": {"append": reply.for_agent},
        "before_agent_finalize": {"action": "revise", "reason": reply.for_agent} if action == "refuse" else {},
    }
    return native | replies.get(name, {})
