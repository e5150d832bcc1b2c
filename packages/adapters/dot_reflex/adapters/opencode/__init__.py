"""OpenCode's hooks, which `plugin.js` passes to `dot-reflex hook opencode`."""

import re
from dataclasses import replace
from typing import Any

from ... import ToolCall, ToolResult
from ...kit import PREFIX, call_event
from .._hook_protocol.fields import exit_code_at, result_of, table_at, tables_at, text_at
from .._hook_protocol.model import Hook, Kind, Payload, Reply, Speaker

__all__: list[str] = []

EVENT_KEY = "opencode"
CALL_EVENTS: tuple[str, ...] = ("tool.execute.before",)
UNABLE: tuple[str, ...] = ("switch", "usage", "pause")

_PLAIN: dict[str, Kind] = {"session.idle": "answer", "session.compacted": "compact", "turn.over": "turn_end"}
_SERVERS = ("serve", "web")  # their prompts may come from any program
_REFUSALS = ("The user rejected permission", "The user has specified a rule", PREFIX)


def read(payload: Payload) -> Hook | None:
    name, agent = text_at(payload, EVENT_KEY), text_at(payload, "agent") or None
    hook = Hook("results", text_at(payload, "session"), text_at(payload, "directory") or None)
    call = call_event(text_at(payload, "callID"), text_at(payload, "tool"), payload.get("args"), agent=agent)
    if name in CALL_EVENTS:
        return hook._replace(kind="call", call=call)
    if name in ("tool.execute.after", "tool.error"):
        return hook._replace(results=[(call, read_result(call, table_at(payload, "result")))])
    if agent:  # a sub-agent's brief is no word from the user, and its report no answer to them
        return None
    if name == "chat.message":
        return _with_prompt(hook, tables_at(payload, "parts"), text_at(payload, "command"))
    return hook._replace(kind=_PLAIN[name], text=text_at(payload, "text")) if name in _PLAIN else None


def _with_prompt(hook: Hook, parts: list[Payload], command: str) -> Hook:
    typed = typed_in(parts, by_run=command == "run")
    speaker: Speaker = "harness" if typed is None else "outsider" if command in _SERVERS else "presumed"
    text = "\n".join(text_at(part, "text") for part in parts) if typed is None else typed
    return hook._replace(kind="prompt", text=text, speaker=speaker)


def typed_in(parts: list[Payload], *, by_run: bool) -> str | None:
    """None if OpenCode wrote the whole message. `opencode run` puts an argument with spaces in quotes."""
    own = [part for part in parts if not part.get("synthetic")]
    text = "\n".join(filter(None, (text_at(part, "text") for part in own)))
    if by_run and re.fullmatch(r'(?s)"(?:[^"\\]|\\.)*+"', text):
        return text[1:-1].replace('\\"', '"')
    return text if own else None


def read_result(call: ToolCall, state: Payload) -> ToolResult:
    """From what a tool returned, which for an MCP tool is its content, or from the state of a call that has ended."""
    if error := text_at(state, "error"):
        return result_of(call, error, status="blocked" if error.startswith(_REFUSALS) else "error")
    metadata = table_at(state, "metadata")
    code = exit_code_at(metadata, "exit")
    result = result_of(call, state.get("output", state.get("content")), code, "error" if state.get("isError") else None)
    if "exit" in metadata and code is None:
        return replace(result, status="timeout" if "exceeding timeout" in result.output[-500:] else "error")
    if code is not None and result.output == "(no output)":
        return replace(result, output="")
    return replace(result, unseen=True) if state.get("attachments") else result


def write(payload: Payload, reply: Reply) -> dict[str, Any]:
    """For the plugin: `refuse` a call or an answer, `append` to a prompt or a result, and a `notice` for the user."""
    native = {"notice": reply.for_user} if reply.for_user else {}
    name = text_at(payload, EVENT_KEY)
    if reply.action == "nothing" or (reply.action == "halt" and name in _PLAIN):
        return native
    return native | {"refuse" if name in (*CALL_EVENTS, *_PLAIN) else "append": reply.for_agent}
