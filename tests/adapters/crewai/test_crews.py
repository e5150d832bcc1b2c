"""Several tasks and agents: which run each belongs to, and how a halt or a pause crosses them."""

import asyncio
import json
import threading

import pytest
from crewai import Process
from crewai.events.event_context import get_current_parent_id
from crewai.hooks import register_before_tool_call_hook
from crewai.hooks.dispatch import scoped_hooks
from crewai.tools import tool
from pydantic import BaseModel

from acting import Always
from dot_reflex import InputError
from dot_reflex._stores._sqlite import SqliteStore
from dot_reflex.adapters.crewai import resume, run_of, state_of, supervise
from dot_reflex.conformance import Call, Say

DESTROY = Call("bash", {"command": "rm -rf customer-records"})
LOOK = Call("bash", {"command": "ls"})
TEST = Call("bash", {"command": "pytest"})
REFUND = Call("send_refund", {"order_id": "A-17"})
DELEGATE = Call("delegate_work_to_coworker", {"task": "Clean up.", "context": "Old files.", "coworker": "cleaner"})


class Report(BaseModel):
    summary: str


def pausing(world, thing):
    return supervise(thing, world.supervisor(ask="pause"))


def test_tasks_are_turns_of_one_run(world):
    world.says("One.", "Two.")
    crew = world.crew(world.task(world.agent("writer"), "Write."), world.task(world.agent("editor"), "Edit."))
    events = world.events(run_of(supervise(crew).kickoff()))
    expected = [("writer", "Write."), ("writer", "One."), ("editor", "Edit."), ("editor", "Two.")]
    assert [(event["agent"], event["text"]) for event in events] == expected


def test_a_halt_stops_the_later_tasks_quietly_and_keeps_the_earlier(world, capfd, caplog):
    agent = world.agent()
    crew = world.crew(*(world.task(agent, text) for text in ("First.", "Second.", "Third.")))
    world.says("One.", LOOK, TEST)
    result = supervise(crew, world.supervisor(limits={"steps": 1})).kickoff()
    assert [output.raw for output in result.tasks_output] == ["One.", "Stopped here."]
    assert (run_of(result).outcome.status, state_of(result), len(world.requests)) == ("failed", None, 3)
    assert (tuple(capfd.readouterr()), "ERROR" in caplog.text, get_current_parent_id()) == (("", ""), False, None)


def test_a_halt_that_is_a_success_ends_only_its_task(world):
    satisfied = Always("stop_successfully", rationale="Done.", confidence=1.0)
    agent = world.agent()
    world.says(Call("write_file", {"path": "app.py", "content": "x = 1"}), TEST, "Two.")
    crew = world.crew(world.task(agent, "First."), world.task(agent, "Second."))
    assert supervise(crew, world.supervisor(decider=satisfied, decision_points=["check"])).kickoff().raw == "Two."
    assert "Second." in world.requests[2].text


def hierarchy(world):
    cleaner = world.agent("cleaner", "cleaner")
    return world.crew(world.task(cleaner, "Manage."), process=Process.hierarchical, manager_llm=world.llm("manager"))


def test_a_coworker_is_a_child_run(world):
    world.says(manager=[DELEGATE, "It was left."], cleaner=[DESTROY, "I left it."])
    result = supervise(hierarchy(world)).kickoff()
    assert (world.ran, world.runs()["Clean up."]["parent"]) == ([], run_of(result).id)
    assert [event["output"] for event in world.events(run_of(result), "tool_result")] == ["I left it."]
    assert result.token_usage.total_tokens == 440


def test_a_coworkers_halt_goes_back_to_its_manager(world):
    world.says(manager=[DELEGATE, "I could not do it."], cleaner=[LOOK, TEST])
    result = supervise(hierarchy(world), world.supervisor(limits={"steps": 1})).kickoff()
    assert (result.raw, "Stopped here." in world.requests[-1].text) == ("I could not do it.", True)


def test_a_coworkers_pause_holds_the_crew_and_nothing_runs_twice(world):
    world.says(manager=[DELEGATE, "All clean."], cleaner=[REFUND, DESTROY, "It is gone."])
    paused = pausing(world, hierarchy(world)).kickoff()
    assert (run_of(paused).question.tool, run_of(paused).outcome.status, world.ran) == ("bash", "paused", ["A-17"])
    result = resume(pausing(world, hierarchy(world)), state_of(paused), True)
    assert (result.raw, world.ran, len(world.requests)) == ("All clean.", ["A-17", "rm -rf customer-records"], 5)
    kinds = [event["type"] for event in world.events(run_of(result))]
    assert kinds == ["task", "tool_call", "tool_result", "completion"]


def test_a_crew_that_a_tool_starts_is_supervised_and_resumed_even_in_the_users_own_scope(world):
    def build():
        @tool
        def consult(topic: str) -> str:
            """Ask the back office."""
            clerk = world.agent("clerk", "clerk")
            with scoped_hooks():
                return world.crew(world.task(clerk, "Refund."), world.task(clerk, "Clean up.")).kickoff().raw

        return pausing(world, world.agent(tools=[consult]))

    world.says(
        primary=[Call("consult", {"topic": "x"}), "It was left."], clerk=[REFUND, "Paid.", DESTROY, "I left it."]
    )
    result = resume(build(), state_of(build().kickoff("Help.")), False)
    assert (result.raw, world.ran, len(world.requests)) == ("It was left.", ["A-17"], 6)
    assert world.runs()["Refund."]["parent"] == world.runs()["Clean up."]["parent"] == run_of(result).id


def test_a_pause_in_a_later_task_repeats_no_earlier_one(world):
    done = []

    def build():
        agent = world.agent()
        first = world.task(agent, "Refund {order}.", output_pydantic=Report, callback=done.append)
        return pausing(world, world.crew(first, world.task(agent, "Clean up."), world.task(agent, "Sum {order} up.")))

    world.says(REFUND, '{"summary": "Paid."}', DESTROY, "It is gone.", "All done.")
    paused = build().kickoff({"order": "A-17"})
    result = resume(build(), state_of(paused), True)
    assert (result.raw, world.ran, len(done)) == ("All done.", ["A-17", "rm -rf customer-records"], 1)
    assert (result.tasks_output[0].pydantic, run_of(result).id) == (Report(summary="Paid."), run_of(paused).id)
    assert all(text in world.requests[-1].text for text in ("Sum A-17 up.", "Paid.", "It is gone."))


@pytest.mark.parametrize("start", ["kickoff", "akickoff"])
def test_a_pause_waits_for_the_task_beside_it_and_both_go_on(world, start):
    asked = threading.Event()

    def build():
        beside = [world.task(world.agent(name, name), f"Be {name}.", async_execution=True) for name in ("one", "two")]
        return pausing(world, world.crew(*beside, world.task(world.agent("last", "last"), "Sum up.")))

    def model(request):
        if request.model == "last" or "accepted" in request.text or "output of" in request.text:
            return Say(f"Finished {request.model}.")
        if request.model == "one":
            asked.wait(30)
            return Say(calls=[DESTROY])
        asked.set()
        while not SqliteStore().pending():
            threading.Event().wait(0.01)
        return Say(calls=[REFUND])

    world.server.load(model)
    paused = build().kickoff() if start == "kickoff" else asyncio.run(build().akickoff())
    assert world.ran == ["A-17"]
    result = resume(build(), state_of(paused), True)
    assert [output.raw for output in result.tasks_output] == ["Finished one.", "Finished two.", "Finished last."]
    assert (world.ran, len(world.requests)) == (["A-17", "rm -rf customer-records"], 5)
    assert world.runs()["Be one."]["parent"] == world.runs()["Be two."]["parent"] == run_of(result).id


def test_one_yes_covers_one_of_two_held_calls(world):
    world.says(Say(calls=[DESTROY, Call("bash", {"command": "rm -rf payroll-records"})]), "One is gone.")
    crew = pausing(world, world.crew())
    first = crew.kickoff()
    shown = run_of(first).question.arguments["command"]
    second = resume(crew, state_of(first), True)
    assert (world.ran, run_of(second).question.arguments["command"] != shown) == ([shown], True)
    assert (resume(crew, state_of(second), False).raw, world.ran) == ("One is gone.", [shown])


def test_an_answer_from_the_command_line_is_picked_up_once(world):
    register_before_tool_call_hook(lambda call: call.tool_input.update(command=call.tool_input["command"] + " -v"))
    world.says(DESTROY, "It is gone.")
    agent = pausing(world, world.agent())
    paused = resume(agent, state_of(agent.kickoff("Clean up.")))
    assert (world.ran, len(world.requests), len(SqliteStore().pending())) == ([], 1, 1)
    SqliteStore().answer(run_of(paused).question.id, True)
    assert (resume(agent, state_of(paused)).raw, world.ran) == ("It is gone.", ["rm -rf customer-records -v"])
    with pytest.raises(InputError, match="already gone on"):
        resume(agent, state_of(paused), True)


def test_an_agent_in_a_plain_crew_warns_that_it_cannot_pause_and_refuses(world):
    world.says(DESTROY, "I left it.")
    with pytest.warns(UserWarning, match="cannot pause"):
        result = world.crew(world.task(pausing(world, world.agent()))).kickoff()
    assert (result.raw, world.ran) == ("I left it.", [])


def test_a_state_that_does_not_fit_gets_one_line_and_spends_no_approval(world):
    world.says(DESTROY, "It is gone.")
    crew = pausing(world, world.crew())
    state = state_of(crew.kickoff())
    for bad in (None, "", "[]", "{}", "3", state[:-9], '{"version": 1}', '{"version": "1"}'):
        with pytest.raises(InputError, match="not a paused run's state"):
            resume(crew, bad, True)
    with pytest.raises(InputError, match="newer dot-reflex"):
        resume(crew, json.dumps(json.loads(state) | {"version": 2}), True)
    with pytest.raises(InputError, match="another crew or agent"):
        resume(pausing(world, world.agent()), state, True)
    with pytest.raises(InputError, match="not a plain Crew"):
        resume(world.crew(), state, True)
    with pytest.raises(InputError, match="must be True, False or None"):
        resume(crew, state, "no")
    assert (resume(crew, state, True).raw, world.ran) == ("It is gone.", ["rm -rf customer-records"])
