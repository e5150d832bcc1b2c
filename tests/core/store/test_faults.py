"""Other processes, sudden death, and disks that refuse."""

import os
import random
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from dot_reflex._model._errors import StoreError
from dot_reflex._model._verdicts import Question
from dot_reflex._stores._database import close_all, transact
from dot_reflex._stores._sqlite import SqliteStore
from stored import NOTE, RECORDS

PRELUDE = """import os, sys
from dot_reflex._model._errors import StoreError
from dot_reflex._stores._sqlite import SqliteStore
"""


def python(script, *arguments):
    command = [sys.executable, "-c", PRELUDE + script, *map(str, arguments)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def together(script, count):
    """What each of `count` processes prints, when all are let go at the same moment."""
    children = [python("print(flush=True); sys.stdin.read()\n" + script, number) for number in range(count)]
    for child in children:
        child.stdout.readline()
    for child in children:
        child.stdin.close()
    outputs = []
    for child in children:
        with child:
            outputs.append(child.stdout.read().strip())
        assert child.returncode == 0
    return outputs


def test_eight_processes_that_create_the_store_at_once_lose_nothing():
    script = """
from dot_reflex._stores._database import close_all
for number in range(100):
    SqliteStore(wait=60).append("shared", [("note", {"by": int(sys.argv[1]), "number": number})] * 2, state="saved")
    SqliteStore(wait=60).append(sys.argv[1], [("note", {})], durable=number == 50)
    if number % 10 == 0:
        close_all()
"""
    together(script, 8)
    bodies = [receipt["body"] for receipt in SqliteStore().receipts("shared")]
    assert bodies[::2] == bodies[1::2]
    for writer in range(8):
        assert [body["number"] for body in bodies[::2] if body["by"] == writer] == list(range(100))
    assert sorted(run.receipts for run in SqliteStore().runs()) == [100] * 8 + [1600]
    assert not any(SqliteStore().verify().values())


def test_of_answers_at_the_same_moment_one_counts():
    SqliteStore().ask(Question("q", "run", "May it?"), time.time() + 3600)
    won = together("print(SqliteStore(wait=60).answer('q', sys.argv[1] in '02'))", 4)
    assert won.count("True") == 1 and SqliteStore().answer_to("q") == (won.index("True") in (0, 2))


def test_threads_lose_nothing():
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: SqliteStore(wait=60).append("run", [NOTE]), range(800)))
    assert len(SqliteStore().receipts("run")) == 800 and SqliteStore().verify() == {"run": None}


def test_a_forked_child_outlives_its_parent_and_loses_nothing():
    script = """
store = SqliteStore()
store.append("run", [("note", {})])
gone, alive = os.pipe()
ready, signal = os.pipe()
if os.fork():
    os.read(ready, 1)
    store.append("run", [("note", {})])
    sys.exit()
os.close(alive)
store.append("run", [("note", {})])
os.write(signal, b"x")
os.read(gone, 1)
store.append("run", [("note", {})])
os._exit(0)
"""
    python(script).communicate()
    assert len(SqliteStore().receipts("run")) == 4 and SqliteStore().verify() == {"run": None}


def test_a_kill_at_any_moment_leaves_every_confirmed_write(tmp_path):
    script = """
from dot_reflex._stores._database import close_all
store = SqliteStore(folder=sys.argv[1])
print(flush=True)
count = len(store.receipts("run"))
while True:
    count += 3
    store.append("run", [("note", {"text": "x" * 3000})] * 3, state=str(count), durable=count % 4 == 0)
    print(count, flush=True)
    if count % 5 == 0:
        store.append("spare", [("note", {"text": "x" * 30000})])
        store.remove("spare")
        close_all()
"""
    rng = random.Random(0)
    for attempt in range(24):
        store = SqliteStore(folder=str(tmp_path / str(attempt // 3)))  # a third of the kills land near the creation
        with python(script, tmp_path / str(attempt // 3)) as child:
            child.stdout.readline()
            time.sleep(rng.random() * (0.04 if attempt % 3 else 0.006))
            child.kill()
            confirmed = [0, *map(int, child.stdout.read().split())][-1]
        count = len(store.receipts("run"))
        assert not any(store.verify().values())
        assert count >= confirmed and count == int(store.load_state("run") or 0)
        close_all()


def test_a_kill_before_each_statement_leaves_all_or_nothing(tmp_path):
    script = """
import itertools, signal, sqlite3
connect = sqlite3.connect
for step in itertools.count():
    folder = os.path.join(sys.argv[1], str(step))
    if os.fork() == 0:
        steps = itertools.count()
        def traced(*arguments, **options):
            connection = connect(*arguments, **options)
            connection.set_trace_callback(lambda _: next(steps) == step and os.kill(os.getpid(), signal.SIGKILL))
            return connection
        sqlite3.connect = traced
        SqliteStore(folder=folder).append("run", [("note", {})] * 2, state="saved", durable=True)
        SqliteStore(folder=folder).prune(days=0)
        os._exit(0)
    if os.wait()[1] != signal.SIGKILL:
        break
"""
    python(script, tmp_path).communicate()
    seen = set()
    for folder in tmp_path.iterdir():
        store = SqliteStore(folder=str(folder))
        seen.add((len(store.receipts("run")), store.load_state("run"), len(store.tombstones())))
        store.append("run", [NOTE])
        assert store.verify() == {"run": None}
    assert seen == {(0, None, 0), (2, "saved", 0), (0, None, 1)}


def test_a_full_disk_is_one_line_and_loses_nothing_older():
    store = SqliteStore()
    store.append("run", RECORDS)
    transact(store.path, lambda connection: connection.execute("PRAGMA max_page_count = 1").fetchone(), "bare", 1)
    with pytest.raises(StoreError, match=r"^cannot use the store .*: the disk is full; .*$"):
        store.append("run", [NOTE, ("note", {"text": "x" * 100_000})], state="saved")
    assert (len(store.receipts("run")), store.load_state("run")) == (len(RECORDS), None)
    store.append("run", [NOTE])
    assert store.verify() == {"run": None}


def test_a_write_that_the_system_cuts_short_is_undone():
    script = """
import resource
resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))
try:
    for count in range(1000):
        SqliteStore().append("run", [("note", {"text": "x" * 20_000})])
except StoreError as error:
    print(count, error)
"""
    count, error = python(script).communicate()[0].split(" ", 1)
    assert "the disk is full" in error
    assert len(SqliteStore().receipts("run")) == int(count) > 0 and SqliteStore().verify() == {"run": None}


def test_a_locked_store_gives_up_and_can_still_be_read():
    store = SqliteStore(wait=0.05)
    store.append("run", [NOTE])
    with closing(sqlite3.connect(store.path)) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(StoreError, match="keeps it locked"):
            store.append("run", [NOTE])
        assert len(store.receipts("run")) == 1
    store.append("run", [NOTE])


def test_a_read_only_store_is_one_line(monkeypatch):
    script = """
if os.getuid() == 0:  # no mode stops root
    os.setuid(65534)
try:
    SqliteStore().append("run", [("note", {})])
except StoreError as error:
    print(error)
"""
    with TemporaryDirectory() as home:  # pytest's own folders are closed to other users
        monkeypatch.setenv("DOT_REFLEX_HOME", home)
        SqliteStore().append("run", [NOTE])
        close_all()
        os.chmod(SqliteStore().path, 0o400)
        if os.getuid() == 0:
            for path in (home, *Path(home).rglob("*")):
                os.chown(path, 65534, -1)
        (line,) = python(script).communicate()[0].splitlines()
    assert "read-only" in line


@pytest.mark.parametrize("start", [0, 4096])
def test_a_damaged_file_is_one_line_and_is_left_alone(start):
    store = SqliteStore()
    store.append("run", RECORDS)
    close_all()
    with open(store.path, "r+b") as file:
        file.seek(start)
        file.write(b"damage" * 5000)
    for use in (store.runs, store.verify, lambda: store.append("run", [NOTE])):
        with pytest.raises(StoreError, match="it is damaged"):
            use()
    with open(store.path, "rb") as file:
        assert b"damage" * 5000 in file.read()


def test_a_state_folder_that_is_a_file_is_one_line(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(StoreError, match="Not a directory"):
        SqliteStore(folder=str(tmp_path / "file")).append("run", [NOTE])
