"""Nothing that waits is done on the caller's event loop. benchmarks/concurrency.py has the timings."""

import asyncio
import subprocess
import sys
import threading

import httpx

from decider_servers import decision, in_thread
from dot_reflex import Completion, Supervisor, ToolCall, ToolResult
from dot_reflex._stores._sqlite import SqliteStore
from dot_reflex.client import RemoteDecider
from dot_reflex.server import create_app

RUNS = 1000


def record_threads(monkeypatch, *methods):
    def recording(real, seen):
        def recorded(*arguments, **options):
            seen.add(threading.current_thread())
            return real(*arguments, **options)

        return recorded

    threads = {name: set() for _, name in methods}
    for owner, name in methods:
        monkeypatch.setattr(owner, name, recording(getattr(owner, name), threads[name]))
    return threads


def test_a_thousand_runs_wait_for_their_decider_together(monkeypatch):
    class Crowded:
        everyone = asyncio.Barrier(RUNS)

        async def apredict(self, trajectory):
            await self.everyone.wait()
            await asyncio.sleep(0.2)
            return decision("stop_successfully", rationale=trajectory["task_summary"])

    async def main():
        supervisor = Supervisor(settings=False, decider=Crowded(), limits={"decider_seconds": 120})
        return await asyncio.gather(*(supervisor.start(f"Task {n}").aobserve(Completion("4")) for n in range(RUNS)))

    threads = record_threads(monkeypatch, (SqliteStore, "write_run"))
    assert [verdict.rationale for verdict in asyncio.run(main())] == [f"Task {n}" for n in range(RUNS)]
    assert threads["write_run"] and threading.current_thread() not in threads["write_run"]


def test_http_the_store_git_and_checks_stay_off_the_loop(tmp_path, monkeypatch):
    async def work(run):
        await run.aobserve(ToolCall("1", "write_file", {"path": "a.py", "content": "a = 2"}))
        (tmp_path / "a.py").write_text("a = 2")
        await run.aobserve(ToolResult("1", "saved"))
        return await run.aobserve(Completion("Done."))

    (tmp_path / "a.py").write_text("a = 1")
    check = f"{sys.executable} -c 'import a; assert a.a == 2'"
    watched = (
        (SqliteStore, "write_run"),
        (subprocess.Popen, "__init__"),
        (subprocess.Popen, "wait"),
        (httpx.AsyncClient, "send"),
    )
    with in_thread(create_app()) as url:
        supervisor = Supervisor(settings=False, decider=RemoteDecider(url), workspace=tmp_path, checks=[check])
        run = supervisor.start("Set a to 2")
        threads = record_threads(monkeypatch, *watched)
        assert asyncio.run(work(run)).action == "stop_successfully"
    assert all(used and threading.current_thread() not in used for used in threads.values()), threads
    assert any(receipt["body"].get("status") == "passed" for receipt in run.receipts())
