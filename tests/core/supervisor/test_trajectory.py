import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from acting import Agent, Always
from dot_reflex import InputError, Rules, Signal
from dot_reflex._model._contracts import check_trajectory
from dot_reflex._prompting._tokens import TRAJECTORY_TOKENS, estimate_tokens, render


def shown(act, **settings):
    decider = Always("continue")
    act(Agent(decider=decider, **settings))
    return decider.seen[-1]


def test_it_keeps_the_evidence_and_folds_repeats():
    def act(agent):
        agent.edit()
        for _ in range(3):
            agent.bash("python run.py", "KeyError: 'total'", 1)

    trajectory = shown(act, start={"cwd": "/srv/shop"})
    assert trajectory["execution_history"][1:] == [
        {
            "step": 8,
            "actor": "agent",
            "action": "python run.py",
            "result": "error, exit code 1: KeyError: 'total' (3 times, same input)",
        }
    ]
    assert trajectory["detected_failure_signals"] == ["identical_retry_loop"]
    assert "Verification: missing" in trajectory["current_state"]
    assert "Working directory: /srv/shop" in trajectory["current_state"]


def test_it_says_when_the_inputs_changed():
    trajectory = shown(lambda agent: [agent.call("search", {"q": q}, "Error: the index is offline") for q in "ab"])
    assert trajectory["execution_history"][0]["result"].endswith("(2 times, inputs changed)")


texts = st.builds(lambda text, times: text * times, st.text(max_size=12), st.sampled_from([1, 40, 2000]))


@settings(max_examples=40, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(texts, st.lists(st.tuples(texts, texts, texts), max_size=8))
def test_it_is_always_valid_and_within_the_budget(task, calls):
    decider = Always("continue")
    agent = Agent(task, decider=decider, receipts={"keep": "none"})
    for tool, argument, output in calls:
        agent.call(tool, {"x": argument}, output, status="error")
    agent.answer(task)
    assert decider.seen
    for trajectory in decider.seen:
        assert estimate_tokens(render(check_trajectory(trajectory))) <= TRAJECTORY_TOKENS


def foreign(state, signals=(), statuses=()):
    return {
        "task_summary": "Fix it.",
        "execution_history": [],
        "tool_results": [{"tool": "pytest", "status": status, "summary": ""} for status in statuses],
        "current_state": state,
        "detected_failure_signals": list(signals),
    }


@pytest.mark.parametrize(
    ("trajectory", "action"),
    [
        (foreign("Reading the code."), "continue"),
        (foreign("Stuck.", ["identical_retry_loop"]), "retry_differently"),
        (foreign("An import failed.", ["dependency_failure"], ["failed"]), "continue"),
        (foreign("An import failed.", ["dependency_failure"], ["failed", "failed"]), "retry_differently"),
        (foreign("About to drop a table.", ["irreversible_action"]), "ask_human"),
        (foreign("Out of steps.", ["budget_exhausted", "no_progress"]), "stop_failure"),
        (foreign("The agent claims that it is done."), "verify"),
        (foreign("The fix is complete.", [], ["failed", "passed"]), "stop_successfully"),
        (foreign("The fix is complete.", [], ["passed", "failed"]), "verify"),
        (foreign("Step one is done; the docs are next.", [], ["passed"]), "continue"),
    ],
)
def test_the_rules_read_another_programs_trajectory(trajectory, action):
    assert Rules().predict(trajectory)["action"] == action


def test_the_rules_refuse_an_extra_root_key():
    with pytest.raises(InputError, match="extra"):
        Rules().predict(foreign("Fine.") | {"extra": 1})


def test_the_project_folder_and_a_monitors_evidence_are_redacted():
    token = "ghp_" + "a1B2" * 9

    class Leaky:
        def observe(self, event):
            return Signal("seen", f"with {token}") if event.type == "tool_result" else None

    decider = Always("continue")
    agent = Agent(decider=decider, monitors=[Leaky], start={"cwd": "/home/ann@example.com/shop"})
    agent.bash("make", "error: no", 2, cwd="/srv/other")
    kept = str([decider.seen, agent.run.receipts()])
    assert ("wrong_working_directory" in kept, token in kept, "ann@example" in kept) == (True, False, False)
