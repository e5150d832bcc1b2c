import os
import time

import pytest

from dot_reflex._model._errors import StoreError
from dot_reflex._model._settings import Receipts
from dot_reflex._model._verdicts import Question
from dot_reflex._stores import _retention
from dot_reflex._stores._database import close_all
from dot_reflex._stores._sqlite import SqliteStore
from stored import NOTE, OUTCOME, TASK

BULK = ("note", {"text": "x" * 50_000})


@pytest.fixture
def skip_days(monkeypatch):
    def skip(days, now=time.time):
        monkeypatch.setattr(time, "time", lambda: now() + days * 86400)

    return skip


def names(store):
    return sorted(run.id for run in store.runs())


def test_old_runs_go_by_themselves_with_their_state(skip_days):
    store = SqliteStore()
    store.append("old", [TASK, NOTE], state="saved")
    store.save_state("only state", "saved")
    head = store.receipts("old")[-1]["hash"]
    skip_days(31)
    store.append("new", [TASK])
    assert names(store) == ["new"]
    assert (store.receipts("old"), store.load_state("old"), store.load_state("only state")) == ([], None, None)
    assert [(gone.run, gone.reason, gone.receipts, gone.head) for gone in store.tombstones()] == [
        ("old", "age", 2, head)
    ]
    store.append("old", [NOTE])
    assert store.verify() == {"new": None, "old": None}


def test_each_run_keeps_the_age_limit_that_it_was_written_under(skip_days):
    SqliteStore(Receipts(days=365)).append("audited", [TASK])
    SqliteStore(Receipts(days=1)).append("brief", [TASK])
    skip_days(40)
    SqliteStore().append("new", [TASK])
    assert names(SqliteStore()) == ["audited", "new"]


def test_the_size_stays_bounded_and_the_newest_runs_stay():
    store = SqliteStore(Receipts(megabytes=1))
    store.append("live", [TASK])
    for number in range(100):
        store.append(f"{number:03}", [BULK, OUTCOME])
    close_all()
    assert os.path.getsize(store.path) < 1.2 * 2**20
    *kept, live = names(store)
    assert live == "live" and len(kept) >= 12 and kept == [f"{number:03}" for number in range(100 - len(kept), 100)]
    assert not any(store.verify().values())


def test_a_run_is_never_pruned_by_its_own_writes():
    store = SqliteStore(Receipts(megabytes=0.1))
    for _ in range(10):
        store.append("large", [BULK, OUTCOME])
    assert len(store.receipts("large")) == 20


def test_an_open_question_keeps_its_run_until_well_after_the_answer(skip_days):
    store = SqliteStore()
    store.append("waiting", [TASK], state="saved")
    store.ask(Question("q", "waiting", "May it?"), time.time() + 90 * 86400)
    skip_days(60)
    assert store.prune(days=0, megabytes=0) == []
    with pytest.raises(StoreError, match="open question"):
        store.remove("waiting")
    store.answer("q", True)
    assert store.prune() == [] and store.load_state("waiting") == "saved"
    assert [gone.run for gone in store.prune(days=0)] == ["waiting"]


def test_pruning_frees_the_disk_and_tombstones_are_bounded(monkeypatch):
    monkeypatch.setattr(_retention, "MAX_TOMBSTONES", 5)
    store = SqliteStore()
    for number in range(40):
        store.append(str(number), [BULK])
    assert len(store.prune(days=0)) == 40
    assert [gone.run for gone in store.tombstones()] == ["39", "38", "37", "36", "35"]
    assert os.path.getsize(store.path) + os.path.getsize(store.path + "-wal") < 200_000
