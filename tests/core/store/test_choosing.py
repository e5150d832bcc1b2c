"""The `store` setting, labels and keys: in Python, in the kit, in commands and over HTTP."""

import json
import subprocess
import sys

import httpx
import pytest

from decider_servers import in_thread
from dot_reflex import InputError, Supervisor, ToolCall
from dot_reflex.kit import Adapter, blocking, conversation
from dot_reflex.server import create_app
from dot_reflex.stores import MemoryStore, SqliteStore, StoreError
from stored import command

PUSH = ToolCall("p", "bash", {"command": "git push --force origin main"})


@pytest.fixture
def shared(tmp_path, monkeypatch):
    """A store that is not the default, with a paused run of each of two tenants."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".git").mkdir()
    address = f"sqlite:///{tmp_path}/shared.sqlite3"
    for tenant in ("acme", "globex"):
        supervisor = Supervisor(settings=False, store=address, ask="pause")
        supervisor.start(f"Help PRIVATE-{tenant}.", id=tenant, labels={"tenant": tenant}).observe(PUSH)
    return address


def rows(capsys, *words):
    status, out, error = command(capsys, *words)
    assert status == 0, error
    return [json.loads(line) for line in out.splitlines()]


def test_commands_take_the_store_and_filter_by_label(shared, capsys):
    chosen = ("--store", shared, "--label", "tenant=acme")
    assert rows(capsys, "receipts", "list", "--json") == []
    assert [run["labels"] for run in rows(capsys, "receipts", "list", "--json", *chosen)] == [{"tenant": "acme"}]
    for words in (
        "receipts export --format receipts",
        "receipts show --json",
        "receipts verify --json",
        "pending --json",
    ):
        assert {row["run"] for row in rows(capsys, *words.split(), *chosen)} == {"acme"}
    page = command(capsys, "report", "-o", "-", *chosen)[1]
    assert "PRIVATE-acme" in page and "globex" not in page
    assert "no run" in command(capsys, "receipts", "export", "globex", *chosen)[2]
    assert "git push" in command(capsys, "why", "acme", "--store", shared)[1]
    assert rows(capsys, "eval", "--receipts", "--json", *chosen)[0]["recovery"] != []


def test_an_exported_log_carries_its_labels(shared, capsys):
    assert rows(capsys, "receipts", "export", "acme", "--store", shared)[0]["labels"] == {"tenant": "acme"}


def test_erasing_needs_a_yes_and_leaves_no_text_in_the_file(shared, capsys, tmp_path):
    erase = ("receipts", "erase", "--store", shared)
    assert "--label" in command(capsys, *erase, "--yes")[2]
    assert "would erase 1 run " in command(capsys, *erase, "--label", "tenant=acme")[2]
    assert command(capsys, *erase, "--label", "tenant=acme", "--yes")[1].startswith("Erased 1 run,")
    for words in (("erase", "--yes"), ("export", "--format", "receipts")):
        assert "No such run is in" in command(capsys, "receipts", *words, "--label", "tenant=acme")[2]
    left = b"".join(file.read_bytes() for file in tmp_path.glob("shared.sqlite3*"))
    assert b"PRIVATE-acme" not in left and b"PRIVATE-globex" in left


def test_a_store_in_a_found_file_counts_only_with_trust(shared, capsys, tmp_path):
    (tmp_path / "reflex.toml").write_text(f"store = '{shared}'\n")
    assert (Supervisor().settings.store, rows(capsys, "pending", "--json")) == (None, [])
    command(capsys, "trust")
    local = Supervisor(settings=False, ask="pause").start("As a hook would.")
    local.observe(PUSH)
    assert Supervisor().resume("acme").question and "can be written" in command(capsys, "doctor")[1]
    assert [row["run"] for row in rows(capsys, "pending", "--json")] == ["acme", "globex", local.id]
    assert command(capsys, "approve", local.question.id)[0] == 0 and local.poll().directive == "proceed"


@pytest.mark.parametrize(
    "address", ["postgresql://ann:hunter2@db/app", "postgres://db/app?password=hunter2", "mysql://ann:hunter2@db/app"]
)
def test_trusting_a_file_shows_no_password(tmp_path, capsys, address):
    (tmp_path / "reflex.toml").write_text(f"store = '{address}'\n")
    _, out, error = command(capsys, "trust", tmp_path / "reflex.toml")
    assert "store" in out + error and "hunter2" not in out + error


def test_postgres_without_its_extra_says_what_to_install():
    script = "import sys; sys.modules['psycopg'] = None; from dot_reflex import *; Supervisor(store='postgresql://')"
    error = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    assert error.endswith('install the "postgres" extra\n')


@pytest.mark.parametrize("store", ["", "runs.db", "sqlite://", "sqlite:///:memory:", 7, MemoryStore, object()])
def test_what_is_no_store_is_refused(store):
    with pytest.raises(InputError, match="store must be"):
        Supervisor(settings=False, store=store)


@pytest.mark.parametrize("labels", ["a=b", {"tenant": 7}, {"a=b": "c"}, {"a": ""}, {"a": "\n"}, {"a": "x" * 201}])
def test_what_is_no_label_is_refused(labels):
    with pytest.raises(InputError, match="labels must be"):
        Supervisor(settings=False).start(labels=labels)


def test_labels_are_kept_as_they_are_whatever_else_is_kept():
    run = Supervisor(settings=False, receipts={"keep": "metadata"}).start("Hi.", labels={"user": "ann@example.com"})
    run.receipts()
    assert [entry.id for entry in SqliteStore().runs({"user": "ann@example.com"})] == [run.id]


def turn(adapter, saved=None, **options):
    async def take():
        opened = await adapter.open(saved, **options)
        await opened.open_turn("Hello.")
        await adapter.close(opened)
        return opened.run

    return blocking(take())


def test_the_kit_finds_a_conversation_by_the_frameworks_key_only_in_a_shared_store():
    store = MemoryStore()
    replicas = [Adapter(Supervisor(settings=False, store=store)) for _ in range(2)]
    assert len({turn(adapter, key="graph 1").id for adapter in replicas * 2}) == 1
    assert [entry.events for entry in store.runs()] == [4]
    alone = Adapter(Supervisor(settings=False))
    assert turn(alone, key="graph 1").id != turn(alone, key="graph 1").id


def test_the_users_key_and_labels_reach_any_adapter_and_a_child_gets_only_the_labels():
    first, second = (Adapter(Supervisor(settings=False)) for _ in range(2))
    with conversation("chat 17", labels={"tenant": "a"}):
        run, again, child = turn(first), turn(second), turn(first, parent="some run")
    assert run.id == again.id != child.id and again.labels == child.labels == {"tenant": "a"}
    with conversation("chat 17", labels={"tenant": "b"}), pytest.raises(InputError, match="other labels"):
        turn(first)
    SqliteStore().erase({"tenant": "a"})
    with conversation("chat 17"):
        assert [receipt["seq"] for receipt in turn(first).receipts()] == [0]


def test_the_kit_marks_a_conversation_whose_state_is_missing_and_finds_one_that_was_out_of_reach(monkeypatch):
    def lost(run):
        return json.loads(store.load_state(run.id))["progress"]["past_is_lost"]

    def down(run):
        monkeypatch.undo()
        raise StoreError("down")

    store = MemoryStore()
    first, second = (Adapter(Supervisor(settings=False, store=store)) for _ in range(2))
    run = turn(first)
    monkeypatch.setattr(store, "read_run", down)
    assert turn(second, run.id).id == run.id and not lost(run) and store.runs()[0].events == 2
    assert lost(turn(second, "pruned long ago"))


def test_served_runs_are_listed_by_label_for_whoever_has_the_token():
    Supervisor(settings=False).start("Not served.", labels={"tenant": "a"}).save()
    with in_thread(create_app(token="t")) as url, httpx.Client(base_url=url, trust_env=False) as client:
        client.headers["Authorization"] = "Bearer t"
        runs = [client.post("/v1/runs", json={"labels": {"tenant": tenant}}).json()["run"] for tenant in "aab"]
        for run in runs:
            client.post(f"/v1/runs/{run}/events", json={"events": [{"type": "task", "text": "Hi."}]})
        assert [run["id"] for run in client.get("/v1/runs?label=tenant=a").json()["runs"]] == runs[1::-1]
        assert {client.get(f"/v1/runs?{query}").status_code for query in ("tenant=a", "label=a", "limit=0")} == {422}
        SqliteStore().erase({"tenant": "a"})
        assert [client.get(f"/v1/runs/{run}").status_code for run in runs] == [404, 404, 200]
    with in_thread(create_app()) as url:
        assert httpx.get(f"{url}/v1/runs", trust_env=False).status_code == 403
