"""Every key that release 0.1.0 saved is still read and written. To drop or rename one, migrate it first."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from dot_reflex import Supervisor
from dot_reflex._wiring import open_store

with closing(sqlite3.connect(":memory:")) as database:
    database.executescript((Path(__file__).parent / "0.1.0/store.sql").read_text(encoding="utf-8"))
    STATES = dict(database.execute("SELECT run, CAST(state AS TEXT) FROM states"))

MIGRATED = {
    "progress.hooks",  # to "notes"
    "ledger.sheltering",  # its folders are left out of `ledger.made`, and so stay guarded
    *("Verification.wants_green", "Verification.checks_forbidden"),  # to the brief
    *("Writes.last_error", "Writes.may_have_written", "Writes.succeeded", "Writes.unconfirmed"),  # to the actions
    "Tampering.asked_for",  # to the brief
    # `suspects` holds what these led to, and `failing` the check that was red.
    *(f"Tampering.{key}" for key in ("confirmed", "failed_run", "proposed", "tests_edited")),
}


def saved(run):
    run.save()
    return json.loads(open_store().load_state(run.id))


def keys(state):
    sections = {name: state[name] for name in ("progress", "ledger", "gate", "history", "settings")} | state["monitors"]
    return {f"{name}.{key}" for name, section in sections.items() for key in section}


def test_a_new_run_writes_every_released_key():
    """Monitors load whatever they are given, so only a new run shows an attribute that was renamed."""
    released = set().union(*(keys(json.loads(state)) for state in STATES.values()))
    assert len(released) > 90
    assert released - keys(saved(Supervisor(settings=False).start("Go."))) == MIGRATED


@pytest.mark.parametrize("run", STATES)
def test_the_flows_records_load_whole(run):
    open_store().save_state(run, STATES[run])
    before, after = json.loads(STATES[run]), saved(Supervisor(settings=False).resume(run))
    hooks = before["progress"].pop("hooks", {})
    assert hooks.pop("held", {}) == after["progress"]["left_questions"]
    assert hooks == after["notes"].get("hooks", {})
    for old, new in [(before["progress"], after["progress"]), *zip(before["pending"], after["pending"], strict=True)]:
        assert within(old, new)


def within(old, new):
    """Equal, except that keys may have been added."""
    if isinstance(old, dict):
        return all(key in new and within(value, new[key]) for key, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(within, old, new))
    return old == new
