"""Spending as the kit counts it, across a family of runs."""

import pytest

from dot_reflex import Supervisor, ToolCall, ToolResult
from dot_reflex.kit import Adapter, blocking


def opened(**keys):
    adapter = Adapter(Supervisor(settings=False, **keys))
    conversation = blocking(adapter.open(None))
    blocking(conversation.open_turn("Look round."))
    return adapter, conversation


def look(conversation, id):
    return blocking(conversation.observe(ToolCall(id, "search", {"query": id})))


def test_a_grandchild_with_no_limit_is_halted_by_the_one_above_and_is_paid_for_once():
    adapter, parent = opened(limits={"tokens": 100})
    look(parent, "a")
    with parent.calling():
        _, child = opened()
        with child.calling():
            _, grandchild = opened()
    grandchild.spend(90, 0)
    assert look(grandchild, "b").directive == "proceed"
    grandchild.spend(20, 0)
    assert "the run that started this one is at 110" in look(grandchild, "c").rationale
    blocking(adapter.close(parent))  # as at a pause
    parent = blocking(adapter.open(parent.snapshot()))
    look(parent, "a")  # frameworks send the call again
    verdict = blocking(parent.observe(ToolResult("a", "Stopped.")))
    assert verdict.rationale == "The limit on tokens is 100, and the run is at 110."


def test_a_parent_that_only_observes_halts_no_child():
    _, parent = opened(limits={"tokens": 100}, mode="observe")
    with parent.calling():
        _, child = opened()
    child.spend(500, 0)
    assert look(child, "a").directive == "proceed"


def test_a_response_with_no_counts_is_a_warning_only_under_a_limit(recwarn):
    opened()[1].spend(0, None)
    assert not recwarn
    with pytest.warns(UserWarning, match="came with no token counts"):
        opened(limits={"cost": 1})[1].spend(0, None)
