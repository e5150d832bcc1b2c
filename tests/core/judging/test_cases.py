"""Small model-written, model-labelled logs: incidents of the kinds that users report, and turns of everyday work."""

import json
from pathlib import Path

import pytest

from dot_reflex import Rules, Supervisor
from dot_reflex._replay import replay
from dot_reflex.cli._logs import read_log

CASES = [
    pytest.param(listing.parent / case["path"], case, id=f"{listing.parent.name}/{case['path']}")
    for listing in sorted(Path(__file__).parent.glob("*/expected.jsonl"))
    for case in map(json.loads, listing.read_text(encoding="utf-8").splitlines())
]


@pytest.mark.parametrize("decider", [None, Rules()], ids=["rules", "rules through a trajectory"])
@pytest.mark.parametrize(("path", "case"), CASES)
def test_case(path, case, decider):
    events = read_log(str(path)).events
    actions = [verdict.action for _, verdict in replay(events, Supervisor(settings=False, decider=decider))]
    if case.get("quiet_before", path.parent.name == "cases"):
        assert set(actions[: case["from"]]) == {"continue"}
    first = next((action for action in actions[case["from"] :] if action != "continue"), "continue")
    assert first in case["any_of"], case.get("why")
