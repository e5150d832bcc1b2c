import asyncio
import json
import os
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from decider_servers import TRAJECTORY, decision, in_thread, serve
from dot_reflex import InputError, Rules
from dot_reflex._model._vocabulary import ACTIONS
from dot_reflex.client import DeciderUnavailable, RemoteDecider
from dot_reflex.server import _guard, create_app


class Told:
    def __init__(self, predict):
        self.predict = predict


def send(app, method, path, **options):
    async def request():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://127.0.0.1") as client:
            return await client.request(method, path, **options)

    return asyncio.run(request())


def metric(text, name, **labels):
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    return sum(sample.value for sample in samples if sample.name == name and labels.items() <= sample.labels.items())


@pytest.fixture(scope="module")
def app():
    return create_app(body_megabytes=0.5)


def test_the_command_serves_the_rules_to_our_client():
    with serve(DOT_REFLEX_TOKEN="s3cret") as url, httpx.Client(base_url=url, trust_env=False) as client:
        assert url.startswith("http://127.0.0.1:")
        assert client.get("/healthz").json() == {"status": "ok", "actions": list(ACTIONS)}
        answer = RemoteDecider(url, token="s3cret").predict(TRAJECTORY)
        assert answer.items() >= Rules().predict(TRAJECTORY).items()
        for token in (None, "wrong"):
            with pytest.raises(DeciderUnavailable, match="401"):
                RemoteDecider(url, token=token).predict(TRAJECTORY)
        assert client.get("/metrics").status_code == client.post("/v1/runs").status_code == 401
        assert client.get("/metrics", headers={"Authorization": b"Bearer \xff"}).status_code == 401
        text = client.get("/metrics", headers={"Authorization": "bearer s3cret"}).text
    assert metric(text, "dot_reflex_decisions_total", action="verify") == 1
    assert metric(text, "dot_reflex_decision_seconds_count") == 1
    assert metric(text, "dot_reflex_requests_total", route="/v1/decision", status="200") == 1
    assert metric(text, "dot_reflex_requests_total", status="401") == 5


@pytest.mark.parametrize(("arguments", "problem"), [(["--host", "0.0.0.0"], "DOT_REFLEX_TOKEN"), ([], "cannot listen")])
def test_the_command_refuses_to_start(arguments, problem):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        command = [sys.executable, "-m", "dot_reflex.cli", "serve", "--port", str(taken.getsockname()[1]), *arguments]
        environment = os.environ | {"DOT_REFLEX_TOKEN": " "}
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)
    assert done.returncode == 1 and problem in done.stderr and len(done.stderr.splitlines()) == 1


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"{",
        b"\xff",
        b"[]",
        b"[" * 100_000,
        b" " * 600_000 + json.dumps(TRAJECTORY).encode(),
        json.dumps(TRAJECTORY | {"\ud800": 1}).encode(),
        json.dumps(TRAJECTORY | {"task_summary": ""}).encode(),
        json.dumps(TRAJECTORY | {"current_state": "word " * 1500, "task_summary": "word " * 700}).encode(),
        json.dumps(TRAJECTORY).replace('"step": 1', '"step": 1, "more": NaN').encode(),
    ],
    ids=lambda body: repr(body[-20:]),
)
def test_invalid_or_oversized_input_is_422_with_text(app, body):
    response = send(app, "POST", "/v1/decision", content=body)
    assert response.status_code == 422
    assert isinstance(response.json()["detail"], str)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "https://example.com"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "rebound.example.com:8000"}, 403),
        ({"Host": "127.0.0.1.example.com"}, 403),
        ({"Host": "localhost:8000"}, 200),
        ({"Host": "[::1]:8000"}, 200),
    ],
)
def test_without_a_token_no_web_page_is_served(app, headers, status):
    assert send(app, "POST", "/v1/decision", json=TRAJECTORY, headers=headers).status_code == status


def test_the_publishers_kind_of_object_works_behind_the_contract():
    def predict(trajectory):
        state = trajectory["current_state"]
        if state in ("long", "broken"):
            raise ValueError("too many tokens") if state == "long" else RuntimeError("s3cret")
        return decision(state, parse_valid=state != "replan", raw_text="Sure!")

    decider = Told(predict)
    decider.identity = {"adapter": "a", "base_model": "b", "base_revision": "c", "actions": []}
    with in_thread(create_app(decider)) as url:
        health = httpx.get(f"{url}/healthz", trust_env=False).json()
        assert health == decider.identity | {"status": "ok", "actions": list(ACTIONS)}

        def ask(state):
            return RemoteDecider(url, retries=0).predict(TRAJECTORY | {"current_state": state})

        assert ask("branch")["action"] == "branch"
        assert (ask("replan")["action"], ask("replan")["raw_text"]) == (None, "Sure!")
        response = httpx.post(f"{url}/v1/decision", json=TRAJECTORY | {"current_state": "banana"}, trust_env=False)
        assert (response.status_code, response.json()["detail"]["parse_valid"]) == (502, False)
        with pytest.raises(InputError, match="too many tokens"):
            ask("long")
        with pytest.raises(DeciderUnavailable, match="503") as caught:
            ask("broken")
        assert "s3cret" not in str(caught.value)


def test_a_full_queue_answers_429_and_a_plain_decider_is_asked_one_at_a_time():
    entered, go = [], threading.Event()

    def predict(trajectory):
        entered.append(1)
        assert go.wait(30)
        return decision()

    with (
        in_thread(create_app(Told(predict), queue=2)) as url,
        httpx.Client(base_url=url, trust_env=False, timeout=30) as client,
        ThreadPoolExecutor(3) as pool,
    ):
        waiting = [pool.submit(client.post, "/v1/decision", json=TRAJECTORY) for _ in range(3)]
        while not entered or metric(client.get("/metrics").text, "dot_reflex_requests_in_progress") < 3:
            time.sleep(0.01)
        refused, health, at_once = client.post("/v1/decision", json=TRAJECTORY), client.get("/healthz"), len(entered)
        go.set()
        assert (refused.status_code, refused.headers["Retry-After"], health.status_code, at_once) == (429, "1", 200, 1)
        assert [future.result().status_code for future in waiting] == [200] * 3
        assert client.post("/v1/decision", json=TRAJECTORY).status_code == 200


def test_a_hung_decider_is_504(tmp_path):
    class Hung:
        async def apredict(self, trajectory):
            await asyncio.Event().wait()

    (tmp_path / "reflex.toml").write_text("[limits]\ndecider_seconds = 0.05\n")
    app = create_app(Hung(), settings=tmp_path / "reflex.toml")
    assert send(app, "POST", "/v1/decision", json=TRAJECTORY).status_code == 504


def test_a_body_that_never_ends_gives_up_its_place(monkeypatch):
    async def stalled():
        yield b"{"
        await asyncio.Event().wait()

    monkeypatch.setattr(_guard, "BODY_SECONDS", 0.05)
    app = create_app(queue=0)
    assert send(app, "POST", "/v1/decision", content=stalled()).status_code == 408
    assert send(app, "POST", "/v1/decision", json=TRAJECTORY).status_code == 200
