"""A run's receipts as a hash chain."""

import json
from collections.abc import Iterable, Iterator
from hashlib import sha256
from json.encoder import encode_basestring_ascii as _string
from typing import Any

from .._jsonable import jsonable
from .._model._errors import StoreError
from ._rows import NO_PREVIOUS, ReceiptRow, RunRow

RECEIPT_VERSION = 1
KINDS = ("event", "decision", "outcome", "note")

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


def _readable(rows: Iterable[ReceiptRow]) -> Iterator[ReceiptRow]:
    for row in rows:
        if row.version > RECEIPT_VERSION:
            raise StoreError(f"a receipt has version {row.version} and this release reads {RECEIPT_VERSION}: upgrade")
        yield row


def read(run: str, rows: Iterable[ReceiptRow]) -> list[dict[str, Any]]:
    receipts, previous = [], NO_PREVIOUS
    for seq, version, time, kind, digest, body in _readable(rows):
        place = {"version": version, "run": run, "seq": seq, "time": time, "kind": kind}
        try:
            receipts.append({**place, "body": json.loads(body), "previous": previous, "hash": digest})
        except (ValueError, TypeError):
            raise StoreError(f"cannot use the store: it is damaged at receipt {seq} of run {_string(run)}") from None
        previous = digest
    return receipts


def fault(run: str, rows: Iterable[ReceiptRow], entry: RunRow | None) -> str | None:
    """The first thing wrong with the run's chain."""
    count, previous = 0, NO_PREVIOUS
    for seq, version, time, kind, digest, body in _readable(rows):
        if seq != count:
            return f"receipt {count} is missing"
        if digest != link(version, run, seq, time, kind, body, previous):
            return f"receipt {seq} was changed"
        count, previous = count + 1, digest
    if entry is None:
        return "the run's entry is missing" if count else None
    if count < entry.receipts:
        return f"the last {entry.receipts - count} of {entry.receipts} receipts are missing"
    is_anchored = (count, previous) == (entry.receipts, entry.head)
    return None if is_anchored else "the chain does not end where the run's entry says"
