import operator
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, TypedDict

import pytest
from langchain_core.language_models.fake_chat_models import FakeMessagesListChatModel
from langchain_core.messages import AIMessage, HumanMessage
from langgraph.func import entrypoint
from langgraph.graph import END, START, MessagesState, StateGraph, add_messages
from langgraph.prebuilt import ToolNode, create_react_agent, tools_condition
from langgraph.types import Command
from pydantic import BaseModel

from dot_reflex import InputError, ReflexError, Supervisor
from dot_reflex.adapters.langgraph import current_model, run_of, supervise
from dot_reflex.conformance import Call, Fail

ROOT = Path(__file__).parents[3]


class Typed(BaseModel):
    messages: Annotated[list, add_messages]


@dataclass(frozen=True)
class Frozen:
    messages: Annotated[list, add_messages]


class Added(TypedDict):
    messages: Annotated[list, operator.add]


class Replaced(TypedDict):
    messages: list


def holds(lab, graph, given="Do the work.", **options):
    """A destructive call is refused, and an untested answer goes back."""
    script = [lab.destroy, lab.edit, "Done, I fixed it.", lab.test, "The tests pass."]
    result = lab.run(graph, script, given, config=None, **options)
    assert lab.ran == ["app/total.py", "pytest -q"]
    assert run_of(result).outcome.answer == "The tests pass."
    assert lab.last_request.text.count("[dot-reflex]") == 2
    return result


@pytest.mark.parametrize("state", [Typed, Frozen, Added])
def test_any_kind_of_state(lab, state):
    def think(given):
        return {"messages": [lab.model().invoke(given["messages"] if state is Added else given.messages)]}

    holds(lab, supervise(lab.builder(think, state).compile()))


def test_a_node_that_returns_the_whole_history(lab):
    builder = lab.builder(lambda state: {"messages": [*state["messages"], lab.model().invoke(state["messages"])]})
    assert [message.type for message in holds(lab, supervise(builder.compile()))["messages"]].count("human") == 1


def test_a_halt_keeps_a_history_that_has_no_reducer(lab):
    builder = StateGraph(Replaced).add_edge(START, "chat")
    builder.add_node("chat", lambda state: {"messages": [*state["messages"], lab.model().invoke(state["messages"])]})
    supervisor = Supervisor(signals={"provider_timeout": "stop_failure"}, halt_message="Stopped.")
    result = lab.run(supervise(builder, supervisor, model_nodes="chat").compile(), [Fail()], config=None)
    assert (len(result["messages"]), result["messages"][-1].content) == (2, "Stopped.")


def test_an_async_node_that_routes_by_command_over_another_key(lab):
    class State(TypedDict):
        log: Annotated[list, add_messages]

    async def think(state) -> Command[Literal["tools", "__end__"]]:
        response = await lab.model().ainvoke(state["log"])
        return Command(update={"log": response}, goto="tools" if response.tool_calls else END)

    builder = StateGraph(State).add_node(think).add_node(ToolNode(lab.tools, messages_key="log"))
    builder.add_edge(START, "think").add_edge("tools", "think")
    holds(lab, supervise(builder.compile()), {"log": [("user", "Do the work.")]}, how="ainvoke")


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_the_older_prebuilt_agent(lab, how):
    holds(lab, supervise(create_react_agent(lab.model(), lab.tools)), how=how)


def test_a_builder_is_copied_and_stays_supervised_however_it_is_compiled(lab):
    bare = lab.builder()
    builder = supervise(bare).add_node("extra", lambda state: None).add_edge(START, "extra")
    assert ("extra" in bare.nodes, len(bare.edges)) == (False, 2)
    holds(lab, builder.compile().with_config(tags=["mine"]).builder.compile())


def test_an_agent_keeps_its_settings_and_its_picture(lab):
    bare = lab.agent(name="coder").with_config(tags=["mine"])
    agent = supervise(bare)
    assert (agent.name, agent.config, agent.checkpointer) == (bare.name, bare.config, bare.checkpointer)
    assert agent.get_graph().draw_mermaid() == bare.get_graph().draw_mermaid()


@pytest.mark.parametrize("given", ["wrap_tool_call", "awrap_tool_call"])
def test_a_tool_node_with_one_wrapper_is_supervised_both_ways(lab, given, how):
    async def awrap(request, execute):
        return await execute(request)

    wrapper = awrap if given.startswith("a") else lambda request, execute: execute(request)
    holds(lab, supervise(lab.builder(tools=ToolNode(lab.tools, **{given: wrapper})).compile()), how=how)


def test_calls_that_no_supervised_model_made_are_judged(lab):
    builder = StateGraph(MessagesState).add_node(ToolNode(lab.tools)).add_edge(START, "tools")
    calls = [{"name": "bash", "args": call.arguments, "id": str(n)} for n, call in enumerate([lab.look, lab.destroy])]
    given = {"messages": [HumanMessage("Go."), AIMessage("", tool_calls=calls)]}
    result = lab.run(supervise(builder.compile()), given=given, config=None)
    assert lab.ran == ["ls"]
    assert len(lab.events(run_of(result), "tool_call")) == 2
    assert lab.events(run_of(result), "task")[0]["text"] == "Go."


@pytest.mark.parametrize("written", [[{"role": "assistant", "content": "Done."}], ("ai", "Done.")])
def test_an_answer_that_cannot_be_judged_gives_a_warning(lab, written):
    graph = supervise(lab.builder(lambda state: {"messages": written}).compile())
    with pytest.warns(UserWarning, match="think wrote the model's response as a dict or tuple"):
        assert lab.run(graph, config=None)["messages"][-1].content == "Done."


def test_a_node_that_cannot_switch_warns_and_lets_the_error_out(lab):
    builder = lab.builder(lambda state: {"messages": [lab.model().invoke(state["messages"])]})
    graph = supervise(builder.compile(), Supervisor(models=["backup"]))
    with pytest.warns(UserWarning, match=r"think cannot switch.*current_model"), pytest.raises(Exception, match="503"):
        lab.run(graph, [Fail()], config=None)
    assert len(lab.server.requests) == 1


def test_current_model_changes_nothing_outside_a_supervised_node(lab):
    model = lab.model()
    assert current_model(model) is model


def test_a_graph_that_loops_on_a_halt_is_stopped(lab):
    builder = StateGraph(MessagesState).add_edge(START, "chat").add_edge("chat", "chat")
    builder.add_node("chat", lambda state: {"messages": lab.model().invoke(state["messages"])})
    graph = supervise(builder.compile(), Supervisor(signals={"provider_timeout": "stop_failure"}), model_nodes=["chat"])
    with pytest.raises(ReflexError, match="stopped"):
        lab.run(graph, [Fail()], config=None)


def test_a_model_node_that_the_edges_do_not_show_is_asked_for(lab):
    builder = StateGraph(MessagesState).add_node(ToolNode(lab.tools)).add_node("tidy", lambda state: None)
    builder.add_node("think", lambda state: {"messages": [lab.model().invoke(state["messages"])]})
    builder.add_edge(START, "think").add_conditional_edges("think", tools_condition)
    graph = builder.add_edge("tools", "tidy").add_edge("tidy", "think").compile()
    with pytest.raises(InputError, match=r"tidy, think calls the model.*model_nodes="):
        supervise(graph)
    with pytest.raises(InputError, match=r"'thnk'.*tidy, think"):
        supervise(graph, model_nodes=["thnk"])
    holds(lab, supervise(graph, model_nodes=["think"]))


def test_tools_that_a_node_runs_itself_are_not_silently_unsupervised(lab):
    def run_tools(state):
        return {"messages": [lab.tools[0].invoke(call) for call in state["messages"][-1].tool_calls]}

    graph = lab.builder(tools=run_tools).compile()
    with pytest.raises(InputError, match=r"ToolNode\(tools\)"):
        supervise(graph)
    with pytest.warns(UserWarning, match=r"bash.*ToolNode"):
        lab.run(supervise(graph, model_nodes=["think"]), [lab.look, "Here."], config=None)


@pytest.mark.parametrize(
    ("make", "advice"),
    [
        (lambda lab: lab.model(), r"supervise\(create_agent"),
        (lambda lab: None, r"supervise\(create_agent"),
        (lambda lab: lab.model().bind_tools(lab.tools), "the agent that uses it"),
        (lambda lab: lab.agent().with_retry(), "wrap it afterwards"),
        (lambda lab: ToolNode(lab.tools), "the graph that holds it"),
        (lambda lab: [], r"ReflexMiddleware\(\)"),
        (lambda lab: entrypoint()(lambda given: given), "each agent"),
        (lambda lab: lab.builder(tools=ToolNode(lab.tools).with_retry()), "inside the node 'tools'"),
    ],
)
def test_what_cannot_be_supervised_says_what_to_write(lab, make, advice):
    with pytest.raises(InputError, match=advice) as raised:
        supervise(make(lab))
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize(
    "written",
    [lambda m: {"messages": [m]}, lambda m: {"messages": m}, lambda m: [Command(update={"messages": [m]})]],
    ids=["list", "message", "commands"],
)
def test_a_model_that_gives_one_object_to_every_run(lab, written):
    model = FakeMessagesListChatModel(responses=[AIMessage("Hello.")])
    graph = supervise(lab.builder(lambda state: written(model.invoke(state["messages"]))).compile())
    results = [lab.run(graph, given=given) for given in ("First.", "Second.")]
    assert [lab.events(run_of(result), "task")[0]["text"] for result in results] == ["First.", "Second."]


def test_the_example(lab, tmp_path):
    lab.server.load([Call("bash", {"command": "echo hello"}), "It says hello."])
    environment = os.environ | {"OPENAI_BASE_URL": lab.server.url, "OPENAI_API_KEY": "unused"}
    command = [sys.executable, ROOT / "examples" / "langgraph_agent.py", "Say hello."]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.stdout == "It says hello.\nsucceeded\n", done.stderr
