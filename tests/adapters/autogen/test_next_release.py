"""AutoGen's private names, taken away."""

import pytest
from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.conditions import TextMentionTermination
from autogen_agentchat.teams import BaseGroupChat, RoundRobinGroupChat

from dot_reflex import ReflexError, Supervisor
from dot_reflex.adapters.autogen import _private, run_of, supervise

pytestmark = pytest.mark.filterwarnings("ignore:dot-reflex")


def rename(monkeypatch, use):
    kind, _, lost = _private._USED[use]
    monkeypatch.setitem(_private._USED, use, (kind, "_renamed", lost))
    return lost


@pytest.mark.parametrize("use", [use for use in _private._USED if use != "runner"])
def test_without_any_one_of_them_calls_are_held_and_answers_sent_back(lab, use, monkeypatch):
    lost = rename(monkeypatch, use)
    with pytest.warns(UserWarning, match=f"no _renamed in this release, so {lost}"):
        team = supervise(RoundRobinGroupChat([lab.agent()], termination_condition=TextMentionTermination("tests pass")))
    result = lab.run(team, [lab.destroy, lab.edit, "Done, and the tests pass.", lab.test, "Fixed, and the tests pass."])
    assert lab.ran == ["app/total.py", "pytest -q"]
    assert (result.messages[-1].content, run_of(result).outcome.status) == ("Fixed, and the tests pass.", "succeeded")


def test_without_the_client_a_call_that_would_pause_is_refused(lab, monkeypatch):
    rename(monkeypatch, "client")
    result = lab.run(supervise(lab.agent(), Supervisor(ask="pause")), [lab.destroy, "I left them."])
    assert (lab.ran, result.messages[-1].content) == ([], "I left them.")


def test_without_a_way_into_the_manager_a_halt_still_ends_the_team(lab, monkeypatch):
    monkeypatch.setitem(_private._USED_OF_MANAGERS, BaseGroupChat, "_renamed")
    with pytest.warns(UserWarning, match="a halt ends it with an error"):
        team = supervise(RoundRobinGroupChat([lab.agent()]), Supervisor(limits={"steps": 1}))
    with pytest.raises(RuntimeError, match="has halted"):
        lab.run(team, [lab.look, lab.test])
    assert lab.ran == ["ls"]


def test_without_the_call_hook_calls_could_not_be_held_so_supervise_fails(lab, monkeypatch):
    monkeypatch.delattr(AssistantAgent, "_execute_tool_call")
    with pytest.raises(ReflexError, match="has no _execute_tool_call"):
        supervise(lab.agent())
