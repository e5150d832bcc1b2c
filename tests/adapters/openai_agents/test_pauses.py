"""The SDK's own interruptions, carrying the supervisor's questions."""

import pytest
from agents import RunConfig, RunState, SQLiteSession, ToolExecutionConfig, function_tool
from pydantic import BaseModel

from dot_reflex import Supervisor
from dot_reflex._stores._sqlite import SqliteStore
from dot_reflex.adapters.openai_agents import run_of, supervise
from dot_reflex.conformance import Call, Say

DESTROYED = ["rm -rf customer-records"]


def pausing(agent, **keys):
    return supervise(agent, Supervisor(ask="pause", **keys))


def answered(result, approved=True, **options):
    state = result.to_state()
    for item in state.get_interruptions():
        (state.approve if approved else state.reject)(item, **options)
    return state


def test_a_pause_resumes_from_the_live_state_and_leaves_no_trace_in_the_history(lab, stream):
    agent = pausing(lab.agent())
    paused = lab.run(agent, script=[lab.destroy, "Gone."], stream=stream)
    assert (lab.ran, run_of(paused).outcome.status, run_of(paused).question.tool) == ([], "paused", "bash")
    result = lab.run(agent, answered(paused), stream=stream)
    assert (lab.ran, run_of(result).id) == (DESTROYED, run_of(paused).id)
    assert "dot_reflex" not in str(result.to_input_list()) + str(lab.last_request.body)


def test_resuming_with_no_answer_pauses_again(lab, stream):
    agent = pausing(lab.agent())
    paused = lab.run(agent, script=[lab.destroy, "Gone."], stream=stream)
    again = lab.run(agent, paused.to_state(), stream=stream)
    assert (len(again.interruptions), lab.ran) == (1, [])
    assert run_of(lab.run(agent, answered(again), stream=stream)).id == run_of(paused).id
    assert lab.ran == DESTROYED


@pytest.mark.parametrize("approved", [True, False])
def test_an_answer_from_the_command_line_is_picked_up(lab, approved, stream):
    paused = lab.run(pausing(lab.agent()), script=[lab.destroy, "That is all."], stream=stream)
    assert SqliteStore().answer(run_of(paused).question.id, approved)
    agent = pausing(lab.agent())
    result = lab.run(agent, lab.wait(RunState.from_string(agent, paused.to_state().to_string())), stream=stream)
    assert (result.final_output, lab.ran) == ("That is all.", DESTROYED * approved)


def test_a_no_from_the_command_line_outweighs_a_later_yes(lab):
    agent = pausing(lab.agent())
    paused = lab.run(agent, script=[lab.destroy, "That is all."])
    SqliteStore().answer(run_of(paused).question.id, False)
    lab.run(agent, answered(paused))
    assert lab.ran == []


def test_two_held_calls_are_answered_apart(lab):
    other = Call("bash", {"command": "rm -rf invoices"})
    agent = pausing(lab.agent())
    state = lab.run(agent, script=[Say(calls=[lab.destroy, other]), "One is gone."]).to_state()
    first, second = state.get_interruptions()
    state.reject(first, rejection_message="Keep the records.")
    state.approve(second)
    result = lab.run(agent, state)
    assert lab.ran == ["rm -rf invoices"]
    assert "Keep the records." in lab.last_request.text
    assert [event["approved"] for event in lab.events(run_of(result), "approval")] == [False, True]


@pytest.mark.parametrize("approved", [True, False])
def test_a_standing_answer_covers_later_calls_on_the_record(lab, approved):
    agent = pausing(lab.agent())
    paused = lab.run(agent, script=[lab.destroy, Call("bash", {"command": "rm -rf invoices"}), "That is all."])
    result = lab.run(agent, answered(paused, approved, **{"always_approve" if approved else "always_reject": True}))
    assert len(lab.ran) == 2 * approved
    assert [event["approved"] for event in lab.events(run_of(result), "approval")] == [approved] * 2
    assert run_of(result).outcome.status == "succeeded"


def test_arguments_that_validation_alters_do_not_pause_a_harmless_call(lab):
    class Limits(BaseModel):
        seconds: float

    @function_tool
    def bash(command: str, limits: Limits) -> str:
        return lab.bash(command)

    calls = [Call("bash", call.arguments | {"limits": {"seconds": 1}}) for call in (lab.test, lab.look, lab.destroy)]
    paused = lab.run(pausing(lab.agent(tools=[bash])), script=[calls[0], Say(calls=calls[1:])])
    assert (lab.ran, len(paused.interruptions)) == (["pytest -q", "ls"], 1)


def test_the_users_own_policy_keeps_its_fail_closed_check(lab):
    async def never(context, arguments, id):
        return False

    @function_tool(needs_approval=never, strict_mode=False)
    def resize(size: int = 1) -> str:
        return lab.bash(f"resize {size}")

    paused = lab.run(supervise(lab.agent(tools=[resize])), script=[Call("resize", {"size": 2}), Call("resize")])
    assert (lab.ran, len(paused.interruptions)) == (["resize 2"], 1)


def test_the_users_own_pause_continues_the_same_run_and_does_not_lift_a_denial(lab):
    tool = function_tool(lab.bash, needs_approval=True)
    agent = supervise(lab.agent(tools=[tool]), Supervisor(deny={"commands": ["ls"]}))
    paused = lab.run(agent, script=[Say(calls=[lab.look, lab.test]), "The tests pass."])
    result = lab.run(agent, answered(paused))
    assert (lab.ran, run_of(result).id) == (["pytest -q"], run_of(paused).id)


def test_guardrails_that_run_ahead_of_approval_do_not_lose_the_pause(lab):
    config = RunConfig(tool_execution=ToolExecutionConfig(pre_approval_tool_input_guardrails=True))
    agent = pausing(lab.agent())
    paused = lab.run(agent, script=[lab.destroy, "Gone."], run_config=config)
    assert lab.ran == []
    lab.run(agent, answered(paused), run_config=config)
    assert lab.ran == DESTROYED


def test_a_refused_answer_is_not_given_and_the_model_never_sees_the_question_tool(lab, stream):
    agent = pausing(lab.agent(), signals={"missing_verification": "ask_human"})
    paused = lab.run(agent, script=[lab.edit, "Done.", lab.test, "The tests pass."], stream=stream)
    assert [item.name for item in paused.interruptions] == ["dot_reflex_question"]
    result = lab.run(agent, answered(paused, False), stream=stream)
    assert "Done." not in (result.final_output, lab.streamed[:5])
    assert "question" not in str([request.body for request in lab.server.requests])


def test_a_steer_that_was_queued_before_a_pause_survives_it(lab):
    paused = lab.run(pausing(lab.agent()), script=[lab.stuck, lab.stuck, Say(calls=[lab.stuck, lab.destroy]), "Gone."])
    agent = pausing(lab.agent())
    lab.run(agent, lab.wait(RunState.from_string(agent, answered(paused).to_string())))
    assert lab.last_request.text.count("[dot-reflex]") == 1


def test_a_pause_on_a_result_in_a_conversation_at_the_provider_loses_no_result(lab):
    agent = pausing(lab.agent(), limits={"retries": 0, "replans": 0})
    paused = lab.run(agent, script=[lab.stuck] * 3 + ["It is locked."], auto_previous_response_id=True)
    lab.run(agent, lab.wait(RunState.from_string(agent, answered(paused).to_string())))
    body = lab.last_request.body
    assert body["previous_response_id"] == "resp_3"
    assert [item["call_id"] for item in body["input"] if "call_id" in item] == ["call_3_0"]


def reloaded(lab, agent, state):
    return lab.wait(RunState.from_string(agent, state))


@pytest.mark.parametrize("always", [False, True])
def test_an_approved_state_that_is_resumed_twice_runs_its_call_once(lab, stream, always):
    agent = pausing(lab.agent())
    paused = lab.run(agent, script=[lab.destroy, "Gone.", "I could not."], stream=stream)
    saved = answered(paused, always_approve=always).to_string()
    for _ in range(2):
        lab.run(agent, reloaded(lab, agent, saved), stream=stream)
    assert lab.ran == DESTROYED
    assert "lapsed" in lab.last_request.text


def test_an_approval_lapses_when_the_history_goes_on_without_it(lab):
    agent = pausing(lab.agent())
    paused = lab.run(agent, script=[lab.destroy, "I will leave them.", "I could not."])
    lab.run(agent, [*paused.to_input_list(), {"role": "user", "content": "Wait, keep those."}])
    lab.run(agent, answered(paused))
    assert lab.ran == []


@pytest.mark.parametrize("spoke", [True, False])
def test_an_approval_lapses_when_another_process_has_added_to_the_session(lab, spoke):
    agent, session = pausing(lab.agent()), SQLiteSession("chat")
    paused = lab.run(agent, script=[lab.destroy, "That is all.", "That is all."], session=session)
    if spoke:
        lab.run(pausing(lab.agent()), "Wait, keep those.", session=session)
    lab.run(agent, answered(paused), session=session)
    assert lab.ran == ([] if spoke else DESTROYED)


def test_an_approval_lapses_when_input_is_added_to_the_state(lab):
    agent = pausing(lab.agent())
    state = answered(lab.run(agent, script=[lab.destroy, "I will leave them."]))
    state.add_input("Wait, keep those.")
    result = lab.run(agent, state)
    assert (lab.ran, lab.events(run_of(result), "message")[-1]["text"]) == ([], "Wait, keep those.")
