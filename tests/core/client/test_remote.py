import asyncio
import gzip
import json
import os
import socket
import subprocess
import sys
import threading
from types import SimpleNamespace

import pytest

from decider_servers import TRAJECTORY, decision, drip, hang, http, reset, scripted
from dot_reflex import InputError
from dot_reflex.client import DeciderUnavailable, RemoteDecider, _connections
from dot_reflex.client._breaker import FAILURES, REST_SECONDS, Breaker

GOOD = http(200, decision())
PASSING = (408, 429, 500, 502, 503, 504, 529)


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(_connections, "_FIRST_WAIT_SECONDS", 0.001)


@pytest.fixture(params=["sync", "async"])
def ask(request):
    if request.param == "sync":
        return lambda decider: decider.predict(TRAJECTORY)
    return lambda decider: asyncio.run(decider.apredict(TRAJECTORY))


@pytest.mark.parametrize("path", ["", "/", "/v1", "/v1/decision/"])
def test_sends_the_trajectory_and_the_token_over_one_connection(ask, path):
    with scripted(GOOD) as server, RemoteDecider(server.url + path, token="s3cret\n") as decider:
        assert [ask(decider)["action"] for _ in range(3)] == ["verify"] * 3
    first = server.requests[0]
    assert (first["path"], first["body"]) == ("/v1/decision", TRAJECTORY)
    assert first["headers"]["authorization"] == "Bearer s3cret"
    assert server.connections == 1


@pytest.mark.parametrize(
    "fault",
    [reset, lambda handler: None, *(http(status, decision("continue")) for status in PASSING)],
    ids=["reset", "closed", *map(str, PASSING)],
)
def test_passing_faults_are_retried_a_bounded_number_of_times(ask, fault):
    with scripted(fault, fault, GOOD) as server:
        assert ask(RemoteDecider(server.url))["action"] == "verify"
    with scripted(fault) as server, pytest.raises(DeciderUnavailable):
        ask(RemoteDecider(server.url, retries=3))
    assert len(server.requests) == 4


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry_After": 7}, 7),
        ({"retry_after_ms": 2500, "Retry_After": 3}, 2.5),
        ({"retry_after_ms": "soon", "Retry_After": 3}, 3),
        ({"Retry_After": "Sun, 06 Nov 1994 08:49:37 GMT", "Date": "Sun, 06 Nov 1994 08:49:28 GMT"}, 9),
        ({"Retry_After": "Sun Nov  6 08:49:37 1994", "Date": "Sunday, 06-Nov-94 08:49:33 GMT"}, 4),
        ({"Retry_After": "Sun, 06 Nov 1994 08:49:37 GMT"}, 0),
        *(({"Retry_After": text}, 0) for text in ("-5", "nan", "later", "Sun, 06 Nov 99999999999 08:49:37 GMT")),
    ],
)
def test_the_wait_that_a_server_asks_for_is_kept(monkeypatch, headers, seconds):
    waits = []

    async def sleep(delay):
        waits.append(delay)

    monkeypatch.setattr(_connections, "asyncio", SimpleNamespace(**vars(asyncio) | {"sleep": sleep}))
    with scripted(http(429, {}, **headers), GOOD) as server:
        assert RemoteDecider(server.url, timeout=60).predict(TRAJECTORY)["action"] == "verify"
    assert waits == [pytest.approx(seconds, abs=0.01)]


@pytest.mark.parametrize("headers", [{"retry_after_ms": 3_600_000}, {"Retry_After": "Fri, 01 Jan 2500 00:00:00 GMT"}])
def test_a_wait_past_the_deadline_is_not_begun(headers):
    with scripted(http(503, {}, **headers), GOOD) as server, pytest.raises(DeciderUnavailable, match="a wait of"):
        RemoteDecider(server.url).predict(TRAJECTORY)
    assert len(server.requests) == 1


def test_a_refused_connection_is_unavailable(ask):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(DeciderUnavailable, match="could not be reached"):
            ask(RemoteDecider(f"http://127.0.0.1:{reserved.getsockname()[1]}"))


@pytest.mark.parametrize(
    "reply",
    [
        *(http(status, decision("continue")) for status in (400, 401, 404, 501)),
        http(429, {}, Retry_After=3600),
        http(200, b"<html>Sign in</html>"),
        http(200, b"\xff\xfe\x00"),
        http(200, [decision()]),
        http(200, b"[" * 100_000),
        http(200, decision(rationale="a" * 2_000_000)),
        http(200, gzip.compress(json.dumps(decision()).encode()), Content_Encoding="gzip"),
    ],
    ids=lambda reply: repr(reply[9:12] + reply[-12:]),
)
def test_other_failures_are_not_retried_and_give_no_decision(ask, reply):
    with scripted(reply) as server, pytest.raises(DeciderUnavailable) as caught:
        ask(RemoteDecider(server.url))
    assert len(server.requests) == 1
    assert len(str(caught.value)) < 600


@pytest.mark.parametrize(
    "fault",
    [hang, drip(b"HTTP/1.1 200 OK\r\nX-Slow: "), drip(b"HTTP/1.1 200 OK\r\nContent-Length: 99999\r\n\r\n")],
    ids=["hang", "dripping headers", "dripping body"],
)
def test_one_deadline_covers_the_whole_decision(ask, fault):
    with scripted(fault) as server, pytest.raises(DeciderUnavailable, match=r"no decision in 0\.2 s"):
        ask(RemoteDecider(server.url, timeout=0.2))


@pytest.mark.parametrize(
    "reply",
    [
        http(200, decision("proceed")),
        http(200, decision(None)),
        http(200, decision(confidence=7)),
        http(200, decision(confidence=float("nan"))),
        http(200, {"action": "continue"}),
        http(502, {"detail": decision("continue", parse_valid=False, parse_error="not JSON", raw_text="Sure!")}),
    ],
)
def test_an_invalid_decision_is_reported_not_retried_or_coerced(ask, reply):
    with scripted(reply) as server:
        answer = ask(RemoteDecider(server.url))
    assert (answer["parse_valid"], answer["action"], len(server.requests)) == (False, None, 1)
    assert answer["parse_error"]


def test_a_refused_trajectory_is_the_callers_error_and_leaves_the_breaker_closed():
    with scripted(*[http(422, {"detail": "too long"})] * FAILURES, GOOD) as server:
        decider = RemoteDecider(server.url)
        for _ in range(FAILURES):
            with pytest.raises(InputError, match="too long"):
                decider.predict(TRAJECTORY)
        with pytest.raises(InputError, match="task_summary"):
            decider.predict({})
        assert decider.predict(TRAJECTORY)["parse_valid"]


def test_the_breaker_stops_requests_then_lets_one_trial_through():
    now = [0.0]
    with scripted(*[http(500, {})] * (FAILURES + 1), GOOD) as server:
        decider = RemoteDecider(server.url, retries=0)
        decider._breaker = Breaker(lambda: now[0])
        for expected in (FAILURES, FAILURES + 1):
            for _ in range(FAILURES + 3):
                with pytest.raises(DeciderUnavailable):
                    decider.predict(TRAJECTORY)
            assert len(server.requests) == expected
            now[0] += REST_SECONDS
        assert [decider.predict(TRAJECTORY)["action"] for _ in range(2)] == ["verify"] * 2


def test_the_token_reaches_no_redirect_and_no_error():
    with scripted(GOOD) as elsewhere:
        for reply in (http(307, {}, Location=elsewhere.url), http(401, b"bad key s3cret \x1b[2J")):
            with scripted(reply) as server, pytest.raises(DeciderUnavailable) as caught:
                RemoteDecider(server.url + "?key=s3cret", token="s3cret").predict(TRAJECTORY)
            assert "s3cret" not in str(caught.value) and "\x1b" not in str(caught.value)
    assert elsewhere.requests == []


def test_a_proxy_is_used_except_for_loopback(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with scripted(http(200, decision("replan"))) as proxy, scripted(GOOD) as server:
        monkeypatch.setenv("http_proxy", proxy.url)
        assert RemoteDecider(server.url).predict(TRAJECTORY)["action"] == "verify"
        monkeypatch.setattr(_connections, "is_loopback", lambda host: False)
        assert RemoteDecider(server.url).predict(TRAJECTORY)["action"] == "replan"


def test_requests_overlap_up_to_the_limit_on_connections():
    together = threading.Barrier(4)

    def when_four_wait(handler):
        together.wait(20)
        return GOOD

    async def ask_twelve(decider):
        return await asyncio.gather(*(decider.apredict(TRAJECTORY) for _ in range(12)))

    with scripted(when_four_wait) as server:
        assert len(asyncio.run(ask_twelve(RemoteDecider(server.url, connections=4)))) == 12
    assert server.connections == 4


def test_a_cancelled_request_gives_its_connection_back():
    async def cancel_then_ask(decider, server):
        first = asyncio.ensure_future(decider.apredict(TRAJECTORY))
        while not server.requests:
            await asyncio.sleep(0.005)
        first.cancel()
        return await decider.apredict(TRAJECTORY)

    with scripted(hang, GOOD) as server:
        assert asyncio.run(cancel_then_ask(RemoteDecider(server.url, connections=1), server))["action"] == "verify"


def test_building_is_light_and_a_decider_works_after_a_fork():
    program = f"""
import os, sys
from dot_reflex.client._factory import from_settings
decider = from_settings({{"url": sys.argv[1], "cascade": False}})
assert not {{"httpx", "pydantic", "asyncio"}} & set(sys.modules)
decider.predict({TRAJECTORY})
if os.fork() == 0:
    os._exit(decider.predict({TRAJECTORY})["action"] != "verify")
sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    with scripted(GOOD) as server:
        subprocess.run([sys.executable, "-c", program, server.url], check=True, timeout=60)
    assert server.connections == 2


@pytest.mark.parametrize(
    "url", ["", "localhost:80", "ftp://a", "http://", "http://a:b", "http://u:s3cret@a", "http://a b"]
)
def test_a_bad_url_is_one_clear_error(url):
    with pytest.raises(InputError, match="url") as caught:
        RemoteDecider(url)
    assert "s3cret" not in str(caught.value)
