"""An event loop commits for itself only what needs no wait. Either way, `aobserve` stores before it returns."""

import asyncio
import os
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing

import pytest

from dot_reflex import Message, Supervisor, ToolCall
from dot_reflex._host import _mounts
from dot_reflex._host._disk import LocalDisk
from dot_reflex._stores import _log
from dot_reflex._stores._database import close_all
from dot_reflex.stores import SqliteStore
from stored import NOTE


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setattr(_log, "_SLOW_SECONDS", 60)
    yield SqliteStore(folder=str(tmp_path))
    close_all()


def warmed(store):
    """A checkout whose next small commit can be made at once."""
    checkout = store.checkout("run", sharing="never")
    for _ in range(5):
        if checkout.commit_at_once([NOTE]):
            return checkout
        checkout.commit([NOTE])
    pytest.fail("no commit was made at once")


def stored(store):
    """How many receipts another process would find."""
    with closing(sqlite3.connect(store.path)) as other:
        return other.execute("SELECT count(*) FROM receipts").fetchone()[0]


def flushed_parts(store):
    """What changes when SQLite flushes: the file as the log is folded in, and the log's header as it begins again."""
    with open(f"{store.path}-wal", "rb") as log:
        return os.stat(store.path).st_mtime_ns, os.path.getsize(store.path), log.read(32)


def test_each_receipt_is_stored_before_the_agent_goes_on(store, monkeypatch):
    in_threads, write = [], SqliteStore.write_run
    monkeypatch.setattr(
        SqliteStore, "write_run", lambda *given: in_threads.append(threading.get_ident()) or write(*given)
    )

    async def work(run):
        for number in range(40):
            await run.aobserve(Message("agent", f"Step {number}."))
            assert stored(store) == number + 2

    run = Supervisor(settings=False, store=store).start("Count.")
    asyncio.run(work(run))
    assert len(in_threads) < 10 and threading.get_ident() not in in_threads
    assert store.verify() == {run.id: None}


@pytest.mark.parametrize("size", [10, 20_000])
def test_a_commit_at_once_never_flushes_and_the_log_stays_small(store, size):
    checkout, at_once, headers = warmed(store), 0, set()
    for _ in range(700):
        before, records = flushed_parts(store), [("note", {"text": "x" * size})]
        if checkout.commit_at_once(records):
            at_once += 1
            assert flushed_parts(store) == before
        else:
            checkout.commit(records)
        headers.add(before[-1])
    assert at_once > 400 and len(headers) > 1
    assert os.path.getsize(f"{store.path}-wal") < 5 * 2**20 and store.verify() == {"run": None}


def test_a_lock_is_not_waited_for(store):
    checkout = warmed(store)
    count = stored(store)
    with closing(sqlite3.connect(store.path)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert checkout.commit_at_once([NOTE]) is None
    assert checkout.commit([NOTE]) and stored(store) == count + 1


def test_what_another_process_may_have_folded_is_left_to_a_thread(store):
    checkout = warmed(store)
    code = "import sys, sqlite3; sqlite3.connect(sys.argv[1]).executescript(sys.argv[2])"
    subprocess.run(
        [sys.executable, "-c", code, store.path, "UPDATE upkeep SET swept = 1; PRAGMA wal_checkpoint"], check=True
    )
    assert checkout.commit_at_once([NOTE]) is None
    assert checkout.commit([NOTE]) and checkout.commit_at_once([NOTE])


def test_a_durable_commit_is_left_to_a_thread(store):
    assert warmed(store).commit_at_once([NOTE], durable=True) is None


def test_a_file_that_was_deleted_is_not_written_to(store):
    checkout = warmed(store)
    os.unlink(store.path)
    assert checkout.commit_at_once([NOTE]) is None


def test_a_slow_disk_is_left_to_threads(store, monkeypatch):
    checkout = warmed(store)
    monkeypatch.setattr(_log, "_SLOW_SECONDS", 0)
    monkeypatch.setattr(_log, "_REST", 10**9)
    assert checkout.commit_at_once([NOTE]) and checkout.commit_at_once([NOTE]) is None


def test_a_subclass_sees_every_write(tmp_path):
    class Counting(SqliteStore):
        writes = 0

        def write_run(self, write):
            self.writes += 1
            return super().write_run(write)

    async def work(run):
        for number in range(10):
            await run.aobserve(ToolCall(str(number), "read_file", {"path": f"{number}.py"}))

    store = Counting(folder=str(tmp_path))
    asyncio.run(work(Supervisor(settings=False, store=store).start("Read.")))
    assert store.writes == 11


@pytest.mark.parametrize(("kind", "is_local"), [("ext4", True), ("nfs4", False)])
def test_only_a_local_disk_is_used_at_once(store, tmp_path, monkeypatch, kind, is_local):
    (tmp_path / "mounts").write_text(f"disk {tmp_path} {kind} rw 0 0\n")
    monkeypatch.setattr(_mounts, "MOUNTS", str(tmp_path / "mounts"))
    checkout, disk, asked = store.checkout("run"), LocalDisk(), (str(tmp_path), ["mounts", "missing"])
    assert any(checkout.commit_at_once([NOTE]) or not checkout.commit([NOTE]) for _ in range(6)) == is_local
    assert disk.existing_at_once(*asked) is None and disk.existing(*asked) == ["mounts"]
    assert disk.existing_at_once(*asked) == (["mounts"] if is_local else None)
