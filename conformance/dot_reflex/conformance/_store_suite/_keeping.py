"""A store gives back what it was given, and of two writers that read the same row, one wins."""

import hashlib
import json
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import pytest

from ... import Question
from ..._stores._copying import copy_runs
from ...stores import MemoryStore, QuestionRow, ReceiptRow, RunRow, Store, StoreError, Tombstone, Write

Connect = Callable[[], Store]
NOTE = ("note", {"text": "A note."})
TASK = ("event", {"type": "task", "text": "Refund order 7"})
_FAR = 2.0**34
_AWKWARD = "'; DROP TABLE x; -- %s ? \\ \" é \U0001f600"


def at_once(count: int, work: Callable[[int], object]) -> list[object]:
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(work, range(count)))


def _labelled(store: Store, run: str, **labels: str) -> None:
    assert store.checkout(run, labels).commit([TASK], f"state of {run}")


class Keeping:
    def test_an_empty_store_has_nothing(self, store: Store) -> None:
        assert (store.read_run("x"), store.load_state("x"), store.read_question("x")) == (None, None, None)
        assert (store.runs(), store.receipts("x"), store.pending(), store.tombstones()) == ([], [], [], [])
        store.check_writable()

    def test_rows_come_back_exactly(self, store: Store) -> None:
        counts = 1, "h", 2**40, 3, 4, 5
        row = RunRow(
            _AWKWARD, 0.1 + 0.2, 1.7e9 + 1e-6, 0.5, *counts, _AWKWARD, None, "s", "v", "o", 7.5, {_AWKWARD: "é"}
        )
        receipt = ReceiptRow(0, 1, 1700000000.001, "note", "h", '{"b": 1.0,  "a":"\\u0000", "b":2}')
        state = f"{_AWKWARD}\0\ud800" * 20_000
        assert store.write_run(Write(None, row, [receipt], state))
        assert (store.read_run(row.id), list(store.read_receipts(row.id))) == (row, [receipt])
        assert store.load_state(row.id) == state
        question = QuestionRow(_AWKWARD, row.id, 0.1 + 0.2, _FAR, False, "{}", True, 1.5, _AWKWARD, "why")
        assert store.write_question(None, question) and store.read_question(question.id) == question

    def test_a_write_against_an_older_row_changes_nothing(self, store: Store) -> None:
        first, second, third = (RunRow("run", 1, 1, 1, stamp=stamp) for stamp in "abc")
        receipts = [ReceiptRow(0, 1, 1, "note", "h", "{}")]
        assert not store.write_run(Write(first, second, receipts, "lost"))
        assert store.write_run(Write(None, first, (), "kept")) and store.write_run(Write(first, second))
        assert not store.write_run(Write(None, third, receipts, "lost"))
        assert not store.write_run(Write(first, third, receipts, "lost"))
        assert (store.read_run("run"), store.load_state("run"), list(store.read_receipts("run"))) == (
            second,
            "kept",
            [],
        )

    def test_receipts_form_a_chain_that_anyone_can_check(self, store: Store) -> None:
        for count in (1, 2, 12):
            store.append("run", [("note", {"text": _AWKWARD, "z": count, "a": 1e22})] * count)
        receipts, previous = store.receipts("run"), "0" * 64
        for receipt in receipts:
            fields = [*(receipt[key] for key in ("version", "run", "seq", "time", "kind", "body")), previous]
            previous = hashlib.sha256(json.dumps(fields, separators=(",", ":")).encode()).hexdigest()
            assert receipt["hash"] == previous
        assert [receipt["seq"] for receipt in receipts] == list(range(15)) and store.verify() == {"run": None}

    def test_writers_at_once_lose_nothing(self, connect: Connect) -> None:
        def write(writer: int) -> None:
            store = connect()
            for number in range(15):
                store.append("run", [("note", {"by": writer, "number": number})] * 2)
                assert store.verify("run") == {"run": None}

        at_once(4, write)
        bodies = [receipt["body"] for receipt in connect().receipts("run")]
        assert bodies[::2] == bodies[1::2]
        for writer in range(4):
            assert [body["number"] for body in bodies[::2] if body["by"] == writer] == list(range(15))

    def test_a_count_that_many_raise_at_once_is_right(self, connect: Connect) -> None:
        def count(_: int) -> None:
            checkout, done = connect().checkout("run"), 0
            while done < 10:
                checkout = checkout.reread()
                done += checkout.commit([NOTE], str(int(checkout.state or 0) + 1))

        at_once(4, count)
        assert (connect().load_state("run"), len(connect().receipts("run"))) == ("40", 40)

    def test_runs_are_found_by_label_the_latest_first(self, store: Store) -> None:
        _labelled(store, "a", tenant="acme", plan="free")
        _labelled(store, "b", tenant=_AWKWARD)
        _labelled(store, "c", tenant="acme")
        store.append("a", [NOTE])
        store.save_state("no receipts", "{}")

        def found(limit: int | None = None, **labels: str) -> str:
            return "".join(run.id for run in store.runs(labels, limit))

        assert (found(), found(2), found(tenant="acme"), found(tenant="acme", plan="free")) == ("acb", "ac", "ac", "a")
        assert (found(tenant=_AWKWARD), found(tenant="acm"), found(tenant="%"), found(plan="acme")) == ("b", "", "", "")

    def test_one_tenant_is_erased_whole(self, store: Store) -> None:
        for run in ("a", "b"):
            _labelled(store, run, tenant=run)
            store.ask(Question(f"about {run}", run, "May it?"), _FAR)
        assert [question.run for question in store.pending({"tenant": "a"})] == ["a"]
        [gone] = store.erase({"tenant": "a"})
        assert (gone.run, gone.reason, gone.receipts) == ("a", "erased", 1)
        assert (store.receipts("a"), store.load_state("a"), store.read_question("about a")) == ([], None, None)
        assert (store.tombstones(), store.tombstones("a"), store.tombstones("b")) == ([gone], [gone], [])
        assert (store.verify(), [question.run for question in store.pending()]) == ({"b": None}, ["b"])

    def test_pruning_spares_a_run_that_waits_or_has_moved_on(self, store: Store) -> None:
        for run in ("old", "waiting"):
            _labelled(store, run)
        store.ask(Question("q", "waiting", "May it?"), _FAR)
        assert not store.drop_run(Tombstone("old", time.time(), "age", 0, "an earlier head"))
        assert store.prune() == [] and [gone.run for gone in store.prune(days=0)] == ["old"]
        with pytest.raises(StoreError, match="open question"):
            store.remove("waiting")
        assert store.answer("q", False) and store.remove("waiting").reason == "request"
        assert [gone.run for gone in store.tombstones()] == ["waiting", "old"]

    def test_the_first_answer_wins_and_a_late_one_is_a_no(self, store: Store) -> None:
        questions = [Question(name, "run", "May it?", "refund", {"amount": 5}) for name in ("b", "a")]
        for question in questions:
            store.ask(question, _FAR)
        store.ask(Question("late", "run", "And this?"), 1)
        assert store.pending() == questions and store.answer_to("b") is None
        assert (store.answer("b", False, by="ann", reason="Too much"), store.answer("b", True)) == (True, False)
        store.ask(questions[0], _FAR)
        row = store.read_question("b")
        assert row and (row.approved, row.answered_by, row.reason, row.body) == (False, "ann", "Too much", None)
        assert (store.answer("late", True), store.answer("unknown", True), store.answer_to("late")) == (False,) * 3
        assert store.pending() == questions[1:] and not store.use_answer("b", True)

    def test_of_many_at_once_one_answers_and_one_uses_the_answer(self, connect: Connect) -> None:
        connect().ask(Question("q", "run", "May it?"), _FAR)
        assert at_once(6, lambda _: connect().answer("q", True)).count(True) == 1
        assert at_once(6, lambda _: connect().use_answer("q", True)).count(True) == 1

    def test_a_copy_keeps_every_hash_and_can_be_repeated(self, store: Store) -> None:
        source = MemoryStore()
        for run in ("a", "b", "gone"):
            _labelled(source, run, tenant=run)
        source.remove("gone")
        source.ask(Question("q", "a", "May it?"), _FAR)
        assert [run.result for run in copy_runs(source, store, {})] == ["copied", "copied"]
        source.append("a", [NOTE], state="later")
        assert source.use_answer("q", True)
        assert {run.run: run.result for run in copy_runs(source, store, {})} == {"a": "copied", "b": "there already"}
        assert (store.runs(), store.tombstones()) == (source.runs(), source.tombstones())
        assert (store.receipts("a"), store.load_state("a")) == (source.receipts("a"), "later")
        assert not store.use_answer("q", True) and not any(store.verify().values())
        store.append("b", [NOTE])
        source.append("b", [TASK])
        assert {run.run: run.result for run in copy_runs(source, store, {})} == {"a": "there already", "b": "refused"}
