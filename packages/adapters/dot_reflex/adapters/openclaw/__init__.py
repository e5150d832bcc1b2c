"""OpenClaw's hooks, which the plugin in `plugin/` passes to `dot-reflex hook openclaw`."""

from typing import Any

from ... import ToolCall, ToolResult
from ...kit import call_event
from .._hook_protocol.fields import exit_code_at, result_of, table_at, text_at
from .._hook_protocol.model import Hook, Job, Kind, Payload, Reply, Speaker, Status

__all__: list[str] = []

EVENT_KEY = "hook"
CALL_EVENTS: tuple[str, ...] = ("before_tool_call",)
UNABLE: tuple[str, ...] = ("switch", "usage")

_LONGEST_QUESTION = 512  # OpenClaw cuts the description of an approval here
_PLAIN: dict[str, Kind] = {"after_compaction": "compact", "agent_end": "turn_end", "session_end": "end"}
_STATUSES: dict[str, Status] = {"blocked": "blocked", "running": "running", "failed": "error", "error": "error"}
# By a turn's trigger, or by the origin of its text.
_SPEAKERS: dict[str, Speaker] = {
    "cron": "schedule",
    "heartbeat": "schedule",
    "inter_session": "schedule",
    "memory": "harness",
    "internal_system": "harness",
}


def read(payload: Payload) -> Hook | None:
    name, event, context = text_at(payload, EVENT_KEY), table_at(payload, "event"), table_at(payload, "ctx")
    session = text_at(context, "sessionId") or text_at(event, "sessionId") or text_at(context, "sessionKey")
    hook = Hook("results", session, text_at(context, "workspaceDir") or text_at(event, "cwd") or None)
    if name in _PLAIN:
        return hook._replace(kind=_PLAIN[name])
    if name == "before_prompt_build":
        text = text_at(event, "currentUserMessage") or text_at(event, "prompt")
        return hook._replace(kind="prompt", text=text, speaker=_speaker(context))
    if name == "before_agent_finalize":
        return hook._replace(kind="answer", text=text_at(event, "lastAssistantMessage"))
    call = call_event(text_at(event, "toolCallId"), text_at(event, "toolName"), event.get("params", event.get("args")))
    if name in CALL_EVENTS:
        if event.get("toolKind") == "code_mode_exec":  # a script, whose own calls come here one by one
            return None
        in_a_chat = bool(text_at(table_at(context, "requester"), "channel"))
        return hook._replace(kind="call", call=call, longest_question=_LONGEST_QUESTION * in_a_chat)
    if name in ("tool_result", "after_tool_call"):  # only the first, the result middleware, can add text
        result = _result(event, call)
        jobs = _jobs(call, result, table_at(table_at(event, "result"), "details"))
        return hook._replace(results=[(call, result)], jobs=jobs, can_tell=name == "tool_result")
    return None


def _speaker(context: Payload) -> Speaker:
    trigger, origin = text_at(context, "trigger"), text_at(table_at(context, "inputProvenance"), "kind")
    return _SPEAKERS.get(trigger) or _SPEAKERS.get(origin, "outsider")


def _jobs(call: ToolCall, result: ToolResult, details: Payload) -> list[Job]:
    """`exec` leaves a slow command running, and `process` polls it."""
    name = text_at(details, "sessionId")
    if name and call.tool == "exec" and result.status == "running":
        return [Job(name, call)]
    if name and call.tool == "process" and result.status != "running" and result.exit_code is not None:
        return [Job(name, end=ToolResult("", text_at(details, "aggregated") or result.output, result.exit_code))]
    return []


def _result(event: Payload, call: ToolCall) -> ToolResult:
    result = table_at(event, "result")
    details = table_at(result, "details")
    status = _STATUSES.get(text_at(details, "status"))
    if details.get("timedOut") or text_at(details, "exitReason").endswith("timeout"):
        status = "timeout"
    elif status is None and (event.get("error") or event.get("isError")):
        status = "error"
    return result_of(call, result or text_at(event, "error") or None, exit_code_at(details, "exitCode"), status)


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
        "before_tool_call": {"block": True, "blockReason": reply.for_agent},
        "before_prompt_build": {"prependContext": reply.for_agent},
        "tool_result": {"append": reply.for_agent},
        "before_agent_finalize": {"action": "revise", "reason": reply.for_agent} if action == "refuse" else {},
    }
    return native | replies.get(name, {})
