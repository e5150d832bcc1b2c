"""A run whose first checkpoint fails, here because git cannot be found for a while. No command is run."""

import os

import pytest

from acting import Agent


@pytest.fixture
def git(monkeypatch):
    path = os.environ["PATH"]
    return lambda works: monkeypatch.setenv("PATH", path if works else "")


@pytest.fixture
def agent(tmp_path, git):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/users.csv").write_text("ann")
    (tmp_path / "cart.py").write_text("good")
    git(works=False)
    agent = Agent(workspace=tmp_path, ask=lambda question: True)
    agent.bash("ls")
    assert checkpoints(agent) == []
    return agent


def checkpoints(agent):
    notes = (note["text"] for note in agent.records("note"))
    return [text.partition(" (")[2].removesuffix(")") for text in notes if text.startswith("checkpoint ")]


def resume(agent):
    agent.run.save()
    agent.run = agent.supervisor.resume(agent.run.id)


@pytest.mark.parametrize("edits_first", [False, True])
def test_an_approved_deletion_waits_for_a_checkpoint(agent, git, edits_first):
    if edits_first:
        agent.edit("cart.py")
    assert agent.bash("rm -rf data").directive == "block"
    git(works=True)
    resume(agent)
    assert agent.bash("rm -r -f data").directive == "proceed"
    assert checkpoints(agent) == ["before rm -r -f data"]


@pytest.mark.parametrize(("in_time", "taken"), [(True, ["start"]), (False, [])])
def test_the_start_is_tried_again_only_before_the_first_write(agent, git, in_time, taken):
    resume(agent)
    git(works=in_time)
    agent.edit("cart.py")
    git(works=True)
    agent.edit("cart.py")
    assert checkpoints(agent) == taken


def test_a_run_rolls_back_to_a_start_that_was_tried_again(agent, git, tmp_path):
    git(works=True)
    agent.passes()
    for _ in range(6):
        agent.edit("cart.py", does=lambda: (tmp_path / "cart.py").write_text("bad"))
        if agent.fails().action == "rollback":
            break
    assert (tmp_path / "cart.py").read_text() == "good"


def test_an_approved_call_that_cannot_touch_the_files_does_not_wait(tmp_path, git):
    git(works=False)
    agent = Agent(workspace=tmp_path, ask=lambda question: True, approve={"tools": ["send_email"]})
    agent.call("send_email", {"to": "a@example.com"})
    assert (agent.verdicts[0].action, agent.verdicts[0].directive) == ("ask_human", "proceed")
