"""A run's receipts as a hash chain."""

import json
import sqlite3
from collections.abc import Iterator
from hashlib import sha256
from json.encoder import encode_basestring_ascii as _string
from typing import Any

from .._model._errors import StoreError
from .._model._jsonable import jsonable

RECEIPT_VERSION = 1
KINDS = ("event", "decision", "outcome", "note")
NO_PREVIOUS = "0" * 64

_compact = json.JSONEncoder(separators=(",", ":"), allow_nan=False, check_circular=False).encode


def encode(body: object) -> str:
    """Compact ASCII JSON, whatever the body holds."""
    try:
        return _compact(body)
    except (TypeError, ValueError, RecursionError):
        return _compact(jsonable(body))


def link(version: int, run: str, seq: int, time: float, kind: str, body: str, previous: str) -> str:
    """The SHA-256 of these fields as one compact ASCII JSON array. `body` is already encoded."""
    return sha256(f'[{version},{_string(run)},{seq},{time!r},{_string(kind)},{body},"{previous}"]'.encode()).hexdigest()


def _rows(connection: sqlite3.Connection, run: str) -> Iterator[tuple[int, int, float, str, str, str]]:
    query = "SELECT version, seq, time, kind, body, hash FROM receipts WHERE run = ? ORDER BY seq"
    for row in connection.execute(query, (run,)):
        if row[0] > RECEIPT_VERSION:
            raise StoreError(f"a receipt has version {row[0]} and this release reads {RECEIPT_VERSION}: upgrade")
        yield row


def read(connection: sqlite3.Connection, run: str) -> list[dict[str, Any]]:
    receipts, previous = [], NO_PREVIOUS
    for version, seq, time, kind, body, digest in _rows(connection, run):
        place = {"version": version, "run": run, "seq": seq, "time": time, "kind": kind}
        receipts.append({**place, "body": json.loads(body), "previous": previous, "hash": digest})
        previous = digest
    return receipts


def fault(connection: sqlite3.Connection, run: str) -> str | None:
    """The first thing wrong with the run's chain."""
    count, previous = 0, NO_PREVIOUS
    for version, seq, time, kind, body, digest in _rows(connection, run):
        if seq != count:
            return f"receipt {count} is missing"
        if digest != link(version, run, seq, time, kind, body, previous):
            return f"receipt {seq} was changed"
        count, previous = count + 1, digest
    anchor = connection.execute("SELECT count, head FROM runs WHERE id = ?", (run,)).fetchone()
    if anchor is None:
        return "the run's entry is missing" if count else None
    if count < anchor[0]:
        return f"the last {anchor[0] - count} of {anchor[0]} receipts are missing"
    return None if (count, previous) == anchor else "the chain does not end where the run's entry says"
