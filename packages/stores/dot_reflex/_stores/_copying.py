"""Copying one store into another. Receipts go across byte for byte, so their hashes still hold."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from . import _chain
from ._rows import QuestionRow, ReceiptRow, RunRow, Write, new_stamp
from ._store import Store


class Copied(NamedTuple):
    run: str
    result: Literal["copied", "there already", "refused"]
    receipts: int = 0  # that were added
    fault: str | None = None


def copy_runs(source: Store, target: Store, labels: Mapping[str, str]) -> Iterator[Copied]:
    """Each run whole, with its state and questions. Doing it again adds only what is new, and overwrites nothing."""
    questions: defaultdict[str, list[QuestionRow]] = defaultdict(list)
    for question in source.find_questions(unanswered=False):
        questions[question.run].append(question)
    for row in reversed(source.find_runs(labels)):
        copied = _copy_run(source, target, row.id)
        if copied.result != "refused":
            for question in questions[row.id]:
                _copy_question(target, question)
        yield copied
    if not labels:
        known = set(target.tombstones())
        for tombstone in reversed(source.tombstones()):
            if tombstone not in known and target.read_run(tombstone.run) is None:
                target.drop_run(tombstone)


def _copy_run(source: Store, target: Store, run: str) -> Copied:
    row, state, receipts = source.read_run(run), source.load_state(run), source.read_receipts(run)
    if row is None or row != source.read_run(run):
        return Copied(run, "refused", fault="it was written while it was being copied; copy again")
    if fault := _chain.fault(run, receipts, row):
        return Copied(run, "refused", fault=fault)
    there = target.read_run(run)
    if there is None and any(gone.reason == "erased" for gone in target.tombstones(run)):
        return Copied(run, "refused", fault="it was erased there")
    if there and _is_start_of(row, target.read_receipts(run)):
        return Copied(run, "there already")
    if there and not _is_start_of(there, receipts):
        return Copied(run, "refused", fault="a different run has that id there")
    added = receipts[there.receipts if there else 0 :]
    new = row._replace(stamp=new_stamp(), holder="", leased_until=0.0)
    if not target.write_run(Write(there, new, added, state, durable=True)):
        return Copied(run, "refused", fault="it was written there while it was being copied; copy again")
    return Copied(run, "copied", len(added))


def _is_start_of(row: RunRow, receipts: Sequence[ReceiptRow]) -> bool:
    return row.receipts == 0 or (row.receipts <= len(receipts) and receipts[row.receipts - 1].hash == row.head)


def _copy_question(target: Store, question: QuestionRow) -> None:
    """It may have been answered or used since an earlier copy, and must not be usable in both."""
    there = target.read_question(question.id)
    is_further = there and (question.used, question.approved is not None) > (there.used, there.approved is not None)
    if there is None or is_further:
        target.write_question(there, question)
