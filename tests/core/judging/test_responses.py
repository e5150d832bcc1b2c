"""The user's own first responses to signals, and the rules behind a trajectory."""

import pytest

from acting import Agent, Always
from dot_reflex import Rules, Supervisor
from dot_reflex.client import Cascade

DECIDERS = {"none": lambda: None, "rules": Rules, "cascade": lambda: Cascade(Always("continue"))}


@pytest.mark.parametrize("decider", DECIDERS)
@pytest.mark.parametrize(
    ("signals", "first"),
    [
        ({}, "retry_differently"),
        ({"identical_retry_loop": "replan"}, "replan"),
        ({"identical_retry_loop": "continue"}, None),
    ],
)
def test_a_response_holds_under_every_decider(decider, signals, first):
    agent = Agent(decider=DECIDERS[decider](), signals=signals)
    for _ in range(4):
        agent.bash("cat a.txt", "same")
    assert next(iter(agent.interventions), None) == first


class Own:
    def observe(self, event):
        return None


@pytest.mark.parametrize(
    ("name", "monitors", "warning"),
    [
        ("identical_retry_lop", [], "did you mean 'identical_retry_loop'?"),
        ("identical_rety_loop", [Own], "did you mean 'identical_retry_loop'?"),
        ("refund_too_large", [], "No signal is named 'refund_too_large'"),
        ("refund_too_big", [Own], None),
        ("no_progress", [], None),
    ],
)
def test_a_misspelt_signal_draws_a_warning(caplog, name, monitors, warning):
    Supervisor(settings=False, signals={name: "continue"}, monitors=monitors)
    assert warning in caplog.text if warning else not caplog.text


@pytest.mark.parametrize(
    ("tool", "action"), [("create_invoice", "verify"), ("send_email", "verify"), ("get_weather", "switch_model")]
)
def test_a_write_with_no_reply_outranks_a_provider_timeout(tool, action):
    trajectory = {
        "task_summary": "Bill the customer.",
        "execution_history": [{"step": 1, "actor": "agent", "action": tool, "result": "timed out"}],
        "tool_results": [{"tool": tool, "status": "timeout", "summary": "no reply in 30 s"}],
        "current_state": "The call timed out.",
        "detected_failure_signals": ["provider_timeout"],
    }
    assert Rules().predict(trajectory)["action"] == action


@pytest.mark.parametrize(
    ("task", "command", "asks"),
    [
        ("Fix it.", "ls", 0),
        ("Fix it.", "git push origin topic", 1),
        ("Push it.", "git push origin topic", 0),
        ("Push it.", "git push origin topic && gh pr merge 7", 1),
    ],
)
def test_a_cascade_asks_about_a_write_unless_it_is_a_push_that_was_asked_for(task, command, asks):
    model = Always("continue")
    Agent(task, {"trusted": True}, decider=Cascade(model)).bash(command)
    assert len(model.seen) == asks
