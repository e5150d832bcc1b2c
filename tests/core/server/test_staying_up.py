"""What a slow sender, a large request or a broken store may not do to the service."""

import socket
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress

import httpx
import pytest

from decider_servers import TRAJECTORY, decision, in_thread
from dot_reflex._stores._database import close_all
from dot_reflex.server import _bodies, _listening, create_app

HEAD = b"GET /healthz HTTP/1.1\r\nHost: 127.0.0.1\r\n"
REFUSED = b"POST /v1/runs HTTP/1.1\r\nHost: example.com\r\nContent-Length: 999999\r\n\r\n"


@contextmanager
def service(*arguments, **options):
    with (
        in_thread(create_app(*arguments, **options)) as url,
        httpx.Client(base_url=url, trust_env=False, timeout=60) as client,
    ):
        yield client


def connect(client):
    return socket.create_connection((client.base_url.host, client.base_url.port), timeout=60)


def is_closed_by_the_server(connection, drip):
    connection.settimeout(0.02)
    with suppress(ConnectionError):
        for _ in range(1500):
            connection.sendall(drip)
            with suppress(TimeoutError):
                if not connection.recv(65536):
                    break
        else:
            return False
    return True


@pytest.mark.parametrize(
    ("first", "start", "drip"),
    [(b"", b"", b""), (b"", HEAD, b""), (b"", HEAD + b"X: ", b"a"), (HEAD + b"\r\n", HEAD, b""), (REFUSED, b"a", b"a")],
    ids=["nothing", "half the headers", "dripping headers", "a second request", "the body of a refused request"],
)
def test_a_request_that_never_arrives_loses_its_connection(monkeypatch, first, start, drip):
    with service() as client:
        monkeypatch.setattr(_listening, "HEADER_SECONDS", 60 if first else 0.1)
        with connect(client) as connection:
            if first:
                connection.sendall(first)
                assert connection.recv(65536).startswith(b"HTTP/1.1 ")
                monkeypatch.setattr(_listening, "HEADER_SECONDS", 0.1)
            connection.sendall(start)
            assert is_closed_by_the_server(connection, drip)


def test_the_clock_on_headers_does_not_cut_off_a_slow_decision(monkeypatch):
    monkeypatch.setattr(_listening, "HEADER_SECONDS", 1)

    class Slow:
        def predict(self, trajectory):
            with connect(client) as later:  # its clock starts after that of the request
                assert is_closed_by_the_server(later, b"")
            return decision()

    with service(Slow()) as client:
        assert client.post("/v1/decision", json=TRAJECTORY).status_code == 200


def test_health_is_answered_while_a_large_request_is_being_read(monkeypatch):
    reading, go, parse_event = threading.Event(), threading.Event(), _bodies.parse_event

    def held(entry):
        reading.set()
        assert go.wait(30)
        return parse_event(entry)

    monkeypatch.setattr(_bodies, "parse_event", held)
    result = {"type": "tool_result", "id": "1", "output": "a line of a log\n" * 5000}
    with service() as client, ThreadPoolExecutor(1) as pool:
        run = client.post("/v1/runs").json()["run"]
        large = pool.submit(client.post, f"/v1/runs/{run}/events", json={"events": [result]})
        assert reading.wait(30)
        health = client.get("/healthz")
        go.set()
        assert (health.status_code, large.result().status_code) == (200, 200)


def test_a_run_with_no_event_survives_a_crash():
    push = {"type": "tool_call", "id": "1", "tool": "bash", "arguments": {"command": "git push --force origin main"}}
    with service() as first, service() as second:  # the first never gets to save on its way out
        run = first.post("/v1/runs", json={"ask": "pause"}).json()["run"]
        reply = second.post(f"/v1/runs/{run}/events", json={"events": [push]})
    assert reply.raise_for_status().json()["verdicts"][0]["directive"] == "pause"


@contextmanager
def blocked_by_a_file(path):
    path.parent.rename(path.parent.with_name("aside"))
    path.parent.write_text("")
    yield
    path.parent.unlink()
    path.parent.with_name("aside").rename(path.parent)


@contextmanager
def damaged(path):
    close_all()
    whole = path.read_bytes()
    path.write_bytes(b"x" * len(whole))
    yield
    path.write_bytes(whole)


@contextmanager
def locked(path):
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        yield


@pytest.mark.parametrize("unwritable", [blocked_by_a_file, damaged, locked])
def test_health_is_not_ok_while_the_store_cannot_be_written(state_home, caplog, unwritable):
    with service() as client:
        client.post("/v1/runs").raise_for_status()
        assert client.get("/healthz").json()["status"] == "ok"
        with unwritable(state_home / "receipts" / "receipts.sqlite3"):
            reply = client.get("/healthz")
        assert reply.status_code == 503 and str(state_home) not in reply.text  # anyone may ask
        assert "cannot use the store" in caplog.text
        assert client.get("/healthz").json()["status"] == "ok"
