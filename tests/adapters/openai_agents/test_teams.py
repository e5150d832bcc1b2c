"""Handoffs stay in one run; an agent called as a tool has a run of its own."""

import pytest
from agents import Handoff, RunState, handoff

from dot_reflex import Supervisor
from dot_reflex._stores._sqlite import SqliteStore
from dot_reflex.adapters.openai_agents import run_of, supervise
from dot_reflex.conformance import Call

TO_CODER, TO_TRIAGE = Call("transfer_to_coder"), Call("transfer_to_triage")
ASK_CODER = Call("ask_coder", {"input": "Clean up."})


def made_on_the_fly(agent):
    async def invoke(context, arguments):
        return agent.clone()

    return Handoff("transfer_to_coder", "", {}, invoke, "coder", strict_json_schema=False)


def child_of(parent):
    store = SqliteStore()
    [child] = [run.id for run in store.runs() if store.receipts(run.id)[0]["body"].get("parent") == parent.id]
    return Supervisor().resume(child)


@pytest.mark.parametrize("link", [lambda agent: agent, handoff, made_on_the_fly], ids=["agent", "handoff", "made"])
def test_a_handoffs_target_is_supervised_in_the_same_run(lab, link, stream):
    triage = lab.agent("triage", tools=[], handoffs=[link(lab.agent("coder"))])
    script = [TO_CODER, lab.destroy, lab.edit, "Done.", lab.test, "The tests pass."]
    result = lab.run(supervise(triage), script=script, stream=stream)
    assert (lab.ran, result.last_agent.name) == (["app/total.py", "pytest -q"], "coder")
    assert [event["agent"] for event in lab.events(run_of(result), "tool_call")] == ["triage", *["coder"] * 3]


def test_agents_that_hand_off_to_each_other_for_ever_are_steered(lab):
    triage, coder = lab.agent("triage"), lab.agent("coder")
    triage.handoffs, coder.handoffs = [coder], [triage]
    lab.run(supervise(triage), script=[TO_CODER, TO_TRIAGE] * 3 + ["I am stuck."])
    assert [request.text.count("[dot-reflex]") for request in lab.server.requests] == [0] * 6 + [1]


def test_a_denied_handoff_does_not_happen(lab, stream):
    agent = supervise(lab.agent("triage", handoffs=[lab.agent("coder")]), Supervisor(deny={"tools": ["transfer_*"]}))
    result = lab.run(agent, script=[TO_CODER, "I will answer myself."], stream=stream)
    assert (result.last_agent.name, lab.last_request.text.count("[dot-reflex]")) == ("triage", 1)


@pytest.mark.parametrize("approved", [True, False])
def test_a_handoff_can_wait_for_a_person(lab, approved):
    supervisor = Supervisor(ask="pause", approve={"tools": ["transfer_*"]})
    agent = supervise(lab.agent("triage", handoffs=[lab.agent("coder")]), supervisor)
    state = lab.run(agent, script=[TO_CODER, "Hello."]).to_state()
    (state.approve if approved else state.reject)(state.get_interruptions()[0])
    assert lab.run(agent, state).last_agent.name == ("coder" if approved else "triage")


def test_an_unsupervised_agent_may_hand_off_to_a_supervised_one(lab):
    triage = lab.agent("triage", handoffs=[supervise(lab.agent("coder"))])
    result = lab.run(triage, "Clean up.", [lab.look, TO_CODER, lab.destroy, "I left it."])
    assert (lab.ran, lab.events(run_of(result), "task")[0]["text"]) == (["ls"], "Clean up.")


def test_a_target_with_other_settings_gives_a_warning(lab):
    coder = supervise(lab.agent("coder"), Supervisor(deny={"commands": ["ls"]}))
    with pytest.warns(UserWarning, match="coder has other settings"):
        lab.run(supervise(lab.agent("triage", handoffs=[coder])), script=[TO_CODER, "Hello."])


@pytest.mark.parametrize("twice", [False, True])
def test_an_agent_called_as_a_tool_is_supervised_in_a_child_run(lab, twice, stream):
    tool = lab.agent("coder").as_tool("ask_coder", "", on_stream=(lambda event: None) if stream else None)
    agent = supervise(lab.agent("lead", tools=[tool]))
    script = [ASK_CODER, lab.destroy, "I left it.", "It is still there."]
    result = lab.run(supervise(agent) if twice else agent, script=script, stream=stream)
    assert (lab.ran, result.context_wrapper.usage.total_tokens) == ([], 440)
    assert [event["output"] for event in lab.events(run_of(result), "tool_result")] == ["I left it."]
    assert [event["status"] for event in lab.events(child_of(run_of(result)), "tool_result")] == ["blocked"]


@pytest.mark.parametrize("approved", [True, False])
@pytest.mark.parametrize("called_as_tool", [True, False])
def test_a_pause_in_another_agent_resumes_from_its_saved_state(lab, called_as_tool, approved):
    def build():
        coder = lab.agent("coder")
        team = {"tools": [coder.as_tool("ask_coder", "")]} if called_as_tool else {"handoffs": [handoff(coder)]}
        return supervise(lab.agent("lead", **team), Supervisor(ask="pause"))

    paused = lab.run(build(), script=[ASK_CODER if called_as_tool else TO_CODER, lab.destroy, "Settled.", "Settled."])
    agent = build()
    state = lab.wait(RunState.from_string(agent, paused.to_state().to_string()))
    (state.approve if approved else state.reject)(state.get_interruptions()[0])
    result = lab.run(agent, state)
    assert (result.final_output, len(lab.ran), run_of(result).id) == ("Settled.", approved, run_of(paused).id)
    asked = child_of(run_of(result)) if called_as_tool else run_of(result)
    assert [event["approved"] for event in lab.events(asked, "approval")] == [approved]
    if called_as_tool:
        assert [event["output"] for event in lab.events(run_of(result), "tool_result")] == ["Settled."]
