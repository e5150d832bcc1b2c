"""One run with several readers: leases, lost replies, and the default store, which saves state only when it must."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from acting import Always
from dot_reflex import Approval, Completion, Message, Supervisor, ToolCall, ToolResult
from dot_reflex._stores import _lease
from dot_reflex.stores import MemoryStore, SqliteStore, StoreError
from stored import NOTE

PUSH = ToolCall("p", "bash", {"command": "git push --force origin main"})
EDIT = ToolCall("e", "edit_file", {"path": "a.py", "old": "a", "new": "b"}), ToolResult("e", "saved")


def refund(id):
    return ToolCall(id, "issue_refund", {"order": 7}, effect="external_write")


def saved(**settings):
    run = Supervisor(settings=False, **settings).start("Help the customer.")
    run.save()
    return run


def resumed(run, **settings):
    return Supervisor(settings=False, **settings).resume(run.id)


def events(run):
    return [receipt["body"]["type"] for receipt in run.receipts() if receipt["kind"] == "event"]


@pytest.mark.parametrize("first_is_resumed", [False, True])
@pytest.mark.parametrize("saves", [False, True])
def test_on_the_default_store_a_stale_reader_lets_no_duplicate_through(first_is_resumed, saves):
    started = saved()
    first, second = resumed(started) if first_is_resumed else started, resumed(started)
    first.observe(refund("1")), first.observe(ToolResult("1", "Refunded."))
    if saves:
        second.save()
    assert (resumed(started) if saves else second).observe(refund("2")).directive == "block"


def test_on_the_default_store_an_approval_works_for_one_of_two_readers():
    run = saved(ask="pause")
    run.observe(PUSH)
    first, second = resumed(run), resumed(run)
    assert (first.observe(Approval("p", True)).directive, second.observe(PUSH).directive) == ("proceed", "block")


def test_resumed_readers_see_each_others_edits():
    run = saved()
    first, second = resumed(run), resumed(run)
    first.observe(EDIT[0]), first.observe(EDIT[1])
    assert second.observe(Completion("Done, the tests pass.")).action == "verify"


def test_quiet_steps_of_a_run_that_nobody_resumed_write_no_state():
    run = saved()
    before = SqliteStore().load_state(run.id)
    run.observe(EDIT[0]), run.observe(EDIT[1]), run.observe(Message("agent", "Next, the tests."))
    assert SqliteStore().load_state(run.id) == before and len(events(run)) == 4
    run.observe(Message("user", "Thanks."))
    assert SqliteStore().load_state(run.id) != before


def test_a_new_run_with_an_old_id_starts_afresh_on_the_default_store():
    for _ in range(2):
        run = Supervisor(settings=False).start("Refund order 7.", id="nightly")
        assert run.observe(refund("1")).directive == "proceed"
        run.observe(ToolResult("1", "Refunded.")), run.close()


def test_checks_run_once_and_only_on_the_newest_state(tmp_path):
    log = tmp_path / "checks.log"
    run = saved(checks=[f"echo ran >> '{log}'"])
    run.observe(EDIT[0]), run.observe(EDIT[1]), run.save()
    readers = [resumed(run) for _ in range(3)]
    readers[0].observe(Message("agent", "Nearly there."))
    assert readers[1].observe(Completion("Done.")).directive == "proceed"
    assert (log.read_text(), events(run).count("check")) == ("ran\n", 1)
    readers[2].refresh()
    assert readers[2].outcome.status == "succeeded"


def test_a_stale_reader_rolls_nothing_back(tmp_path):
    file = tmp_path / "a.py"
    file.write_text("a")
    settings = {"workspace": tmp_path, "decision_points": ["restored"], "decider": Always("rollback")}
    run = saved(**settings)
    run.observe(EDIT[0]), file.write_text("b"), run.observe(EDIT[1]), run.save()
    stale, first = resumed(run, **settings), resumed(run, **settings)
    assert first.observe({"type": "context_restored"}).action == "rollback" and file.read_text() == "a"
    first.observe(EDIT[0]), file.write_text("c"), first.observe(EDIT[1])
    assert stale.observe({"type": "context_restored"}).action != "rollback" and file.read_text() == "c"


def test_a_lease_is_renewed_while_its_holder_lives(monkeypatch):
    monkeypatch.setattr(_lease, "SECONDS", 0.4)
    renewals = threading.Semaphore(0)

    class Counting(MemoryStore):
        def write_run(self, write):
            renewals.release()
            return super().write_run(write)

    store = Counting()
    holder = store.checkout("run")
    assert holder.lease()()
    first = store.read_run("run")
    assert all(renewals.acquire(timeout=60) for _ in range(3))
    assert store.read_run("run").leased_until > first.leased_until
    holder.release()
    assert store.checkout("run").reread(wait=True).commit([NOTE], "theirs") and not holder.commit([NOTE], "ours")


def test_the_lease_of_a_killed_process_runs_out():
    run = saved()
    script = """import os, sys
from dot_reflex import Supervisor, ToolCall
from dot_reflex._stores import _lease
_lease.SECONDS = 0.5
supervisor = Supervisor(settings=False, ask=lambda question: os.kill(os.getpid(), 9))
supervisor.resume(sys.argv[1]).observe(ToolCall("p", "bash", {"command": "git push --force origin main"}))"""
    assert subprocess.run([sys.executable, "-c", script, run.id]).returncode == -9
    assert SqliteStore().read_run(run.id).holder
    run.observe(Message("user", "Hello?"))
    assert events(run) == ["task", "message"]


def test_a_reader_with_a_slow_decider_is_not_starved():
    store, asked = MemoryStore(), []
    run = saved(store=store)

    class Overtaken(Always):
        def predict(self, trajectory):
            asked.append(store.checkout(run.id).reread().commit([NOTE], store.load_state(run.id) + " "))
            return super().predict(trajectory)

    slow = resumed(run, store=store, decider=Overtaken("continue"))
    assert slow.observe(refund("1")).directive == "proceed" and asked == [True, True, False]


class Flaky(MemoryStore):
    loses_the_reply = hides_state = False

    def write_run(self, write):
        written = super().write_run(write)
        if self.loses_the_reply:
            raise StoreError("the connection was lost")
        return written

    def load_state(self, run):
        if self.hides_state:
            raise StoreError("the connection was lost")
        return super().load_state(run)


def test_a_commit_whose_reply_was_lost_is_not_made_twice():
    store = Flaky()
    run = saved(store=store)
    store.loses_the_reply = True
    run.observe(Message("user", "One.")), run.observe(Message("user", "Two."))
    store.loses_the_reply = False
    run.observe(Message("user", "Three."))
    assert events(run) == ["task", "message", "message", "message"]


def test_a_reader_that_cannot_load_the_newer_state_runs_nothing_risky():
    store = Flaky()
    run = saved(store=store)
    stale = resumed(run, store=store, ask=lambda question: True)
    run.observe(Message("user", "Stop."))
    store.hides_state = True
    look = ToolCall("1", "bash", {"command": "ls"})
    assert [stale.observe(call).directive for call in (PUSH, PUSH, look)] == ["block", "block", "proceed"]


def test_a_state_from_a_newer_release_is_never_overwritten():
    run = saved()
    SqliteStore().save_state(run.id, '{"version": 2}')
    with pytest.raises(StoreError, match="newer dot-reflex"):
        run.save()
    assert run.observe(Message("user", "Hello?")).directive == "proceed"
    assert SqliteStore().load_state(run.id) == '{"version": 2}'


def test_the_real_result_still_matches_after_a_twin_was_refused():
    store = MemoryStore()
    first = saved(store=store)
    second = resumed(first, store=store)
    with ThreadPoolExecutor(2) as pool:
        verdicts = list(pool.map(lambda run: run.observe(refund("1")), (first, second)))
    assert sorted(verdict.directive for verdict in verdicts) == ["block", "proceed"]
    second.observe(ToolResult("1", "It was not run.", status="blocked"))
    assert first.observe(ToolResult("1", "Refunded.")).signals == ()
    assert first.observe(refund("2")).directive == "block"
