"""A disk that is really full, and one that is on another machine."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from dot_reflex._host import _mounts
from dot_reflex._model._errors import StoreError
from dot_reflex._stores._database import close_all, transact
from dot_reflex._stores._sqlite import SqliteStore
from dot_reflex.cli._doctor._setup import store_findings
from stored import NOTE

FILLING = """
import json, os, subprocess, sys
from contextlib import suppress
from dot_reflex._model._errors import StoreError
from dot_reflex._stores._database import close_all
from dot_reflex._stores._sqlite import SqliteStore

cause, *words = sys.argv[1:]
store, disk = SqliteStore(), os.path.dirname(os.environ["DOT_REFLEX_HOME"])
with suppress(StoreError):
    for number in range(10**6 if cause == "the store" else 40):
        store.append(f"run-{number // 10}", [("note", {"text": "x" * 20_000}), ("outcome", {"status": "failed"})])
if cause == "others, with no reserve":
    os.unlink(f"{store.path}-reserve")
if cause != "others, while it is open":
    close_all()
with suppress(OSError), open(f"{disk}/filler", "wb", buffering=0) as filler:
    while True:
        filler.write(b"x" * 4096)
free, before = os.statvfs(disk).f_bavail, [run.id for run in store.runs()]
command = [sys.executable, "-m", "dot_reflex.cli", "receipts", "prune", *words]
done = subprocess.run(command, capture_output=True, text=True)
assert done.returncode == 0, done.stderr
store.append("later", [("note", {"text": "x" * 20_000})])
print(json.dumps([free, before, [each.run for each in store.tombstones()], store.verify()]))
"""


@pytest.fixture
def on_a_small_disk(tmp_path):
    """Runs Python with a disk of 6 MB. It is mounted in a namespace of its own, which any user may make."""

    def run(*words):
        script = 'mount -t tmpfs -o size=6m small "$0" && exec "$@"'
        variables = os.environ | {"DOT_REFLEX_HOME": str(tmp_path / "state")}
        command = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c", script, tmp_path, sys.executable]
        return subprocess.run([*command, *words], env=variables, capture_output=True, text=True)

    if sys.platform != "linux" or run("-S", "-c", "").returncode:
        pytest.skip("this system lets no user mount a file system")
    return run


@pytest.mark.parametrize("words", [["--megabytes", "0.5"], ["run-0"]], ids=" ".join)
@pytest.mark.parametrize("cause", ["the store", "others", "others, while it is open", "others, with no reserve"])
def test_prune_makes_room_on_a_full_disk(on_a_small_disk, cause, words):
    done = on_a_small_disk("-c", FILLING, cause, *words)
    assert done.returncode == 0, done.stderr
    free, before, pruned, faults = json.loads(done.stdout)
    assert free == 0 and "run-0" in pruned and before[0] not in pruned
    assert faults == dict.fromkeys({*before, "later"} - {*pruned})


def test_prune_works_when_no_file_may_grow():
    """The same for a system that allows no mount: the run is larger than any log may become."""
    store = SqliteStore()
    store.append("old", [("note", {"text": "x" * 3000})] * 300)
    close_all()
    script = """
import resource, sys
from dot_reflex._stores._sqlite import SqliteStore
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[1]),) * 2)
SqliteStore().prune(days=0)
"""
    subprocess.run([sys.executable, "-B", "-c", script, str(2**18)], check=True)
    assert [each.run for each in store.tombstones()] == ["old"] and store.verify() == {}
    assert os.path.getsize(store.path) < 2**18


@pytest.fixture
def mounted(state_home, tmp_path, monkeypatch):
    """Only the table of mounts is made up."""

    def mount(*lines):
        table = ["/dev/sda1 / ext4 rw 0 0", *(f"server:/home {line} rw 0 0" for line in lines)]
        (tmp_path / "mounts").write_text("\n".join(table) + "\n")
        monkeypatch.setattr(_mounts, "MOUNTS", str(tmp_path / "mounts"))

    return mount


def journal_mode(store):
    with closing(sqlite3.connect(store.path)) as connection:
        return connection.execute("PRAGMA journal_mode").fetchone()[0]


def test_the_nearest_mount_counts(mounted):
    mounted("/home nfs4", "/home/ann/local ext4", "/mnt/my\\040share cifs", "/net autofs", "/net nfs")
    paths = ("/home/ann/a", "/home/ann/local/a", "/homework/a", "/mnt/my share/a", "/net/a")
    assert [_mounts.network_file_system(path) for path in paths] == ["nfs4", None, None, "cifs", "nfs"]


@pytest.mark.parametrize("receipts_before", [0, 1])
def test_a_store_on_a_network_does_without_the_log_and_says_so_once(mounted, state_home, caplog, receipts_before):
    store = SqliteStore()
    store.append("run", [NOTE] * receipts_before)
    close_all()
    mounted(f"{state_home.resolve()} nfs4")
    for _ in range(2):
        store.append("run", [NOTE])
        close_all()
    assert (journal_mode(store), len(store.receipts("run"))) == ("delete", receipts_before + 2)
    [warning] = caplog.messages
    assert "network file system (nfs4)" in warning and "DOT_REFLEX_HOME" in warning
    assert any("(nfs4)" in finding.text and "local disk" in finding.fix for finding in store_findings(state_home))
    assert [each.run for each in store.prune(days=0)] == ["run"]


def test_a_local_store_keeps_the_log(mounted, caplog):
    mounted("/elsewhere nfs4")
    SqliteStore().append("run", [NOTE])
    assert (journal_mode(SqliteStore()), caplog.messages) == ("wal", [])


def test_asking_whether_it_is_writable_really_writes():
    store = SqliteStore(wait=0.05)
    store.check_writable()
    logged = os.path.getsize(f"{store.path}-wal")
    store.check_writable()
    assert os.path.getsize(f"{store.path}-wal") > logged and store.runs() == []
    transact(store.path, lambda connection: connection.execute("PRAGMA query_only = ON"), "bare", 1)
    with pytest.raises(StoreError, match="read-only"):
        store.check_writable()
