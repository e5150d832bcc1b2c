"""The SDK's private names, taken away."""

import pytest
from agents.run import AgentRunner

from dot_reflex import Supervisor
from dot_reflex.adapters.openai_agents import run_of, supervise
from dot_reflex.conformance import Fail, Say


def test_without_a_way_to_replace_the_runner_calls_are_held_and_answers_judged(lab, stream, monkeypatch):
    monkeypatch.setattr("agents.run.DEFAULT_AGENT_RUNNER", AgentRunner())
    monkeypatch.delattr("agents.run.set_default_agent_runner")
    with pytest.warns(UserWarning, match="no set_default_agent_runner .* cannot pause"):
        agent = supervise(lab.agent())
    script = [lab.destroy, lab.edit, "Done, and the tests pass.", lab.test, "Fixed, and the tests pass."]
    runs = [run_of(lab.run(agent, script=script, stream=stream)) for _ in range(2)]
    assert lab.ran.count("pytest -q") == 2
    assert "rm -rf customer-records" not in lab.ran
    assert [run.outcome.answer for run in runs] == [script[-1]] * 2
    assert runs[0].id != runs[1].id


def test_without_the_approval_helper_a_call_still_pauses(lab, monkeypatch):
    monkeypatch.delattr("agents.util._approvals.evaluate_function_tool_approval")
    with pytest.warns(UserWarning, match="no evaluate_function_tool_approval .* approval policy"):
        agent = supervise(lab.agent(), Supervisor(ask="pause"))
    paused = lab.run(agent, script=[Say(calls=[lab.look, lab.destroy])])
    assert (lab.ran, len(paused.interruptions)) == (["ls"], 1)


def test_without_the_settings_helper_a_model_is_still_switched(lab, monkeypatch):
    monkeypatch.delattr("agents.run_internal.turn_preparation.get_model_settings")
    with pytest.warns(UserWarning, match="no get_model_settings .* reasoning settings"):
        agent = supervise(lab.agent(), Supervisor(models=[lab.model("spare")]))
    assert lab.run(agent, script={"primary": [Fail()], "spare": ["Hello."]}).final_output == "Hello."
