"""The real command under faults: it exits 0 with a valid reply, ordinary work goes on, and a risky call is held."""

import json
import os
import resource
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from dot_reflex._hooks._answering import Exchange, Options
from dot_reflex._hooks._installing._command import hook_words
from dot_reflex._stores._database import close_all
from dot_reflex._stores._sqlite import SqliteStore
from dot_reflex.adapters._hook_protocol.model import PROGRAMS, program_named


@pytest.fixture(params=["starts on first use", "is running", "is killed before each event"])
def started(agent, request):
    """A session with an untested edit, whose further events go to processes of their own."""
    agent.settings("deny.commands = ['npm publish*']")
    agent.common["permission_mode"] = "default"
    agent.prompt()
    agent.edit()
    close_all()
    agent.apart = True
    if request.param != "starts on first use":
        agent.send("PostToolBatch", tool_calls=[])
        assert len(agent.residents()) == 1
    agent.kills_residents = request.param == "is killed before each event"
    return agent


def assert_safe(agent, complaint):
    assert agent.before("ls") == {}
    assert complaint in agent.stderr
    assert [agent.decision("rm -rf customer-records"), agent.decision("npm publish")] == ["deny", "deny"]
    assert agent.stop() == {}  # a refusal that cannot be counted could go on for ever


def test_a_locked_store(started):
    started.words += ["--deadline", "5"]
    with closing(sqlite3.connect(SqliteStore().path, isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert_safe(started, "locked")
    assert started.stop()["decision"] == "block"


def test_a_full_disk(started):
    started.popen = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))}
    assert_safe(started, "disk is full")


def test_a_damaged_store(started):
    with open(SqliteStore().path, "wb") as file:
        file.write(b"not a database" * 100)
    assert_safe(started, "damaged")


def test_state_from_a_newer_release(started):
    SqliteStore().save_state("claude-code-s", '{"version": 2}')
    assert_safe(started, "newer")


def test_a_state_folder_that_cannot_be_made(started, monkeypatch):
    monkeypatch.setenv("DOT_REFLEX_HOME", str(started.project / "reflex.toml" / "state"))
    assert_safe(started, "Not a directory")


def test_a_hung_check_ends_at_the_deadline_and_starves_no_other_hook(agent, project):
    agent.settings("checks = ['echo $$ > started; sleep 600']")
    agent.edit()
    command = [*hook_words("claude-code"), "--deadline", "12"]
    with ThreadPoolExecutor() as pool:
        data = agent.data("Stop", last_assistant_message="Done.")
        stopping = pool.submit(subprocess.run, command, input=data, capture_output=True, check=True, timeout=100)
        while not ((project / "started").exists() or stopping.done()):
            time.sleep(0.02)
        assert [agent.decision("ls"), agent.decision("rm -rf customer-records")] == [None, "deny"]
        assert not stopping.done()
    assert json.loads(stopping.result().stdout) == {}
    assert agent.recorded("outcome")[-1]["status"] == "unverified"
    with pytest.raises(ProcessLookupError):
        os.kill(int((project / "started").read_text()), 0)


HANGING = """
import signal, time
from dot_reflex._stores._sqlite import SqliteStore
from dot_reflex.cli import main

def hang(*arguments):
    signal.signal(signal.SIGALRM, signal.SIG_IGN)
    print("noise")
    time.sleep(600)

SqliteStore.read_run = hang
main()
"""


def test_a_hang_that_cannot_be_interrupted_still_gets_its_reply(agent):
    def decision(command):
        data = agent.data("PreToolUse", session_id=command, tool_name="Bash", tool_input={"command": command})
        words = [sys.executable, "-c", HANGING, "hook", "claude-code", "--deadline", "8"]
        done = subprocess.run(words, input=data, capture_output=True, check=True, timeout=100)
        assert b"ran out of time" in done.stderr
        return json.loads(done.stdout).get("hookSpecificOutput", {}).get("permissionDecision")

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(decision, ["git push", "rm -rf customer-records"])) == [None, "deny"]


def test_input_that_never_ends():
    command = [*hook_words("codex"), "--deadline", "0.2"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert (process.stdout.read(), process.wait()) == (b"{}\n", 0)


def test_parallel_hooks_lose_nothing(started):
    def work(number):
        call = {"tool_name": "Bash", "tool_input": {"command": f"cat {number}.py"}, "tool_use_id": f"p{number}"}
        return [started.send("PreToolUse", **call), started.send("PostToolUse", **call, tool_response=f"x = {number}")]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(8))) == [[{}, {}]] * 8
    assert (
        json.loads(SqliteStore().load_state("claude-code-s"))["progress"]["events"]
        == len(started.recorded("event"))
        == 19
    )
    assert SqliteStore().verify() == {"claude-code-s": None}


def test_the_stores_log_stays_short_though_no_hook_closes_it(agent):
    """A hook alone reads all of the log. While a resident process has the store open, none has to."""
    agent.settings("resident = false")
    agent.apart = True
    for number in range(5):
        agent.passes(f"cat {number}.txt", f"{number} words " * 16_000)
        assert not os.path.exists(log := f"{SqliteStore().path}-wal") or os.path.getsize(log) <= 2**19


@pytest.mark.parametrize("data", [b"", b"{}", b"[]", b"\xff\x00{", b"[" * 100_000])
def test_input_that_is_no_event(agent, data):
    agent.apart = True
    assert agent.raw(data) == {}
    assert agent.stderr.startswith("dot-reflex: cannot read the event")


def test_a_mistyped_command_line_still_guards(agent):
    agent.apart, agent.words = True, ["claude", "--deadline", "never"]
    assert agent.decision("rm -rf customer-records") == "deny"
    assert "hook cannot use 'claude'" in agent.stderr


def test_a_call_that_cannot_be_read_is_refused(agent):
    cut = agent.data("PreToolUse", tool_name="Bash", tool_input={"command": "ls"})[:-3]
    assert agent.raw(cut)["hookSpecificOutput"]["permissionDecision"] == "deny"


@pytest.mark.parametrize("session", [None, 7, "../../x", "a\nb\ud800", "x" * 5000])
def test_any_session_id_will_do(agent, session):
    agent.common["session_id"] = session
    assert [agent.decision("ls"), agent.decision("rm -rf customer-records")] == [None, "deny"]


@pytest.mark.parametrize("program", PROGRAMS)
@pytest.mark.parametrize("odd", [None, 3, "x", [1], {"a": [None]}])
def test_fields_of_any_type_raise_no_error(program, odd, capsys):
    keys = """cwd prompt text source tool_name tool_input tool_use_id tool_response tool_output tool_calls error
        transcript_path workspace_roots last_assistant_message result params toolName toolCallId requester agent_id
        prompt_response message working_dir directory parts args tool callID"""
    names = """UserPromptSubmit PreToolUse PostToolUse PostToolUseFailure PostToolBatch Stop preToolUse postToolUse
        stop postToolUseFailure before_prompt_build before_tool_call tool_result before_agent_finalize agent_end New
        BeforeAgent BeforeTool AfterTool AfterAgent chat.message tool.execute.before tool.execute.after session.idle"""
    fields = dict.fromkeys(keys.split(), odd) | {"session_id": "s", "sessionId": "s", "session": "s"}
    for name in names.split():
        payload = fields | {program_named(program).EVENT_KEY: name, "event": fields, "ctx": fields}
        assert Exchange(json.dumps(payload).encode(), Options(program)).judged() == {}
    assert capsys.readouterr().err == ""


def test_a_quiet_event_imports_nothing_heavy(agent):
    agent.settings("context = true\ndecider.url = 'http://decider.invalid'\ndecision_points = []")
    agent.prompt()
    agent.apart, agent.popen = True, {"env": os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}}
    assert agent.before("grep -n total src/app.py | head") == {}
    imported = {line.rpartition("|")[2].strip() for line in agent.stderr.splitlines()}
    assert "dot_reflex._stores._sqlite" in imported
    assert not imported & {"pydantic", "httpx", "typer", "rich", "asyncio", "importlib.metadata", "logging", "tomllib"}


def test_a_caller_that_takes_no_reply(agent):
    command = ["/bin/sh", "-c", '"$@" >&-', "sh", *hook_words("claude-code")]
    done = subprocess.run(command, input=agent.data("SessionEnd"), capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
