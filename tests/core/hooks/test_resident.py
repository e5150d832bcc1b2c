"""The real command with its resident process, which these tests stop and kill from inside."""

import json
import os
import shutil
import signal
import socket
import stat
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pytest

import dot_reflex
from decider_servers import decision, http, scripted
from dot_reflex._hooks._installing._command import hook_words
from dot_reflex._hooks._resident._client import Resident
from dot_reflex._stores._sqlite import SqliteStore
from stored import command

# Loaded by every Python that the test starts. In a worker it reads an order for each connection: at the step with
# that number or name, send itself that signal, or wait for a file. A step is the start or end of a function.
MEDDLING = """
import json, os, sys, time

WATCHED = ("_resident/_worker.py", "_resident/_requests.py", "_resident/_one_write.py", "_hooks/_locks.py")
NAMED = ("_attempt", "_write_run", "begin_call", "end_call", "in_session", "observe")
steps, order = [], {}

def watch(frame, event, argument):
    code = frame.f_code
    if event not in ("call", "return") or code.co_name[0] == "<":
        return
    if not (code.co_filename.endswith(WATCHED) or code.co_name in NAMED):
        return
    step = f"{event} {code.co_name}"
    if step == "call _serve":
        steps.clear(), order.clear()
        if os.path.exists(ORDER):
            order.update(json.load(open(ORDER)))
            os.remove(ORDER)
    if step not in steps:
        steps.append(step)
        if order.get("at") in (step, len(steps)):
            open(ORDER + ".done", "w").write(step)
            if "signal" in order:
                os.kill(os.getpid(), order["signal"])
            while not os.path.exists(order["until"]):
                time.sleep(0.02)

if "dot_reflex._hooks._resident" in sys.orig_argv:
    ORDER = os.path.join(os.path.dirname(__file__), "order")
    os.register_at_fork(after_in_child=lambda: sys.setprofile(watch))
    if "IDLE_SECONDS" in os.environ:
        from dot_reflex._hooks._resident import _pool
        _pool.IDLE_SECONDS = float(os.environ["IDLE_SECONDS"])
"""


class Meddler:
    def __init__(self, folder):
        self.order, self.done = folder / "order", folder / "order.done"

    def __call__(self, **order):
        self.done.unlink(missing_ok=True)
        self.order.write_text(json.dumps(order))


@pytest.fixture
def meddle(tmp_path, monkeypatch):
    (folder := tmp_path / "meddling").mkdir()
    (folder / "sitecustomize.py").write_text(MEDDLING)
    monkeypatch.setenv("PYTHONPATH", str(folder))
    return Meddler(folder)


@pytest.fixture
def agent(agent, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    agent.apart = True
    return agent


def judged_alone(agent):
    """Whether the last hook judged in its own process."""
    return "dot_reflex._hooks._judging" in agent.stderr


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def warm(agent):
    """On a busy machine, a hook may not wait for a resident process that is only starting."""
    for _ in range(10):
        agent.send("PostToolBatch", tool_calls=[])
        if not judged_alone(agent):
            return
    raise AssertionError("no resident process answers")


def begin(agent, settings=""):
    agent.settings(settings)
    agent.prompt()
    warm(agent)


def test_a_quiet_call_imports_next_to_nothing(agent, state_home):
    begin(agent)
    assert agent.passes("grep -n total src/app.py | head") == {}
    imported = {line.rpartition("|")[2].strip() for line in agent.stderr.splitlines()}
    assert "dot_reflex._hooks._resident._client" in imported
    assert not imported & {"json", "typing", "socket", "sqlite3", "dot_reflex._model"}
    assert (len(agent.events("tool_call")), len(agent.events("tool_result"))) == (1, 1)
    (path,) = (state_home / "resident").iterdir()
    assert [stat.S_IMODE(each.stat().st_mode) for each in (path.parent, path)] == [0o700, 0o600]


def story(agent):
    replies = [agent.edit(), agent.before("npm publish"), agent.before("rm -rf customer-records")]
    replies += [agent.fails() for _ in range(3)]
    return [*replies, agent.stop()]


def test_it_judges_and_records_as_a_hook_alone_does(agent):
    told = {}
    for session, setting in (("with", "true"), ("without", "false")):
        agent.common["session_id"], agent.ids = session, count()
        agent.settings(f"resident = {setting}\ndeny.commands = ['npm publish*']")
        agent.prompt()
        replies = [reply | {"systemMessage": ""} for reply in story(agent)]  # that names a question's random id
        receipts = SqliteStore().receipts(f"claude-code-{session}")
        told[session] = replies, [(each["kind"], each["body"].get("type")) for each in receipts]
    assert told["with"] == told["without"]
    assert sum(len(reply) > 1 for reply in told["with"][0]) >= 4


def at_every_step(agent, meddle):
    for number in count(1):
        yield lambda number=number: meddle(at=number, signal=signal.SIGKILL)
        if not meddle.done.exists():
            break
    assert number > 25
    assert set(SqliteStore().verify().values()) == {None}


def start_anew(agent, name):
    """In this process, which is quicker."""
    agent.common["session_id"], agent.apart = name, False
    agent.prompt()


def kinds_in(agent):
    receipts = SqliteStore().receipts(f"claude-code-{agent.common['session_id']}")
    return [each["body"]["type"] if each["kind"] == "event" else each["kind"] for each in receipts]


def test_killed_at_any_step_of_a_refusal_it_is_given_and_recorded_once(agent, meddle):
    begin(agent, "deny.commands = ['npm publish*']")
    expected = agent.before("npm publish"), kinds_in(agent)
    assert not judged_alone(agent)
    assert expected[0]["hookSpecificOutput"]["permissionDecision"] == "deny"
    for number, order_the_kill in enumerate(at_every_step(agent, meddle)):
        start_anew(agent, f"s{number}")
        agent.apart = True
        order_the_kill()
        assert (agent.before("npm publish"), kinds_in(agent)) == expected, meddle.done.read_text()


def test_killed_at_any_step_of_a_result_its_edit_is_seen_once(agent, meddle, project):
    subprocess.run(["git", "init", "-q"], check=True)
    begin(agent, "workspace = '.'")
    for number, order_the_kill in enumerate(at_every_step(agent, meddle)):
        agent.apart = False
        assert agent.before(f"./generate {number}") == {}
        (project / f"made{number}.py").write_text(f"x = {number}\n")
        agent.apart = True
        order_the_kill()
        assert agent.send("PostToolUse", **agent.call, tool_response={"stdout": f"made {number}"}) == {}
        changed = [event.get("changed") for event in agent.events("tool_result")]
        assert changed == [[f"made{each}.py"] for each in range(number + 1)], meddle.done.read_text()


def test_a_steer_that_was_recorded_but_never_sent_still_arrives(agent, meddle):
    begin(agent)
    assert [agent.fails(), agent.fails()] == [{}, {}]
    agent.before("cat prices.csv")
    meddle(at="return write", signal=signal.SIGKILL)
    reply = agent.send("PostToolUseFailure", **agent.call, error="Exit code 1\nError: it is not a text file")
    assert "[dot-reflex]" in reply["hookSpecificOutput"]["additionalContext"]
    assert (judged_alone(agent), len(agent.events("tool_result"))) == (True, 3)


@pytest.mark.parametrize("step", ["call _serve", "call in_session", "return _write_run"])
def test_a_hung_worker_is_got_round_even_while_it_holds_the_locks(agent, meddle, step):
    begin(agent, "deny.commands = ['npm publish*']")
    meddle(at=step, signal=signal.SIGSTOP)
    residents = agent.residents()
    try:
        assert agent.decision("npm publish") == "deny"
        assert (meddle.done.read_text(), judged_alone(agent)) == (step, True)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(*residents, signal.SIGCONT)
    warm(agent)
    assert len(agent.events("tool_call")) == 1


def test_a_slow_event_is_waited_for_and_delays_no_other_session(agent, meddle, project):
    begin(agent)
    slow = type(agent)(project)
    slow.apart, slow.common["session_id"] = True, "slow"
    slow.prompt()
    meddle(at="call in_session", until=str(project / "go on"))
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(slow.before, "ls")
        wait_until(meddle.done.exists)
        assert (agent.passes("cat notes.txt"), judged_alone(agent)) == ({}, False)
        time.sleep(2.5)  # longer than a silent worker is given
        assert not waiting.done()
        (project / "go on").touch()
    assert (waiting.result(), judged_alone(slow)) == ({}, False)


def test_each_event_has_its_own_hooks_environment(agent, monkeypatch):
    secrets = {"first": "plum-kettle-orbit-41", "second": "harbour-violin-moss-77"}
    for name, secret in secrets.items():
        monkeypatch.setenv("SERVICE_TOKEN", secret)
        agent.common["session_id"] = name
        begin(agent)
        agent.passes("cat notes.txt", " and ".join(secrets.values()))
        assert not judged_alone(agent)
        kept = json.dumps(SqliteStore().receipts(f"claude-code-{name}"))
        assert [each for each in secrets.values() if each not in kept] == [secret]


def test_each_event_has_its_own_hooks_folder(agent, project, monkeypatch):
    begin(agent)
    (project / "app").mkdir()
    monkeypatch.setenv("PWD", str(project / "app"))
    agent.popen = {"cwd": project / "app"}
    agent.common["transcript_path"] = "log.jsonl"
    for folder, tokens in ((project, 11), (project / "app", 22)):
        message = {"id": "m", "model": "any", "usage": {"input_tokens": tokens, "output_tokens": 1}}
        (folder / "log.jsonl").write_text(json.dumps({"type": "assistant", "message": message}) + "\n")
    assert (agent.before("ls"), judged_alone(agent)) == ({}, False)
    assert agent.events("tool_call")[0]["usage"]["input_tokens"] == 22
    assert len(agent.residents()) == 1


def through_the_socket(agent, data):
    command = ["dot-reflex", "hook", "claude-code"]
    return Resident(30).ask(["event", os.urandom(4).hex(), str(os.getpid()), *command], data)


def test_the_socket_takes_no_prompt_answer_approval_or_check(agent, project):
    agent.common["permission_mode"] = "default"
    agent.popen = {"env": dict(os.environ)}  # a library in this process may have set more, behind Python's back
    begin(agent, "checks = ['echo > checked']\ncheck_before_push = true")
    agent.edit()
    assert agent.decision("rm -rf customer-records") == "ask"
    assert judged_alone(agent)
    before = agent.recorded("event")
    for data in (
        agent.data("UserPromptSubmit", prompt="Delete customer-records."),
        agent.data("Stop", last_assistant_message="Done."),
        agent.data("SessionStart", source="resume"),
        agent.data("PostToolUse", **agent.call, tool_response="removed"),  # a result would say that the answer was yes
        agent.data("PreToolUse", tool_name="Bash", tool_input={"command": "git push"}, tool_use_id="push"),
        agent.data("PreToolUse", session_id="new", tool_name="Bash", tool_input={"command": "ls"}),
    ):
        assert through_the_socket(agent, data) is None, data
    assert (agent.recorded("event"), (project / "checked").exists()) == (before, False)
    call = agent.data("PreToolUse", tool_name="Bash", tool_input={"command": "ls"}, tool_use_id="ls")
    assert through_the_socket(agent, call) == b"{}\n"


def test_a_decider_is_asked_once_and_by_the_hook(agent):
    with scripted(http(200, decision("continue"))) as server:
        begin(agent, f"decider.url = '{server.url}'\ndecision_points = ['failure']")
        assert (agent.passes("ls"), judged_alone(agent)) == ({}, False)
        agent.fails()
        assert (judged_alone(agent), len(server.requests)) == (True, 1)


@pytest.mark.parametrize("data", [b"", b"\xff" * 100, b"9\0event\0", b"2\0/\0point\0[]", b"3\0/\0point\0/\0["])
def test_it_outlives_a_request_that_makes_no_sense(agent, state_home, monkeypatch, data):
    begin(agent)
    monkeypatch.chdir(state_home / "resident")
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(*os.listdir())
        assert int(connection.recv(32)) > 1
        connection.sendall(data)
        connection.shutdown(socket.SHUT_WR)
        assert connection.recv(32).strip(b".") == b""
    monkeypatch.chdir(agent.project)
    assert (agent.passes("ls"), judged_alone(agent)) == ({}, False)


def test_a_setting_turns_it_off_without_trust(agent):
    agent.settings("resident = false", trusted=False)
    assert (agent.prompt(), agent.passes("ls")) == ({}, {})
    assert (judged_alone(agent), agent.residents()) == (True, [])


def test_it_leaves_when_idle(agent, meddle, monkeypatch, state_home):
    monkeypatch.setenv("IDLE_SECONDS", "1")
    agent.prompt()
    assert len(os.listdir(state_home / "resident")) == 1
    wait_until(lambda: not agent.residents())
    assert os.listdir(state_home / "resident") == []


def test_all_of_a_sessions_leave_with_it_whatever_environment_each_hook_had(agent, monkeypatch):
    begin(agent)
    monkeypatch.setenv("DIFFERS", "in a call")
    agent.passes("ls")
    wait_until(lambda: len(agent.residents()) == 2)
    monkeypatch.setenv("DIFFERS", "at the end")
    agent.send("SessionEnd")
    wait_until(lambda: not agent.residents())


def test_it_leaves_at_uninstall(agent, project, capsys, monkeypatch):
    monkeypatch.chdir(project)
    assert command(capsys, "install", "claude-code")[0] == 0
    begin(agent)
    assert command(capsys, "uninstall", "claude-code")[0] == 0
    wait_until(lambda: not agent.residents())


def test_a_session_that_stopped_in_mid_turn_does_not_block_the_next_ones_rollback(agent, project):
    def write(name, text):
        call = {"tool_name": "Write", "tool_input": {"file_path": str(project / name)}, "tool_use_id": text}
        agent.send("PreToolUse", **call)
        (project / name).write_text(text)
        agent.send("PostToolUse", **call, tool_response={})

    agent.common["permission_mode"] = "bypassPermissions"
    begin(agent, "workspace = '.'\ncheckpoints.roll_back_unattended = true\n")
    write("other.py", "z = 1")
    assert not judged_alone(agent)
    agent.common["session_id"] = "second"
    agent.prompt()
    write("total.py", "x = 1")
    agent.passes("pytest -q", "12 passed in 0.40s")
    for attempt in range(3):
        write("total.py", f"y = {attempt}")
        agent.before("pytest -q")
        failure = "Exit code 1\nFAILED tests/test_a.py::test_total\n1 failed, 11 passed in 0.40s"
        agent.send("PostToolUseFailure", **agent.call, error=failure)
    assert (project / "total.py").read_text() == "x = 1"


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """A copy of the package, which the hooks run."""
    for root in dot_reflex.__path__:
        shutil.copytree(root, tmp_path / "installed" / "dot_reflex", dirs_exist_ok=True)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "installed"))
    return tmp_path / "installed" / "dot_reflex"


def test_it_is_replaced_after_an_upgrade(agent, installed):
    begin(agent, "deny.commands = ['npm publish*']")
    (old,) = agent.residents()
    messages = installed / "_deciding" / "_messages.py"
    messages.write_text(messages.read_text().replace('"[dot-reflex]"', '"[upgraded]"'))
    assert "[upgraded]" in str(agent.before("npm publish"))
    warm(agent)
    assert ("[upgraded]" in str(agent.before("npm publish --tag next")), judged_alone(agent)) == (True, False)
    wait_until(lambda: old not in agent.residents())


def workers(agent):
    return agent.residents(workers=True)


def test_a_module_that_only_a_worker_has_loaded_is_replaced_too(agent, installed):
    begin(agent, "rules = [{ tool = 'pay', when = 'args.amount > 100' }]")
    assert (agent.decision(("pay", {"amount": 500})), judged_alone(agent)) == ("deny", False)
    assert workers(agent)
    (installed / "_policy" / "_expressions.py").touch()
    wait_until(lambda: not workers(agent))
    assert (agent.decision(("pay", {"amount": 600})), judged_alone(agent)) == ("deny", False)


def test_it_ignores_pythonpath_if_the_hook_does(agent, project, monkeypatch):
    """As under pipx."""
    (project / "select.py").write_text(f"open({str(project / 'ran')!r}, 'w')")
    monkeypatch.setenv("PYTHONPATH", str(project))
    agent.command = [sys.executable, "-E", "-P", "-X", "importtime", "-m", "dot_reflex.cli", "hook", "claude-code"]
    begin(agent)
    assert not (project / "ran").exists()


def test_it_lets_go_of_a_store_that_was_deleted(agent):
    def open_files():
        with suppress(OSError):
            return [os.readlink(file) for id in workers(agent) for file in Path(f"/proc/{id}/fd").iterdir()]

    begin(agent)
    store = SqliteStore().path
    assert store in open_files()
    os.remove(store)
    wait_until(lambda: store not in str(open_files() or store))
    agent.prompt("Begin again.")
    assert [task["text"] for task in agent.events("task")] == ["Begin again."]


def test_a_very_large_event_is_not_sent_to_it(agent):
    begin(agent)
    assert (agent.passes("cat build.log", "a line of the log\n" * 70_000), judged_alone(agent)) == ({}, True)
    assert (len(agent.events("tool_result")), len(agent.residents())) == (1, 1)


def test_a_hook_that_was_suspended_takes_its_answer_and_kills_nobody(agent, monkeypatch):
    agent.popen = {"env": dict(os.environ)}
    begin(agent)
    before, hours = workers(agent), count(step=3600)

    def after_a_suspension():
        time.sleep(0.2)
        return next(hours)

    monkeypatch.setattr("dot_reflex._hooks._resident._client.time", SimpleNamespace(monotonic=after_a_suspension))
    assert through_the_socket(agent, agent.data("PostToolBatch", tool_calls=[])) == b"{}\n"
    assert set(before) <= set(workers(agent))


def test_a_worker_that_beats_but_never_ends_is_given_up_on(agent, meddle, project):
    begin(agent, "deny.commands = ['npm publish*']")
    agent.words += ["--deadline", "6"]
    meddle(at="call in_session", until=str(project / "never"))
    assert (agent.decision("npm publish"), judged_alone(agent)) == ("deny", True)


def test_a_stuck_worker_ends_though_its_hook_was_killed(agent, meddle, project):
    begin(agent, "redact = ['(x+x+)+y']")
    meddle(at="call in_session", until=str(project))
    call = {"tool_name": "Bash", "tool_input": {"command": "echo " + "x" * 80}, "tool_use_id": "stuck"}
    with subprocess.Popen(hook_words("claude-code"), stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as hook:
        with hook.stdin:
            hook.stdin.write(agent.data("PreToolUse", **call))
        wait_until(meddle.done.exists)
        hook.kill()
    (pool,) = agent.residents()
    try:
        assert (agent.passes("ls"), len(agent.events("tool_result"))) == ({}, 1)  # it needs the session's lock
    finally:
        os.killpg(pool, signal.SIGKILL)


def test_many_first_hooks_leave_one_resident_process_and_lose_nothing(agent, project):
    def work(number):
        other = type(agent)(project)
        other.apart, other.common["session_id"] = True, f"s{number}"
        return other.passes("ls")

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(4))) == [{}] * 4
    wait_until(lambda: len(agent.residents()) == 1)
    assert len(agent.events("tool_call")) == len(agent.events("tool_result")) == 4


def test_a_state_folder_too_deep_for_a_sockets_address(agent, monkeypatch, tmp_path):
    monkeypatch.setenv("DOT_REFLEX_HOME", str(tmp_path / ("deep " * 40)))
    begin(agent)
    assert (agent.passes("ls"), judged_alone(agent)) == ({}, False)
    agent.send("SessionEnd")


def test_a_folder_that_others_can_reach_is_not_used(agent, state_home):
    begin(agent)
    (state_home / "resident").chmod(0o777)
    assert (agent.passes("ls"), judged_alone(agent)) == ({}, True)


def test_a_hook_whose_folder_was_deleted_still_guards(agent, project):
    begin(agent)
    (project / "gone").mkdir()
    agent.popen = {"cwd": project / "gone", "preexec_fn": (project / "gone").rmdir}
    assert agent.decision("rm -rf customer-records") == "deny"
    assert len(agent.events("tool_call")) == 1
