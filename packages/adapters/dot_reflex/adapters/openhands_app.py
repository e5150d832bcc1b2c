"""The hooks of the OpenHands application and its agent server, for `dot-reflex hook openhands`."""

import json
import os
from dataclasses import replace
from typing import Any

from .. import ToolCall
from ._hook_protocol.fields import call_in, exit_code_at, output_of, result_of, table_at, text_at, with_an_id
from ._hook_protocol.files import tail_of
from ._hook_protocol.model import Hook, Job, Kind, Payload, Reply

__all__: list[str] = []

EVENT_KEY = "event_type"
CALL_EVENTS: tuple[str, ...] = ("PreToolUse",)
UNABLE: tuple[str, ...] = ("switch", "usage", "pause")

_PLAIN: dict[str, Kind] = {"SessionStart": "resume", "SessionEnd": "end"}
_TERMINAL = "terminal"  # there is one, so it also names the command that is still running in it
_EVENTS_LOOKED_AT = 20


def read(payload: Payload) -> Hook | None:
    name, project = text_at(payload, EVENT_KEY), text_at(payload, "working_dir") or None
    # With no `cwd`, a call starts where the terminal's last result left it.
    hook = Hook("results", text_at(payload, "session_id"), root=project)
    if name in _PLAIN:
        return hook._replace(kind=_PLAIN[name])
    if name == "UserPromptSubmit":  # a server cannot tell its user from a chat channel or a pull request's comment
        return hook._replace(kind="prompt", text=text_at(payload, "message"), speaker="outsider")
    if name == "Stop":
        return hook._replace(kind="answer", text=_saved_answer(hook.session, project or "."))
    call = _call(payload)
    if call.tool == "finish" and name in CALL_EVENTS:
        return hook._replace(kind="said", text=text_at(call.arguments, "message"))
    if call.tool in ("finish", "think") or name not in (*CALL_EVENTS, "PostToolUse"):
        return None
    if name in CALL_EVENTS:
        return hook._replace(kind="call", call=call, tells_by_refusing=True)
    return _with_result(hook._replace(can_tell=False), call, table_at(payload, "tool_response"))


def _call(payload: Payload) -> ToolCall:
    """An action is dumped whole, with its class and every field that the model left out. MCP's has them in `data`."""
    action = table_at(payload, "tool_input")
    given = {key: value for key, value in action.items() if value is not None and key != "kind"}
    arguments = table_at(action, "data") if action.get("kind") == "MCPToolAction" else given
    return with_an_id(call_in({**payload, "tool_input": arguments}))


def _with_result(hook: Hook, call: ToolCall, observation: Payload) -> Hook:
    failed, code = observation.get("is_error") is True, exit_code_at(observation, "exit_code")
    result = result_of(call, observation.get("content"), status="error" if failed else None)
    if code is None or (failed and code < 0):
        return hook._replace(results=[(call, result)])
    result = replace(result, cwd=text_at(table_at(observation, "metadata"), "working_dir") or None)
    if call.arguments.get("is_input") or not text_at(call.arguments, "command").strip():  # a look at the last command
        jobs = [] if code == -1 else [Job(_TERMINAL, end=replace(result, id="", exit_code=code))]
        return hook._replace(results=[(call, result)], jobs=jobs)
    if code == -1:  # the terminal stopped waiting, and the command goes on
        return hook._replace(results=[(call, replace(result, status="running"))], jobs=[Job(_TERMINAL, call)])
    return hook._replace(results=[(call, replace(result, exit_code=code))])


def _saved_answer(session: str, project: str) -> str:
    """No payload holds an answer in plain text, or says where the conversation is saved. Empty after `finish`."""
    places = (
        os.environ.get("OH_CONVERSATIONS_PATH"),
        os.path.join(project, os.pardir, "conversations"),  # the server's default, beside its default project
        os.path.expanduser("~/.openhands/conversations"),
    )
    folders = (os.path.join(place, os.path.basename(session).replace("-", ""), "events") for place in places if place)
    folder = next(filter(os.path.isdir, folders), None)
    if folder is None:
        return ""
    for name in sorted(os.listdir(folder), key=lambda name: (len(name), name), reverse=True)[:_EVENTS_LOOKED_AT]:
        event = _event_in(os.path.join(folder, name))
        if event.get("source") == "agent":
            return output_of(table_at(event, "llm_message").get("content") or "")
    return ""


def _event_in(path: str) -> Payload:
    try:
        event = json.loads(tail_of(path, 2**20))
    except (ValueError, RecursionError):
        return {}
    return event if isinstance(event, dict) else {}


def write(payload: Payload, reply: Reply) -> dict[str, Any]:
    """Context reaches the model only with a prompt. On `Stop`, `continue: false` would make the agent go on."""
    name = text_at(payload, EVENT_KEY)
    if reply.action == "refuse" or (reply.action == "halt" and name in CALL_EVENTS):
        return {"decision": "deny", "reason": reply.for_both}
    return {"additionalContext": reply.for_agent} if reply.action == "tell" else {}
