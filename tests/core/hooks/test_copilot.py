"""Copilot CLI runs Claude Code's hooks. The shapes are those of its release 1.0.102."""

import json

import pytest


@pytest.fixture(params=["claude-code", "auto"])
def copilot(request, agent):
    agent.words = [request.param]
    agent.common = {"session_id": "s", "cwd": str(agent.project), "timestamp": "2026-01-01T00:00:00.000Z"}
    return agent


def use(copilot, tool, arguments, text):
    assert copilot.send("PreToolUse", tool_name=tool, tool_input=arguments) == {}
    result = {"result_type": "success", "text_result_for_llm": text}
    return copilot.send("PostToolUse", tool_name=tool, tool_input=arguments, tool_result=result)


def shell(copilot, command, output, code=0, number=0):
    return use(copilot, "Bash", {"command": command}, f"{output}\n<shellId: {number} completed with exit code {code}>")


def stop(copilot, text):
    transcript = copilot.project.parent / "events.jsonl"
    rows = [{"type": "assistant.message", "data": {"content": said}} for said in ("Let me look.", text)]
    transcript.write_text("\n".join(map(json.dumps, [*rows, {"type": "assistant.turn_end", "data": {}}])))
    return copilot.send("Stop", transcript_path=str(transcript))


def test_ordinary_work_is_read_and_hears_nothing(copilot):
    copilot.prompt()
    replies = [shell(copilot, f"cat {number}.txt", f"page {'x' * number}", 0, number) for number in range(10)]
    replies.append(use(copilot, "Write", {"path": "total.py", "file_text": "TOTAL = 42\n"}, "Created file"))
    replies += [shell(copilot, "pytest -q", "3 passed in 0.1s"), stop(copilot, "Fixed, and the tests pass.")]
    assert replies == [{}] * 13
    assert copilot.events("tool_result")[2].items() >= {"output": "page xx", "exit_code": 0}.items()
    assert copilot.recorded("outcome")[-1]["status"] == "succeeded"


def test_a_loop_is_seen_though_each_shell_has_a_new_number(copilot):
    replies = [shell(copilot, "cat prices.csv", "It is not a text file", 1, number) for number in range(3)]
    assert "3 times" in replies[-1]["additionalContext"]


def test_a_sub_agents_risky_call_is_denied_in_its_parents_run(copilot):
    copilot.prompt()
    child = {"session_id": "c", "agent_id": "c", "parent_agent_id": "s"}
    reply = copilot.send("PreToolUse", tool_name="Bash", tool_input={"command": "rm -rf customer-records"}, **child)
    assert (reply["permissionDecision"], "dot-reflex approve" in reply["permissionDecisionReason"]) == ("deny", True)
    assert [task["run"] for task in copilot.events("task")] == ["copilot-s"]


@pytest.mark.parametrize("polls", [True, False])
@pytest.mark.parametrize(
    "start",
    ["<command started in background with shellId: 4>", "..\n<command with shellId: 4 is still running after 30s.>"],
)
def test_background_tests_that_fail_send_the_answer_back(copilot, start, polls):
    copilot.prompt()
    use(copilot, "Write", {"path": "total.py", "file_text": "TOTAL = 42\n"}, "Created file")
    use(copilot, "Bash", {"command": "pytest -q"}, start)
    if polls:
        use(copilot, "read_bash", {"shellId": "4"}, "1 failed\n<shellId: 4 completed with exit code 1>")
    else:
        copilot.prompt('<system_notification>\nShell command "T" (shellId: 4) has exited with exit code 1.\n')
    assert copilot.events("tool_result")[-1]["exit_code"] == 1
    copilot.prompt(stop(copilot, "The tests pass.")["reason"])
    assert (copilot.events("completion")[0]["text"], copilot.events("message")) == ("The tests pass.", [])


def test_an_answer_that_is_not_yet_in_the_log_is_waited_for(copilot, monkeypatch):
    def row(kind, second, **data):
        return json.dumps({"type": kind, "timestamp": f"2026-01-05T10:00:0{second}.000Z", "data": data}) + "\n"

    transcript = copilot.project.parent / "events.jsonl"
    earlier = row("assistant.message", 1, content="Done.") + row("hook.start", 2)
    transcript.write_text(earlier)
    later = row("assistant.message", 4, content="It is untested.") + row("hook.start", 5)
    monkeypatch.setattr("time.sleep", lambda _: transcript.write_text(earlier + later))
    copilot.send("Stop", transcript_path=str(transcript), timestamp="2026-01-05T10:00:05.000Z")
    assert copilot.events("completion")[-1]["text"] == "It is untested."
