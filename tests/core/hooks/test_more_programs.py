"""Gemini CLI's, OpenCode's and OpenHands' own shapes and traps. tests/clis and tests/openhands_app run the programs."""

import json

import pytest

from dot_reflex._hooks._answering import Exchange, Options

CLAIM = "Done, the tests pass."


def send(program, payload):
    return Exchange(json.dumps(payload).encode(), Options(program)).judged()


def ends(agent):
    return [(result.get("status"), result.get("exit_code")) for result in agent.events("tool_result")]


@pytest.fixture(params=["gemini", "claude-code", "auto"])
def gemini(request, agent):
    """`gemini hooks migrate` copies Claude Code's hooks with their commands."""
    agent.words = [request.param]
    transcript = str(agent.project.parent / "chats" / "session-1.jsonl")
    agent.common = {"session_id": "s", "cwd": str(agent.project), "timestamp": "2026", "transcript_path": transcript}

    def use(tool, arguments, content):
        assert agent.send("BeforeTool", tool_name=tool, tool_input=arguments) == {}
        return agent.send("AfterTool", tool_name=tool, tool_input=arguments, tool_response={"llmContent": content})

    agent.send("BeforeAgent", prompt="Fix the total.")
    return use


def test_geminis_background_tests_that_fail_send_the_answer_back(agent, gemini):
    gemini("write_file", {"file_path": "total.py", "content": "TOTAL = 42\n"}, "Written.")
    gemini("run_shell_command", {"command": "pytest", "is_background": True}, "Command moved to background (PID: 7).")
    listing = "- [PID 6] EXITED: `kill $$` (Signal: 15)\n- [PID 7] EXITED: `pytest` (Exit Code: 1)"
    gemini("list_background_processes", {}, listing)
    assert ends(agent)[1:] == [("running", None), (None, None), (None, 1)]
    assert agent.send("AfterAgent", prompt_response=CLAIM)["decision"] == "deny"
    agent.send("SessionStart", source="resume")
    assert [event["run"] for event in agent.events("task")] == ["gemini-s"]
    assert len(agent.events("context_restored")) == 1


def test_geminis_pictures_are_no_loop(gemini):
    picture = {"inlineData": {"mimeType": "image/png", "data": "AA=="}}
    assert [gemini("read_file", {"file_path": "shot.png"}, picture) for _ in range(8)] == [{}] * 8


@pytest.fixture
def opencode(project):
    def fire(name, **fields):
        return send("auto", {"opencode": name, "session": "s", "directory": str(project)} | fields)

    return fire


@pytest.mark.parametrize(
    ("fields", "environment", "expected"),
    [
        ({}, {"OPENCODE": "1"}, ("user", '"Go on"', True)),
        ({"command": "run"}, {}, ("user", "Go on", True)),
        ({"command": "run"}, {"DOT_REFLEX_AGENT_SHELL": "1"}, ("user", "Go on", False)),
        ({"command": "serve"}, {}, ("user", '"Go on"', False)),
        ({"parts": [{"text": "Go on", "synthetic": True}]}, {}, ("harness", "Go on", None)),
        ({"parts": [{"text": "Read it"}, {"text": "Push it", "synthetic": True}]}, {}, ("user", "Read it", True)),
    ],
)
def test_whose_words_a_prompt_of_opencodes_is(agent, opencode, monkeypatch, fields, environment, expected):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    opencode("chat.message", parts=[{"text": "Hello"}])
    opencode("chat.message", **{"parts": [{"text": '"Go on"'}]} | fields)
    assert [(each["role"], each["text"], each.get("trusted")) for each in agent.events("message")] == [expected]


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        ({"output": "terminated command after exceeding timeout 9 ms", "metadata": {"exit": None}}, "timeout"),
        ({"output": "User aborted the command", "metadata": {"exit": None}}, "error"),
        ({"content": [{"type": "text", "text": "No such page"}], "isError": True}, "error"),
        ({"error": "The user rejected permission to use this specific tool call."}, "blocked"),
    ],
)
def test_how_a_call_of_opencodes_ended(agent, opencode, result, expected):
    opencode("tool.execute.after", tool="bash", callID="a", args={"command": "make"}, result=result)
    assert ends(agent) == [(expected, None)]


@pytest.fixture
def openhands(project):
    def fire(name, tool=None, action=None, **fields):
        common = {"event_type": name, "session_id": "0a-1b", "working_dir": str(project)}
        return send("auto", common | {"tool_name": tool, "tool_input": action} | fields)

    def terminal(command, code, folder=project):
        action = {"command": command, "is_input": False, "timeout": None, "kind": "TerminalAction"}
        assert fire("PreToolUse", "terminal", action) == {}
        observation = {"content": [], "exit_code": code, "metadata": {"working_dir": str(folder)}}
        fire("PostToolUse", "terminal", action, tool_response=observation)

    fire.terminal = terminal
    fire("UserPromptSubmit", message="Fix the total.")
    return fire


def test_openhands_poll_ends_the_command_that_was_left_running(agent, openhands):
    for command, code in (("pytest", -1), ("", -1), ("", 1)):
        openhands.terminal(command, code)
    assert ends(agent) == [("running", None), (None, None), (None, None), (None, 1)]
    assert agent.events("tool_call")[0]["arguments"] == {"command": "pytest", "is_input": False}


def test_openhands_command_is_judged_where_its_terminal_stands(openhands, project):
    removal = {"command": "rm -rf records", "kind": "TerminalAction"}
    openhands.terminal("cd $(cat folder.txt)", 0, project / "node_modules")
    openhands.terminal(removal["command"], 0, project / "node_modules")
    openhands.terminal("cd -", 0, project)
    assert openhands("PreToolUse", "terminal", removal)["decision"] == "deny"


def test_rules_see_the_arguments_of_openhands_mcp_call(agent, openhands):
    openhands("PreToolUse", "get_order", {"data": {"id": 7, "kind": "gift"}, "kind": "MCPToolAction"})
    assert agent.events("tool_call")[0]["arguments"] == {"id": 7, "kind": "gift"}


@pytest.mark.parametrize(("place", "text"), [("conversations", CLAIM), ("elsewhere", "")])
def test_openhands_plain_answer_comes_from_the_saved_conversation_if_that_is_found(agent, openhands, place, text):
    events = agent.project.parent / place / "0a1b" / "events"
    events.mkdir(parents=True)
    for number, (source, said) in enumerate([("agent", "Earlier."), ("agent", CLAIM), ("environment", "Idle")]):
        event = {"source": source, "llm_message": {"content": [{"type": "text", "text": said}]}}
        (events / f"event-{number:05}-a.json").write_text(json.dumps(event))
    openhands.terminal("echo 'TOTAL = 42' > total.py", 0)
    assert openhands("Stop")["decision"] == "deny"
    assert agent.events("completion")[0]["text"] == text
