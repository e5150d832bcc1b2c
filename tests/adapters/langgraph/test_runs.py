import asyncio

import pytest
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.tools import tool
from langgraph.errors import GraphRecursionError
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolRuntime
from langgraph.types import Command

from dot_reflex import Completion, InputError, Run, Supervisor
from dot_reflex._model._settings import Checkpoints
from dot_reflex._workspace import Workspace
from dot_reflex.adapters.langgraph import ReflexMiddleware, run_of, supervise
from dot_reflex.conformance import Call, Fail


def looks_then_answers(request):
    return "Here." if request.body["messages"][-1]["role"] == "tool" else Call("bash", {"command": "ls"}, "same")


def test_concurrent_runs_stay_apart(lab, form):
    graph, numbers = lab.supervised(form), range(6)
    lab.server.load(looks_then_answers)
    inputs = [{"messages": [("user", f"Task {number}")]} for number in numbers]
    threads = [[{"configurable": {"thread_id": f"{kind}{number}"}} for number in numbers] for kind in "ab"]
    results = graph.batch(inputs, threads[0]) + lab.wait(graph.abatch(inputs, threads[1]))
    runs = [run_of(result) for result in results]
    assert [lab.events(run, "task")[0]["text"] for run in runs] == [f"Task {number}" for number in numbers] * 2
    assert {(len(lab.events(run, "tool_result")), run.outcome.status) for run in runs} == {(1, "succeeded")}


def test_a_history_passed_by_hand_is_one_run_until_it_forks(lab):
    agent = supervise(lab.agent(checkpointer=None))
    first = lab.run(agent, looks_then_answers, config=None)
    inputs = [{"messages": [*first["messages"], HumanMessage(f"Branch {number}")]} for number in range(4)]
    runs = [run_of(result) for result in agent.batch(inputs)]
    assert len({run.id for run in runs}) == 4
    assert run_of(first).id in {run.id for run in runs}


def test_a_chat_goes_back_and_forth_between_two_servers(lab):
    servers = [lab.supervised("agent"), lab.supervised("middleware")]
    results = [lab.run(servers[turn % 2], [lab.look, f"Answer {turn}."], f"Question {turn}") for turn in range(4)]
    assert len({run_of(result).id for result in results}) == 1
    assert len(lab.events(run_of(results[-1]), "completion")) == 4


def test_a_message_after_a_run_that_was_cut_short_opens_a_turn(lab):
    agent = lab.supervised("agent")
    with pytest.raises(GraphRecursionError):
        lab.run(agent, [lab.edit, "Hello."], config=lab.thread | {"recursion_limit": 2})
    run = run_of(lab.run(agent, given="Never mind."))
    assert [message["text"] for message in lab.events(run, "message")] == ["Never mind."]
    assert len(lab.events(run, "tool_result")) == 1


def test_a_graph_that_ends_on_its_tools_is_saved_with_the_result(lab, form, how, monkeypatch):
    saves, save = [], Run.save
    monkeypatch.setattr(Run, "save", lambda run: saves.append(run.id) or save(run))
    script = [Call("write_file", {"path": f"app/{number}.py", "content": "x = 1"}) for number in range(5)]
    with pytest.raises(GraphRecursionError):
        lab.run(lab.supervised(form), script, config=lab.thread | {"recursion_limit": 10}, how=how)
    assert len(saves) == 2  # after the first request, and after the first result
    elsewhere = Supervisor(settings=False).resume(saves[0])
    elsewhere.observe(Completion("I could not finish."))
    assert elsewhere.outcome.writes == tuple(f"wrote app/{number}.py" for number in range(5))


def test_a_cancelled_run_is_saved_and_can_go_on(lab):
    async def cancel():
        started = asyncio.Event()

        @tool
        async def wait() -> str:
            """Wait."""
            started.set()
            await asyncio.Event().wait()

        agent = supervise(lab.agent(tools=[wait]))
        task = asyncio.ensure_future(agent.ainvoke({"messages": "Wait."}, lab.thread))
        await started.wait()
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)
        return run_of(await agent.aget_state(lab.thread)).id

    lab.server.load([Call("wait"), "Hello."])
    run_id = lab.wait(cancel())
    assert run_of(lab.run(supervise(lab.agent()), given="Never mind.")).id == run_id


def test_a_run_holds_the_workspace_while_its_model_thinks(lab, tmp_path):
    (folder := tmp_path / "project").mkdir()
    agent, other = lab.supervised("agent", workspace=str(folder)), Workspace(str(folder), "other", Checkpoints())
    other.checkpoint("start")
    other.begin_call("edit")
    (folder / "theirs.py").write_text("TOTAL = 1")
    other.end_call("edit")
    lines, obstacles = [lab.edit, lab.test, "The tests pass."], []

    def script(request):
        obstacles.append(other.obstacle())
        return lines.pop(0)

    lab.run(agent, script)
    assert obstacles[-1] is not None
    assert other.obstacle() is None


def test_a_store_that_fails_does_not_end_a_healthy_run(lab, form, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("DOT_REFLEX_HOME", str(tmp_path / "file" / "home"))
    result = lab.run(lab.supervised(form), [lab.edit, "Done, I fixed it.", lab.test, "The tests pass."])
    assert (result["messages"][-1].content, run_of(result).outcome.status) == ("The tests pass.", "succeeded")


def test_run_of_takes_each_native_result(lab):
    agent = lab.supervised("agent")
    [*_, (chunk, _)] = lab.run(agent, ["Hello.", "Again.", Fail(400)], how="stream", stream_mode="messages")
    output = lab.run(agent, version="v2")
    natives = [chunk, output, output.value, output.value["messages"], agent.get_state(lab.thread)]
    with pytest.raises(Exception, match="400") as raised:
        lab.run(agent)
    assert len({run_of(native).id for native in [*natives, raised.value]}) == 1


def test_run_of_refuses_what_was_not_supervised(lab):
    lab.run(lab.supervised("agent"), ["Hello.", "Again."])
    for result in (lab.run(lab.agent()), None, "text", {}, [1], {"messages": 3}, ValueError()):
        with pytest.raises(InputError, match="did not come from a supervised agent"):
            run_of(result)


@pytest.mark.parametrize("stamp", [{"version": 2}, {"version": 1}, "text"])
def test_a_stamp_that_cannot_be_read_is_a_clear_error(lab, stamp):
    history = [AIMessage("Hello.", response_metadata={"dot_reflex": stamp}), HumanMessage("Hi.")]
    with pytest.raises(InputError, match="newer dot-reflex"):
        lab.run(lab.supervised("agent"), given={"messages": history})


def test_supervising_twice_observes_once(lab, form):
    run = run_of(lab.run(supervise(lab.supervised(form)), [lab.look, "Here."]))
    assert [len(lab.events(run, kind)) for kind in ("task", "tool_call", "tool_result", "completion")] == [1] * 4


def test_a_second_supervisor_replaces_the_first_and_the_original_is_untouched(lab):
    bare = lab.agent(checkpointer=None)
    first = supervise(bare)
    for agent in (supervise(first, Supervisor(deny={"commands": ["ls"]})), first):
        lab.run(agent, [lab.look, "I could not."], config=None)
    lab.run(bare, [lab.destroy, "Gone."], config=None)
    assert lab.ran == ["ls", "rm -rf customer-records"]


def test_a_second_supervisor_beside_the_middleware_warns(lab):
    agent = supervise(lab.agent(middleware=[ReflexMiddleware()]), Supervisor(mode="observe"))
    with pytest.warns(UserWarning, match="supervised twice"):
        lab.run(agent, ["Hello."])


@pytest.mark.parametrize("shares_history", [False, True])
def test_a_sub_agent_is_a_child_run_whose_pause_surfaces_in_the_parent(lab, shares_history):
    supervisor, results = Supervisor(ask="pause"), []
    helper = supervise(lab.agent(model=lab.model("helper"), checkpointer=None), supervisor)

    @tool
    def delegate(runtime: ToolRuntime) -> str:
        """Hand the work to a helper."""
        history = runtime.state["messages"] if shares_history else []
        results.append(helper.invoke({"messages": [*history, HumanMessage("Clean up.")]}))
        return results[-1]["messages"][-1].content

    lead = supervise(lab.agent(tools=[delegate]), supervisor)
    paused = lab.run(lead, {"primary": [Call("delegate"), "All clean."], "helper": [lab.destroy, "Removed."]})
    assert paused["__interrupt__"][0].value["tool"] == "bash"
    parent = run_of(lab.run(lead, given=Command(resume=True)))
    assert lab.ran == ["rm -rf customer-records"]
    assert lab.events(run_of(results[0]), "task")[0]["parent"] == parent.id
    assert [call["tool"] for call in lab.events(parent, "tool_call")] == ["delegate"]


def team(lab, prepare):
    @tool
    def transfer(runtime: ToolRuntime) -> Command:
        """Hand over to the tester."""
        messages = [*runtime.state["messages"], ToolMessage("Transferred.", tool_call_id=runtime.tool_call_id)]
        return Command(goto="tester", graph=Command.PARENT, update={"messages": messages})

    coder = lab.agent(name="coder", tools=[*lab.tools, transfer], checkpointer=None)
    tester = lab.agent(name="tester", checkpointer=None)
    builder = StateGraph(MessagesState).add_node(prepare(coder), destinations=("tester",)).add_node(prepare(tester))
    return builder.add_edge(START, "coder").compile(checkpointer=lab.saver)


@pytest.mark.parametrize("each", [False, True])
def test_a_handoff_stays_in_the_run(lab, each, how):
    graph = team(lab, supervise) if each else supervise(team(lab, lambda agent: agent))
    run = run_of(lab.run(graph, [lab.edit, Call("transfer"), "Done, I fixed it.", lab.test, "Tests pass."], how=how))
    assert [result["agent"] for result in lab.events(run, "tool_result")] == ["coder", "coder", "tester"]
    assert run.outcome.answer == "Tests pass."


def test_an_agent_with_a_supervisor_of_its_own_keeps_it_in_a_team(lab):
    strict = Supervisor(deny={"commands": ["ls"]})
    graph = team(lab, lambda agent: supervise(agent, strict) if agent.name == "tester" else agent)
    lab.run(supervise(graph, Supervisor()), [lab.look, Call("transfer"), lab.look, "I could not."])
    assert lab.ran == ["ls"]


def test_a_second_supervisor_for_a_team_reaches_its_agents(lab):
    graph = supervise(team(lab, lambda agent: agent), Supervisor())
    lab.run(supervise(graph, Supervisor(deny={"commands": ["ls"]})), [lab.look, "I could not."])
    assert lab.ran == []
