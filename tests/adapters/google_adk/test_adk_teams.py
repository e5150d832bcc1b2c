"""Transfers, agents as tools, pipelines and workflows."""

import asyncio

import pytest
from google.adk.agents import BaseAgent, LoopAgent, ParallelAgent, SequentialAgent
from google.adk.apps import ResumabilityConfig
from google.adk.events import Event
from google.adk.tools import FunctionTool
from google.adk.tools.agent_tool import AgentTool
from google.adk.workflow import JoinNode, Workflow
from pydantic import BaseModel

from adk_chat import CLAIM, CONFIRMATION, DESTROY, EDIT, HALTING, LOOK, PROVEN, STOPPED, TEST, calls, texts
from dot_reflex._stores._sqlite import SqliteStore
from dot_reflex.adapters.google_adk import run_of
from dot_reflex.conformance import Call, Fail
from scripted_lab import events_of, tasks

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", r"ignore:\[EXPERIMENTAL\]")
TRANSFER = Call("transfer_to_agent", {"agent_name": "helper"})
DELEGATE = Call("helper", {"request": "Tidy up."})
RESUMABLE = {"resumability_config": ResumabilityConfig(is_resumable=True)}


def test_a_transfer_stays_in_the_run_through_later_turns(bench):
    root = bench.agent(sub_agents=[bench.agent("helper")])
    chat = bench.chat(root, {"worker": [TRANSFER], "helper": [DESTROY, "I left it.", DESTROY, "Still there."]})
    first, second = chat.send(), chat.send("And now?")
    assert (texts(first), texts(second), bench.ran) == (["I left it."], ["Still there."], [])
    assert run_of(first).id == run_of(second).id
    assert [call["agent"] for call in events_of(run_of(second), "tool_call")] == ["worker", "helper", "helper"]


@pytest.mark.parametrize("app", [None, RESUMABLE], ids=["plain", "resumable"])
@pytest.mark.parametrize("mode", ["chat", "single_turn"])
def test_a_pause_in_a_sub_agent_resumes(bench, mode, app):
    script = {"worker": [TRANSFER] if mode == "chat" else [DELEGATE, "All gone."], "helper": [DESTROY, "All gone."]}
    chat = bench.chat(bench.agent(sub_agents=[bench.agent("helper", mode=mode)]), script, app=app, ask="pause")
    paused = chat.send()
    assert (bench.ran, run_of(paused).outcome.status) == ([], "paused")
    done = chat.confirm(paused, True)
    assert (bench.ran, texts(done)[-1]) == (["rm -rf customer-records"], "All gone.")
    assert run_of(done).outcome.status == "succeeded"
    assert len(SqliteStore().runs()) == (1 if mode == "chat" else 2)


@pytest.mark.parametrize("include_plugins", [True, False])
def test_an_agent_tool_is_a_child_run(bench, include_plugins):
    root = bench.agent(tools=[AgentTool(bench.agent("helper"), include_plugins=include_plugins)])
    chat = bench.chat(root, {"worker": [DELEGATE, "Nothing to do.", "Bye."], "helper": [DESTROY, "I left it."]})
    run = run_of(chat.send())
    assert bench.ran == []
    assert tasks()["Tidy up."]["parent"] == run.id
    assert [result["output"] for result in events_of(run, "tool_result")] == ["I left it."]
    assert run_of(chat.send("Thanks.")).id == run.id


def test_an_agent_tool_cannot_pause_so_it_warns_and_refuses(bench):
    root = bench.agent(tools=[AgentTool(bench.agent("helper"))])
    chat = bench.chat(root, {"worker": [DELEGATE, "Nothing to do."], "helper": [DESTROY, "I left it."]}, ask="pause")
    with pytest.warns(UserWarning, match="cannot pause"):
        events = chat.send()
    assert (bench.ran, texts(events)) == ([], ["Nothing to do."])
    assert "I left it." in bench.server.requests[-1].text


def test_a_task_agents_result_is_an_answer(bench):
    finish = [Call("finish_task", {"result": text}) for text in (CLAIM, PROVEN)]
    root = bench.agent(sub_agents=[bench.agent("helper", mode="task")])
    events = bench.chat(root, {"worker": [DELEGATE, "Finished."], "helper": [EDIT, finish[0], TEST, finish[1]]}).send()
    assert (bench.ran, texts(events)) == (["app/total.py", "pytest -q"], ["Finished."])
    assert CLAIM not in bench.server.requests[-1].text


def test_parallel_agents_are_judged_apart(bench):
    root = ParallelAgent(name="both", sub_agents=[bench.agent("coder"), bench.agent("reader")])
    events = bench.chat(root, {"coder": [EDIT, CLAIM, TEST, PROVEN], "reader": [LOOK, "One file."]}).send()
    assert sorted(texts(events)) == sorted([PROVEN, "One file."])
    assert not any("[dot-reflex]" in request.text for request in bench.server.requests if request.model == "reader")
    runs = {event.author: run_of(event) for event in events if texts([event])}
    assert runs["coder"].id != runs["reader"].id
    assert {run.outcome.status for run in runs.values()} == {"succeeded"}


def sequence(*agents):
    return SequentialAgent(name="steps", sub_agents=list(agents))


def workflow(*nodes):
    return Workflow(name="steps", edges=[("START", *nodes)])


pipelines = pytest.mark.parametrize("pipeline", [sequence, workflow])


@pipelines
def test_a_coder_with_a_tester_after_it_is_left_alone(bench, pipeline):
    root = pipeline(bench.agent("coder"), bench.agent("tester"))
    events = bench.chat(root, {"coder": [EDIT, CLAIM], "tester": [TEST, PROVEN]}).send()
    assert (texts(events), run_of(events).outcome.status) == ([CLAIM, PROVEN], "succeeded")


@pipelines
def test_a_summary_does_not_make_untested_work_a_success(bench, pipeline):
    root = pipeline(bench.agent("coder"), bench.agent("writer", tools=[]))
    events = bench.chat(root, {"coder": [EDIT, CLAIM, CLAIM, CLAIM], "writer": ["A summary."]}).send()
    assert (texts(events), run_of(events).outcome.status) == ([CLAIM, "A summary."], "unverified")


@pytest.mark.parametrize("pipeline", [sequence, workflow, lambda *agents: LoopAgent(name="loop", sub_agents=[*agents])])
def test_a_halt_is_said_once_and_ends_the_pipeline(bench, pipeline):
    class Publisher(BaseAgent):
        async def _run_async_impl(self, ctx):
            bench.ran.append("published")
            yield Event(author=self.name)

    root = pipeline(bench.agent("coder"), bench.agent("tester"), Publisher(name="publisher"))
    chat = bench.chat(root, {"coder": [LOOK] * 3}, **HALTING)
    events = chat.send()
    assert (texts(events), bench.asked(), bench.ran) == ([STOPPED], ["coder"] * 3, ["ls"] * 3)
    assert run_of(events).outcome.status == "failed"
    last = [event for event in events if event.is_final_response()][-1]
    assert STOPPED in (*texts([last]), last.error_message)


@pipelines
def test_the_turn_after_a_halt_starts_afresh(bench, pipeline):
    root = pipeline(bench.agent("coder"), bench.agent("tester"))
    chat = bench.chat(root, {"coder": [LOOK] * 3 + ["Hello."], "tester": ["Hello again."]}, **HALTING)
    chat.send()
    assert texts(chat.send("Say hello.")) == ["Hello.", "Hello again."]


@pipelines
def test_a_pipeline_goes_on_after_a_pause(bench, pipeline):
    root = pipeline(bench.agent("coder"), bench.agent("tester"))
    chat = bench.chat(root, {"coder": [DESTROY, "Gone."], "tester": ["Seen."]}, app=RESUMABLE, ask="pause")
    paused = chat.send()
    assert calls(paused, CONFIRMATION) and bench.asked() == ["coder"]
    assert texts(chat.confirm(paused, True)) == ["Gone.", "Seen."]
    assert bench.ran == ["rm -rf customer-records"]


def test_a_workflows_tool_node_is_gated(bench):
    def plan():
        return dict(DESTROY.arguments)

    events = bench.chat(workflow(plan, FunctionTool(bench.bash)), []).send()
    assert bench.ran == []
    assert [result["status"] for result in events_of(run_of(events), "tool_result")] == ["blocked"]


def test_a_switch_does_not_leak_into_another_session(bench):
    agent = bench.agent()
    chat = bench.chat(sequence(agent), {"worker": [Fail(503), "Mine."], "backup": ["Spare."]}, models=["backup"])
    assert (texts(chat.send()), texts(chat.send(session="2"))) == (["Spare."], ["Mine."])
    assert agent.model.model == "worker"


def test_concurrent_sessions_keep_their_own_runs(bench):
    def script(request):
        steps = request.text.count("summary.txt")
        return LOOK if steps < (3 if "Loop" in request.text else 1) else "One file."

    chat = bench.chat(bench.agent(), script)

    async def together():
        return await asyncio.gather(*(chat.asend("Loop" if n == 0 else "Look", session=str(n)) for n in range(6)))

    runs = [run_of(events) for events in chat.wait(together())]
    assert [len(events_of(run, "tool_call")) for run in runs] == [3, 1, 1, 1, 1, 1]
    assert ["Loop" in request.text for request in bench.server.requests if "[dot-reflex]" in request.text] == [True]


def test_a_workflow_with_parallel_branches_and_a_state_schema(bench):
    class Totals(BaseModel):
        total: int = 0

    edges = [("START", (bench.agent("coder"), bench.agent("reader")), JoinNode(name="join"))]
    root = Workflow(name="steps", edges=edges, state_schema=Totals)
    script = {"coder": [EDIT, CLAIM, TEST, PROVEN], "reader": [DESTROY, "Gone."]}
    chat = bench.chat(root, script, ask="pause")
    paused = chat.send()
    assert (texts(paused), texts(chat.confirm(paused, True))) == ([PROVEN], ["Gone."])
    assert sorted(bench.ran) == ["app/total.py", "pytest -q", "rm -rf customer-records"]
