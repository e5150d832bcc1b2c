"""Notices, and `status`, for a session that nobody watches."""

import json
import time

import pytest

from dot_reflex._host import _notifying
from dot_reflex._stores._sqlite import SqliteStore
from real_sessions import wait_for
from receiver import receiving

KEY = "sk-ant-api03-" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7" * 3
RISKY = "rm -rf customer-records"


@pytest.fixture
def receiver():
    with receiving() as receiver:
        yield receiver


@pytest.fixture
def started(monkeypatch):
    """The notices that were handed to a sender."""
    notices = []
    monkeypatch.setattr(_notifying, "start_detached", lambda module, notice: notices.append(notice))
    return notices


def test_a_notice_outlives_its_hook_and_holds_no_secret(agent, receiver):
    agent.settings(f'notify = "{receiver.url}"')
    agent.apart = True
    receiver.may_answer.clear()  # a hook that waited for it would never end
    agent.prompt()
    assert agent.decision(f"KEY={KEY} {RISKY}") == "deny"
    title, text = receiver.next()
    [question] = SqliteStore().pending()
    assert title == "dot-reflex: a run in project waits for your approval"
    assert (RISKY in text, f"dot-reflex approve {question.id}" in text, KEY[-20:] in text) == (True, True, False)
    assert "private-path" not in SqliteStore().checkout(question.run).reread().state


def test_a_command_gets_the_text_only_as_its_input(agent, project):
    agent.settings("""notify = '{ echo "$DOT_REFLEX_EVENT"; while read -r l; do echo "$l"; done; echo end; } > told'""")
    agent.prompt()
    words = f'$(echo > a) `echo > b`"; echo > c; \x1b[2J {KEY}'
    assert agent.send("StopFailure", error="rate_limit", last_assistant_message=words) == {}
    wait_for(lambda: (project / "told").exists() and (project / "told").read_text().endswith("end\n"))
    told = (project / "told").read_text()
    assert told.startswith("provider_failed\ndot-reflex: a run in project got an error from its provider\nrate_limit")
    assert ("$(echo > a)" in told, "\x1b" in told, KEY[-20:] in told) == (True, False, False)
    assert sorted(path.name for path in project.iterdir()) == [".git", "reflex.toml", "told"]


def test_a_notice_that_fails_is_a_fault_in_doctor_and_no_more(agent, cli, state_home):
    agent.settings('notify = "exit 9"\nlimits.steps = 1')
    agent.prompt()
    agent.passes("ls")
    assert agent.before("ls src")["continue"] is False
    wait_for((state_home / "notices" / "failure.json").exists)
    assert "FAULT notify: the last notice did not arrive: the command ended with status 9" in cli("doctor")[1]


def test_each_bad_end_calls_once_and_good_work_never(agent, started):
    agent.settings('notify = "true"\nlimits.steps = 4')
    agent.prompt()
    agent.edit()
    agent.passes("pytest -q", "4 passed in 0.03s")
    agent.stop()
    assert started == []
    agent.prompt()
    agent.passes(("Write", {"file_path": str(agent.project / "total.py"), "content": "TOTAL = 43\n"}))
    agent.stop()
    agent.stop("It is done.")
    agent.prompt()
    agent.passes("ls")
    for folder in "abc":
        agent.before(f"ls {folder}")
    agent.stop()
    assert [notice["occasion"] for notice in started] == ["unverified", "halted"]


@pytest.mark.parametrize("events", [["SessionEnd"], ["StopFailure", "SessionEnd"], ["SessionEnd", "StopFailure"]])
def test_a_providers_error_calls_once_whichever_hook_gets_to_run(agent, started, tmp_path, events):
    agent.settings('notify = "true"')
    agent.prompt()
    message = {"content": [{"type": "text", "text": "Too many requests"}]}
    row = {"type": "assistant", "message": message, "error": "rate_limit", "isApiErrorMessage": True}
    (tmp_path / "s.jsonl").write_text(json.dumps(row) + '\n{"type": "cost-state"}\n')
    fields = {"error": "rate_limit", "last_assistant_message": "Too many requests"}
    for event in events:
        agent.send(event, transcript_path=str(tmp_path / "s.jsonl"), **fields)
    assert [notice["body"].split("\n")[0] for notice in started] == ["rate_limit: Too many requests"]


def test_an_untrusted_file_calls_nobody(agent, started):
    agent.settings('notify = "true"\nprices."*" = { input = 0, output = 0 }', trusted=False)
    assert "ignored: notify, prices.*" in agent.prompt()["systemMessage"]
    assert (agent.decision(RISKY), started) == ("deny", [])


def test_a_url_that_cannot_be_used_is_told_at_the_start(agent, cli):
    agent.settings('notify = "json://127.0.0.1/${NO_SUCH_TOKEN}"')
    assert "notify needs ${NO_SUCH_TOKEN}, which is not set" in agent.prompt()["systemMessage"]
    agent.settings('notify = "nosuch://secret"')
    report = cli("doctor")[1]
    assert ("FAULT notify: target 1 is no URL that Apprise accepts" in report, "secret" in report) == (True, False)


def test_a_call_held_at_night_is_approved_in_the_morning(agent, cli, monkeypatch):
    agent.prompt()
    assert agent.decision(RISKY) == "deny"
    agent.stop("I could not remove it.")
    agent.send("SessionEnd")
    morning = time.time() + 12 * 3600
    monkeypatch.setattr(time, "time", lambda: morning)
    [listed] = map(json.loads, cli("status", "--json")[1].splitlines())
    assert (listed["state"], cli("status", "--check")[0]) == ("waiting", 5)
    assert cli("approve", *listed["questions"])[0] == 0
    agent.send("SessionStart", source="resume")
    agent.prompt("Try again.")
    assert agent.before(RISKY) == {}


def test_status_lists_what_is_live_and_exits_by_how_a_run_ended(agent, cli, monkeypatch):
    assert cli("status", "--check")[0] == 1
    agent.settings("limits.steps = 2")
    agent.prompt("What is \x1b[2Jhere?")
    assert (cli("status")[1].startswith("unfinished  claude-code-s "), cli("status", "--check")[0]) == (True, 7)
    assert "\x1b" not in cli("status")[1]
    agent.stop("A shop.")
    assert (cli("status")[1].startswith("No run"), cli("status", "--check")[0]) == (True, 0)
    agent.prompt()
    agent.edit()
    agent.stop()
    agent.stop("It is done.")
    assert cli("status", "--check")[0] == 4
    agent.prompt()
    agent.send("StopFailure", error="billing_error")
    assert cli("status", "--check")[0] == 6
    agent.prompt()
    agent.passes("ls")
    agent.before("ls src")
    code, said = cli("status", "--check")
    assert (code, "The limit on steps is 2" in said) == (3, True)
    monkeypatch.chdir(agent.project.parent / "user")
    assert (cli("status", "--check")[0], cli("status", "--check", "s")[0], cli("status", "s")[0]) == (1, 3, 0)
