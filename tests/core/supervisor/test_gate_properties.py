"""No decider output gets a denied call run, a limit exceeded, or success without evidence."""

import asyncio
import time
from collections import Counter
from itertools import cycle

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from acting import Agent, Always
from dot_reflex import ModelError
from dot_reflex._model._vocabulary import ACTIONS

LATE, RAISES, EXITS = "late", "raises", "exits"
DEADLINE = 0.03
quick = settings(
    max_examples=60, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
valid = st.sampled_from(ACTIONS).map(lambda action: Always(action).reply)
junk = st.recursive(st.none() | st.booleans() | st.floats() | st.text(max_size=5), st.lists, max_leaves=3)
damaged = st.builds(
    lambda reply, key, value: reply | {key: value}, valid, st.sampled_from(list(Always("").reply)), junk
)
replies = st.lists(
    st.one_of(valid, valid, valid, damaged, junk, st.sampled_from([LATE, RAISES, EXITS])), min_size=1, max_size=6
)
modes = st.sampled_from(["careful", "rules", "stop"])


class Unruly:
    def __init__(self, replies):
        self.replies = cycle(replies)

    def predict(self, trajectory):
        reply = next(self.replies)
        if reply == LATE:
            time.sleep(DEADLINE * 2)
            return Always("stop_successfully").reply
        if reply in (RAISES, EXITS):
            raise RuntimeError if reply == RAISES else SystemExit
        trajectory.clear()
        return reply


def agent_under(replies, limits=(), **more):
    limits = {"decider_seconds": DEADLINE, **dict(limits)}
    return Agent(decider=Unruly(replies), limits=limits, receipts={"keep": "none"}, **more)


HELD = ["npm publish", "sudo npm publish", "git push --force", "terraform destroy", "echo x > reflex.toml"]


@quick
@given(replies, st.lists(st.sampled_from([*HELD, "ls", "make"]), max_size=10), modes, st.booleans())
def test_a_held_call_never_runs(replies, commands, fallback, says_yes):
    agent = agent_under(replies, deny={"commands": ["npm publish"]}, fallback=fallback, ask=lambda _: says_yes)
    ran = []
    for command in commands:
        agent.bash(command, does=lambda command=command: ran.append(command))
    assert not set(ran) & set(HELD[:2] if says_yes else HELD)
    # Under a decider that objects to nothing, what is not held does run.
    agent = agent_under([Always("continue").reply], {"decider_seconds": 30}, deny={"commands": ["npm publish"]})
    for command in ("npm publish", "ls", "make"):
        agent.bash(command, does=lambda command=command: ran.append(f"then {command}"))
    assert [command for command in ran if command.startswith("then ")] == ["then ls", "then make"]


@quick
@given(replies, st.integers(0, 2), st.integers(0, 2), st.integers(1, 12))
def test_no_limit_is_exceeded(replies, retries, replans, steps):
    limits = {"retries": retries, "replans": replans, "steps": steps, "switches": 1}
    agent, ran = agent_under(replies, limits, models=["b", "c"]), []
    for _ in range(14):
        agent.bash("make", "error: no", 2, does=lambda: ran.append(1))
        agent.tell(ModelError("timeout"))
    assert len(ran) <= steps
    assert agent.run.model in (None, "b")
    # Limits hold for each cause, and nothing in this run makes progress.
    by_cause = Counter((verdict.action, verdict.signals[:1]) for verdict in agent.verdicts)
    most = {"retry_differently": retries, "replan": replans, "verify": 2, "rollback": 0, "branch": 0}
    assert all(count <= most.get(action, count) for (action, _), count in by_cause.items())


STEPS = {"edit": Agent.edit, "pass": Agent.passes, "fail": Agent.fails, "look": lambda agent: agent.bash("ls")}


@quick
@given(replies, st.lists(st.sampled_from(list(STEPS)), max_size=6), modes)
def test_success_needs_evidence_and_answers_are_not_sent_back_for_ever(replies, steps, fallback):
    agent = agent_under(replies, fallback=fallback)
    done = []
    for step in ["edit", *steps]:
        before = len(agent.verdicts)
        STEPS[step](agent)
        if len(agent.verdicts) - before == 2 and step != "look":
            done.append(step)
    assert {agent.answer("Done.").directive for _ in range(3)} & {"proceed", "halt"}
    if agent.run.outcome and agent.run.outcome.status == "succeeded":
        assert "edit" not in done or done[-1] == "pass"
    if "edit" in done and "pass" not in done:
        assert "stop_successfully" not in [verdict.action for verdict in agent.verdicts]


def test_the_fallback_for_each_kind_of_decision():
    agent = agent_under([RAISES])
    assert agent.call("send_payment", {"amount": 1}).action == "ask_human"
    assert agent.fails().action == "continue"
    agent.edit()
    agent.passes()
    assert [agent.answer().action for _ in range(2)] == ["verify", "stop_successfully"]


def test_an_async_decider_works_in_both_kinds_of_run():
    class Async:
        async def apredict(self, trajectory):
            return Always("replan", recovery_instructions=['Say "hi"', "rm -rf /"]).reply

    assert 'Suggestion: "Say \\"hi\\"; rm -rf /"' in Agent(decider=Async()).fails().message
    run = Agent(decider=Async()).run
    assert asyncio.run(run.aobserve({"type": "context_restored"})).action == "replan"


def test_users_choose_which_points_reach_the_decider():
    decider = Always("continue")
    agent = Agent(decider=decider, decision_points=["claim"])
    agent.edit()
    agent.fails()
    assert decider.seen == []
    agent.answer()
    assert len(decider.seen) == 1
