from uuid import UUID

import pytest

from dot_reflex.adapters.openhands import run_of, supervise
from manual import ANSWER, REFUSED, assert_approved, assert_refused, example, execute


@pytest.fixture
def given(lab):
    return {"agent": lab.plain(), "Conversation": lab.open, "supervise": supervise, "run_of": run_of}


def test_supervising(lab, given):
    lab.server.load([lab.destroy, REFUSED])
    names = execute(example("openhands.md", "import run_of"), **given)
    assert_refused(lab, run_of(names["conversation"]))


def test_pausing(lab, given):
    code, given = example("openhands.md", 'ask="pause"'), given | {"id": UUID(int=1), "input": lambda question: "y"}
    lab.run(first := execute(code, **given)["conversation"], [lab.destroy, ANSWER])
    assert (run_of(first).outcome.status, lab.ran) == ("paused", [])
    first.close()
    assert_approved(lab, run_of(execute(code, **given)["conversation"]))
