"""The shipped suite, and what only a database server can do to a store."""

import asyncio
import os
import socket
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing, nullcontext
from pathlib import Path

import psycopg
import pytest

from dot_reflex import Message, Supervisor, ToolCall, ToolResult
from dot_reflex._stores._postgres import _format
from dot_reflex.conformance import StoreSuite
from dot_reflex.stores import PostgresStore, SqliteStore, StoreError
from own_postgres import PASSWORD, execute
from stored import NOTE, RECORDS, command

PUSH = ToolCall("p", "bash", {"command": "git push --force origin main"})


class TestPostgres(StoreSuite):
    @pytest.fixture
    def connect(self, url):
        return lambda: PostgresStore(url)


@pytest.mark.parametrize("isolation", ["read committed", "serializable"])
def test_replicas_that_start_at_once_make_the_tables_once(url, isolation):
    execute(url, f"ALTER DATABASE {url.rpartition('/')[2]} SET default_transaction_isolation = '{isolation}'")
    script = """import sys
from dot_reflex.stores import PostgresStore
print(flush=True); sys.stdin.read()
for _ in range(5):
    PostgresStore(sys.argv[1], wait=60).append("run", [("note", {})])"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    replicas = [subprocess.Popen([sys.executable, "-c", script, url], **pipes) for _ in range(4)]
    for replica in replicas:
        replica.stdout.readline()
    for replica in replicas:
        replica.stdin.close()
    assert [replica.wait() for replica in replicas] == [0] * 4
    assert (execute(url, "TABLE dot_reflex_format"), len(PostgresStore(url).receipts("run"))) == ([(1,)], 20)


def test_a_migration_is_all_or_nothing_and_a_newer_format_is_refused(url, monkeypatch):
    store, released = PostgresStore(url), _format.MIGRATIONS

    def reopened(*steps):
        store.close()
        monkeypatch.setattr(_format, "MIGRATIONS", [*released, *steps])
        return store.verify()

    store.append("run", RECORDS)
    with pytest.raises(StoreError, match="syntax error"):
        reopened("CREATE TABLE more (a text)", "NONSENSE")
    assert reopened("CREATE TABLE more (a text)") == {"run": None}
    with pytest.raises(StoreError, match="upgrade dot-reflex"):
        reopened()


def test_a_role_that_may_not_create_or_delete_can_supervise(postgres, url):
    PostgresStore(url).check_writable()
    execute(url, f"CREATE ROLE replica LOGIN PASSWORD '{PASSWORD}'")
    execute(url, "GRANT SELECT, INSERT, UPDATE ON ALL TABLES IN SCHEMA public TO replica")
    run = Supervisor(settings=False, ask="pause", store=url.replace("owner", "replica")).start("Look.")
    assert run.observe(PUSH).directive == "pause" and PostgresStore(url).pending() == [run.question]
    execute(url, "REVOKE UPDATE ON dot_reflex_runs FROM replica")
    with pytest.raises(StoreError, match="permission denied"):
        PostgresStore(url.replace("owner", "replica")).check_writable()


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ("UPDATE dot_reflex_receipts SET body = '{}' WHERE seq = 2", "receipt 2 was changed"),
        ("DELETE FROM dot_reflex_receipts WHERE seq > 3", "the last 2 of 6"),
        ("DELETE FROM dot_reflex_runs", "entry is missing"),
    ],
)
def test_tampering_is_refused_and_shows_if_it_is_forced(url, change, fault):
    PostgresStore(url).append("run", RECORDS)
    with pytest.raises(psycopg.IntegrityError, match="append-only"):
        execute(url, change)
    execute(url, f"SET session_replication_role = replica; {change}")
    assert fault in PostgresStore(url).verify()["run"]


def test_while_the_server_is_down_only_what_is_risky_stops_and_nothing_is_lost(postgres, url):
    supervisor = Supervisor(settings=False, store=PostgresStore(url, wait=0.2), ask=lambda question: True)
    run = supervisor.start("Look.", key="chat")
    run.save()
    postgres.crash()
    try:
        late = supervisor.start(key="chat")
        look = ToolCall("1", "bash", {"command": "ls"})
        assert [run.observe(event).directive for event in (look, ToolResult("1"), PUSH)] == ["proceed"] * 2 + ["block"]
        assert late.observe(Message("agent", "Still here.")).directive == "proceed"
    finally:
        postgres.start()
    run.save()
    late.save()
    stored = [receipt["body"] for receipt in run.receipts() if receipt["kind"] == "event"]
    assert [body["id"] for body in stored if body["type"] == "tool_call"] == ["1", "p"]
    assert stored[-1]["text"] == "Still here." and PostgresStore(url).verify() == {run.id: None}
    assert late.observe(ToolCall("q", "bash", PUSH.arguments)).directive == "proceed"


@pytest.mark.parametrize("way", ["in a thread", "on the loop", "before the first connection"])
def test_a_frozen_server_is_waited_for_once_and_then_only_what_a_rule_covers_stops(postgres, url, way):
    store = PostgresStore(f"{url}?connect_timeout=2", wait=0)
    supervisor = Supervisor(settings=False, store=store, rules=[{"tool": "issue_refund", "at_most": 3}])
    run, other = (supervisor.start("Look.", key=key) for key in "ab")
    work = [ToolCall("r", "issue_refund", {"order": 1}), ToolCall("1", "lookup_order"), ToolResult("1", "A lamp.")]

    async def talk():
        async with store if way == "on the loop" else nullcontext():
            if way != "before the first connection":
                await asyncio.to_thread(run.save)
                await run.aobserve(Message("agent", "Let me see."))
            with postgres.frozen():
                async with asyncio.timeout(60):
                    verdicts = [await each.aobserve(event) for each in (run, other) for event in work]
                    assert (store._pool._pool, bool(store._pool._outage)) == (None, True)  # so nothing else waits
        return [verdict.directive for verdict in verdicts]

    assert asyncio.run(talk()) == ["block", "proceed", "proceed"] * 2
    while store._pool._outage:
        time.sleep(0.01)
    for each in (run, other):
        each.save()
        assert each.observe(ToolCall("s", "issue_refund", {"order": 2})).directive == "proceed"
        events = [receipt["body"] for receipt in each.receipts() if receipt["kind"] == "event"]
        assert {"r", "1", "s"} == {body["id"] for body in events if body["type"] == "tool_call"}
    assert store.verify() == {run.id: None, other.id: None}
    store.close()


def test_connections_that_died_in_a_restart_cost_no_event(postgres, url, caplog):
    run = Supervisor(settings=False, store=url, ask=lambda question: True).start("Look.")
    run.save()
    postgres.crash()
    postgres.start()
    assert run.observe(PUSH).directive == "proceed"
    assert [record for record in caplog.records if record.name == "dot_reflex"] == []


def test_inside_async_with_commits_need_no_thread(postgres, url, monkeypatch):
    store, threads, write = PostgresStore(url), [], PostgresStore.write_run
    run = Supervisor(settings=False, store=store).start("Look.")
    run.save()
    monkeypatch.setattr(
        PostgresStore, "write_run", lambda *given: threads.append(threading.get_ident()) or write(*given)
    )

    async def talk():
        await run.aobserve(Message("agent", "In a thread."))
        async with store:
            for number in range(5):
                await run.aobserve(Message("agent", f"On the loop, {number}."))
            assert len(threads) == 1 and threading.get_ident() not in threads
            await asyncio.to_thread(lambda: (postgres.crash(), postgres.start()))
            await run.aobserve(Message("agent", "After a restart."))

    asyncio.run(talk())
    assert [entry.events for entry in store.runs()] == [8] and store.verify() == {run.id: None}


def test_a_forked_child_leaves_its_parents_connections_alone(url):
    script = """import os, sys
from dot_reflex.stores import PostgresStore
store = PostgresStore(sys.argv[1], wait=0.5)
store.append("run", [("note", {})])
child = os.fork()
for _ in range(30):
    store.append("run", [("note", {})])
sys.exit(child and os.wait()[1])"""
    done = subprocess.run([sys.executable, "-c", script, url], capture_output=True, text=True)
    assert (done.returncode, done.stderr, len(PostgresStore(url).receipts("run"))) == (0, "", 61)


def test_old_runs_go_by_themselves(url):
    store = PostgresStore(url)
    for run in ("old", "new"):
        store.append(run, [NOTE])
    execute(url, "UPDATE dot_reflex_runs SET last = last - 31 * 86400 WHERE id = 'old'")
    store._sweep_at = 0
    store.append("new", [NOTE])
    for thread in threading.enumerate():
        if thread.name == "dot-reflex sweep":
            thread.join()
    assert [(gone.run, gone.reason) for gone in store.tombstones()] == [("old", "age")]


@pytest.mark.parametrize(
    "address",
    [
        "postgresql://owner:{0}x@127.0.0.1:{port}/postgres",
        "postgresql://owner:{0}@127.0.0.1:{port}/no_such_database",
        "postgresql://owner:{0}@127.0.0.1:{closed}/postgres",
        "postgresql://owner@127.0.0.1:{closed}/postgres?password={0}",
        "postgresql://owner:{0}%zz@127.0.0.1:{port}/postgres",
        "postgresql://owner:{0}/x@127.0.0.1:{port}/postgres",
        "postgresql://owner:x@{0}@127.0.0.1:{port}/postgres",
        "postgresql://owner:{0}@127.0.0.1:{port}/postgres?nonsense=1",
        "postgresql://owner:{0}@[::1/postgres",
        "postgresql://127.0.0.1:{0}/postgres",
        "postgress://owner:{0}@127.0.0.1:{port}/postgres",
    ],
)
def test_a_password_reaches_no_message(postgres, capsys, caplog, address):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = address.format(PASSWORD, port=postgres.port, closed=closed.getsockname()[1])
        status, out, error = command(capsys, "receipts", "list", "--store", address)
    assert status == 1 and "\n" not in error and PASSWORD not in out + error + caplog.text


def test_a_password_reaches_no_receipt_state_or_repr(url):
    supervisor = Supervisor(settings=False, store=url.replace("postgresql", "postgresql+psycopg"))
    run = supervisor.start("Look.")
    run.save()
    store = PostgresStore(url)
    assert PASSWORD not in repr([supervisor.settings, store, run.receipts(), store.load_state(run.id)])


def test_a_store_of_release_0_1_0_is_copied_with_its_chains(url, capsys):
    local = SqliteStore()
    os.makedirs(os.path.dirname(local.path))
    with closing(sqlite3.connect(local.path)) as connection:
        connection.executescript((Path(__file__).parents[1] / "core/store/version_1.sql").read_text())
    paused = Supervisor(settings=False, ask="pause").start("Look.", labels={"tenant": "a"})
    question = paused.observe(PUSH).question
    assert command(capsys, "receipts", "copy", url)[1].startswith("Copied 2 runs")
    for words in (["export", "--format", "receipts"], ["list", "--json"], ["list", "--pruned"]):
        assert command(capsys, "receipts", *words, "--store", url) == command(capsys, "receipts", *words)
    assert command(capsys, "receipts", "verify", "--store", url)[1] == "2 runs checked, none broken.\n"
    assert command(capsys, "approve", question.id, "--store", url)[0] == 0
    assert Supervisor(settings=False, store=url).resume(paused.id).poll().directive == "proceed"
