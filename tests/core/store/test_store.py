import hashlib
import json
import os
import shutil
import sqlite3
import stat
from contextlib import closing
from pathlib import Path

import pytest

from dot_reflex._model._errors import StoreError
from dot_reflex._model._settings import Receipts
from dot_reflex._model._verdicts import Question
from dot_reflex._stores import _format
from dot_reflex._stores._database import close_all
from dot_reflex._stores._sqlite import SqliteStore
from stored import CALL, NOTE, RECORDS, TASK

FAR = 2**34


@pytest.fixture
def store():
    store = SqliteStore()
    store.append("run", RECORDS)
    return store


def execute(store, script, *, unguarded=False):
    with closing(sqlite3.connect(store.path)) as connection:
        for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'").fetchall():
            if unguarded:
                connection.execute(f"DROP TRIGGER {name}")
        connection.executescript(script)


def test_receipts_come_back_in_a_chain_that_anyone_can_check(store):
    store.append("other", [NOTE])
    store.append("run", [("note", {"text": "é\U0001f600"})], durable=True)
    receipts, previous = store.receipts("run"), "0" * 64
    assert [(each["kind"], each["body"]) for each in receipts[:-1]] == RECORDS
    for seq, receipt in enumerate(receipts):
        assert (receipt["version"], receipt["seq"], receipt["previous"]) == (1, seq, previous)
        fields = [receipt[key] for key in ("version", "run", "seq", "time", "kind", "body", "previous")]
        previous = hashlib.sha256(json.dumps(fields, separators=(",", ":")).encode()).hexdigest()
        assert receipt["hash"] == previous
    assert store.verify() == {"run": None, "other": None}


def test_runs_are_summed_up(store):
    (run,) = store.runs()
    assert (run.id, run.task, run.outcome) == ("run", "PRIVATE task", "unverified")
    assert (run.receipts, run.events, run.decisions, run.interventions) == (6, 3, 1, 1)
    store.append("run", [("event", {"type": "message", "role": "user", "text": "More"})])
    assert [(run.task, run.outcome) for run in store.runs()] == [("PRIVATE task", None)]


def test_reading_creates_nothing(state_home):
    store = SqliteStore()
    assert store.runs() == store.receipts("x") == store.pending() == store.prune() == store.tombstones() == []
    assert (store.load_state("x"), store.answer_to("x"), store.answer("x", True)) == (None, None, False)
    assert not state_home.exists()


@pytest.mark.parametrize("change", ["UPDATE receipts SET body = '{}'", "DELETE FROM receipts", "DELETE FROM runs"])
def test_the_tables_are_append_only(store, change):
    with pytest.raises(sqlite3.IntegrityError, match="append-only"):
        execute(store, change)


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ("UPDATE receipts SET body = '{}' WHERE seq = 2", "receipt 2 was changed"),
        ("UPDATE receipts SET time = time + 1 WHERE seq = 1", "receipt 1 was changed"),
        ("UPDATE receipts SET kind = 'note' WHERE seq = 0", "receipt 0 was changed"),
        ("DELETE FROM receipts WHERE seq = 3", "receipt 3 is missing"),
        ("DELETE FROM receipts WHERE seq > 3", "the last 2 of 6"),
        ("DELETE FROM receipts", "the last 6 of 6"),
        ("DELETE FROM receipts WHERE seq = 5; UPDATE runs SET count = 5", "does not end"),
        ("DELETE FROM runs", "entry is missing"),
    ],
)
def test_tampering_shows(store, change, fault):
    execute(store, change, unguarded=True)
    assert fault in store.verify()["run"]


def test_only_the_owner_can_read(state_home):
    before = os.umask(0)
    try:
        SqliteStore().append("run", [TASK])
    finally:
        os.umask(before)
    modes = [(path.is_dir(), stat.S_IMODE(path.stat().st_mode)) for path in (state_home, *state_home.rglob("*"))]
    assert sorted(modes) == [(False, 0o600)] * 4 + [(True, 0o700)] * 2


def test_metadata_keeps_no_text(state_home):
    store = SqliteStore(Receipts(keep="metadata"))
    store.append(
        "run", [*RECORDS, ("event", {"type": "new", "extra": "PRIVATE", "usage": {"cost": 1, "x": "PRIVATE"}})]
    )
    bodies = [receipt["body"] for receipt in store.receipts("run")]
    assert bodies[1] == {"type": "tool_call", "id": "c1", "tool": "bash"}
    assert bodies[2]["input"] == {"signals": {"unsafe_continuation": ""}}
    assert store.verify() == {"run": None} and store.runs()[0].outcome == "unverified"
    close_all()
    assert not any(b"PRIVATE" in path.read_bytes() for path in state_home.rglob("*") if path.is_file())


def test_keeping_none_leaves_state_and_questions():
    store = SqliteStore(Receipts(keep="none"))
    store.append("run", RECORDS)
    assert not os.path.exists(store.path)
    store.append("run", RECORDS, state="saved")
    store.ask(Question("q", "run", "May it?"), FAR)
    assert (store.runs(), store.receipts("run"), store.load_state("run")) == ([], [], "saved")
    assert store.answer("q", True) and store.answer_to("q")


def test_odd_values_never_break_a_write():
    store, loop, deep = SqliteStore(), [], []
    loop.append(loop)
    for _ in range(5000):
        deep = [deep]
    body = {"type": "task", "text": "\ud800\0", "nan": float("nan"), (1, 2): b"x", "loop": loop, "deep": deep}
    store.append("r\udc80", [("event", body | {"big": 10**5000})], state="\ud800")
    stored = store.receipts("r\udc80")[0]["body"]
    assert (stored["text"], stored["nan"], stored["(1, 2)"], stored["loop"]) == ("\ud800\0", "nan", "x", ["[cycle]"])
    assert store.load_state("r\udc80") == "\ud800" and not any(store.verify().values())


def test_the_first_answer_wins_and_an_expired_question_is_a_no(store):
    question = Question("q", "run", "May it?", "bash", {"command": "make deploy"})
    store.ask(question, FAR)
    store.ask(Question("late", "run", "And this?"), 1)
    assert store.pending() == [question] and store.answer_to("q") is None
    assert (store.answer("q", False), store.answer("q", True)) == (True, False)
    store.ask(question, FAR)
    assert (store.answer("late", True), store.answer("unknown", True)) == (False, False)
    assert (store.answer_to("q"), store.answer_to("late"), store.pending()) == (False, False, [])


def test_an_approval_is_used_once(store):
    for name in ("yes", "no"):
        store.ask(Question(name, "run", "May it?"), FAR)
        store.answer(name, name == "yes")
    assert [store.use_answer(name, True) for name in ("yes", "yes", "no")] == [True, False, False]


def test_a_deleted_store_starts_again(store, state_home):
    shutil.rmtree(state_home)
    store.append("run", [CALL])
    close_all()
    assert [receipt["seq"] for receipt in store.receipts("run")] == [0]


def test_stores_leak_no_descriptors(tmp_path):
    close_all()
    before = len(os.listdir("/dev/fd"))
    stores = [SqliteStore(folder=str(tmp_path / str(number // 100))) for number in range(2000)]
    for store in stores:
        store.append("run", [NOTE])
    assert len(os.listdir("/dev/fd")) - before <= 12


@pytest.fixture
def version_1():
    store = SqliteStore()
    os.makedirs(os.path.dirname(store.path))
    execute(store, (Path(__file__).parent / "version_1.sql").read_text())
    return store


def test_a_store_of_version_1_opens(version_1):
    assert [receipt["kind"] for receipt in version_1.receipts("first")][:3] == ["event", "event", "decision"]
    assert version_1.load_state("first") == '{"saved":"é"}'
    assert [question.tool for question in version_1.pending()] == ["bash"]
    assert [tombstone.run for tombstone in version_1.tombstones()] == ["gone"]
    assert version_1.use_answer("q1", True)
    version_1.append("first", [NOTE])
    assert version_1.verify() == {"first": None}


def test_an_upgraded_store_has_the_tables_of_a_new_one(version_1, tmp_path):
    def tables(store):
        store.append("run", [NOTE])
        with closing(sqlite3.connect(store.path)) as connection:
            rows = connection.execute("SELECT name, sql FROM sqlite_master")
            return {name: (sql or "").split() for name, sql in rows}

    assert tables(version_1) == tables(SqliteStore(folder=str(tmp_path)))


def test_a_migration_is_all_or_nothing(version_1, monkeypatch):
    released = _format.MIGRATIONS
    monkeypatch.setattr(_format, "MIGRATIONS", [*released, ("CREATE TABLE more (a)", "NONSENSE")])
    with pytest.raises(StoreError):
        version_1.runs()
    monkeypatch.setattr(_format, "MIGRATIONS", [*released, ("CREATE TABLE more (a)",)])
    assert version_1.verify() == {"first": None}
    close_all()
    monkeypatch.setattr(_format, "MIGRATIONS", released)
    with pytest.raises(StoreError, match="upgrade dot-reflex"):
        version_1.runs()
