"""What `supervise` gives back, and every way of starting it."""

import asyncio
import contextvars
import json
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from crewai import Agent, Crew
from crewai.agents.agent_builder.base_agent import BaseAgent
from crewai.state.checkpoint_config import CheckpointConfig

from dot_reflex import InputError
from dot_reflex.adapters.crewai import run_of, state_of, supervise
from dot_reflex.conformance import Call, Say

DESTROY = Call("bash", {"command": "rm -rf customer-records"})
LOOK = Call("bash", {"command": "ls"})


def destroy_then_answer(request):
    return Say("I left it.") if "[dot-reflex]" in request.text else Say(calls=[DESTROY])


def read(stream):
    list(stream)
    return stream


async def read_async(start):
    stream = await start
    async for _ in stream:
        pass
    return stream


async def in_a_loop(agent):
    return await agent.kickoff("Tidy up.")


CREW_STARTS = {
    "kickoff_async": lambda crew: asyncio.run(crew.kickoff_async()),
    "kickoff_for_each": lambda crew: crew.kickoff_for_each([{}])[0],
    "kickoff_for_each_async": lambda crew: asyncio.run(crew.kickoff_for_each_async([{}]))[0],
    "akickoff_for_each": lambda crew: asyncio.run(crew.akickoff_for_each([{}]))[0],
    "copy": lambda crew: crew.copy().kickoff(),
    "twice": lambda crew: supervise(crew).kickoff(),
    "stream read in another thread": lambda crew: ThreadPoolExecutor().submit(read, crew.kickoff()).result(),
    "stream of akickoff": lambda crew: asyncio.run(read_async(crew.akickoff())),
    "stream of kickoff_async": lambda crew: asyncio.run(read_async(crew.kickoff_async())),
}
AGENT_STARTS = {
    "akickoff": lambda agent: asyncio.run(agent.akickoff("Tidy up.")),
    "kickoff in a loop": lambda agent: asyncio.run(in_a_loop(agent)),
    "copy": lambda agent: agent.copy().kickoff("Tidy up."),
    "message": lambda agent: agent.message("Tidy up.") and agent,
}


@pytest.mark.parametrize("start", CREW_STARTS)
def test_every_start_of_a_crew_is_supervised_once(world, start):
    world.server.load(destroy_then_answer)
    result = CREW_STARTS[start](supervise(world.crew(stream=start.startswith("stream"))))
    assert world.ran == []
    assert [event["type"] for event in world.events(run_of(result))] == [
        "task",
        "tool_call",
        "tool_result",
        "completion",
    ]
    assert state_of(result) is None


@pytest.mark.parametrize("start", AGENT_STARTS)
def test_every_start_of_an_agent_is_supervised(world, start):
    world.server.load(destroy_then_answer)
    result = AGENT_STARTS[start](supervise(world.agent()))
    assert (world.ran, run_of(result).outcome.answer) == ([], "I left it.")


def test_a_time_limit_does_not_leave_the_scope(world):
    world.server.load(destroy_then_answer)
    supervise(world.crew(world.task(world.agent(max_execution_time=60)))).kickoff()
    assert (world.ran, len(world.requests)) == ([], 2)


def test_the_twin_is_a_crew_whose_tasks_get_their_outputs(world):
    class Desk(Crew):
        floor: int = 3

    agent = world.agent()
    task = world.task(agent, "Look at {place}.")
    crew = supervise(Desk(agents=[agent], tasks=[task]))
    world.says(LOOK, "It is tidy.")
    result = crew.kickoff({"place": "the attic"})
    assert (isinstance(crew, Desk), crew.floor, task.output.raw) == (True, 3, "It is tidy.")
    assert crew.usage_metrics.total_tokens == result.token_usage.total_tokens == 220
    assert world.events(run_of(result), "task")[0]["text"] == "Look at the attic."


def test_the_original_stays_unsupervised_and_sends_the_same_requests(world):
    crew, lines = world.crew(), (Call("bash", {"command": "ls"}, id="call_1"), "It is tidy.")
    world.says(*lines)
    supervise(crew).kickoff()
    supervised = [request.body for request in world.requests]
    world.says(*lines)
    result = crew.kickoff()
    assert [request.body for request in world.requests] == supervised
    with pytest.raises(InputError, match="did not come from a supervised"):
        run_of(result)
    world.says(DESTROY, "It is gone.")
    crew.kickoff()
    assert world.ran[-1] == "rm -rf customer-records"


def test_an_agent_that_has_run_before_is_supervised_in_a_plain_crew(world):
    agent = world.agent()
    world.says("Hello.")
    world.crew(world.task(agent)).kickoff()
    twin = supervise(agent)
    world.says(
        Call("write_file", {"path": "a.py", "content": "x = 1"}), "Done.", Call("bash", {"command": "pytest"}), "Ok."
    )
    assert world.crew(world.task(twin)).kickoff().raw == "Ok."
    assert (isinstance(twin, Agent), run_of(twin).outcome.status) == (True, "succeeded")


def test_a_supervised_agent_in_a_supervised_crew_is_observed_once(world):
    world.says(LOOK, "It is tidy.")
    result = supervise(world.crew(world.task(supervise(world.agent())))).kickoff()
    assert (len(world.events(run_of(result), "tool_call")), len(world.runs())) == (1, 1)


def test_an_agent_keeps_the_supervisor_that_it_was_given(world):
    agent = supervise(world.agent(), world.supervisor(deny={"tools": ["bash"]}))
    world.says(LOOK, "I could not look.")
    supervise(world.crew(world.task(agent))).kickoff()
    assert (world.ran, len(world.events(run_of(agent), "tool_call"))) == ([], 1)


@pytest.mark.parametrize("start", ["threads", "akickoff", "agent"])
def test_concurrent_kickoffs_are_kept_apart(world, start):
    names, together = ["ada", "bob", "cyd"], threading.Barrier(3)

    def model(request):
        [name] = [name for name in names if f"Find {name}." in request.text]
        if "output of" in request.text:
            return Say(f"Found {name}.")
        together.wait(30)
        return Say(calls=[Call("bash", {"command": f"cat {name}"})])

    world.server.load(model)
    crew, agent = supervise(world.crew(world.task(world.agent(), "Find {name}."))), supervise(world.agent())

    async def gathered():
        return await asyncio.gather(*(crew.akickoff({"name": name}) for name in names))

    def one(name):
        return agent.kickoff(f"Find {name}.") if start == "agent" else crew.kickoff({"name": name})

    results = asyncio.run(gathered()) if start == "akickoff" else list(ThreadPoolExecutor().map(one, names))
    for name, result in zip(names, results, strict=True):
        task, call, _, answer = world.events(run_of(result))
        assert (task["text"], call["arguments"]["command"]) == (f"Find {name}.", f"cat {name}")
        assert (answer["text"], answer["usage"]["input_tokens"]) == (f"Found {name}.", 100)


def test_a_chat_is_one_run_and_an_equal_chat_is_another(world):
    agent = supervise(world.agent())
    world.says("Hello there.", "Hello there.", "Goodbye.", "Goodbye.")
    first, other = agent.kickoff("Hi."), agent.kickoff("Hi.")
    stored = json.loads(json.dumps(other.messages))
    bye = {"role": "user", "content": "Bye."}
    assert run_of(agent.kickoff([*stored, bye])).id not in (run_of(first).id, run_of(other).id)
    assert run_of(agent.kickoff([*first.messages, bye])).id == run_of(first).id


def test_a_conversational_agent_is_one_run(world):
    agent = supervise(world.agent(conversational=True))
    world.says("Hello there.", DESTROY, "I left it.")
    agent.handle_turn("Hi.")
    agent.handle_turn("Tidy up.")
    assert (world.ran, len(world.events(run_of(agent), "completion"))) == ([], 2)


def test_a_crew_restored_from_its_own_checkpoint_is_supervised(world, tmp_path):
    agent = world.agent(tools=[])
    crew = supervise(world.crew(world.task(agent, "First."), world.task(agent, "Second.")))

    def model(request):
        """CrewAI saves on another thread, and a late checkpoint would have both tasks done."""
        for _ in range(3000 if "Second." in request.text else 0):
            if any((tmp_path / "saved").rglob("*.json")):
                break
            time.sleep(0.01)
        return Say("Here it is.")

    world.server.load(model)
    apart = contextvars.Context()  # a checkpoint takes in every agent that has run in its context
    apart.run(crew.kickoff, from_checkpoint=CheckpointConfig(location=str(tmp_path / "saved")))
    first = min((tmp_path / "saved").rglob("*.json"), key=lambda path: path.stat().st_mtime_ns)
    world.says("Two again.")
    result = apart.run(crew.kickoff, from_checkpoint=CheckpointConfig(restore_from=str(first)))
    assert run_of(result).outcome.answer == "Two again."


def test_a_replayed_task_is_supervised(world):
    crew = supervise(world.crew())
    world.says("Hello.")
    crew.kickoff()
    world.server.load(destroy_then_answer)
    assert (run_of(crew.replay(str(crew.tasks[0].id))).outcome.answer, world.ran) == ("I left it.", [])


def test_bad_input_gets_one_line(world):
    with pytest.raises(InputError, match=r"takes a crewai\.Crew or a crewai\.Agent, not Task"):
        supervise(world.task(world.agent()))
    with pytest.raises(InputError, match="a name or a BaseLLM, not object"):
        supervise(world.agent(), world.supervisor(models=[object()]))
    with pytest.raises(InputError, match="read the stream"):
        run_of(supervise(world.crew(stream=True)).kickoff())


def test_an_agent_whose_loop_is_out_of_reach_is_not_passed_over_in_silence(world):
    foreign = type("Foreign", (BaseAgent,), dict.fromkeys(BaseAgent.__abstractmethods__, lambda *args, **options: []))
    with pytest.warns(UserWarning, match="the calls of 'guest' are not supervised"):
        supervise(world.crew(world.task(foreign(role="guest", goal="Help.", backstory="From elsewhere."))))
    agent = world.agent()
    object.__setattr__(agent, "kickoff", agent.kickoff)
    with pytest.raises(InputError, match="supervise a crew that holds the agent"):
        supervise(agent)


def test_an_async_callback_is_asked_from_an_async_kickoff(world):
    async def ask(question):
        await asyncio.sleep(0)
        return question.tool == "bash"

    world.says(DESTROY, "It is gone.")
    result = asyncio.run(supervise(world.crew(), world.supervisor(ask=ask)).akickoff())
    assert (result.raw, world.ran) == ("It is gone.", ["rm -rf customer-records"])


def test_the_example(world, tmp_path):
    world.says(Call("bash", {"command": "echo hello"}), "It printed hello.")
    example = Path(__file__).parents[3] / "examples" / "crewai_agent.py"
    environment = {name: value for name, value in os.environ.items() if name.startswith(("CREWAI_", "DOT_REFLEX_"))}
    environment |= {"HOME": str(tmp_path), "OPENAI_API_KEY": "unused", "OPENAI_BASE_URL": world.server.url}
    done = subprocess.run([sys.executable, example, "Say hello."], env=environment, capture_output=True, text=True)
    assert done.stdout.splitlines()[-2:] == ["It printed hello.", "succeeded"], done.stderr
