"""A crew's limit holds for all of its tasks and delegates together."""

import pytest

from dot_reflex.adapters.crewai import run_of, supervise
from dot_reflex.conformance import Call, Say

LIMIT = {"tokens": 250_000}


def dear(text="", *calls):
    return Say(text, calls, input_tokens=99_000, output_tokens=1_000)


def ls(folder):
    return Call("bash", {"command": f"ls {folder}"})


def test_tasks_that_call_no_tool_stop_at_the_limit(world):
    world.says(*[dear("Summed up.")] * 10)
    crew = world.crew(*(world.task(world.agent(), f"Sum up part {part}.") for part in range(10)))
    result = supervise(crew, world.supervisor(limits=LIMIT)).kickoff()
    assert (len(world.requests), result.raw, run_of(result).outcome.status) == (3, "Stopped here.", "failed")


def test_tasks_side_by_side_share_one_limit(world):
    """Each would stay under the limit by itself."""
    world.server.load(lambda request: dear("Looked.") if "output of" in request.text else dear("", ls("a")))
    beside = [world.task(world.agent(f"looker {n}"), f"Look at part {n}.", async_execution=True) for n in range(4)]
    crew = world.crew(*beside, world.task(world.agent("last"), "Sum up."))
    result = supervise(crew, world.supervisor(limits=LIMIT)).kickoff()
    assert result.raw == "Stopped here."
    assert len(world.requests) <= 6  # two within the limit, and one under way in each task


def test_a_delegate_spends_its_parents_money(world):
    delegate = Call("delegate_work_to_coworker", {"task": "Look round.", "context": "None.", "coworker": "helper"})
    world.says(primary=[dear("", delegate), dear("Done.")], helper=[dear("", ls("a")), dear("", ls("b")), dear("Ok.")])
    boss, helper = world.agent("boss", allow_delegation=True), world.agent("helper", "helper")
    crew = world.crew(world.task(boss), agents=[boss, helper])
    supervisor = world.supervisor(limits={"cost": 2.5}, prices={"*": {"input": 10, "output": 10}})
    result = supervise(crew, supervisor).kickoff()
    assert (len(world.requests), world.ran, result.raw) == (3, ["ls a"], "Stopped here.")
    assert sum(event.get("usage", {}).get("cost", 0) for event in world.events(run_of(result))) == pytest.approx(3)


def test_a_listed_model_needs_no_prices(world):
    world.says(*[dear("", ls(folder)) for folder in "abcdef"])
    crew = world.crew(world.task(world.agent(model="gpt-4o")))  # a quarter of a dollar for each response
    assert supervise(crew, world.supervisor(limits={"cost": 0.6})).kickoff().raw == "Stopped here."
    assert world.ran == ["ls a", "ls b"]


def test_a_model_with_no_price_is_a_warning(world):
    world.says("Hello.")
    with pytest.warns(UserWarning, match='limits.cost cannot be enforced.*"primary"'):
        assert supervise(world.crew(), world.supervisor(limits={"cost": 1})).kickoff().raw == "Hello."
