"""`dot-reflex serve` as many processes on one database."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import httpx

from decider_servers import serve

CLIENT = httpx.Client(trust_env=False, timeout=60, headers={"Connection": "close"})
REFUND = {"type": "tool_call", "id": "1", "tool": "issue_refund", "arguments": {"order": 7}, "effect": "external_write"}
PUSH = {"type": "tool_call", "id": "p", "tool": "bash", "arguments": {"command": "git push --force origin main"}}


def ask(server, path, **body):
    """On a connection of its own, so that any worker may take it."""
    return CLIENT.request("POST" if body else "GET", server + path, json=body or None)


def tell(server, run, event):
    return ask(server, f"/v1/runs/{run}/events", events=[event]).raise_for_status().json()["verdicts"][0]


def test_two_servers_take_a_conversation_in_turns(postgres, url):
    with serve("--store", url) as first, serve("--store", url) as second, ThreadPoolExecutor(4) as pool:
        [run] = {ask(server, "/v1/runs", key="chat 17", ask="pause").json()["run"] for server in (first, second)}
        assert tell(first, run, REFUND)["directive"] == "proceed"
        tell(second, run, {"type": "tool_result", "id": "1", "output": "Refunded."})
        assert tell(first, run, REFUND | {"id": "2"})["directive"] == "block"
        question = tell(second, run, PUSH)["question"]
        assert ask(first, f"/v1/runs/{run}").json()["question"] == question
        postgres.crash()
        try:
            assert ask(first, "/healthz").status_code == 503
        finally:
            postgres.start()
        assert ask(first, "/healthz").status_code == 200
        approval = {"type": "approval", "id": question["id"], "approved": True}
        verdicts = pool.map(lambda server: tell(server, run, approval)["directive"], [first, second] * 2)
        assert sorted(verdicts) == ["block", "block", "block", "proceed"]
        assert [tell(server, run, PUSH)["directive"] for server in (first, second)] == ["block"] * 2


def test_workers_share_one_address_and_a_killed_one_is_replaced(url, tmp_path):
    (tmp_path / "naming.py").write_text("""import os
class Worker:
    identity = {"adapter": str(os.getpid())}
    def predict(self, trajectory):
        return {"action": "continue", "rationale": "", "confidence": 1}""")

    def meet(server, count, gone=None):
        workers = set()
        with ThreadPoolExecutor(4) as pool:
            while len(workers - {gone}) < count:
                workers |= set(pool.map(lambda _: int(ask(server, "/healthz").json()["adapter"]), range(8)))
        return workers

    with serve("--store", url, "--workers", 2, "--decider", "naming:Worker", cwd=tmp_path) as server:
        run = ask(server, "/v1/runs", ask="pause").json()["run"]
        question = tell(server, run, PUSH)["question"]
        killed = meet(server, 2).pop()
        os.kill(killed, signal.SIGKILL)
        workers = meet(server, 2, killed)
        assert [ask(server, f"/v1/runs/{run}").json()["question"] for _ in range(6)] == [question] * 6
    assert not any(os.path.exists(f"/proc/{worker}") for worker in workers)
