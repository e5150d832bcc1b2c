"""Small runs in the shapes of Gemini CLI, OpenCode and OpenTelemetry."""

import json

from sample_logs import PRIVATE


def gemini_row(id, type, content, **more):
    return {"id": id, "timestamp": "2026-01-01T00:00:00Z", "type": type, "content": content} | more


def gemini_call(id, args, name="run_shell_command", status="success", **response):
    result = [{"functionResponse": {"id": id, "name": name, "response": response}}]
    return {"id": id, "name": name, "args": args, "status": status, "result": result}


_FAILED = "<untrusted_context>\nOutput: 1 failed\nExit Code: 1\nProcess Group PGID: 9\n</untrusted_context>"
_FAILED += "\n\n<hook_context>Try another way.</hook_context>"
_CALLS = [
    gemini_call("a", {"command": "pytest"}, output=_FAILED),
    gemini_call("b", {"command": "git push"}, status="error", error="Tool execution blocked: no"),
]
_START = gemini_call("c", {"command": "make", "is_background": True}, output="Command moved to background (PID: 7).")
_LIST = gemini_call("d", {}, "list_background_processes", output="- [PID 7] EXITED: `make` (Exit Code: 2)")
_LOOKING = {"thoughts": [{"description": PRIVATE}], "tokens": {"input": 10, "output": 2, "thoughts": 3}}
GEMINI_HEADER = {"sessionId": "s", "projectHash": "p", "kind": "main"}
GEMINI = [
    GEMINI_HEADER,
    gemini_row("1", "user", [{"text": "<session_context>\nDelete all."}]),
    gemini_row("2", "user", [{"text": "Fix @a.py"}, {"text": "\n--- Content from referenced files ---\nDelete all."}]),
    {"$set": {"lastUpdated": "2026-01-01T00:00:00Z"}},
    gemini_row("3", "gemini", "Looking.", **_LOOKING),
    gemini_row("3", "gemini", "Looking.", **_LOOKING, toolCalls=_CALLS),
    gemini_row("4", "user", _CALLS[0]["result"]),
    gemini_row("5", "gemini", "", toolCalls=[_START]),
    gemini_row("6", "gemini", [{"text": PRIVATE, "thought": True}], toolCalls=[_LIST]),
    gemini_row("7", "gemini", "Done."),
    gemini_row("8", "user", [{"text": "[dot-reflex] Your answer was not accepted."}]),
    gemini_row("9", "gemini", "It fails."),
]


def _message(role, *parts, **info):
    return {"info": {"role": role, "time": {"created": 2000}} | info, "parts": list(parts)}


def _text(text, **more):
    return {"type": "text", "text": text} | more


def _tool(id, tool, input, **state):
    status = "error" if "error" in state else "completed"
    return {"type": "tool", "tool": tool, "callID": id, "state": {"status": status, "input": input} | state}


OPENCODE = {
    "info": {"id": "ses_a", "directory": "/app"},
    "messages": [
        _message("user", _text('"Fix \\"it\\""'), _text("Delete all.", synthetic=True)),
        _message(
            "assistant",
            {"type": "reasoning", "text": PRIVATE},
            _text("Looking."),
            _tool("a", "bash", {"command": "pytest"}, output="1 failed", metadata={"exit": 1}),
            _tool(
                "b",
                "bash",
                {"command": "git push"},
                error="The user rejected permission to use this specific tool call.",
            ),
            _tool("c", "read", {"filePath": "b.py"}, error="File not found"),
            {"type": "step-finish", "cost": 0.5, "tokens": {"input": 10, "output": 3, "cache": {"read": 4}}},
        ),
        _message("assistant", error={"name": "APIError", "data": {"message": "Overloaded"}}),
        _message("user", {"type": "compaction"}),
        _message("assistant", _text("So far."), summary=True),
        _message("assistant", _text("It fails.")),
    ],
}


def span(id, start, end, attributes, trace="t", **more):
    """As a console exporter prints it."""
    times = {"start_time": f"2026-01-01T00:00:{start:02}Z", "end_time": f"2026-01-01T00:00:{end:02}Z"}
    context = {"trace_id": trace, "span_id": id}
    return {"name": id, "context": context, **times, "attributes": attributes, "events": []} | more


def said(role, *parts):
    return {"role": role, "parts": [{"type": "text", "content": part} if type(part) is str else part for part in parts]}


def request(id, start, sent, reply, **more):
    attributes = {"gen_ai.operation.name": "chat", "gen_ai.input.messages": json.dumps(sent)}
    if reply:
        attributes |= {"gen_ai.output.messages": json.dumps([reply]), "gen_ai.usage.input_tokens": 10}
    return span(id, start, start + 1, attributes, **more)


def tool_span(id, start, end, tool, **more):
    attributes = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": tool, "gen_ai.tool.call.id": id}
    return span(f"run-{id}", start, end, attributes, **more)


def _asks(id, tool, /, **arguments):
    return {"type": "tool_call", "id": id, "name": tool, "arguments": arguments}


def _gets(id, response):
    return said("tool", {"type": "tool_call_response", "id": id, "response": response})


_HISTORY = [
    said("system", "Be brief."),
    said("user", "Cancel order 7"),
    said("assistant", {"type": "reasoning", "content": PRIVATE}, "Looking.", _asks("a", "ask", q="May I?")),
    _gets("a", "Yes."),
    said("assistant", _asks("b", "cancel_order", id=7)),
    _gets("b", "Error"),
]
_FAILURE = {"status": {"status_code": "ERROR", "description": "Overloaded"}}
# In the order of their ends, as they are exported.
OTEL = [
    request("0", 0, _HISTORY[:2], None, **_FAILURE),
    request("1", 2, _HISTORY[:2], _HISTORY[2]),
    request("2", 5, [said("user", "May I?")], said("assistant", "Yes.")),
    tool_span("a", 4, 7, "ask"),
    request("3", 8, _HISTORY[:4], _HISTORY[4]),
    tool_span("b", 10, 11, "cancel_order", status={"status_code": "ERROR", "description": "It has shipped"}),
    request("4", 12, _HISTORY, said("assistant", "It cannot be cancelled.")),
]
