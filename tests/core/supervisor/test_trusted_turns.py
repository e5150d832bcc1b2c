"""Whose words are recorded as trusted, and whose open a turn."""

import pytest

from acting import Agent
from dot_reflex import InputError, Message, Supervisor, Task, ToolCall


def trust_recorded(run):
    return [receipt["body"].get("trusted") for receipt in run.receipts() if receipt["kind"] == "event"]


@pytest.mark.parametrize(
    ("setting", "start", "first", "later", "recorded"),
    [
        (False, {}, Task("Go."), None, [None, None]),
        (False, {"trusted": True}, Task("Go."), None, [True, None]),
        (False, {"trusted": True}, Message("user", "Go."), False, [True, False]),
        (False, {"trusted": True}, Message("user", "Go.", trusted=False), True, [False, True]),
        (False, {}, Task("Go.", trusted=True), None, [True, None]),
        (False, {}, Message("user", "Go.", trusted=True), None, [True, None]),
        (True, {}, Message("user", "Go.", trusted=False), False, [True, True]),
        (True, {"trusted": False}, Task("Go."), None, [False, None]),
        (True, {"parent": "p"}, Task("Go.", trusted=True), True, [None, None]),
        (True, {}, Task("Go.", parent="p", trusted=True), True, [None, None]),
        (False, {"parent": "p", "trusted": True}, Task("Go."), None, [True, None]),
    ],
)
def test_trust_is_recorded_with_each_request_across_a_resume(setting, start, first, later, recorded):
    run = Supervisor(settings=False, trusted=setting).start(**start)
    run.observe(first)
    run.save()
    run = Supervisor(settings=False, trusted=not setting).resume(run.id)
    run.observe(Message("user", "And the rest.", trusted=later))
    assert trust_recorded(run) == recorded


def test_the_task_given_to_start_is_trusted():
    assert trust_recorded(Supervisor(settings=False).start("Go.", trusted=True)) == [True]


def test_trust_is_true_or_false():
    with pytest.raises(InputError, match="trusted"):
        Supervisor(settings=False).start(trusted="no")


def test_the_harness_is_not_trusted_and_lifts_no_halt():
    agent = Agent(trusted=True, limits={"steps": 1})
    agent.bash("ls")
    assert agent.bash("ls src").directive == "halt"
    assert agent.tell(Message("harness", "A background task has ended.")).directive == "halt"
    assert agent.run.outcome.status == "failed"
    assert agent.records("event")[-1].get("trusted") is None


def test_the_harness_opens_no_turn():
    agent = Agent(ask="pause")
    question = agent.tell(ToolCall("p", "bash", {"command": "git push --force"})).question
    agent.tell(Message("harness", "A background task has ended."))
    assert question and agent.run.question == question
    agent.hears("Leave it.")
    assert agent.run.question is None
