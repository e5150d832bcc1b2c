import asyncio
import os
import pty
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from acting import Agent, Always
from dot_reflex import Approval, InputError, ReflexError, Supervisor, ToolCall, ToolResult
from dot_reflex._stores._sqlite import SqliteStore

PUSH = ToolCall("p", "bash", {"command": "git push --force origin main"})


def cli(*words):
    return subprocess.run([sys.executable, "-m", "dot_reflex.cli", *words], capture_output=True, text=True, check=True)


def test_with_nobody_to_ask_the_call_is_refused_and_the_run_goes_on():
    agent = Agent()
    verdict = agent.tell(PUSH)
    assert (verdict.action, verdict.directive) == ("ask_human", "block")
    assert agent.bash("ls").directive == "proceed"


async def says_yes(question):
    return True


@pytest.mark.parametrize(
    ("ask", "directive"),
    [
        (lambda question: "--force" in question.text and question.tool == "bash", "proceed"),
        (says_yes, "proceed"),
        (lambda question: False, "block"),
        (lambda question: "no", "block"),
        (lambda question: 1 / 0, "block"),
        (lambda question: time.sleep(5) or True, "block"),
    ],
)
def test_callbacks(ask, directive):
    settings = {"ask": ask, "limits": {"answer_seconds": 0.5}}
    assert Agent(**settings).tell(PUSH).directive == directive
    assert asyncio.run(Agent(**settings).run.aobserve(PUSH)).directive == directive


def test_an_approval_covers_that_exact_call_once():
    asked = []
    agent = Agent(ask=lambda question: asked.append(question) or len(asked) == 1)
    assert [agent.tell(PUSH).directive for _ in range(2)] == ["proceed", "proceed"]  # a hook that ran twice
    assert agent.tell(ToolCall("p", "bash", {"command": "git push --force origin prod"})).directive == "block"
    agent.tell(ToolResult("p", "done"))
    assert agent.tell(PUSH).directive == "block"
    assert len(asked) == 3


TERMINAL = """
from dot_reflex import Supervisor, ToolCall
run = Supervisor(settings=False, ask="terminal").start("Push.")
print(run.observe(ToolCall("p", "bash", {"command": "git push --force"})).directive)
"""


@pytest.mark.parametrize(("typed", "directive"), [(b"y\n", "proceed"), (b"\n", "block")])
def test_the_terminal(typed, directive):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, typed)
    done = subprocess.run([sys.executable, "-c", TERMINAL], stdin=terminal, capture_output=True, text=True)
    os.close(keyboard), os.close(terminal)
    assert (done.stdout.strip(), "git push --force" in done.stderr) == (directive, True)


def test_a_pipe_is_not_a_person():
    done = subprocess.run([sys.executable, "-c", TERMINAL], input="y\n", capture_output=True, text=True)
    assert done.stdout.strip() == "block"


@pytest.mark.parametrize(("command", "directive"), [("approve", "proceed"), ("deny", "block")])
def test_a_pause_is_answered_from_another_process(command, directive):
    agent = Agent(ask="pause")
    agent.edit()
    question = agent.tell(PUSH).question
    assert (agent.run.outcome.status, agent.run.outcome.writes) == ("paused", ("wrote src/cart.py",))
    assert agent.tell(PUSH).question == question
    assert question.id in cli("pending").stdout
    cli(command, question.id)
    run = Supervisor(settings=False).resume(agent.run.id)
    assert (run.observe(PUSH).directive, run.outcome, run.question) == (directive, None, None)
    assert run.observe({"type": "completion", "text": "Done."}).action == "verify"  # the edit is remembered


def test_one_approval_serves_one_process():
    agent = Agent(ask="pause")
    SqliteStore().answer(agent.tell(PUSH).question.id, True)
    copies = [agent.supervisor.resume(agent.run.id) for _ in range(2)]
    assert [run.observe(PUSH).directive for run in copies] == ["proceed", "block"]


def test_a_no_stands_against_a_later_yes():
    agent = Agent(ask="pause")
    SqliteStore().answer(agent.tell(PUSH).question.id, False)
    assert agent.tell(Approval("p", True)).directive == "block"


def test_no_answer_is_a_no():
    agent = Agent(ask="pause", limits={"answer_seconds": 0.05})
    agent.tell(PUSH)
    time.sleep(0.06)
    assert agent.run.poll().directive == "block"


def test_a_new_request_withdraws_the_question():
    agent = Agent(ask="pause")
    agent.tell(PUSH)
    agent.hears("Never mind.")
    assert (agent.run.question, SqliteStore().pending()) == (None, [])
    with pytest.raises(InputError, match="no open question"):
        agent.tell(Approval("p", True))


@pytest.mark.parametrize(
    ("approved", "directive", "status"), [(True, "proceed", "succeeded"), (False, "halt", "failed")]
)
def test_a_pause_on_an_answer(approved, directive, status):
    agent = Agent("Name the capital.", ask="pause", decider=Always("ask_human"))
    question = agent.answer("Paris.").question
    assert agent.tell(Approval(question.id, approved)).directive == directive
    assert (agent.answer("Paris.").directive, agent.run.outcome.status) == (directive, status)


def test_a_resumed_run_keeps_the_settings_that_it_started_with():
    agent = Agent(deny={"tools": ["lookup"]})
    agent.run.save()
    run = Supervisor(settings=False, mode="observe").resume(agent.run.id)
    assert run.observe(ToolCall("1", "lookup")).directive == "block"


def test_a_run_paused_in_format_1_resumes():
    SqliteStore().save_state("old", (Path(__file__).parent / "paused-v1.json").read_text())
    run = Supervisor(settings=False).resume("old")
    assert (run.outcome.status, run.question.tool) == ("paused", "bash")
    assert run.observe(Approval("p", True)).directive == run.observe(PUSH).directive == "proceed"
    run.observe(ToolResult("p", "pushed"))
    assert run.observe({"type": "completion", "text": "Done."}).action == "verify"


@pytest.mark.parametrize(("state", "words"), [(None, "no saved run"), ("{", "damaged"), ('{"version": 2}', "newer")])
def test_a_run_that_cannot_be_resumed(state, words):
    if state:
        SqliteStore().save_state("old", state)
    with pytest.raises(ReflexError, match=words):
        Supervisor(settings=False).resume("old")


def test_threads_share_a_run():
    agent = Agent()

    def work(thread):
        for step in range(20):
            agent.tell(ToolCall(f"{thread}-{step}", "read_file", {"path": f"{thread}/{step}"}))
            agent.tell(ToolResult(f"{thread}-{step}", f"text {thread} {step}"))

    threads = [threading.Thread(target=work, args=(number,)) for number in range(4)]
    [thread.start() for thread in threads], [thread.join() for thread in threads]
    assert (len(agent.records("event")), agent.signals) == (161, set())


@pytest.mark.parametrize("approved", [True, False, None])
def test_polling_a_closed_question_is_never_a_yes(approved):
    agent = Agent(ask="pause")
    agent.tell(PUSH)
    agent.hears("Never mind.") if approved is None else agent.tell(Approval("p", approved))
    assert agent.supervisor.resume(agent.run.id).poll().directive == "block"


def test_a_halt_closes_open_questions_and_earlier_verdicts():
    agent = Agent(ask="pause", limits={"steps": 2})
    mail = ToolCall("m", "send_email", {"to": "Ann"})
    assert agent.tell(mail).directive == "proceed"
    SqliteStore().answer(agent.tell(PUSH).question.id, True)
    assert agent.bash("ls").directive == "halt"
    assert [agent.run.poll().directive, agent.tell(PUSH).directive, agent.tell(mail).directive] == ["halt"] * 3
    assert (agent.run.outcome.status, agent.run.question) == ("failed", None)


def test_an_approval_does_not_pass_to_a_call_that_took_over_the_id():
    agent = Agent(ask="pause", deny={"commands": "npm publish"})
    agent.tell(PUSH)
    agent.bash("ls")
    agent.tell(ToolCall("p", "bash", {"command": "npm publish"}))
    assert agent.tell(Approval("p", True)).directive == "block"


@pytest.mark.parametrize(("during", "is_a_new_question"), [("write_run", False), ("write_question", True)])
def test_a_call_whose_approval_was_interrupted_is_asked_about_again(monkeypatch, during, is_a_new_question):
    agent = Agent(ask="pause")
    first, write = agent.tell(PUSH).question, getattr(SqliteStore, during)

    async def interrupt():
        task, loop = asyncio.create_task(agent.run.aobserve(Approval("p", True))), asyncio.get_running_loop()
        with monkeypatch.context() as patch:
            patch.setattr(SqliteStore, during, lambda *given: loop.call_soon_threadsafe(task.cancel) and write(*given))
            await asyncio.wait([task])
        assert task.cancelled()

    asyncio.run(interrupt())
    assert SqliteStore().checkout(agent.run.id).reread(wait=True).state  # no lease is left behind
    second = agent.tell(PUSH).question
    assert (second.id != first.id, agent.tell(Approval(second.id, True)).directive) == (is_a_new_question, "proceed")


def test_a_callback_may_read_and_save_its_own_run():
    def ask(question):
        agent.run.close()
        with pytest.raises(InputError, match="own callbacks"):
            agent.run.observe(PUSH)
        return isinstance(agent.run.receipts(), list)

    agent = Agent(ask=ask, limits={"answer_seconds": 5})
    assert agent.tell(PUSH).directive == "proceed"
    assert agent.supervisor.resume(agent.run.id).observe(PUSH).directive == "proceed"


def test_saving_on_the_event_loop_does_not_hang_a_run_that_waits_there():
    async def main():
        asked, answered = asyncio.Event(), asyncio.Event()

        async def ask(question):
            asked.set()
            return await answered.wait()

        agent = Agent(ask=ask)
        waiting = asyncio.create_task(agent.run.aobserve(PUSH))
        await asked.wait()
        agent.run.save()
        answered.set()
        directives.extend([(await waiting).directive, agent.supervisor.resume(agent.run.id).observe(PUSH).directive])

    directives = []
    thread = threading.Thread(target=lambda: asyncio.run(main()), daemon=True)
    thread.start(), thread.join(30)
    assert directives == ["proceed", "proceed"]


def test_the_terminal_shows_one_whole_call_at_a_time(monkeypatch, capsys):
    keyboard, terminal = pty.openpty()
    verdicts, shown = {}, ""

    def push(folder):
        call = ToolCall("p", "bash", {"command": "git push --force", "workdir": folder})
        verdicts[folder] = Agent(ask="terminal", limits={"answer_seconds": 20}).tell(call).directive

    with open(terminal) as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        threads = [threading.Thread(target=push, args=(folder,)) for folder in ("/srv/one", "/srv/two")]
        [thread.start() for thread in threads]
        while "[y/N]" not in shown and threads[0].is_alive():
            time.sleep(0.2)
            shown += capsys.readouterr().err
        os.write(keyboard, b"y\nn\n")
        [thread.join() for thread in threads]
    os.close(keyboard)
    assert shown.count("[y/N]") == 1
    assert {folder in shown: directive for folder, directive in verdicts.items()} == {True: "proceed", False: "block"}
