"""What 0.1.0 stored opens whole, and its runs go on as if nothing had been upgraded. `record.py` made the files."""

import base64
import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from hashlib import sha256
from pathlib import Path

import pytest

from dot_reflex import Completion, Supervisor, ToolCall, ToolResult
from stored import command
from trees import picture, write

RELEASE = Path(__file__).parent / "0.1.0"
RECORDED_IN = "/tmp/released/project"
PUSH = ToolCall("p", "bash", {"command": "git push --force origin main"})
REFUND_AGAIN = ToolCall("r2", "issue_refund", {"order": 7, "amount": 30})
DONE = Completion("Done. I changed x, and the tests pass.")


@pytest.fixture(autouse=True)
def project(tmp_path, state_home, monkeypatch):
    """The release's state folder, as if it had been written for this test's own project."""
    project = tmp_path.resolve() / "project"
    write(project, {"reflex.toml": (RELEASE / "reflex.toml").read_text(), ".gitignore": ".env\n", "app.py": "x = 2\n"})
    monkeypatch.chdir(project)
    _unpack_files(state_home, project)
    (state_home / "receipts").mkdir()
    with closing(sqlite3.connect(state_home / "receipts/receipts.sqlite3", isolation_level=None)) as connection:
        connection.executescript("PRAGMA synchronous = OFF;" + (RELEASE / "store.sql").read_text())
        moving = "UPDATE states SET state = CAST(replace(CAST(state AS TEXT), ?, ?) AS BLOB)"
        connection.execute(moving, (RECORDED_IN, str(project)))
    return project


def _unpack_files(state_home, project):
    text = (RELEASE / "files.json").read_text().replace(RECORDED_IN, str(project))
    for ending, length in (("", 24), ("/reflex.toml", 32)):  # a workspace's store, and a trust record
        old, new = (sha256(f"{root}{ending}".encode()).hexdigest()[:length] for root in (RECORDED_IN, project))
        text = text.replace(old, new)
    for name, content in json.loads(text).items():
        if content is None:
            (state_home / name).mkdir(parents=True)
        else:
            write(state_home, {name: content if isinstance(content, str) else base64.b64decode(content["base64"])})


@pytest.fixture
def rows(capsys):
    def printed(*words):
        status, output, error = command(capsys, *words)
        assert status == 0, error
        return [json.loads(line) for line in output.splitlines()] if "--json" in words else output

    return printed


def resume(id):
    return Supervisor(settings=False).resume(id)


def fail_again(run, id):
    run.observe(ToolCall(id, "bash", {"command": "make docs"}))
    return run.observe(ToolResult(id, "sphinx-build: error 7", exit_code=2))


def hook(project, session, name, **fields):
    event = {"session_id": session, "cwd": str(project), "permission_mode": "dontAsk", "hook_event_name": name}
    words = [sys.executable, "-m", "dot_reflex.cli", "hook", "claude-code"]
    return json.loads(subprocess.check_output(words, input=json.dumps(event | fields), text=True))


def bash(id, command):
    return {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": id}


def decision(reply):
    return reply.get("hookSpecificOutput", {}).get("permissionDecision")


def test_every_receipt_is_there_and_verifies(rows):
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript((RELEASE / "store.sql").read_text())
        stored = connection.execute("SELECT run, seq, kind, hash, body FROM receipts").fetchall()
    exported = map(json.loads, rows("receipts", "export", "--format", "receipts").splitlines())
    found = {(each["run"], each["seq"]): (each["kind"], each["hash"], each["body"]) for each in exported}
    assert found == {(run, seq): (kind, digest, json.loads(body)) for run, seq, kind, digest, body in stored}
    assert [each["ok"] for each in rows("receipts", "verify", "--json")] == [True] * 16
    assert [each["run"] for each in rows("receipts", "list", "--pruned", "--json")] == ["pruned"]


def test_old_runs_are_shown_reported_and_replayed(rows, tmp_path):
    assert "=> retry_differently" in rows("receipts", "show", "steered")
    rows("report", "-o", tmp_path / "report.html")
    assert "sphinx-build: error 7" in (tmp_path / "report.html").read_text()
    rows("receipts", "export", "steered", "-o", tmp_path / "log.jsonl")
    assert "retry_differently" in json.dumps(rows("replay", tmp_path / "log.jsonl", "--json"))


def test_a_loop_goes_on_being_counted_and_its_chain_goes_on(rows):
    run = resume("looping")
    before = run.receipts()
    assert fail_again(run, "3").action == "retry_differently"
    assert run.receipts()[: len(before)] == before != run.receipts()
    assert rows("receipts", "verify", "looping", "--json")[0]["ok"]


def test_a_steer_that_was_spent_is_not_given_again():
    run = resume("steered")
    actions = [fail_again(run, str(id)).action for id in range(4, 9)]
    assert next(action for action in actions if action != "continue") == "replan"


@pytest.mark.parametrize(
    ("id", "signal"), [("paid", "duplicate_side_effect"), ("unacknowledged", "unacknowledged_side_effect")]
)
def test_a_write_is_not_made_twice(id, signal):
    verdict = resume(id).observe(REFUND_AGAIN)
    assert (verdict.directive, signal in verdict.signals) == ("block", True)


def test_a_call_in_flight_gets_its_result():
    run = resume("in-flight")
    run.observe(ToolResult("r", "Refunded."))
    assert "duplicate_side_effect" in run.observe(REFUND_AGAIN).signals


def test_an_untested_edit_is_still_untested():
    verdict = resume("untested").observe(Completion("Done."))
    assert (verdict.action, verdict.directive) == ("verify", "block")


def test_a_failed_check_still_contradicts_the_answer():
    verdict = resume("failing").observe(Completion("Done."))
    assert (verdict.directive, "false_completion_risk" in verdict.signals) == ("block", True)


def test_a_passed_check_still_counts():
    run = resume("tested")
    assert (run.observe(DONE).directive, run.outcome.status) == ("proceed", "succeeded")


def test_a_spent_budget_stays_spent():
    verdict = resume("spent").observe(ToolCall("3", "bash", {"command": "pwd"}))
    assert (verdict.directive, verdict.signals) == ("halt", ("budget_exhausted",))


def test_a_halted_run_stays_halted():
    run = resume("halted")
    assert run.outcome.status == "failed"
    assert run.observe(ToolCall("3", "bash", {"command": "pwd"})).directive == "halt"


def test_an_outcome_and_the_key_of_the_placeholders_are_kept():
    run = resume("finished")
    assert run.outcome.answer == "Which subject should I use?"
    run.observe({"type": "message", "role": "user", "text": "Write to ann@example.com."})
    texts = [each["body"]["text"] for each in run.receipts() if each["body"].get("text", "").startswith("Write to")]
    assert len(texts) == 2 and texts[0] == texts[1] and "[email:" in texts[0]


@pytest.mark.parametrize(("answer", "directive"), [("approve", "proceed"), ("deny", "block")])
def test_a_held_call_waits_for_its_answer(rows, answer, directive):
    [question] = rows("pending", "--json")
    run = resume("paused")
    assert (run.question.id, run.question.arguments) == (question["id"], PUSH.arguments)
    assert run.poll().directive == "pause"
    rows(answer, question["id"])
    assert resume("paused").observe(PUSH).directive == directive


def test_an_approval_given_before_the_upgrade_is_used_once():
    run = resume("approved")
    assert run.observe(PUSH).directive == "proceed"
    run.observe(ToolResult("p", "Connection reset.", exit_code=128))
    assert run.observe(ToolCall("p2", PUSH.tool, PUSH.arguments)).directive != "proceed"


def test_a_hook_session_keeps_its_counts_and_its_settings(project):
    (project / "reflex.toml").unlink()
    assert hook(project, "looping", "PreToolUse", **bash("3", "cat prices.csv")) == {}
    error = "Exit code 1\nError: it is locked"
    reply = hook(project, "looping", "PostToolUseFailure", **bash("3", "cat prices.csv"), error=error)
    assert "[dot-reflex]" in json.dumps(reply)
    assert decision(hook(project, "looping", "PreToolUse", **bash("4", "make deploy"))) == "deny"


def test_a_hook_session_lets_an_approved_call_through_once(project):
    calls = [bash(id, PUSH.arguments["command"]) for id in ("p2", "p3")]
    replies = [hook(project, "held", "PreToolUse", cwd="/tmp", **call) for call in calls]
    assert [decision(reply) for reply in replies] == [None, "deny"]


def test_trust_holds_until_the_file_changes(project):
    assert Supervisor().settings.checks == ("true",)
    write(project, {"reflex.toml": (RELEASE / "reflex.toml").read_text().replace("true", "false")})
    assert Supervisor().settings.checks == ()


def test_a_checkpoint_is_listed_compared_and_restored(project, rows):
    write(project, {".env": "DEBUG=2\n"})
    [start] = rows("checkpoints", "list", "--json")
    assert (start["run"], start["kind"]) == ("workspace", "start")
    assert "+x = 2" in rows("checkpoints", "diff", start["id"])
    rows("checkpoints", "restore", start["id"])
    found = picture(project)
    assert (found["app.py"][0], found[".env"][0]) == (b"x = 1\r\n", b"DEBUG=2\n")
    assert (found["run.sh"], found["link"], found["empty"]) == ((b"#!/bin/sh\n", 0o750), ("link", "app.py"), "folder")


def test_a_run_goes_on_in_its_workspace(project, rows):
    run = resume("workspace")
    run.observe(ToolCall("w", "bash", {"command": "python generate.py"}))
    write(project, {"generated.py": "y = 1\n"})
    run.observe(ToolResult("w", "", exit_code=0))
    [*_, result] = [each["body"] for each in run.receipts() if each["body"].get("type") == "tool_result"]
    assert result["changed"] == ["generated.py"]
    assert [each["kind"] for each in rows("checkpoints", "list", "--json")] == ["start"]
