"""LangGraph's private names, taken away."""

import pytest
from langgraph.prebuilt import ToolNode

from dot_reflex import ReflexError, Supervisor
from dot_reflex.adapters.langgraph import _private, run_of, supervise


def test_without_a_way_into_a_built_agent_calls_are_held_and_answers_sent_back(lab, monkeypatch):
    monkeypatch.setitem(_private._MODEL_CALLS, "func", "renamed")
    with pytest.warns(UserWarning, match="no renamed, so models cannot be switched.*ReflexMiddleware"):
        agent = supervise(lab.agent())
    lab.server.load([lab.destroy, lab.edit, "Done, and the tests pass.", lab.test, "Fixed, and the tests pass."])
    result = lab.run(agent)
    assert "rm -rf customer-records" not in lab.ran
    assert (result["messages"][-1].text, run_of(result).outcome.status) == ("Fixed, and the tests pass.", "succeeded")
    assert "Done, and" not in str(result["messages"])


def test_without_the_scratchpad_a_call_that_would_pause_is_refused(lab, monkeypatch):
    monkeypatch.setattr(_private, "_SCRATCHPAD", "renamed")
    lab.server.load([lab.destroy, "I left them."])
    with pytest.warns(UserWarning, match="cannot pause"):
        result = lab.run(supervise(lab.agent(), Supervisor(ask="pause")))
    assert (lab.ran, result["messages"][-1].text) == ([], "I left them.")


def test_without_the_tool_hooks_calls_could_not_be_held_so_supervise_fails(lab):
    node = ToolNode(lab.tools)
    del node._wrap_tool_call
    with pytest.raises(ReflexError, match="_wrap_tool_call"):
        supervise(lab.builder(tools=node))
