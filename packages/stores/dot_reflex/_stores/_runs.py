"""Appending to a run, and the entry that sums the run up."""

import sqlite3
import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from .._model._text import one_line
from .._model._vocabulary import LETS_PASS
from ._chain import NO_PREVIOUS, RECEIPT_VERSION, link

Encoded = tuple[str, Mapping[str, Any], str]  # kind, body, and the body as JSON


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


def entries(connection: sqlite3.Connection) -> list[RunEntry]:
    query = """SELECT id, started, last, task, outcome, count, events, decisions, interventions
        FROM runs WHERE count > 0 ORDER BY last DESC, id"""
    return [RunEntry(*row) for row in connection.execute(query)]


def extend(connection: sqlite3.Connection, run: str, records: Sequence[Encoded], days: float) -> tuple[int, int]:
    """Add the records to the run's chain. Returns how many bytes the run held before and holds now."""
    now = time.time()
    query = "SELECT count, head, bytes, events, decisions, interventions, task, outcome FROM runs WHERE id = ?"
    row = connection.execute(query, (run,)).fetchone()
    if row is None:
        row = (0, NO_PREVIOUS, 0, 0, 0, 0, None, None)
        connection.execute("INSERT INTO runs VALUES (?,?,?,?,?,?,?,?,?,?,?,?)", (run, now, now, days, *row))
    count, head, before, events, decisions, interventions, task, outcome = row
    size = before + 1  # a run that holds only state is not empty either
    stamp = round(now, 3)  # few enough digits to survive a dump and a restore
    for kind, body, text in records:
        head = link(RECEIPT_VERSION, run, count, stamp, kind, text, head)
        receipt = (run, count, RECEIPT_VERSION, stamp, kind, head, text)
        connection.execute("INSERT INTO receipts VALUES (?,?,?,?,?,?,?)", receipt)
        count += 1
        size += len(text) + 200
        if kind == "event":
            events += 1
            if body.get("type") == "task" or body.get("role") == "user":
                task, outcome = task or _label(body.get("text")), None
            elif outcome == "paused":
                outcome = None
        elif kind == "decision":
            decisions += 1
            if is_intervention(body):
                interventions += 1
            outcome = _label(body.get("outcome")) or outcome
        elif kind == "outcome":
            outcome = _label(body.get("status"))
    connection.execute(
        """UPDATE runs SET last = ?, days = ?, count = ?, head = ?, bytes = ?, events = ?, decisions = ?,
        interventions = ?, task = ?, outcome = ? WHERE id = ?""",
        (now, days, count, head, size, events, decisions, interventions, task, outcome, run),
    )
    return before, size


def is_intervention(decision: Mapping[str, Any]) -> bool:
    dispatch = decision.get("dispatch")
    return isinstance(dispatch, dict) and dispatch.get("action") not in (None, *LETS_PASS)


def _label(text: object) -> str | None:
    return one_line(text, 160) if isinstance(text, str) else None
