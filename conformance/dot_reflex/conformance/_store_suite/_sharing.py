"""Supervisors that share a store act as one."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import pytest

from ... import Approval, InputError, Message, Question, Run, Supervisor, ToolCall, ToolResult
from ._keeping import NOTE, Connect, at_once

Replica = Callable[..., Supervisor]


def _refund(id: str, order: int = 7) -> ToolCall:
    return ToolCall(id, "issue_refund", {"order": order}, effect="external_write")


def _types(run: Run) -> list[str]:
    return [receipt["body"]["type"] for receipt in run.receipts() if receipt["kind"] == "event"]


class Sharing:
    @pytest.fixture
    def replica(self, connect: Connect) -> Replica:
        return lambda **settings: Supervisor(settings=False, store=connect(), **settings)

    @pytest.fixture
    def paused(self, replica: Replica) -> Question:
        run = replica(ask="pause", approve={"tools": ["issue_refund"]}).start("Help the customer.")
        question = run.observe(_refund("1")).question
        assert question
        return question

    def test_a_stale_reader_is_judged_on_the_newer_state(self, replica: Replica) -> None:
        first = replica().start("Refund order 7.")
        first.save()
        second = replica().resume(first.id)
        assert first.observe(_refund("1")).directive == "proceed"
        first.observe(ToolResult("1", "Refunded."))
        assert second.observe(_refund("2")).directive == "block"
        assert _types(second) == ["task", "tool_call", "tool_result", "tool_call"]

    def test_a_stale_reader_that_saves_overwrites_nothing(self, replica: Replica) -> None:
        first = replica().start("Refund order 7.")
        first.save()
        stale = replica().resume(first.id)
        first.observe(_refund("1"))
        first.observe(ToolResult("1", "Refunded."))
        stale.close()
        assert replica().resume(first.id).observe(_refund("2")).directive == "block"

    def test_a_budget_holds_over_readers_that_race(self, replica: Replica) -> None:
        def spend(reader: int) -> int:
            run, allowed = replica(limits={"steps": 10}).start(key="chat"), 0
            for number in range(6):
                call = _refund(f"{reader}-{number}", reader * 10 + number)
                if run.observe(call).directive == "proceed":
                    allowed += 1
                    run.observe(ToolResult(call.id, f"Refund {call.id} was made."))
            return allowed

        assert sum(at_once(4, spend)) == 10  # type: ignore[arg-type]

    def test_a_key_finds_one_run_with_one_chain(self, replica: Replica, connect: Connect) -> None:
        first, second = (replica().start(key="chat 17", labels={"tenant": "a"}) for _ in range(2))
        first.observe(Message("user", "Hello."))
        asyncio.run(second.aobserve(Message("user", "Are you there?")))
        assert [(run.id, run.events, run.labels) for run in connect().runs()] == [(first.id, 2, {"tenant": "a"})]
        assert replica().resume(first.id).labels == {"tenant": "a"}
        with pytest.raises(InputError, match="another value for the label"):
            replica().start(key="chat 17", labels={"tenant": "b"}).observe(Message("user", "Hello."))

    @pytest.mark.parametrize("way", ["the call again", "polling", "the question's id", "the call's id"])
    def test_an_approval_works_once(self, replica: Replica, connect: Connect, paused: Question, way: str) -> None:
        ways: dict[str, Callable[[Run], Any]] = {
            "the call again": lambda run: run.observe(_refund("1")),
            "polling": Run.poll,
            "the question's id": lambda run: run.observe(Approval(paused.id, True)),
            "the call's id": lambda run: run.observe(Approval("1", True)),
        }
        runs = [replica().resume(paused.run) for _ in range(4)]
        assert connect().answer(paused.id, True)
        directives = at_once(4, lambda number: ways[way](runs[number]).directive)
        assert sorted(map(str, directives)) == ["block", "block", "block", "proceed"]
        assert replica().resume(paused.run).observe(_refund("1")).directive == "block"
        assert _types(runs[0]).count("approval") == 1

    def test_an_answer_reaches_a_reader_that_never_saw_the_question(self, replica: Replica) -> None:
        first = replica(ask="pause", approve={"tools": ["issue_refund"]}).start("Help the customer.")
        first.save()
        second = replica().resume(first.id)
        question = first.observe(_refund("1")).question
        assert question and second.observe(Approval(question.id, True)).directive == "proceed"
        assert first.poll().directive == "block"

    def test_a_call_that_was_let_through_beside_a_pause_goes_on_elsewhere_once(self, replica: Replica) -> None:
        first = replica(ask="pause", approve={"tools": ["close_account"]}).start("Help the customer.")
        calls = _refund("1"), ToolCall("2", "close_account")
        assert [first.observe(call).directive for call in calls] == ["proceed", "pause"]
        first.close()
        second, third = replica().resume(first.id), replica().resume(first.id)
        assert [run.observe(calls[0]).directive for run in (second, third, second)] == ["proceed", "block", "proceed"]

    def test_others_wait_while_a_person_is_being_asked(self, replica: Replica, connect: Connect) -> None:
        is_asking, may_answer = threading.Event(), threading.Event()

        def ask(question: Question) -> bool:
            is_asking.set()
            return may_answer.wait(60)

        first = replica(ask=ask, approve={"tools": ["issue_refund"]}).start("Help the customer.")
        first.save()
        second = replica().resume(first.id)
        with ThreadPoolExecutor(2) as pool:
            asking = pool.submit(first.observe, _refund("1"))
            assert is_asking.wait(60)
            other = connect().checkout(first.id).reread()
            refused = not other.commit([NOTE], "{}"), not other.lease()()
            speaking = pool.submit(second.observe, Message("agent", "One moment."))
            may_answer.set()
        assert (refused, asking.result().directive, speaking.result().directive) == ((True, True), "proceed", "proceed")
        assert _types(second) == ["task", "tool_call", "approval", "message"]

    def test_a_live_run_does_not_undo_its_erasure(self, replica: Replica, connect: Connect) -> None:
        run = replica().start("My address is 1 High Street.", labels={"tenant": "a"})
        run.save()
        connect().erase({"tenant": "a"})
        assert run.observe(Message("agent", "Noted.")).directive == "proceed"
        assert (connect().runs(), connect().load_state(run.id)) == ([], None)

    def test_the_supervisors_wish_for_privacy_holds(self, replica: Replica) -> None:
        run = replica(receipts={"keep": "metadata"}).start("PRIVATE")
        assert run.receipts() and "PRIVATE" not in str(run.receipts())
