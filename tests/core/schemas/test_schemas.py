import json
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from dot_reflex._model._contracts import Decision, Trajectory, invalid_decision
from dot_reflex._model._event_log import EVENT_TYPES, _fields, parse_event
from dot_reflex._model._settings import Receipts
from dot_reflex._stores._sqlite import SqliteStore
from stored import RECORDS

ROOT = Path(__file__).parents[3]
PROBES = [None, True, -1, 1, 2, 0.5, "", "user", "ok", "read", "passed", "verify", [], ["verify"], ["a", "a"], [1], {}]
PROBES += [{"cost": "a"}, {"input_tokens": 1, "output_tokens": 2}, "x" * 9000]
TRAJECTORY = {
    "task_summary": "Fix it",
    "execution_history": [{"step": 0, "actor": "agent", "action": "pytest", "result": "", "more": 1}],
    "tool_results": [{"tool": "bash", "status": "ok", "summary": ""}],
    "current_state": "Testing",
    "detected_failure_signals": [],
}
DECISION = {"action": "verify", "rationale": "", "confidence": 1, "recovery_instructions": None, "parse_valid": True}


def validator(name):
    schema = json.loads((ROOT / "schemas" / f"{name}.schema.json").read_text())
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema)


def accepts(read, data):
    try:
        read(data)
    except ValueError:
        return False
    return True


def assert_agree(name, read, sample, keys):
    schema = validator(name)
    assert schema.is_valid(sample) and accepts(read, sample)
    for key in [*keys, "unknown"]:
        without = {other: value for other, value in sample.items() if other != key}
        for data in (without, *(without | {key: probe} for probe in PROBES)):
            if data.get("version") is not True:  # to Python, True is 1
                assert schema.is_valid(data) == accepts(read, data), (key, data.get(key))


def test_the_files_are_what_the_models_generate():
    subprocess.run([sys.executable, ROOT / "scripts" / "schemas", "--check"], check=True)


def test_trajectories():
    assert_agree("trajectory", Trajectory.model_validate, TRAJECTORY, Trajectory.model_fields)


@pytest.mark.parametrize("sample", [DECISION, invalid_decision("not JSON", "text")])
def test_decisions(sample):
    assert_agree("decision", Decision.model_validate, sample, Decision.model_fields)


@pytest.mark.parametrize("name", EVENT_TYPES)
def test_events(name):
    fields = _fields(name)
    sample = {key: next(filter(rule[1], PROBES)) for key, required, rule in fields if required}
    assert_agree("event", parse_event, {"type": name} | sample, ["type", *(key for key, _, _ in fields)])


@pytest.mark.parametrize("keep", ["full", "metadata"])
def test_receipts(keep):
    store, schema = SqliteStore(Receipts(keep=keep)), validator("receipt")
    store.append("run", RECORDS)
    for receipt in store.receipts("run"):
        schema.validate(receipt)
        assert not schema.is_valid(receipt | {"hash": "abc"})
        assert schema.is_valid(receipt | {"body": {}}) == (receipt["kind"] == "note")


def test_the_installed_package_has_the_files():
    installed = {file.name: file.read_bytes() for file in (files("dot_reflex") / "schemas").iterdir()}
    assert installed == {file.name: file.read_bytes() for file in (ROOT / "schemas").iterdir()}
