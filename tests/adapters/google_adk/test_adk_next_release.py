"""ADK's one private name, taken away."""

import pytest

from adk_chat import CLAIM, DESTROY, EDIT, HALTING, LOOK, STOPPED, texts
from dot_reflex.adapters.google_adk import _private, run_of


@pytest.fixture(autouse=True)
def renamed(monkeypatch):
    monkeypatch.setattr(_private, "_CONTEXT", "_renamed")


def test_calls_are_held_and_the_answer_is_judged(bench):
    with pytest.warns(UserWarning, match="no _renamed in this release, so a run cannot pause"):
        events = bench.chat(bench.agent(), [DESTROY, EDIT, CLAIM], ask="pause").send()
    assert (bench.ran, texts(events), run_of(events).outcome.status) == (["app/total.py"], [CLAIM], "unverified")


@pytest.mark.filterwarnings("ignore:dot-reflex")
def test_a_loop_is_steered_or_halted(bench):
    bench.chat(bench.agent(), [*[LOOK] * 6, "It is there."]).send()
    assert "[dot-reflex]" in bench.server.requests[-1].text
    assert texts(bench.chat(bench.agent(), [LOOK] * 9, **HALTING).send()) == [STOPPED]
