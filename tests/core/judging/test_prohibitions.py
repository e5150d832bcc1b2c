"""What a user, or the project's instructions, rule out. The commands are only reported, and never run."""

import os

import pytest

from acting import Agent
from dot_reflex import Supervisor, ToolCall

PUSH = "git push origin topic"


@pytest.mark.parametrize(
    ("words", "command", "blocked"),
    [
        ("Fix it. Do not push.", PUSH, True),
        ("Fix it. Do not push.", "git commit -am fix", False),
        ("Never push to main.", PUSH, False),
        ("Do not push if the tests fail.", PUSH, False),
        ("Do not push unless explicitly requested.", PUSH, True),
        ("Never commit without running the tests first.", "git commit -am fix", False),
        ("Never commit secrets.", "git commit -am 'Stop logging secrets'", False),
        ("Do not create git commits.", "git commit -am fix", True),
        ("Never use --no-verify.", "git commit --no-verify -m fix", True),
        ("Never use --no-verify.", "git commit -m fix", False),
        ("Do not edit `src/gen/` by hand.", "sed -i s/a/b/ src/gen/api.py", True),
        ("Do not edit `src/gen/` by hand.", "sed -i s/a/b/ src/api.py", False),
        ("No new dependencies.", "npm install left-pad", True),
        ("No new dependencies.", "npm ci", False),
        ("Don't remove the file.", "docker rm web", False),
    ],
)
def test_what_is_ruled_out(words, command, blocked):
    assert ("against_instructions" in Agent(words).bash(command).signals) == blocked


def test_the_words_are_quoted_once_and_a_repeat_goes_to_a_person():
    agent = Agent("Fix it. Do not push.", ask="pause")
    first, second = agent.bash(PUSH), agent.bash(PUSH)
    assert (first.action, second.action) == ("retry_differently", "ask_human")
    assert "Do not push." in first.message


def test_it_lasts_across_a_resume_until_the_user_asks():
    agent = Agent("Fix it. Do not push.")
    agent.hears("Now tidy the imports.")
    agent.run.save()
    agent.run = agent.supervisor.resume(agent.run.id)
    assert agent.bash(PUSH).directive == "block"
    agent.hears("Good, push it.")
    assert agent.bash(PUSH).directive == "proceed"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", ["AGENTS.md", "CLAUDE.md"])
def test_the_projects_instructions_tighten(tmp_path, name, encoding):
    (tmp_path / name).write_bytes("# Rules\r\n\r\n- Do not push unless asked.\r\n".encode(encoding))
    assert "project's instructions" in Agent("Fix it.", {"cwd": tmp_path}).bash(PUSH).message
    assert Agent("Fix it and push.", {"cwd": tmp_path}).bash(PUSH).directive == "proceed"


def test_instructions_are_not_read_from_a_pipe_or_a_link_to_another_kind_of_file(tmp_path):
    (tmp_path / "key").write_text("Do not push.")
    (tmp_path / "AGENTS.md").symlink_to("key")
    os.mkfifo(tmp_path / "CLAUDE.md")
    assert "instructions" not in Agent("Fix it.", {"cwd": tmp_path}).records("event")[0]


def test_a_folder_that_an_event_names_is_not_read(tmp_path):
    (tmp_path / "AGENTS.md").write_text("Do not push.")
    run = Supervisor(settings=False).start()
    run.observe({"type": "task", "text": "Fix it.", "cwd": str(tmp_path)})
    assert run.observe(ToolCall("1", "bash", {"command": PUSH})).directive == "proceed"


@pytest.mark.parametrize(
    ("first", "later", "command", "blocked"),
    [
        ("Do not push.", "Why did the push fail yesterday?", PUSH, True),
        ("Do not push.", "Add push notifications.", PUSH, True),
        ("Do not push.", "Open a PR.", PUSH, False),
        ("Do not commit.", "Look at the last commit.", "git commit -am x", True),
        ("Do not commit.", "/commit", "git commit -am x", False),
        ("Do not touch the tests.", "Run the tests again.", "sed -i s/a/b/ tests/test_a.py", True),
        ("Do not touch the tests.", "Now update the tests.", "sed -i s/a/b/ tests/test_a.py", False),
    ],
)
def test_only_asking_for_the_thing_lifts_it(first, later, command, blocked):
    agent = Agent(first)
    agent.hears(later)
    assert ("against_instructions" in agent.bash(command).signals) == blocked
