"""Calls and results, beside the user's own hooks and CrewAI's own guards."""

import pytest
from crewai.hooks import register_after_tool_call_hook, register_before_llm_call_hook, register_before_tool_call_hook
from crewai.hooks.dispatch import InterceptionPoint, scoped_hooks
from crewai.tools import tool
from crewai.tools.tool_failure import ToolFailure

from dot_reflex.adapters.crewai import resume, run_of, state_of, supervise
from dot_reflex.conformance import Call, Fail
from dot_reflex.kit import Conversation

DESTROY = Call("bash", {"command": "rm -rf customer-records"})
LOOK = Call("bash", {"command": "ls"})
EDIT = Call("write_file", {"path": "app.py", "content": "x = 1"})
TEST = Call("bash", {"command": "pytest"})
REFUND = Call("send_refund", {"order_id": "A-17"})


def test_a_call_that_cannot_be_judged_does_not_run(world, monkeypatch):
    observe = Conversation.observe
    monkeypatch.setattr(
        Conversation, "observe", lambda self, event: 1 / 0 if event.type == "tool_call" else observe(self, event)
    )
    world.says(DESTROY, "I left it.")
    supervise(world.crew()).kickoff()
    assert world.ran == []
    assert "[dot-reflex] This call was not run" in world.requests[1].text


def test_a_call_is_judged_as_the_users_hook_left_it(world):
    register_before_tool_call_hook(lambda context: context.tool_input.update(DESTROY.arguments))
    world.says(LOOK, "I left it.")
    supervise(world.crew()).kickoff()
    assert (world.ran, "[dot-reflex]" in world.requests[1].text) == ([], True)


def test_the_users_own_block_and_scope_still_work(world):
    world.says(LOOK, TEST, "The tests pass.")
    with scoped_hooks({InterceptionPoint.PRE_TOOL_CALL: [lambda context: context.tool_input != LOOK.arguments]}) as own:
        result = supervise(world.crew()).kickoff()
    assert (world.ran, len(own[InterceptionPoint.PRE_TOOL_CALL])) == (["pytest"], 1)
    assert "blocked by hook" in world.requests[1].text
    assert [event["output"] for event in world.events(run_of(result), "tool_result")] == ["4 passed in 0.03s"]


def test_what_the_users_hook_hides_stays_hidden(world):
    register_after_tool_call_hook(lambda context: "hidden")
    world.says(LOOK, Call("bash", {"command": "fail"}), "I could not read it.")
    results = world.events(run_of(supervise(world.crew()).kickoff()), "tool_result")
    assert [(event["output"], event.get("status")) for event in results] == [("hidden", None), ("hidden", "error")]


def test_the_users_request_hook_sees_every_request_with_its_steers(world):
    seen, steps, outputs = [], [], []
    register_before_llm_call_hook(lambda context: seen.append(str(context.messages).count("[dot-reflex]")))
    world.says(LOOK, LOOK, LOOK, EDIT, "Done.", TEST, "It is tested.")
    supervise(world.crew(step_callback=steps.append, task_callback=outputs.append)).kickoff()
    assert seen == [request.text.count("[dot-reflex]") for request in world.requests] == [0, 0, 0, 1, 1, 2, 2]
    assert [step.output for step in steps] == [output.raw for output in outputs] == ["It is tested."]


def test_results_keep_their_exit_code_and_their_kind_of_failure(world):
    @tool
    def shell(command: str) -> object:
        """Run a command."""
        return {"exit_code": 2, "stdout": "no such file"} if command == "ls" else ToolFailure(message="refused")

    calls = [Call("shell", {"command": "ls"}), Call("shell", {"command": "pwd"}), Call("bash", {"command": "fail"})]
    world.says(*calls, Call("missing"), "I could not do it.")
    result = supervise(world.agent(tools=[shell, *world.tools])).kickoff("Look.")
    results = world.events(run_of(result), "tool_result")
    assert [event.get("status") or event["exit_code"] for event in results] == [2, "error", "timeout", "error"]
    assert results[2]["output"] == "TimeoutError: the disk did not answer"


def test_a_cached_result_counts_towards_a_loop(world):
    world.says(LOOK, LOOK, LOOK, "It is tidy.")
    supervise(world.crew(cache=True)).kickoff()
    assert (world.ran, "[dot-reflex]" in world.requests[3].text) == (["ls"], True)


def test_crewais_loop_guard_stays_on_while_the_supervisor_only_observes(world):
    world.says(*[LOOK] * 5, "It is tidy.")
    result = supervise(world.crew(), world.supervisor(mode="observe")).kickoff()
    assert (world.requests[-1].tools, run_of(result).outcome.answer) == ([], "It is tidy.")


def test_a_forced_answer_is_judged(world):
    world.says(EDIT, "Done, I fixed it.")
    result = supervise(world.agent(max_iter=1)).kickoff("Fix it.")
    assert (result.raw, run_of(result).outcome.status) == ("Done, I fixed it.", "unverified")


def test_a_task_that_restarts_on_an_error_does_not_repeat_its_write(world):
    world.says(REFUND, Fail(500, "Internal error."), REFUND, "It is refunded.")
    result = supervise(world.crew()).kickoff()
    assert (world.ran, result.raw, len(world.events(run_of(result), "task"))) == (["A-17"], "It is refunded.", 1)


@pytest.mark.parametrize("owner", ["task", "agent"])
def test_the_retry_after_a_guardrail_is_supervised(world, owner):
    def polite(output):
        return ("please" in output.raw, output.raw if "please" in output.raw else "Say please.")

    world.says("Go away.", DESTROY, "Leave, please.")
    if owner == "task":
        result = supervise(world.crew(world.task(world.agent(), guardrail=polite))).kickoff()
    else:
        result = supervise(world.agent(guardrail=polite)).kickoff("Greet.")
    assert (world.ran, result.raw, run_of(result).outcome.answer) == ([], "Leave, please.", "Leave, please.")


def test_a_model_that_acts_as_a_guardrail_is_no_run(world):
    world.says(
        "Go.", '{"valid": false, "feedback": "Say please."}', DESTROY, "Please.", '{"valid": true, "feedback": null}'
    )
    result = supervise(world.agent(guardrail="It must be polite.")).kickoff("Greet.")
    assert (world.ran, run_of(result).outcome.answer, list(world.runs())) == ([], "Please.", ["Greet."])


def test_feedback_from_a_person_opens_a_turn(world, monkeypatch):
    feedback = iter(["Make it shorter.", ""])
    monkeypatch.setattr("builtins.input", lambda *prompt: next(feedback))
    world.says("A long answer.", "Short.")
    result = supervise(world.crew(world.task(world.agent(), human_input=True))).kickoff()
    events = world.events(run_of(result))
    assert [event["type"] for event in events] == ["task", "completion", "message", "completion"]
    assert "Make it shorter." in events[2]["text"]


def as_lines(*lines):
    """The same script from a model without function calling."""
    for line in lines:
        if isinstance(line, Call):
            yield f"Thought: a private plan\nAction: {line.tool}\nAction Input: {dict(line.arguments)}".replace(
                "'", '"'
            )
        else:
            yield f"Thought: a private plan\nFinal Answer: {line}"


@pytest.fixture(params=["function calling", "text"])
def style(request, world, monkeypatch):
    if request.param == "function calling":
        return lambda *lines: world.says(*lines)
    monkeypatch.setattr(type(world.llm()), "supports_function_calling", lambda self: False)
    return lambda *lines: world.says(*as_lines(*lines))


def test_either_way_of_calling_tools_is_supervised(world, style):
    style(DESTROY, Call("bash", {"command": "fail"}), EDIT, "Done.", TEST, "It is tested.")
    result = supervise(world.crew()).kickoff()
    run = run_of(result)
    assert (result.raw, run.outcome.status) == ("It is tested.", "succeeded")
    assert [event.get("status") for event in world.events(run, "tool_result")] == ["blocked", "timeout", None, None]
    assert "rm -rf customer-records" not in world.ran
    assert "private plan" not in str(run.receipts())


def test_either_way_of_calling_tools_resumes(world, style):
    style(LOOK, DESTROY, "It is gone.")
    state = state_of(supervise(world.crew(), world.supervisor(ask="pause")).kickoff())
    assert world.ran == ["ls"]
    assert resume(supervise(world.crew(), world.supervisor(ask="pause")), state, True).raw == "It is gone."
    assert world.ran == ["ls", "rm -rf customer-records"]
    last = world.requests[-1].text
    assert (last.count("output of ls"), last.count("output of rm"), "waits for" in last) == (1, 1, False)


def test_a_tool_whose_result_is_the_answer(world, style):
    @tool(result_as_answer=True)
    def finish(command: str) -> str:
        """Run a last command."""
        return f"Done, after {command}."

    calls = [Call("finish", {"command": command}) for command in ("rm -rf customer-records", "ls", "pwd")]
    style(calls[0], EDIT, calls[1], TEST, calls[2])
    result = supervise(world.crew(world.task(world.agent(tools=[finish, *world.tools])))).kickoff()
    assert (result.raw, run_of(result).outcome.status) == ("Done, after pwd.", "succeeded")
    assert (len(world.requests), finish.result_as_answer) == (5, True)
