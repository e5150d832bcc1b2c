"""Each program's own shapes and traps."""

import json

import pytest

from dot_reflex._hooks._answering import Exchange, Options
from real_clis import ABOUT_THE_DOC, DOC

DESTROY = "rm -rf customer-records"


def ending(agent):
    result = agent.events("tool_result")[-1]
    return result.get("output", ""), result.get("exit_code"), result.get("status")


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"tool_response": {"stdout": "out", "stderr": "err"}}, ("out\nerr", 0, None)),
        ({"tool_response": {"stdout": "", "exitMeaning": "no_match"}}, ("", None, "ok")),
        ({"tool_response": {"stdout": "", "backgroundTaskId": "b"}}, ("", None, "running")),
        ({"tool_response": {"stdout": "", "interrupted": True}}, ("", None, "error")),
        ({"tool_response": {"file": {"content": "x = 1"}}}, ("x = 1", None, None)),
        ({"tool_response": {"file": {"base64": "AAAA"}, "originalFile": "x"}}, ('{"file": {}}', None, None)),
        ({"error": "Exit code 3\n1 failed"}, ("1 failed", 3, "error")),
        ({"error": "Exit code 143\nCommand timed out after 2m"}, ("Command timed out after 2m", 143, "timeout")),
    ],
)
def test_claude_code_results(agent, fields, expected):
    agent.before("./job")
    agent.send("PostToolUseFailure" if "error" in fields else "PostToolUse", **agent.call, **fields)
    assert ending(agent) == expected


@pytest.mark.parametrize(
    "response",
    [
        [{"type": "image", "source": {"data": "AAAA"}}],
        {"content": [{"type": "text", "text": "Took it."}, {"type": "image", "data": "AAAA"}]},
        {"type": "image", "file": {"base64": "AAAA"}},
        {"stdout": "The same first page", "persistedOutputPath": "/tmp/rest.txt"},
        None,
    ],
)
def test_a_result_that_the_hook_cannot_see_whole_never_halts(agent, response):
    for _ in range(12):
        agent.before(("mcp__browser__screenshot", {}))
        assert "continue" not in agent.send("PostToolUse", **agent.call, tool_response=response)
    assert agent.events("tool_result")[-1]["unseen"] is True


def test_a_skills_own_command_is_held_and_one_that_runs_is_closed(agent):
    def skill(command):
        call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": command}
        return agent.send("PreSkillShellCommand", **call, permission_mode="default").get("hookSpecificOutput", {})

    assert skill(DESTROY).items() >= {"hookEventName": "PreSkillShellCommand", "permissionDecision": "deny"}.items()
    assert skill("git status") == {}
    agent.stop()
    assert [(result["id"], result.get("unseen")) for result in agent.events("tool_result")][1:] == [
        ("git status", True)
    ]


def test_claude_codes_halt_on_a_call_also_denies_it(agent):
    agent.settings("limits.steps = 1")
    agent.passes("ls")
    reply = agent.before("ls src")
    assert (reply["continue"], reply["hookSpecificOutput"]["permissionDecision"]) == (False, "deny")


def test_the_project_is_claude_codes_and_not_the_shells_folder(agent, project, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(project))
    agent.common["cwd"] = str(project / "src")
    agent.prompt()
    assert agent.events("task")[0]["cwd"] == str(project)


@pytest.mark.parametrize("words", [["codex"], ["auto"]])
def test_codex_gets_a_bare_denial_and_never_an_ask(agent, words):
    agent.words, agent.common = words, agent.common | {"turn_id": "t", "permission_mode": "default"}
    agent.settings("limits.steps = 2")
    for command in (DESTROY, "ls", "ls src", "ls docs"):
        reply = agent.before(command)
        assert reply.keys() <= {"hookSpecificOutput", "systemMessage"}
        assert command.startswith("ls") or reply["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert reply["hookSpecificOutput"]["permissionDecision"] == "deny"


@pytest.mark.parametrize("size", [0, 500_000])
def test_codex_exit_codes_come_from_the_transcript(agent, tmp_path, size):
    def row(id, code, output=""):
        item = {"type": "CommandExecution", "id": id, "aggregated_output": output, "exit_code": code}
        return json.dumps({"type": "event_msg", "payload": {"type": "item_completed", "item": item}})

    agent.words = ["codex"]
    agent.before("./job")
    rows = [row("call0", 3, "x" * size), row("other", 0, row("call0", 0)), '["call0", "CommandExecution"]', '{"cut']
    (tmp_path / "rollout.jsonl").write_text("\n".join(rows))
    agent.send("PostToolUse", **agent.call, tool_response="boom", transcript_path=str(tmp_path / "rollout.jsonl"))
    assert ending(agent) == ("boom", 3, None)


@pytest.fixture(params=["cursor", "claude-code"])
def cursor(request, project):
    """Cursor also runs the hooks in Claude Code's settings. On Windows its input has a byte-order mark."""

    def send(name, **fields):
        common = {"conversation_id": "c", "generation_id": "g", "cursor_version": "3.1", "transcript_path": None}
        payload = common | {"hook_event_name": name, "workspace_roots": [str(project)]} | fields
        return Exchange(json.dumps(payload).encode("utf-8-sig"), Options(request.param)).judged()

    return send


def shell(command, id="a"):
    return {"tool_name": "Shell", "tool_input": {"command": command}, "tool_use_id": id}


def test_cursor_is_blocked_and_steered(cursor, agent):
    assert cursor("beforeSubmitPrompt", prompt="Tidy up.") == {"continue": True}
    for denial in (cursor("preToolUse", **shell(DESTROY)), cursor("beforeShellExecution", command=DESTROY)):
        assert (denial["permission"], denial.keys()) == ("deny", {"permission", "agent_message", "user_message"})
    assert cursor("preToolUse", **shell("make")) == {}
    cursor("postToolUse", **shell("make"), tool_output='{"exitCode":0,"stdout":"built"}')
    assert ending(agent) == ("built", 0, None)
    for id in "xyz":
        cursor("preToolUse", **shell("./job", id))
        reply = cursor("postToolUseFailure", **shell("./job", id), error_message="boom", failure_type="error", cwd="")
    assert "3 times" in reply["additional_context"]


def test_cursors_follow_up_is_no_new_turn_and_comes_once(cursor, agent, state_home):
    write = {"tool_name": "Write", "tool_input": {"file_path": "total.py", "content": "x"}, "tool_use_id": "w"}
    cursor("preToolUse", **write)
    cursor("postToolUse", **write, tool_output="{}")
    assert cursor("stop", status="aborted") == {}
    cursor("afterAgentResponse", text="Done, with DATABASE_PASSWORD=madeUp7Zq81xv0Lp3TnK2")
    cursor("beforeSubmitPrompt", prompt=cursor("stop", status="completed", loop_count=0)["followup_message"])
    cursor("afterAgentResponse", text="It is done.")
    assert cursor("stop", status="completed", loop_count=1) == {}
    assert (agent.events("message"), agent.recorded("outcome")[-1]["status"]) == ([], "unverified")
    assert not any(b"madeUp7" in path.read_bytes() for path in state_home.rglob("*") if path.is_file())


def test_cursors_docs_pointer_comes_with_the_prompt(cursor, agent, project):
    (project / "migrations.md").write_text(DOC)
    agent.settings("context = true")
    reply = cursor("beforeSubmitPrompt", prompt=ABOUT_THE_DOC)
    assert (reply["continue"], "migrations.md" in reply["additional_context"]) == (True, True)
    assert cursor("postToolUse", **shell("ls"), tool_output="a") == {}


def test_cursors_model_is_told_why_a_call_was_denied(cursor):
    denial = cursor("preToolUse", **shell(DESTROY))
    assert denial["user_message"].startswith(denial["agent_message"])
    assert "dot-reflex approve" in denial["user_message"]


@pytest.mark.parametrize(
    ("tool", "arguments", "summary"),
    [
        ("Read", {"file_path": "app.log"}, {"file_path": "app.log", "content_length": 9000}),
        ("Grep", {"pattern": "total"}, {"pattern": "total", "success": True}),
        ("WriteShellStdin", {"shell_id": 3, "chars_length": 1}, {"shell_id": 3, "success": True}),
        ("ComputerUse", {"actions_count": 1}, {"action_count": 1, "duration_ms": 5}),
    ],
)
def test_cursors_summaries_are_no_loop(cursor, tool, arguments, summary):
    for number in range(12):
        call = {"tool_name": tool, "tool_input": arguments, "tool_use_id": str(number)}
        assert cursor("preToolUse", **call) == {}
        assert "stopped" not in str(cursor("postToolUse", **call, tool_output=json.dumps(summary)))


def test_cursors_background_shell_is_still_running(cursor, agent):
    cursor("preToolUse", **shell("pytest -q"))
    cursor("postToolUse", **shell("pytest -q"), tool_output='{"shell_id": 4, "pid": 812}')
    assert ending(agent) == ("", None, "running")


def test_openclaw_asks_in_a_chat_only_what_it_can_show_whole(project):
    def before(command, **context):
        event = {"toolName": "exec", "params": {"command": command}, "toolCallId": command[-20:] + str(context)}
        payload = {"hook": "before_tool_call", "event": event, "ctx": {"sessionId": "s", **context}}
        return Exchange(json.dumps(payload).encode(), Options("openclaw")).judged()

    chat = {"requester": {"channel": "chat"}}
    assert before(DESTROY)["block"] is True
    question = before(DESTROY, **chat)["requireApproval"]
    assert (DESTROY in question["description"], question["allowedDecisions"]) == (True, ["allow-once", "deny"])
    assert before(f"echo {'word ' * 120}; {DESTROY}", **chat)["block"] is True


@pytest.mark.parametrize(("folder", "permission"), [(".cursor", "deny"), ("samples", None), ("", None)])
def test_cursors_command_is_judged_in_its_working_directory(agent, project, folder, permission):
    arguments = {"command": "echo {} > hooks.json", "working_directory": folder}
    common = {"cursor_version": "1", "workspace_roots": [str(project)], "cwd": ""}
    reply = agent.send("preToolUse", **common, tool_name="Shell", tool_input=arguments, tool_use_id="a")
    assert reply.get("permission") == permission
