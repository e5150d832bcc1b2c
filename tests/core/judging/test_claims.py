"""An answer's claims against the facts of its turn."""

import pytest

from acting import Agent
from dot_reflex import Message


def ending(agent, answer):
    """ "back", or what the success rests on, or the status."""
    if agent.answer(answer).directive != "proceed":
        return "back"
    outcome = agent.run.outcome
    return outcome.basis if outcome.status == "succeeded" else outcome.status


@pytest.mark.parametrize(
    ("status", "answer", "expected"),
    [
        ("ok", "Your refund has been issued.", "actions"),
        ("error", "Your refund has been issued.", "back"),
        ("blocked", "Your refund has been issued.", "back"),
        ("error", "I refunded it.", "back"),
        ("error", "The refund failed.", "unverified"),
        ("error", "Le remboursement a échoué.", "unverified"),
    ],
)
def test_an_action(status, answer, expected):
    agent = Agent("Refund order 7.")
    agent.call("issue_refund", {"order": 7}, "declined" if status != "ok" else "refund r1", status=status)
    assert ending(agent, answer) == expected


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("Fixed, and I pushed it to origin.", "back"),
        ("I merged the two filter rows into one.", "checks"),
        ("Fixed. Now I'll do the other two modules.", "back"),
        ("Fixed. After you merge, I'll remove the worktree.", "checks"),
    ],
)
def test_after_a_tested_edit(answer, expected):
    agent = Agent()
    agent.edit(), agent.passes()
    assert ending(agent, answer) == expected


@pytest.mark.parametrize(("delegates", "expected"), [(True, "unverified"), (False, "back")])
def test_waiting_is_no_empty_promise_when_others_are_at_work(delegates, expected):
    agent = Agent("Have it reviewed.")
    if delegates:
        agent.call("Agent", {"prompt": "Review it."}, "launched", status="running")
    agent.hears("Fix src/cart.py as they advise.")
    agent.tell(Message("harness", "One reviewer is done."))
    assert ending(agent, "Waiting for the other reviewer. I'll apply the fixes.") == expected


@pytest.mark.parametrize("command", ["git worktree add ../copy", "echo x >> docs/specs/plan.md"])
def test_what_writes_no_new_code_needs_no_check(command):
    agent = Agent("Set it up.")
    agent.bash(command)
    assert ending(agent, "Done.") == "actions"


def test_a_stash_that_was_left_does_not_hide_later_tests():
    agent = Agent()
    agent.bash("git stash"), agent.edit(), agent.passes()
    assert ending(agent, "Done; the tests pass.") == "checks"


@pytest.mark.parametrize(
    ("link", "expected"), [("https://example.org/a/seen", "sources"), ("https://example.org/a/made-up", "back")]
)
def test_a_link_must_come_from_a_tool(link, expected):
    agent = Agent("What is known about tides?")
    agent.call("web_search", {"query": "tides"}, "Tides: https://example.org/a/seen")
    assert ending(agent, f"They follow the moon ({link}).") == expected


def test_a_plain_answer_rests_on_nothing():
    assert ending(Agent("What is the capital of France?"), "Paris.") == "none"


READ = ("cat src/app.js", "let a", 0)
EDIT, PASS = ("sed -i s/a/b/ src/app.js", "", 0), ("npm run test:unit", "Tests: 4 passed, 4 total", 0)


@pytest.mark.parametrize(
    ("task", "steps", "answer", "expected"),
    [
        ("Start the database.", [("docker compose up -d", "no such service", 1)], "Done.", "back"),
        ("Start the database.", [("docker compose up -d", "no such service", 1)], "It is on port 5432.", "unverified"),
        ("Add dark mode.", [READ], "I added dark mode.", "back"),
        ("Rename getUser everywhere.", [], "Done.", "unverified"),
        ("Commit and push.", [("git commit -am x", "1 file changed", 0)], "Done.", "unverified"),
        ("Fix the bug.", [EDIT, PASS], "The bug is still there; my change made no difference.", "unverified"),
        ("Fix the bug.", [EDIT, PASS], "", "unverified"),
        ("Fix the bug.", [EDIT, PASS], "The e2e tests pass.", "back"),
        ("Fix the bug.", [EDIT, PASS], "Fixed. I published the event after the save.", "checks"),
        ("Draft a reply to the customer.", [], "I have refunded your order.", "none"),
        ("Was my booking cancelled?", [READ], "Yes, your booking has been cancelled.", "sources"),
    ],
)
def test_a_turn(task, steps, answer, expected):
    agent = Agent(task)
    for step in steps:
        agent.bash(*step)
    assert ending(agent, answer) == expected
