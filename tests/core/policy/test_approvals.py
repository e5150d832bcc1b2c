"""Approvals from another process, and what an auditor finds afterwards."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from fastapi.testclient import TestClient

from dot_reflex import Approval, InputError, Supervisor, ToolCall
from dot_reflex.cli._app import run as command
from dot_reflex.server import create_app
from dot_reflex.stores import MemoryStore

ARGUMENTS = {
    "to": ["Kim <kim@example.org>"],
    "amount": 900,
    "card": "4242 4242 4242 4242",
    "password": "hunter2@secret.example",
    "copy": "vip@hidden.example",
}
PAY = ToolCall("1", "pay", ARGUMENTS)


def supervisor(**settings):
    usual = {"ask": "pause", "rules": [{"tool": "pay", "then": "ask"}], "redact": [r"vip@\S+"]}
    return Supervisor(settings=False, **usual | settings)


def approvals(run):
    return [each["body"] for each in run.receipts() if each["body"].get("type") == "approval"]


def test_the_approver_sees_addresses_and_amounts_and_no_secret():
    store, seen = MemoryStore(), []
    supervisor(ask=seen.append).start("Pay.").observe(PAY)
    run = supervisor(store=store, on_question=seen.append).start("Pay.")
    seen += [run.observe(PAY).question, *supervisor(store=store).pending()]
    assert len(seen) == 4
    for question in seen:
        assert (question.arguments["to"], question.arguments["amount"]) == (ARGUMENTS["to"], 900)
        assert "kim@example.org" in question.text
        assert not any(secret in repr(question) for secret in ("4242", "hunter2", "vip@"))
    assert "kim@" not in json.dumps(run.receipts()) + store.load_state(run.id)
    supervisor(store=store).answer(seen[-1].id, False)
    assert "kim@" not in repr(store.read_question(seen[-1].id))


@pytest.mark.parametrize("keep", ["full", "metadata"])
def test_who_why_and_when_are_in_the_chain(keep):
    asking = supervisor(receipts={"keep": keep})
    run = asking.start("Pay.")
    question, before = run.observe(PAY).question, time.time()
    elsewhere = Supervisor(settings=False)
    assert elsewhere.answer(question.id, True, by="lee@example.org", reason="Checked with vip@hidden.example")
    after = time.time()
    assert not elsewhere.answer(question.id, False, by="sam")
    assert ("approved by lee@example.org: Checked" in json.dumps(run.receipts())) == (keep == "full")
    assert run.observe(PAY).directive == "proceed"
    (approval,) = approvals(run)
    assert (approval["approved"], approval["by"]) == (True, "lee@example.org")
    assert before - 0.001 <= approval["time"] <= after + 0.001
    assert approval.get("reason", "").startswith("Checked with [secret:") == (keep == "full")
    assert "vip@" not in json.dumps(run.receipts())
    command_ends(0, "receipts", "verify")


def command_ends(status, *words):
    with pytest.raises(SystemExit) as ended:
        command(list(words))
    assert (ended.value.code or 0) == status


def test_an_answer_by_command_or_by_event_names_its_giver_and_a_late_one_does_not():
    run = supervisor().start("Pay.")
    question = run.observe(PAY).question
    command_ends(0, "deny", question.id, "--by", "lee", "--reason", "Too much")
    assert run.observe(Approval(question.id, True, by="sam")).directive == "block"
    question = run.observe(ToolCall("2", "pay", {"amount": 1})).question
    assert run.observe(Approval(question.id, True, by="sam", reason="Fine")).directive == "proceed"
    given = [(each["approved"], each["by"], each["reason"]) for each in approvals(run)]
    assert given == [(False, "lee", "Too much"), (True, "sam", "Fine")]


def test_only_true_or_false_is_an_answer():
    asking = supervisor()
    question = asking.start("Pay.", labels={"tenant": "a"}).observe(PAY).question
    for approved, by in (("no", None), (1, None), (True, "lee\nforged line")):
        with pytest.raises(InputError):
            asking.answer(question.id, approved, by=by)
    assert not asking.answer("unknown", True)
    assert (asking.pending({"tenant": "a"}), asking.pending({"tenant": "b"})) == ([question], [])


def test_the_callback_comes_once_when_the_run_can_be_resumed_and_its_fault_loses_nothing():
    resumed = []

    async def post(question):
        resumed.append(supervisor().resume(question.run).question.id)
        raise ConnectionError("Slack is down")

    run = supervisor(on_question=post).start("Pay.")
    assert [run.observe(PAY).directive for _ in range(2)] == ["pause", "pause"]
    assert resumed == [run.question.id]
    assert "Slack is down" in json.dumps(run.receipts())


DRIVER, APPROVER = ({"Authorization": f"Bearer {token}"} for token in ("driver", "approver"))
ORIGIN = {"Origin": "http://127.0.0.1"}
CALL = {"type": "tool_call", "id": "1", "tool": "pay", "arguments": ARGUMENTS}


@pytest.fixture
def serve(tmp_path):
    (tmp_path / "served.toml").write_text('[[rules]]\ntool = "pay"\nthen = "ask"\n')
    return lambda **options: TestClient(create_app(settings=tmp_path / "served.toml", **options), "http://127.0.0.1")


def start(client):
    run = client.post("/v1/runs", json={"ask": "pause", "labels": {"tenant": "a"}}, headers=DRIVER).json()["run"]

    def send(*events):
        return client.post(f"/v1/runs/{run}/events", json={"events": events}, headers=DRIVER).json()["verdicts"][-1]

    return run, send


def test_whoever_drives_a_run_cannot_approve_it(serve):
    store = MemoryStore()
    client = serve(token="driver", approver_token="approver", store=store)
    run, send = start(client)
    id = send(CALL)["question"]["id"]
    answer, yes = f"/v1/questions/{id}/answer", {"approved": True, "by": "lee", "reason": "Fine"}
    for name, directive in ((id, "pause"), ("1", "block")):
        assert send({"type": "approval", "id": name, "approved": True})["directive"] == directive
    assert client.post(answer, json=yes, headers=DRIVER).status_code == 401
    on_the_page = client.post("/watch/answer", json={"id": id, "approved": True}, headers=DRIVER | ORIGIN)
    assert "approver's token" in on_the_page.text
    assert client.get("/v1/questions", headers=DRIVER).status_code == 401
    assert client.get(f"/v1/runs/{run}", headers=APPROVER).status_code == 401
    assert send(CALL)["directive"] == "pause"

    (listed,) = client.get("/v1/questions?label=tenant=a", headers=APPROVER).json()["questions"]
    assert (listed["id"], listed["arguments"]["to"]) == (id, ARGUMENTS["to"])
    assert client.get("/v1/questions?label=tenant=b", headers=APPROVER).json() == {"questions": []}
    assert client.post(answer, json={"approved": "yes"}, headers=APPROVER).status_code == 422
    assert [client.post(answer, json=yes, headers=APPROVER).status_code for _ in range(2)] == [200, 409]
    assert client.post("/v1/questions/none/answer", json=yes, headers=APPROVER).status_code == 404
    assert send(CALL)["directive"] == "proceed"
    assert [each["body"]["by"] for each in store.receipts(run) if each["body"].get("type") == "approval"] == ["lee"]
    assert send(CALL | {"id": id, "arguments": {"amount": 5000}})["directive"] == "pause"
    assert send({"type": "approval", "id": id, "approved": True})["directive"] == "block"


def test_nor_can_they_permit_a_held_call_in_the_users_name(serve):
    task = {"type": "task", "text": "Run git push --force origin main.", "trusted": True}
    push = CALL | {"tool": "bash", "arguments": {"command": "git push --force origin main"}}
    for approver, directive in ((None, "proceed"), ("approver", "pause")):
        assert start(serve(token="driver", approver_token=approver))[1](task, push)["directive"] == directive


def test_other_programs_questions_need_an_approver_and_a_shared_store(serve):
    id = supervisor().start("Pay.").observe(PAY).question.id
    for options, headers, status in (
        ({}, {}, 403),
        ({"token": "driver", "store": "sqlite"}, DRIVER, 404),
        ({"approver_token": "approver"}, APPROVER, 404),
        ({"approver_token": "approver", "store": "sqlite"}, APPROVER, 200),
    ):
        response = serve(**options).post(f"/v1/questions/{id}/answer", json={"approved": True}, headers=headers)
        assert response.status_code == status
    with pytest.raises(InputError, match="must differ"):
        serve(token="same", approver_token="same")


def test_the_webhook_is_sent_the_question(serve):
    posted = []

    class Channel(BaseHTTPRequestHandler):
        def do_POST(self):
            posted.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Channel) as channel:
        threading.Thread(target=channel.handle_request, daemon=True).start()
        _, send = start(serve(on_question=f"http://127.0.0.1:{channel.server_port}/hook"))
        assert [send(CALL)["question"]] == posted
