"""Keeping the store bounded. Runs go whole, oldest first, and each leaves a tombstone."""

import sqlite3
import time
from typing import NamedTuple

from ._rows import Tombstone

MAX_TOMBSTONES = 1000
_SWEEP_SECONDS = 3600
_LIVE_SECONDS = 600
DAY = 86400


class Bounds(NamedTuple):
    days: float | None  # None holds each run to the setting that it was written under
    bytes: float
    spare: str | None = None


def reason_to_drop(idle: float, days: float, outcome: str | None, crowded: bool) -> str | None:
    """For a run with no open question that was last written `idle` seconds ago."""
    if idle >= days * DAY:
        return "age"
    return "size" if crowded and (outcome not in (None, "paused") or idle > _LIVE_SECONDS) else None


def used_bytes(connection: sqlite3.Connection) -> int:
    pages, free, size = (
        connection.execute(f"PRAGMA {name}").fetchone()[0] for name in ("page_count", "freelist_count", "page_size")
    )
    return int((pages - free) * size)


def is_due(connection: sqlite3.Connection, limit: float) -> bool:
    (swept,) = connection.execute("SELECT swept FROM upkeep").fetchone()
    return abs(time.time() - swept) > _SWEEP_SECONDS or used_bytes(connection) > limit


def sweep(connection: sqlite3.Connection, bounds: Bounds, seconds: float) -> tuple[list[Tombstone], bool]:
    """Drop what is past the bounds, for about `seconds`. Also says whether that was all."""
    now, deadline = time.time(), time.monotonic() + seconds
    candidates = connection.execute(
        """SELECT id, :now - last, days, outcome FROM runs WHERE id IS NOT :spare AND id NOT IN
        (SELECT run FROM questions WHERE approved IS NULL AND expires > :now) ORDER BY last""",
        {"now": now, "spare": bounds.spare},
    ).fetchall()
    # Going a tenth under the limit leaves room, so that the next run does not have to sweep again.
    crowded = used_bytes(connection) > bounds.bytes
    dropped = []
    for run, idle, days, outcome in candidates:
        reason = reason_to_drop(idle, days if bounds.days is None else bounds.days, outcome, crowded)
        if reason is None:
            continue
        count, head = connection.execute("SELECT count, head FROM runs WHERE id = ?", (run,)).fetchone()
        dropped.append(Tombstone(run, now, reason, count, head))
        drop(connection, dropped[-1])
        crowded = crowded and used_bytes(connection) > bounds.bytes * 0.9
        if time.monotonic() > deadline:
            return dropped, False
    connection.execute("UPDATE upkeep SET swept = ?", (now,))
    return dropped, True


def is_worth_keeping(tombstone: Tombstone) -> bool:
    return bool(tombstone.receipts) or tombstone.reason == "erased"


def drop(connection: sqlite3.Connection, tombstone: Tombstone) -> None:
    if is_worth_keeping(tombstone):
        newest = connection.execute("INSERT INTO tombstones VALUES (?,?,?,?,?)", tombstone).lastrowid or 0
        connection.execute("DELETE FROM tombstones WHERE rowid <= ?", (newest - MAX_TOMBSTONES,))
    connection.execute("DELETE FROM runs WHERE id = ?", (tombstone.run,))
    for table in ("receipts", "states", "questions"):
        connection.execute(f"DELETE FROM {table} WHERE run = ?", (tombstone.run,))
