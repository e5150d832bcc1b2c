"""The store and its commands, fed by a real supervisor."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from jsonschema import validate

from dot_reflex import Completion, Supervisor, ToolCall, ToolResult
from dot_reflex._stores._database import close_all
from stored import command

SCHEMAS = Path(__file__).parents[3] / "schemas"
SECRET = "ghp_" + "a1B2" * 9


def looping_run(**settings):
    run = Supervisor(settings=False, **settings).start("Fix the PRIVATE bug for ann@example.com")
    for number in range(3):
        run.observe(ToolCall(str(number), "bash", {"command": f"TOKEN={SECRET} python PRIVATE.py"}))
        run.observe(ToolResult(str(number), "PRIVATE error for 4111 1111 1111 1111", exit_code=1))
    run.observe(Completion("I could not fix the PRIVATE bug."))
    return run


def on_disk(folder):
    close_all()
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file()).decode("latin-1")


@pytest.mark.parametrize("keep", ["full", "metadata"])
def test_receipts_fit_their_schema_and_hold_no_secret(keep, state_home):
    run = looping_run(receipts={"keep": keep})
    receipts = run.receipts()
    assert {receipt["kind"] for receipt in receipts} >= {"event", "decision", "outcome"}
    for receipt in receipts:
        validate(receipt, json.loads((SCHEMAS / "receipt.schema.json").read_text()))
    assert ("PRIVATE" in on_disk(state_home)) == (keep == "full")
    run.close()
    assert not any(secret in on_disk(state_home) for secret in (SECRET, "ann@example.com", "4111 1111"))


def test_an_exported_log_replays_to_the_same_verdicts(capsys, tmp_path):
    run, log = looping_run(), tmp_path / "log.jsonl"
    decisions = [receipt["body"] for receipt in run.receipts() if receipt["kind"] == "decision"]
    live = [(body["event"], body["dispatch"]["action"]) for body in decisions]
    command(capsys, "receipts", "export", run.id[:6], "-o", log)
    for line in log.read_text().splitlines():
        validate(json.loads(line), json.loads((SCHEMAS / "event.schema.json").read_text()))
    replayed = json.loads(command(capsys, "replay", log, "--json")[1])["verdicts"]
    assert [(each["event"], each["action"]) for each in replayed] == [each for each in live if each[1] != "continue"]
    assert replayed[0]["action"] == "retry_differently"


@pytest.mark.parametrize(("answer", "directive"), [("approve", "proceed"), ("deny", "block")])
def test_another_process_answers_a_pause(answer, directive):
    supervisor = Supervisor(settings=False, ask="pause", approve={"tools": "send"})
    run, call = supervisor.start("Send it"), ToolCall("1", "send", {"to": "the list"})
    question = run.observe(call).question
    printed = subprocess.check_output([sys.executable, "-m", "dot_reflex.cli", answer, question.id[:4]], text=True)
    assert "to: the list" in printed
    assert supervisor.resume(run.id).observe(call).directive == directive
