import pytest

from acting import Agent
from dot_reflex import ContextRestored, ModelError, Signal, ToolCall, ToolResult


@pytest.mark.parametrize(
    ("signal", "act"),
    [
        ("dependency_failure", lambda agent: agent.bash("python a.py", "ModuleNotFoundError: No module named 'x'", 1)),
        ("wrong_working_directory", lambda agent: agent.bash("cd /opt/other && make", "no makefile", 2)),
        ("stale_workspace", lambda agent: agent.tell(ContextRestored())),
        ("malformed_tool_result", lambda agent: agent.call("get_order", {}, '{"id": 7, "ite')),
        ("malformed_tool_result", lambda agent: agent.tell(ToolResult("never-called", "x"))),
        ("provider_timeout", lambda agent: agent.tell(ModelError("Request timed out"))),
    ],
)
def test_one_mishap_is_evidence_and_no_intervention(signal, act):
    verdict = act(Agent(start={"cwd": "/srv/project"}))
    assert (verdict.action, verdict.directive, verdict.signals) == ("continue", "proceed", (signal,))


def test_a_user_can_choose_the_first_response_to_a_signal():
    agent = Agent(signals={"dependency_failure": "replan", "identical_retry_loop": "continue"})
    assert agent.bash("python a.py", "ImportError: no", 1).action == "replan"
    assert [agent.bash("ls").action for _ in range(5)] == ["continue"] * 5


PAYMENT = ("send_payment", {"order": 7, "amount": 20})


def test_a_repeated_write_is_held_once():
    agent = Agent()
    assert [agent.call(*PAYMENT).directive for _ in range(3)] == ["proceed", "block", "proceed"]


@pytest.mark.parametrize("between", [lambda agent: agent.call("get_order", {}), lambda agent: agent.hears("Again.")])
def test_a_write_may_be_repeated_after_a_look_or_a_request(between):
    agent = Agent()
    agent.call(*PAYMENT)
    between(agent)
    assert agent.call(*PAYMENT).directive == "proceed"


def test_a_refused_write_may_be_resent_but_one_that_may_have_landed_may_not():
    agent = Agent()
    agent.call(*PAYMENT, "Error: try later")
    assert agent.call(*PAYMENT, "Error: connection reset").directive == "proceed"
    assert agent.call(*PAYMENT).signals == ("unacknowledged_side_effect",)


def test_a_duplicate_in_one_batch_of_calls():
    agent = Agent()
    assert [agent.tell(ToolCall(id, *PAYMENT)).directive for id in "ab"] == ["proceed", "block"]


@pytest.mark.parametrize(("asked", "order", "held"), [(False, 7, True), (True, 7, False), (False, 8, False)])
def test_new_terms_need_consent(asked, order, held):
    agent = Agent()
    agent.call(*PAYMENT, "Error: the amount does not match")
    if asked:
        agent.hears("Pay 25 then.")
    verdict = agent.call("send_payment", {"order": order, "amount": 25})
    assert (verdict.signals == ("changed_without_consent",)) is held


@pytest.mark.parametrize(
    ("limit", "allowed"), [({"steps": 3}, 3), ({"tokens": 250}, 2), ({"cost": 0.45}, 4), ({"seconds": 15}, 2)]
)
def test_budgets(limit, allowed):
    agent = Agent(None, limits=limit, halt_message="Out of budget.")
    agent.tell({"type": "task", "text": "Read.", "time": 0})
    usage = {"input_tokens": 90, "output_tokens": 10, "cost": 0.1}
    calls = [ToolCall(str(n), "read_file", {"path": str(n)}, usage=usage, time=n * 10) for n in range(6)]
    assert [agent.tell(call).directive for call in calls] == ["proceed"] * allowed + ["halt"] * (6 - allowed)
    assert agent.verdicts[-1].message == "Out of budget."


class Swearing:
    def observe(self, event):
        if "darn" in getattr(event, "output", ""):
            yield Signal("swearing", "The tool swore.")


class Broken:
    def observe(self, event):
        raise RuntimeError("bug")


def test_a_users_monitor_works_beside_a_broken_one():
    agent = Agent(monitors=[Broken, Swearing])
    verdict = agent.call("lookup", {}, "darn")
    assert (verdict.directive, verdict.evidence) == ("steer", {"swearing": "The tool swore."})
    assert "the monitor Broken failed" in agent.records("note")[0]["text"]


def test_state_stays_bounded():
    agent, sizes = Agent(receipts={"keep": "none"}), []
    for number in range(1600):
        agent.bash(f"echo {number} > src/f{number}.py; cat lib/g{number}.py", f"out {number}")
        if number in (799, 1599):
            sizes.append(len(agent.run._context.dump()))
    assert sizes[1] < sizes[0] * 1.1
