"""Gemini CLI's hooks, for `dot-reflex hook gemini`."""

import re
from dataclasses import replace
from typing import Any

from .. import ToolCall, ToolResult
from ._hook_protocol.fields import call_in, table_at, text_at, with_an_id
from ._hook_protocol.files import rows_with
from ._hook_protocol.lifecycle import read_lifecycle
from ._hook_protocol.model import Hook, Job, Payload, Reply

__all__: list[str] = []

EVENT_KEY = "hook_event_name"
CALL_EVENTS: tuple[str, ...] = ("BeforeTool",)
UNABLE: tuple[str, ...] = ("switch", "pause")

_SHELL = "run_shell_command"
_WRAPPED = r"(?s)<untrusted_context>\n(.*)\n</untrusted_context>"
_FACTS = ("Process Group PGID", "Background PIDs", "Signal", "Exit Code")  # a command's last lines, from the end
_STARTED = r"Command (?:moved to|is running in) background\W+PID: (\d+)"
_ENDED = r"(?ms)^- \[PID (\d+)\] EXITED: (?:(?!^- \[PID ).)*\(Exit Code: (-?\d{1,9})\)"


def read(payload: Payload) -> Hook | None:
    name = text_at(payload, EVENT_KEY)
    hook = Hook("results", text_at(payload, "session_id"), text_at(payload, "cwd") or None)
    if name == "BeforeAgent":
        return hook._replace(kind="prompt", text=text_at(payload, "prompt"))
    if name == "AfterAgent":
        return hook._replace(kind="answer", text=_answer(payload))
    if name not in (*CALL_EVENTS, "AfterTool"):
        return read_lifecycle(payload, hook)
    call = with_an_id(call_in(payload))
    if name in CALL_EVENTS:
        return hook._replace(kind="call", call=call)
    response = table_at(payload, "tool_response")
    result, jobs = read_result(call, response.get("llmContent"), failed=bool(response.get("error")))
    return hook._replace(results=[(call, result)], jobs=jobs)


def _answer(payload: Payload) -> str:
    """The payload joins all that the model has said in this turn. The transcript tells where the last text begins."""
    everything = text_at(payload, "prompt_response")
    rows = rows_with(text_at(payload, "transcript_path"), "gemini")
    last = next((text_at(row, "content").strip() for row in rows if row.get("type") == "gemini"), "")
    return last if last and everything.rstrip().endswith(last) else everything


def read_result(call: ToolCall, content: Any, *, failed: bool) -> tuple[ToolResult, list[Job]]:
    """`content` is what the model is given: a text, a part, or a list of either."""
    parts = content if isinstance(content, list) else [content]
    texts = [part.get("text") if isinstance(part, dict) else part for part in parts]
    text = "\n".join(text for text in texts if isinstance(text, str))
    if wrapped := re.fullmatch(_WRAPPED, text):
        text = wrapped[1]
    unseen = not all(isinstance(text, str) for text in texts)
    result = ToolResult(call.id, text, status="error" if failed else None, unseen=unseen or None)
    if call.tool == "list_background_processes":
        ends = re.findall(_ENDED, text)
        return result, [Job(pid, end=ToolResult("", exit_code=int(code), unseen=True)) for pid, code in ends]
    if call.tool == _SHELL and (started := re.match(_STARTED, text)):
        return replace(result, output="", status="running"), [Job(started[1], call)]
    return _as_a_command(result) if call.tool == _SHELL else result, []


def _as_a_command(result: ToolResult) -> ToolResult:
    """The process numbers come off, since they would make each result look new."""
    text = result.output
    if text.startswith(("Command was automatically cancelled", "Command was cancelled")):
        return replace(result, status="timeout" if "automatically" in text[:30] else "error")
    if not text.startswith("Output: "):
        return result
    facts = {}
    for name in _FACTS:
        before, _, last = text.rpartition("\n")
        if last.startswith(f"{name}: "):
            text, facts[name] = before, last.partition(": ")[2]
    output = "" if text == "Output: (empty)" else text.removeprefix("Output: ")
    code = facts.get("Exit Code", "" if "Signal" in facts or result.status else "0")
    if re.fullmatch(r"-?\d{1,9}", code):
        return replace(result, output=output, exit_code=int(code))
    return replace(result, output=output, status="error")


def write(payload: Payload, reply: Reply) -> dict[str, Any]:
    if reply.action == "halt":
        return {"continue": False, "stopReason": reply.for_user}
    native: dict[str, Any] = {"systemMessage": reply.for_user} if reply.for_user else {}
    if reply.action == "refuse":
        return native | {"decision": "deny", "reason": reply.for_agent}
    if reply.action == "tell":
        specific = {"hookEventName": text_at(payload, EVENT_KEY), "additionalContext": reply.for_agent}
        return native | {"hookSpecificOutput": specific}
    return native
