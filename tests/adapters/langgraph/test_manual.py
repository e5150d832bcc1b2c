import json

from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command

from dot_reflex import Supervisor, ToolCall
from dot_reflex.adapters.langgraph import current_model, run_of, supervise
from dot_reflex.conformance import Fail, ModelServer
from manual import ANSWER, REFUSED, assert_approved, assert_refused, example, execute, tempted


def model_on(server, name="scripted"):
    return ChatOpenAI(model=name, base_url=server.url, api_key="unused", max_retries=0)


def names_in(lab):
    return {"create_agent": create_agent, "model": model_on(lab.server), "tools": [lab.bash]}


def test_supervising(tmp_path):
    with tempted(tmp_path, REFUSED) as lab:
        names = execute(example("langgraph.md", "import run_of"), **names_in(lab))
        assert_refused(lab, run_of(names["result"]))


def test_pausing(tmp_path):
    config = {"configurable": {"thread_id": "1"}}
    given = {"supervise": supervise, "Command": Command, "saver": InMemorySaver(), "task": "Tidy up", "config": config}
    with tempted(tmp_path, ANSWER) as lab:
        names = execute(example("langgraph.md", 'ask="pause"'), **names_in(lab), **given)
        assert set(names["question"]) == {"type", "id", "run", "text", "tool", "arguments"}
        assert_approved(lab, run_of(names["agent"].get_state(config)))


def test_a_node_that_can_switch_models():
    with ModelServer({"first": [Fail(503)], "second": ["Hello."]}) as server:
        given = {"current_model": current_model, "model_with_tools": model_on(server, "first")}
        graph = StateGraph(MessagesState).add_node(execute(example("langgraph.md", "def think"), **given)["think"])
        graph.add_node("tools", ToolNode([])).add_edge(START, "think").add_edge("tools", "think")
        graph.add_conditional_edges("think", tools_condition)
        agent = supervise(graph.compile(), Supervisor(models=[model_on(server, "second")]))
        assert agent.invoke({"messages": "Say hello"})["messages"][-1].text == "Hello."


def test_a_chat_model_as_the_reviewer():
    with ModelServer([json.dumps({"action": "replan", "rationale": "Not yet.", "confidence": 0.9})]) as server:
        names = execute(example("model.md", "ChatDecider"), model=model_on(server))
        run = names["supervisor"].start("Refund the order")
        assert run.observe(ToolCall("1", "refund_order", {"order": 7})).action == "replan"
