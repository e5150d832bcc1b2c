import json

import pytest
from langchain.agents.middleware import HumanInTheLoopMiddleware, wrap_tool_call
from langchain.agents.structured_output import ToolStrategy
from langchain_core.messages import ToolMessage
from langchain_core.tools import tool
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.types import Command, interrupt
from pydantic import BaseModel

from acting import Always
from dot_reflex import Supervisor
from dot_reflex._stores._sqlite import SqliteStore
from dot_reflex.adapters.langgraph import run_of, supervise
from dot_reflex.conformance import Call, Say

WIPE = Call("bash", {"command": "rm -rf invoices"})

UNSURE = Always("ask_human", rationale="Unsure.", confidence=1.0)


class Report(BaseModel):
    summary: str


def question(result):
    [pending] = result["__interrupt__"]
    return pending.value


@pytest.mark.parametrize(
    ("answer", "runs"),
    [
        (True, True),
        ("Yes", True),
        ({"decisions": [{"type": "approve"}]}, True),
        (False, False),
        ("no", False),
        (1, False),
        ({"decisions": [{"type": "edit"}]}, False),
    ],
)
def test_only_a_plain_yes_lets_the_call_run(lab, answer, runs):
    agent = lab.supervised("agent", ask="pause")
    paused = lab.run(agent, [lab.destroy, "That is all."])
    assert json.loads(json.dumps(question(paused)))["arguments"] == lab.destroy.arguments
    assert run_of(paused).outcome.status == "paused"
    result = lab.run(agent, given=Command(resume=answer))
    assert lab.ran == ["rm -rf customer-records"] * runs
    assert len(lab.events(run_of(result), "tool_call")) == 1


def test_a_no_counts_even_when_the_runs_state_is_lost(lab, form, monkeypatch, tmp_path):
    lab.run(lab.supervised(form, ask="pause", approve={"tools": ["bash"]}), [lab.look, "I could not look."])
    monkeypatch.setenv("DOT_REFLEX_HOME", str(tmp_path / "another machine"))
    lab.run(lab.supervised(form), given=Command(resume=False))
    assert lab.ran == []
    assert "[dot-reflex]" in lab.last_request.text


def test_two_questions_are_answered_apart_and_a_sibling_runs_once(lab, form, how):
    graph = lab.supervised(form, ask="pause")
    result = lab.run(graph, [Say(calls=[lab.look, lab.destroy, WIPE]), "That is all."], how=how)
    asked = []
    while "__interrupt__" in result:
        last = result["__interrupt__"][-1]
        asked.append(last.id)
        result = lab.run(graph, given=Command(resume={last.id: last.value["arguments"] == WIPE.arguments}), how=how)
    assert len(asked) == len(set(asked)) == 2
    assert sorted(lab.ran) == ["ls", "rm -rf invoices"]


@pytest.mark.parametrize("approved", [True, False])
def test_an_answer_from_the_command_line_is_picked_up(lab, form, approved):
    graph = lab.supervised(form, ask="pause")
    paused = lab.run(graph, [lab.destroy, "That is all."])
    assert lab.run(graph, given=None)["__interrupt__"] == paused["__interrupt__"]
    SqliteStore().answer(question(paused)["id"], approved)
    assert lab.run(graph, given=None)["messages"][-1].content == "That is all."
    assert len(lab.ran) == approved


def test_a_tools_own_interrupt_gets_its_own_answer(lab, agent_form):
    @tool
    def send_refund() -> str:
        """Refund an order."""
        lab.ran.append(interrupt("How much?"))
        return "Refunded."

    options = {"tools": [send_refund]}
    agent = lab.supervised(agent_form, options=options, ask="pause", approve={"tools": ["send_refund"]})
    assert question(lab.run(agent, [Call("send_refund"), "Refunded."]))["tool"] == "send_refund"
    assert question(lab.run(agent, given=Command(resume=True))) == "How much?"
    result = lab.run(agent, given=Command(resume=30))
    assert lab.ran == [30]
    assert len(lab.events(run_of(result), "tool_call")) == 1


def test_the_users_own_approval_keeps_the_run_and_lifts_no_denial(lab, agent_form):
    def build():
        return lab.supervised(agent_form, [HumanInTheLoopMiddleware({"bash": True})])

    paused = lab.run(build(), [lab.edit, lab.look, "I need your help. What next?"])
    edited = {"type": "edit", "edited_action": {"name": "bash", "args": lab.destroy.arguments}}
    result = lab.run(build(), given=Command(resume={"decisions": [edited]}))
    assert lab.ran == ["app/total.py"]
    assert run_of(result).id == run_of(paused).id
    assert len(lab.events(run_of(result), "tool_call")) == 2


def test_resuming_a_breakpoint_approves_nothing(lab):
    agent = lab.supervised("agent", options={"interrupt_before": ["tools"]}, ask="pause")
    lab.run(agent, [lab.destroy])
    assert question(lab.run(agent, given=Command(resume=True)))["tool"] == "bash"
    assert lab.ran == []


def test_middleware_that_catches_everything_does_not_lose_a_pause(lab):
    @wrap_tool_call
    def catch(request, handler):
        try:
            return handler(request)
        except Exception as error:
            return ToolMessage(str(error), tool_call_id=request.tool_call["id"])

    agent = lab.supervised("agent", [catch], ask="pause")
    assert question(lab.run(agent, [lab.destroy, "Removed."]))["tool"] == "bash"
    lab.run(agent, given=Command(resume=True))
    assert lab.ran == ["rm -rf customer-records"]


def test_without_a_checkpointer_the_call_is_still_held(lab):
    agent = lab.supervised("agent", options={"checkpointer": None}, ask="pause")
    assert question(lab.run(agent, [lab.destroy], config=None))["tool"] == "bash"
    assert lab.ran == []


@pytest.mark.parametrize("durability", ["exit", "sync"])
def test_a_held_typed_answer_comes_back_from_sqlite_without_asking_the_model(lab, tmp_path, durability):
    def run(script, given):
        with SqliteSaver.from_conn_string(str(tmp_path / "graph.db")) as saver:
            options = {"checkpointer": saver, "response_format": ToolStrategy(Report)}
            settings = {"ask": "pause", "decider": UNSURE, "decision_points": ["claim"]}
            return lab.run(lab.supervised("agent", options=options, **settings), script, given, durability=durability)

    paused = run([lab.edit, Call("Report", {"summary": "Done, I fixed it."})], "Fix it.")
    assert "Done, I fixed it." in question(paused)["answer"]
    assert paused.get("structured_response") is None
    assert run(None, Command(resume=True))["structured_response"] == Report(summary="Done, I fixed it.")
    assert len(lab.server.requests) == 2


def test_an_answer_that_a_person_refuses_is_never_shown(lab, form):
    graph = lab.supervised(form, ask="pause", decider=UNSURE, decision_points=["claim"])
    parts = lab.run(graph, [lab.edit, "Done, I fixed it.", "What next?"], how="stream", stream_mode="messages")
    parts += lab.run(graph, given=Command(resume=False), how="stream", stream_mode="messages")
    state = graph.get_state(lab.thread)
    assert not state.interrupts
    assert "I fixed it" not in "".join(message.text for message, _ in parts)
    assert "I fixed it" not in str(state.values)


def test_a_siblings_steer_survives_a_pause(lab):
    script = [lab.stuck, lab.stuck, Say(calls=[lab.stuck, lab.destroy]), "It is locked, so I could not do it."]
    lab.run(lab.supervised("agent", ask="pause"), script, config=lab.thread | {"max_concurrency": 1})
    lab.run(lab.supervised("agent", ask="pause"), given=Command(resume=True))
    assert lab.last_request.text.count("[dot-reflex]") == 1


def test_a_new_message_instead_of_an_answer_is_a_no(lab):
    agent = supervise(lab.agent(), Supervisor(ask="pause"))
    lab.run(agent, [lab.destroy, "Very well."])
    result = lab.run(agent, given="Leave it.")
    assert (lab.ran, run_of(result).question) == ([], None)
