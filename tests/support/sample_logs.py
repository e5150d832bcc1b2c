"""One small run in each format of another program, written after the shapes that those programs save."""

import json

PRIVATE = "PRIVATE REASONING"


def _function(id, name, arguments):
    return {"id": id, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}


def atif_step(calls=(), results=(), **more):
    tool_calls = [{"tool_call_id": id, "function_name": name, "arguments": values} for id, name, values in calls]
    return {
        "source": "agent",
        "message": "",
        "tool_calls": tool_calls,
        "observation": {"results": list(results)},
    } | more


ATIF = {
    "schema_version": "ATIF-v1.8",
    "agent": {"tool_definitions": [{"function": {"description": "Your current working directory is: /app\nGo on."}}]},
    "steps": [
        {"source": "user", "message": "You are a careful engineer."},
        {"source": "user", "message": [{"type": "text", "text": "Fix it"}, {"type": "image", "source": {}}]},
        atif_step([("t", "think", {"thought": PRIVATE})], [{"content": "Noted."}], metrics={"cost_usd": 0.25}),
        atif_step(
            [("a", "terminal", {"command": "pytest"}), ("b", "terminal", {"command": "ls"})],
            [
                {"source_call_id": "b", "content": [{"type": "text", "text": "a.py"}]},
                {"content": "1 failed\n[Current working directory: /app/src]\n[Command finished with exit code 1]"},
            ],
            message="Looking.",
            reasoning_content=PRIVATE,
            timestamp="2026-01-01T00:00:00",
            metrics={"prompt_tokens": 10, "completion_tokens": 2, "cached_tokens": 8, "cost_usd": 0.5},
        ),
        atif_step([("c", "file_editor", {"path": "a.py"})]),
        atif_step(message="That is all."),
        {"source": "user", "message": "Carry on, and call the `finish` tool at the end."},
        atif_step([("f", "finish", {"message": "Done."})], [{"content": "Done."}]),
    ],
}

CHAT = {
    "messages": [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "Cancel order 7"},
        {"role": "assistant", "content": f"<think>{PRIVATE}</think>Are you sure?"},
        {"role": "user", "content": [{"type": "text", "text": "Yes"}]},
        {"role": "assistant", "content": "One moment.", "tool_calls": [_function("0", "get_order", {"id": 7})]},
        {"role": "tool", "tool_call_id": "0", "content": "open"},
        {"role": "assistant", "content": None, "tool_calls": [_function("0", "cancel_order", {"id": 7})]},
        {"role": "tool", "tool_call_id": "0", "content": [{"type": "order", "id": 7}]},
        {"role": "assistant", "content": "Cancelled.", "reasoning_content": PRIVATE},
    ]
}

SUBMIT = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"


def _fenced(*commands, text=f"THOUGHT: {PRIVATE}"):
    return {"role": "assistant", "content": text + "".join(f"\n\n```bash\n{command}\n```" for command in commands)}


def _reply(content):
    return {"role": "user", "content": content}


MINI_FENCED = {
    "trajectory_format": "mini-swe-agent-1",
    "info": {"config": {"environment": {"cwd": "/app"}, "agent": {"instance_template": "Do: {{task}}\nRules."}}},
    "messages": [
        {"role": "system", "content": "One command at a time."},
        _reply("Do: Fix it\nRules."),
        _fenced("cat page.xml"),
        _reply("<returncode>0</returncode>\n<output>\n<output>x</output>\n</output>"),
        _fenced("ls", "pwd"),
        _reply("Give exactly one action."),
        _fenced("pytest"),
        _reply(
            "<returncode>1</returncode>\n<warning>Too long.</warning><output_head>\nstart</output_head>"
            "<elided_chars>9</elided_chars><output_tail>\nend</output_tail>"
        ),
        _fenced("./serve"),
        _reply("The last command <command>./serve</command> timed out and has been killed.\n <output>\nup\n</output>"),
        _fenced(f"rm try.py && {SUBMIT} && git diff", text="THOUGHT: It is fixed."),
        _reply("diff --git a/a.py b/a.py"),
    ],
}

MINI_TOOL_CALLS = {
    "trajectory_format": "mini-swe-agent-1.1",
    "messages": [
        _reply("Fix it"),
        _reply("No tool calls found.") | {"extra": {"interrupt_type": "FormatError"}},
        {
            "role": "assistant",
            "content": PRIVATE,
            "tool_calls": [_function("a", "bash", {"command": "ls"}), _function("b", "bash", {"command": "./serve"})],
            "extra": {"cost": 0.5, "timestamp": 100},
        },
        {"role": "tool", "tool_call_id": "a", "content": '{\n  "returncode": 2,\n  "output": "no"\n}'},
        {
            "role": "tool",
            "tool_call_id": "b",
            "content": "",
            "extra": {"raw_output": "up", "returncode": -1, "exception_info": "timed out after 30 seconds"},
        },
        {"role": "assistant", "content": "Fixed.", "extra": {"actions": [{"command": SUBMIT, "tool_call_id": "c"}]}},
        {"role": "exit", "content": "", "extra": {"exit_status": "Submitted"}},
    ],
}


def claude_row(type, content, id=None, **more):
    message = {"role": type, "content": content} | ({"id": id, "usage": {"output_tokens": 5}} if id else {})
    return {"type": type, "message": message, "cwd": "/app", "sessionId": "s"} | more


def claude_call(id, name, input, output, error=False, **more):
    return [
        claude_row("assistant", [{"type": "tool_use", "id": id, "name": name, "input": input}]),
        claude_row("user", [{"type": "tool_result", "tool_use_id": id, "content": output, "is_error": error}], **more),
    ]


CLAUDE_CODE = [
    {"type": "queue-operation", "sessionId": "s"},
    claude_row("user", "Injected.", isMeta=True),
    claude_row("user", "Fix it", uuid="u1"),
    claude_row("user", "Fix it", uuid="u1"),
    claude_row("assistant", [{"type": "thinking", "thinking": PRIVATE}], "m1"),
    claude_row("assistant", [{"type": "text", "text": "Looking."}], "m1"),
    *claude_call("a", "Bash", {"command": "pytest"}, "Exit code 3\n1 failed", True),
    claude_row("user", "A sub-agent's task", isSidechain=True),
    *claude_call("b", "Bash", {"command": "ls"}, "a.py"),
    *claude_call("c", "Bash", {"command": "grep x a.py"}, "", toolUseResult={"exitMeaning": "no_match"}),
    *claude_call("d", "Edit", {"file_path": "a.py"}, "PreToolUse:Edit hook error: no", True),
    *claude_call("e", "Bash", {"command": "make"}, "Started", toolUseResult={"backgroundTaskId": "x"}),
    claude_row(
        "user",
        "<task-notification><tool-use-id>e</tool-use-id><status>failed</status>"
        "<summary>failed with exit code 5</summary></task-notification>",
    ),
    claude_row("assistant", [{"type": "text", "text": "API Error: 529"}], isApiErrorMessage=True),
    {"type": "system", "subtype": "compact_boundary"},
    claude_row("user", "A summary.", isCompactSummary=True),
    claude_row("assistant", [{"type": "text", "text": "Done."}], "m2"),
    claude_row("user", "Stop hook feedback:\nno", isMeta=True),
    claude_row("assistant", [{"type": "text", "text": "One fails."}], "m3"),
]


def codex_row(row_type, type, **payload):
    return {"timestamp": "2026-01-01T00:00:00Z", "type": row_type, "payload": {"type": type, **payload}}


def _item(type, **item):
    return codex_row("event_msg", "item_completed", item={"type": type, **item})


def _tokens(total):
    return codex_row("event_msg", "token_count", info={"total_token_usage": {"input_tokens": total}})


CODEX = [
    {"type": "session_meta", "payload": {"cwd": "/app"}},
    codex_row("response_item", "message", role="user", content=[{"type": "input_text", "text": "Injected."}]),
    _item("UserMessage", content=[{"type": "text", "text": "Fix it"}]),
    codex_row("response_item", "reasoning", summary=[{"type": "summary_text", "text": PRIVATE}]),
    codex_row("response_item", "function_call", name="exec_command", call_id="a", arguments='{"cmd": "pytest"}'),
    _item("CommandExecution", id="a", aggregated_output="1 failed", exit_code=1, cwd="file:///app/my%20src"),
    codex_row("response_item", "function_call_output", call_id="a", output="Wall time: 1\nOutput:\n1 failed"),
    _tokens(10),
    codex_row("response_item", "function_call", name="exec_command", call_id="b", arguments='{"cmd": "make"}'),
    codex_row(
        "response_item",
        "function_call_output",
        call_id="b",
        output="Chunk ID: 1\nWall time: 1 seconds\nProcess running with session ID 7\nOutput:\ncc",
    ),
    _item("CommandExecution", id="b", aggregated_output="cc\nok", exit_code=0),
    codex_row("response_item", "custom_tool_call", name="exec", call_id="c", input="await tools.run()"),
    _item("FileChange", id="exec-1", changes={"a.py": {"type": "add", "content": "x\n"}}, stdout="A a.py"),
    _item("CommandExecution", id="exec-2", command=["/bin/bash", "-lc", "ls | wc"], exit_code=0),
    codex_row("response_item", "custom_tool_call_output", call_id="c", output="Script completed"),
    _item("AgentMessage", content=[{"type": "Text", "text": "Done."}]),
    _tokens(25),
    _tokens(25),
]


def codex_script(id, source, *printed, state="completed"):
    parts = [
        {"type": "input_text", "text": text} for text in (f"Script {state}\nWall time 1 seconds\nOutput:\n", *printed)
    ]
    return [
        codex_row("response_item", "custom_tool_call", name="exec", call_id=id, input=source),
        codex_row("response_item", "custom_tool_call_output", call_id=id, output=parts),
    ]


_PATCHING = codex_script("c", 'const p = "*** Add File: a.py\\n+x"; text(await tools.apply_patch(p));', "{}")
CODEX_CODE_MODE = [
    codex_row("event_msg", "user_message", message="Fix it"),
    codex_row("response_item", "reasoning", summary=[{"type": "summary_text", "text": PRIVATE}]),
    *codex_script("a", 'text(await tools.exec_command({cmd: "make"}))', '{"session_id": 7, "output": "cc\\n"}'),
    *codex_script("b", 'text(await tools.write_stdin({session_id: 7, chars: ""}))', state="running with cell ID 3"),
    codex_row("response_item", "function_call", name="wait", call_id="w", arguments='{"cell_id": "3"}'),
    codex_script("w", "", '{"exit_code": 2, "output": "no"}')[1],
    _PATCHING[0],
    codex_row("event_msg", "patch_apply_end", call_id="exec-1", stdout="A a.py", success=True),
    _PATCHING[1],
    codex_row("event_msg", "agent_message", message="Done.", phase="final_answer"),
]


def copilot_row(type, **data):
    return {"type": type, "data": data, "timestamp": "2026-01-01T00:00:00Z"}


def _copilot_call(id, tool, arguments, **ending):
    request = {"toolCallId": id, "name": tool, "arguments": arguments}
    return [
        copilot_row("assistant.message", content="", reasoningText=PRIVATE, toolRequests=[request]),
        copilot_row("tool.execution_start", toolCallId=id, toolName=tool, arguments=arguments),
        copilot_row("tool.execution_complete", toolCallId=id, success="result" in ending, **ending),
    ]


COPILOT = [
    copilot_row("session.start", sessionId="s", context={"cwd": "/app"}),
    copilot_row("user.message", content="Fix it", transformedContent="<current_datetime/>Fix it"),
    copilot_row("session.usage_record", usage={"inputTokens": 10, "cost": 1}),
    *_copilot_call("a", "bash", {"command": "ls b"}, result={"content": "no\n<shellId: 0 completed with exit code 2>"}),
    *_copilot_call("b", "bash", {"command": "git push"}, error={"message": "No", "code": "denied"}),
    *_copilot_call(
        "c", "bash", {"command": "make"}, result={"content": "<command started in background with shellId: 1>"}
    ),
    copilot_row("assistant.message", content="Done."),
    copilot_row("hook.end", hookType="agentStop", output={"decision": "block", "reason": "Wait for it"}),
    copilot_row("user.message", content="Wait for it"),
    copilot_row(
        "system.notification", content="Exited", kind={"type": "shell_completed", "shellId": "1", "exitCode": 4}
    ),
    copilot_row("assistant.message", content="It fails."),
]


def _swe_step(action, observation="", thought=PRIVATE):
    state = {"open_file": "/app/a.py", "working_dir": "/app"}
    return {"action": action, "observation": observation, "thought": thought, "state": state}


SWE_AGENT = {
    "trajectory": [
        _swe_step('open "a.py"', "1:x"),
        _swe_step("edit 1:1\ny\nend_of_edit\n", "Your proposed edit has introduced new syntax error(s)."),
        _swe_step("str_replace_editor str_replace a.py --old_str '--x' --new_str 'y z'", "Edited."),
        _swe_step("submit", "Review your work first."),
        _swe_step("pytest", "1 passed"),
        _swe_step("submit", "diff --git", thought="It is fixed."),
    ],
    "history": [
        {"role": "user", "content": "A demonstration.", "is_demo": True},
        {"role": "user", "content": "Solve this.\nISSUE:\nFix it\n\nINSTRUCTIONS:\nOne command at a time."},
        {"role": "assistant", "content": PRIVATE},
        {"role": "user", "content": "1:x"},
    ],
    "info": {"model_stats": {"instance_cost": 0.5}},
}


def _sdk(kind, source="agent", **more):
    return {"kind": kind, "source": source, "timestamp": "2026-01-01T00:00:00"} | more


def _sdk_call(id, tool, **action):
    return _sdk(
        "ActionEvent", tool_call_id=id, tool_name=tool, action=action | {"kind": "A"}, reasoning_content=PRIVATE
    )


def _sdk_result(id, text, **more):
    observation = {"content": [{"type": "text", "text": text}]} | more
    return _sdk("ObservationEvent", "environment", tool_call_id=id, observation=observation)


OPENHANDS_SDK = [
    _sdk("SystemPromptEvent", tools=[]),
    _sdk("MessageEvent", "user", llm_message={"role": "user", "content": [{"type": "text", "text": "Fix it"}]}),
    _sdk_call("t", "think", thought=PRIVATE),
    _sdk_result("t", "Noted."),
    _sdk_call("a", "terminal", command="pytest"),
    _sdk_result("a", "1 failed", exit_code=1, metadata={"working_dir": "/app"}),
    _sdk_call("b", "terminal", command="./serve"),
    _sdk_result("b", "up", exit_code=-1, metadata={"suffix": "\n[The command timed out after 5 seconds.]"}),
    _sdk("ActionEvent", tool_call_id="c", tool_name="terminal", tool_call={"arguments": "{oops"}),
    _sdk("AgentErrorEvent", tool_call_id="c", error="Bad arguments"),
    _sdk_call("d", "terminal", command="git push"),
    _sdk("UserRejectObservation", "environment", tool_call_id="d", rejection_reason="No"),
    _sdk("Condensation", "environment", summary="So far"),
    _sdk_call("f", "finish", message="Done."),
    _sdk_result("f", "Done."),
]

OPENHANDS_EARLY = [
    {"id": 0, "source": "agent", "action": "system", "args": {"content": "Be careful."}},
    {"id": 1, "source": "user", "action": "message", "args": {"content": "Fix it"}},
    {"id": 2, "source": "user", "action": "recall", "args": {}},
    {"id": 3, "source": "environment", "observation": "recall", "cause": 2, "content": "Context"},
    {"id": 4, "source": "agent", "action": "think", "args": {"thought": PRIVATE}},
    {"id": 5, "source": "agent", "action": "run", "args": {"command": "pytest", "thought": PRIVATE}},
    {"id": 6, "source": "agent", "observation": "run", "cause": 5, "content": "no", "extras": {"exit_code": 1}},
    {"id": 7, "source": "agent", "action": "read", "args": {"path": "b.py", "view_range": None}},
    {"id": 8, "source": "agent", "observation": "error", "cause": 7, "content": "Not found"},
    {"id": 9, "source": "agent", "action": "finish", "args": {"final_thought": "Done."}},
]

_AIDER = """
# aider chat started at 2026-01-01 00:00:00

> aider --auto-test --test-cmd pytest -q --yes-always
> Git working dir: /app

#### /add a.py
> Added a.py to the chat

#### Fix it
#### today

Trying this.

a.py
```python
x = 1
```

> Tokens: 1.5k sent, 20 received. Cost: $0.25 message, $0.25 session.
> Applied edit to a.py
> Attempt to fix test errors? (Y)es/(N)o [Yes]: y
> litellm.RateLimitError: slow down

MODEL #### Heading
MODEL > Applied edit to nothing.py

a.py
```python
x = 2
```

> Applied edit to a.py
"""
AIDER = "\n".join(
    f"{line}  " if line.startswith((">", "####")) else line.removeprefix("MODEL ") for line in _AIDER.split("\n")
)

JSON_SAMPLES = {
    "ATIF": ATIF,
    "chat": CHAT,
    "mini fenced": MINI_FENCED,
    "mini tool calls": MINI_TOOL_CALLS,
    "Claude Code": CLAUDE_CODE,
    "Codex": CODEX,
    "Codex code mode": CODEX_CODE_MODE,
    "Copilot CLI": COPILOT,
    "SWE-agent": SWE_AGENT,
    "OpenHands SDK": OPENHANDS_SDK,
    "OpenHands early": OPENHANDS_EARLY,
}
