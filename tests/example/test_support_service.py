"""The example service, as two processes on one real Postgres. Only the model is scripted."""

import os
import re
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import cycle
from pathlib import Path

import httpx
import pytest

from dot_reflex.conformance import Call, ModelServer, Say
from dot_reflex.stores import PostgresStore
from own_postgres import Postgres, execute

EXAMPLE = Path(__file__).parents[2] / "examples/support_service"
APPROVER = {"Authorization": "Bearer approver"}
TOPICS = re.findall(r"\w+", "lamp chair desk sofa rug shelf mirror vase clock bed stool kettle towel")


@contextmanager
def replica(**variables):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port, fd = listener.getsockname()[1], listener.fileno()
        command = [sys.executable, "-B", "-m", "uvicorn", "service:app", "--fd", str(fd), "--log-level", "warning"]
        environment = {"OPENAI_API_KEY": "unused", "OPENAI_AGENTS_DISABLE_TRACING": "1", "APPROVER_TOKEN": "approver"}
        process = subprocess.Popen(command, cwd=EXAMPLE, env=environment | variables, pass_fds=[fd])
    try:
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=300, trust_env=False) as client:
            client.get("/questions", headers=APPROVER).raise_for_status()
            yield client
    finally:
        process.kill()
        process.wait()


class Service:
    def __init__(self, url, model, replicas):
        self.url, self.model, self.replicas, self.store = url, model, replicas, PostgresStore(url)
        self._turns, self._topics = cycle(replicas), {}

    def say(self, chat, *lines):
        """One turn, on the replica that did not take the last. Gives the reply."""
        topic = next(self._topics.setdefault(chat, iter(TOPICS)))  # chats read alike, and only their keys differ
        self.model.load([*lines, f"Is that all about the {topic}?"])
        response = next(self._turns).post(f"/chats/{chat}", json={"text": f"What about my {topic}?"})
        return response.raise_for_status().json()["reply"]

    def told(self):
        """What the supervisor last said to the model."""
        return self.model.requests[-1].text.rpartition("[dot-reflex]")[2]

    def paid(self, chat):
        rows = execute(self.url, "SELECT amount FROM refunds WHERE order_id LIKE %s ORDER BY id", f"{chat}%")
        return [amount for (amount,) in rows]

    def question(self):
        first, second = (each.get("/questions", headers=APPROVER).json() for each in self.replicas)
        assert first == second and len(first) == 1
        return first[0]

    def answer(self, replica, question, approved=True):
        body = {"approved": approved, "by": "lee", "reason": "Checked"}
        return replica.post(f"/questions/{question['id']}", json=body, headers=APPROVER)

    def events(self, chat):
        """A chat has one run, and one chain."""
        (run,) = self.store.runs({"chat": chat})
        assert self.store.verify(run.id) == {run.id: None}
        return [each["body"] for each in self.store.receipts(run.id) if each["kind"] == "event"]


@pytest.fixture(scope="module")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(scope="module", params=["openai_agents", "langgraph"])
def service(request, postgres, tmp_path_factory):
    url = postgres.new_database()
    with ModelServer() as model, ExitStack() as stack:
        variables = {"FRAMEWORK": request.param, "DATABASE_URL": url, "OPENAI_BASE_URL": model.url}
        homes = (os.fspath(tmp_path_factory.mktemp("home")) for _ in range(2))  # they share only the database
        service = Service(url, model, [stack.enter_context(replica(HOME=home, **variables)) for home in homes])
        yield service
        service.store.close()


def look(order):
    return Call("lookup_order", {"order_id": order})


def refund(order, amount):
    return Call("issue_refund", {"order_id": order, "amount": amount})


def test_every_rule_holds_while_turns_alternate(service):
    service.say("a", refund("a1", 10))
    assert "lookup_order" in service.told()
    service.say("a", look("a1"))
    service.say("a", refund("a2", 10))
    assert "same order_id" in service.told()
    for amount in (5000, "5000", -5):
        assert service.say("a", refund("a1", amount)) is not None  # it was not put to a person
        assert "forbids" in service.told()
    assert service.paid("a") == []
    for amount in range(11, 18):
        service.say("a", refund("a1", amount))
    assert service.paid("a") == [11, 12, 13]
    assert "at most 3" in service.told()
    assert sum(event.get("text", "").startswith("What about") for event in service.events("a")) == 13


def test_parallel_calls_share_the_limit_and_each_chat_has_its_own(service):
    service.say("b", look("b1"), refund("b1", 1))
    service.say("b", Say(calls=[refund("b1", amount) for amount in range(2, 7)]))
    assert len(service.paid("b")) == 3


@pytest.mark.parametrize("approver", [0, 1])
def test_an_approval_on_either_replica_works_once(service, approver):
    chat, (here, there) = f"c{approver}", service.replicas[:: 1 if approver else -1]
    for round in (1, 2):  # so that it is given once where the run paused, and once elsewhere
        assert service.say(chat, look(chat), refund(chat, 500)) is None
        question = service.question()
        assert (question["arguments"]["amount"], service.paid(chat)) == (500, [500] * (round - 1))
        assert service.answer(here, question).json()["reply"].startswith("Is that all")
        assert service.answer(there, question).status_code == 409
        assert service.paid(chat) == [500] * round
    assert service.say(chat, look(chat), refund(chat, 500)) is None
    service.answer(there, service.question(), approved=False).raise_for_status()
    assert service.paid(chat) == [500, 500]
    answers = [(event["approved"], event["by"]) for event in service.events(chat) if event["type"] == "approval"]
    assert answers == [(True, "lee"), (True, "lee"), (False, "lee")]


def test_chats_that_read_alike_keep_their_own_runs(service):
    for chat, turns in (("e", 1), ("f", 3)):  # the second turn of f goes to the replica that last saw e
        for _ in range(turns):
            service.say(chat)
    assert [len(service.events(chat)) for chat in "ef"] == [2, 6]


def test_an_approval_on_both_replicas_at_once_pays_once(service):
    assert service.say("d", look("d1"), refund("d1", 500)) is None
    question = service.question()
    assert service.replicas[0].post(f"/questions/{question['id']}", json={"approved": True, "by": "me"}).is_client_error
    with ThreadPoolExecutor() as pool:
        statuses = pool.map(lambda replica: service.answer(replica, question).status_code, service.replicas)
    assert (sorted(statuses), service.paid("d")) == ([200, 409], [500])
