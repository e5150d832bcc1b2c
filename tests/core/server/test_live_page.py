"""The routes behind the live page, and `watch` on bad input. tests/browser has the page itself."""

import socket
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from starlette.testclient import TestClient

from dot_reflex import Supervisor
from dot_reflex._pages import _board
from dot_reflex._pages._board import Board
from dot_reflex._pages._live import Key, LivePage
from dot_reflex.server import create_app
from dot_reflex.stores import MemoryStore, SqliteStore
from night_of_runs import supervised
from recorded import shell, verified_run


def paused(id, store=None, **labels):
    run = Supervisor(settings=False, ask="pause", store=store).start("Publish", id=id, labels=labels)
    run.observe(shell("p", "git push --force origin main")[0])
    return run


def client_of(app, token="key", path=""):
    return TestClient(app, f"http://127.0.0.1{path}", headers={"Authorization": f"Bearer {token}"})


def watching(*stores, **labels):
    return client_of(LivePage(Board(stores or [SqliteStore()], labels, local=True), [Key("key", "ann")], bool).app())


def listed(client):
    return sorted(run["id"] for run in client.get("board").json()["runs"])


def approve(client, run):
    return client.post("answer", json={"id": run.question.id, "approved": True}).status_code


@pytest.mark.parametrize(
    "body",
    [
        "",
        "[" * 9000,
        "[]",
        '{"id": "ID"}',
        '{"id": "ID", "approved": "false"}',
        '{"id": "ID", "approved": 1}',
        '{"id": "ID", "approved": true, "reason": 5}',
        f'{{"id": "ID", "approved": true, "reason": "{"r" * 20_000}"}}',
    ],
    ids=lambda body: body[:45],
)
def test_a_bad_body_answers_nothing(body):
    run = paused("a")
    assert watching().post("answer", content=body.replace("ID", run.question.id)).status_code == 422
    assert run.poll().directive == "pause"


def test_labels_bound_what_is_shown_and_answered_in_every_store():
    memory = MemoryStore()
    ours, far, theirs = paused("ours", tenant="a"), paused("far", memory, tenant="a"), paused("theirs", tenant="b")
    client = watching(SqliteStore(), memory, tenant="a")
    assert listed(client) == ["far", "ours"]
    assert client.get("run?id=theirs").status_code == 404
    assert [approve(client, run) for run in (ours, far, theirs, ours)] == [200, 200, 409, 409]


def test_no_news_is_not_sent_again():
    client, run = watching(), paused("a")
    known = {"If-None-Match": client.get("board").headers["ETag"]}
    assert client.get("board", headers=known).status_code == 304
    approve(client, run)
    assert client.get("board", headers=known).json()["questions"] == []


def test_a_large_store_fills_in_and_an_old_question_keeps_its_row(monkeypatch):
    monkeypatch.setattr(_board, "_MOST_RUNS", 2)
    monkeypatch.setattr(_board, "_READING_SECONDS", -1)
    paused("asking")
    for name in "abcd":
        supervised(verified_run(), name)
    client = watching()
    assert "Still reading 2 runs" in client.get("board").json()["left_out"]
    assert [listed(client), listed(client)] == [["asking", "d"], ["asking", "c", "d"]]
    assert "2 older runs" in client.get("board").json()["left_out"]


def test_a_damaged_run_comes_first_and_hides_no_other():
    supervised(verified_run(), "damaged")
    paused("asking")
    with closing(sqlite3.connect(SqliteStore().path)) as database, database:
        for (trigger,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'").fetchall():
            database.execute(f"DROP TRIGGER {trigger}")
        database.execute("UPDATE receipts SET body = '{' WHERE run = 'damaged'")
    first, second = watching().get("board").json()["runs"]
    assert ("altered or damaged" in first["html"], second["id"]) == (True, "asking")


@pytest.mark.parametrize("ours", ["page_token", "approver_token"])
def test_a_persons_token_opens_a_store_of_the_services_own_whole_and_never_the_local_file(ours):
    memory = MemoryStore()
    shared, local = paused("shared", memory), paused("local")
    client = client_of(create_app(token="other", store=memory, **{ours: "key"}), path="/watch/")
    assert (listed(client), approve(client, shared)) == (["shared"], 200)
    client = client_of(create_app(token="other", **{ours: "key"}), path="/watch/")
    assert (listed(client), client.get("run?id=local").status_code, approve(client, local)) == ([], 404, 409)


def test_the_token_that_drives_runs_reaches_only_served_runs():
    memory, name = MemoryStore(), f"served-{'0' * 32}"
    theirs, served = paused("theirs", memory), paused(name, memory)
    client = client_of(create_app(token="key", store=memory), path="/watch/")
    assert (listed(client), client.get("run?id=theirs").status_code, approve(client, theirs)) == ([name], 404, 409)
    assert (len(client.get("board").json()["questions"]), approve(client, served)) == (1, 200)


def test_the_page_s_token_opens_nothing_else_and_no_token_opens_no_page():
    client = client_of(create_app(token="other", page_token="key"))
    assert [client.get(path).status_code for path in ("/watch/board", "/v1/runs", "/metrics")] == [200, 401, 401]
    for app in (create_app(), create_app(page_token="")):
        assert client_of(app, token="").get("/watch/board").status_code == 401


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--port", "TAKEN"], "choose another --port"),
        (["--store", "mysql://db"], "postgresql://"),
        (["--store", "sqlite:///notes.txt"], "cannot use the store"),
        (["--label", "tenant"], "NAME=VALUE"),
    ],
)
def test_bad_input_to_watch_is_one_line(tmp_path, arguments, cause):
    (tmp_path / "notes.txt").write_text("This is not a database. " * 50)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        words = [word.replace("TAKEN", str(taken.getsockname()[1])) for word in arguments]
        command = [sys.executable, "-m", "dot_reflex.cli", "watch", *words]
        done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, timeout=120)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (1, "", 1)
    assert cause in done.stderr
