"""Tests that run in the background count once they have ended, and by how they ended."""

import json

import pytest

from dot_reflex._hooks._answering import Exchange, Options

CLAIM = "Done, the tests pass."
PASSED, FAILED = "3 passed in 0.1s", "1 failed, 2 passed in 0.1s"
LISTED = {"id": "b1", "type": "shell", "status": "running", "command": "pytest -q"}


@pytest.fixture
def log(agent, tmp_path):
    """The agent has edited, and started the tests."""
    log = tmp_path / "b1.output"
    agent.prompt()
    agent.edit()
    agent.before(("Bash", {"command": "pytest -q", "run_in_background": True}))
    agent.started = agent.call["tool_use_id"]
    response = {"stdout": "", "backgroundTaskId": "b1", "backgroundOutputPath": str(log)}
    agent.send("PostToolUse", **agent.call, tool_response=response)
    agent.send("PostToolBatch", tool_calls=[agent.call | {"tool_response": "Running in the background"}])
    return log


def notify(agent, log, output, code):
    log.write_text(f"{output}\n\n[exited with code {code}]\n")
    notify_without_log(agent, log, output, code)


def notify_without_log(agent, log, output, code):
    tags = {"task-id": "b1", "tool-use-id": agent.started, "output-file": log}
    tags |= {"status": "failed" if code else "completed", "summary": f"It ended (exit code {code})"}
    agent.prompt(f"<task-notification>{''.join(f'<{k}>{v}</{k}>' for k, v in tags.items())}</task-notification>")


def poll(agent, log, output, code):
    agent.before(("TaskOutput", {"task_id": "b1"}))
    task = {"task_id": "b1", "status": "failed" if code else "completed", "output": output, "exitCode": code}
    agent.send("PostToolUse", **agent.call, tool_response={"retrieval_status": "success", "task": task})


def poll_the_old_way(agent, log, output, code):
    agent.before(("BashOutput", {"bash_id": "b1"}))
    shell = {"shellId": "b1", "status": "failed" if code else "completed", "stdout": output, "exitCode": code}
    agent.send("PostToolUse", **agent.call, tool_response=shell)


def end_unannounced(agent, log, output, code):
    log.write_text(f"{output}\n\n[exited with code {code}]\n")


ENDINGS = [notify, notify_without_log, poll, poll_the_old_way, end_unannounced]


def ends_of(agent, id):
    return [(each.get("status"), each.get("exit_code")) for each in agent.events("tool_result") if each["id"] == id]


@pytest.mark.parametrize("end", ENDINGS)
def test_a_run_that_failed_sends_the_claim_back(agent, log, end):
    end(agent, log, FAILED, 1)
    assert agent.stop(CLAIM, background_tasks=[])["decision"] == "block"
    assert [code for _, code in ends_of(agent, agent.started)] == [None, 1]
    assert agent.events("message") == []


@pytest.mark.parametrize("end", ENDINGS)
def test_a_run_that_passed_proves_it(agent, log, end):
    end(agent, log, PASSED, 0)
    assert agent.stop(CLAIM, background_tasks=[]) == {}
    assert agent.recorded("outcome")[-1]["status"] == "succeeded"


@pytest.mark.parametrize(("so_far", "listed"), [(PASSED, [LISTED]), ("\n[killed]\n", [])])
def test_a_run_that_has_not_finished_proves_nothing(agent, log, so_far, listed):
    log.write_text(so_far)
    assert agent.stop(CLAIM, background_tasks=listed)["decision"] == "block"
    assert [result.get("status") for result in agent.events("tool_result")] == [None, "running"]


def test_a_failure_after_the_answer_counts_against_the_next(agent, log):
    agent.stop(CLAIM, background_tasks=[LISTED])
    agent.stop("The tests are still running.", background_tasks=[LISTED])
    notify(agent, log, FAILED, 1)
    assert agent.stop(CLAIM, background_tasks=[])["decision"] == "block"


def test_a_run_that_only_the_stop_lists_is_recorded_once_and_can_end(agent, tmp_path):
    agent.edit()
    assert agent.stop(CLAIM, background_tasks=[LISTED])["decision"] == "block"
    agent.stop("They are running.", background_tasks=[LISTED])
    agent.started = "unheard-of"
    notify(agent, tmp_path / "b1.output", FAILED, 1)
    assert ends_of(agent, "b1") == [("running", None), ("error", 1)]


def test_a_notification_reads_no_other_file(agent, log, tmp_path):
    notify(agent, tmp_path / "diary.txt", "Dear diary", 1)
    assert "diary" not in agent.events("tool_result")[-1]["output"]


@pytest.mark.parametrize(("code", "ending"), [(1, (None, 1)), (0, (None, 0)), (None, ("running", None))])
def test_codex_reports_a_command_that_was_not_polled_only_in_its_transcript(agent, tmp_path, code, ending):
    agent.words = ["codex"]
    agent.edit()
    agent.before("pytest -q")
    id = agent.call["tool_use_id"]
    rows = [{"call_id": id, "output": "Wall time: 10 seconds\nProcess running with session ID 7\nOutput:\n"}]
    if code is not None:
        output = FAILED if code else PASSED
        rows.append({"item": {"type": "CommandExecution", "id": id, "aggregated_output": output, "exit_code": code}})
    (tmp_path / "rollout.jsonl").write_text("\n".join(json.dumps({"payload": row}) for row in rows))
    reply = agent.stop(CLAIM, transcript_path=str(tmp_path / "rollout.jsonl"))
    assert (ends_of(agent, id), "decision" in reply) == ([ending], code != 0)


def test_openclaws_poll_ends_the_command(agent):
    def report(id, tool, params, details):
        event = {"toolCallId": id, "toolName": tool, "params": params, "result": {"content": [], "details": details}}
        payload = {"hook": "tool_result", "event": event, "ctx": {"sessionId": "s"}}
        Exchange(json.dumps(payload).encode(), Options("openclaw")).judged()

    report("a", "exec", {"command": "pytest -q"}, {"status": "running", "sessionId": "calm-sea"})
    ended = {"status": "failed", "sessionId": "calm-sea", "exitCode": 1, "aggregated": FAILED}
    report("b", "process", {"action": "poll", "sessionId": "calm-sea"}, ended)
    assert ends_of(agent, "a") == [("running", None), (None, 1)]
