"""Appending to a run, and the entry that sums the run up."""

import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from .._model._text import one_line
from .._model._vocabulary import LETS_PASS
from ._chain import RECEIPT_VERSION, encode, link
from ._rows import ReceiptRow, RunRow, new_stamp

Records = Sequence[tuple[str, Mapping[str, Any]]]  # each a kind and a body


class RunEntry(NamedTuple):
    id: str
    started: float
    last: float
    task: str | None
    outcome: str | None  # of the last turn; None while a turn is open
    receipts: int
    events: int
    decisions: int
    interventions: int  # decisions whose action was neither `continue` nor `stop_successfully`
    labels: dict[str, str]


def entry_of(row: RunRow) -> RunEntry:
    counts = row.receipts, row.events, row.decisions, row.interventions
    return RunEntry(row.id, row.started, row.last, row.task, row.outcome, *counts, dict(row.labels))


def extended(row: RunRow, records: Records, days: float, *, with_state: bool) -> tuple[RunRow, list[ReceiptRow]]:
    """The run's row after these records, and the records as links of its chain."""
    now, stamp = time.time(), new_stamp()
    head, events, decisions, interventions = row.head, row.events, row.decisions, row.interventions
    task, outcome, size = row.task, row.outcome, row.bytes + 1  # a run that holds only state is not empty either
    moment = round(now, 3)  # few enough digits to survive a dump and a restore
    receipts = []
    for seq, (kind, body) in enumerate(records, row.receipts):
        text = encode(body)
        head = link(RECEIPT_VERSION, row.id, seq, moment, kind, text, head)
        receipts.append(ReceiptRow(seq, RECEIPT_VERSION, moment, kind, head, text))
        size += len(text) + 200
        if kind == "event":
            events += 1
            if body.get("type") == "task" or body.get("role") == "user":
                task, outcome = task or _label(body.get("text")), None
            elif outcome == "paused":
                outcome = None
        elif kind == "decision":
            decisions += 1
            interventions += is_intervention(body)
            outcome = _label(body.get("outcome")) or outcome
        elif kind == "outcome":
            outcome = _label(body.get("status"))
    summary = row.receipts + len(receipts), head, size, events, decisions, interventions, task, outcome
    sharing = stamp, stamp if with_state else row.version, row.holder, row.leased_until
    return RunRow(row.id, row.started, now, days, *summary, *sharing, row.labels), receipts  # `_replace` is slow


def is_intervention(decision: Mapping[str, Any]) -> bool:
    dispatch = decision.get("dispatch")
    return isinstance(dispatch, dict) and dispatch.get("action") not in (None, *LETS_PASS)


def _label(text: object) -> str | None:
    return one_line(text, 160) if isinstance(text, str) else None
