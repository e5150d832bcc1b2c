"""What a store keeps. It gives each back as it was written, and need not know what the fields mean."""

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

NO_PREVIOUS = "0" * 64


class RunRow(NamedTuple):
    id: str
    started: float
    last: float  # when it was last written
    days: float  # how long it is kept after that
    receipts: int = 0  # with `head`, this anchors the end of the chain, so that a cut-off tail shows
    head: str = NO_PREVIOUS
    bytes: int = 0
    events: int = 0
    decisions: int = 0
    interventions: int = 0
    task: str | None = None
    outcome: str | None = None  # of the last turn; None while a turn is open
    stamp: str = ""  # new with every write of this row
    version: str = ""  # new with every write of the run's state; empty if it has none
    holder: str = ""  # of the lease
    leased_until: float = 0.0
    labels: Mapping[str, str] = {}


class ReceiptRow(NamedTuple):
    seq: int
    version: int
    time: float
    kind: str
    hash: str
    body: str  # ASCII JSON. The hash covers these very characters


class Write(NamedTuple):
    """A change to one run, to be made whole or not at all."""

    old: RunRow | None  # the row that must still be there, by its `stamp`; None if there must be none
    new: RunRow
    receipts: Sequence[ReceiptRow] = ()
    state: str | None = None  # None leaves it as it is
    durable: bool = False  # it must survive a power cut


class QuestionRow(NamedTuple):
    id: str
    run: str
    asked: float
    expires: float
    approved: bool | None = None
    body: str | None = None  # ASCII JSON; it goes once there is an answer
    used: bool = False
    answered: float | None = None
    answered_by: str | None = None
    reason: str | None = None


class Tombstone(NamedTuple):
    run: str
    pruned: float
    reason: str  # "age", "size", "request" or "erased"
    receipts: int
    head: str


def new_stamp() -> str:
    return os.urandom(8).hex()


def storable(name: str) -> str:
    """Text in a form that any database takes: they refuse lone surrogates, or NUL."""
    return name if name.isascii() and "\0" not in name else _escaped(name)


def _escaped(name: str) -> str:
    return name.encode(errors="backslashreplace").decode().replace("\0", "\\x00")


def has_labels(row: RunRow, labels: Mapping[str, str]) -> bool:
    return labels.items() <= row.labels.items()
