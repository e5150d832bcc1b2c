"""The tables of the database, and the steps from each format version to the next."""

import sqlite3

from .._model._errors import StoreError

_VERSION_1 = (
    # `count` and `head` anchor the end of the chain, so that a cut-off tail shows. `days` is the run's own retention.
    """CREATE TABLE runs (
        id TEXT PRIMARY KEY, started REAL NOT NULL, last REAL NOT NULL, days REAL NOT NULL,
        count INTEGER NOT NULL, head TEXT NOT NULL, bytes INTEGER NOT NULL,
        events INTEGER NOT NULL, decisions INTEGER NOT NULL, interventions INTEGER NOT NULL,
        task TEXT, outcome TEXT
    ) WITHOUT ROWID""",
    """CREATE TABLE receipts (
        run TEXT NOT NULL, seq INTEGER NOT NULL, version INTEGER NOT NULL, time REAL NOT NULL,
        kind TEXT NOT NULL, hash TEXT NOT NULL, body TEXT NOT NULL, PRIMARY KEY (run, seq)
    )""",
    "CREATE TABLE states (run TEXT PRIMARY KEY, state BLOB NOT NULL)",
    """CREATE TABLE questions (
        id TEXT PRIMARY KEY, run TEXT NOT NULL, asked REAL NOT NULL, expires REAL NOT NULL, approved INTEGER, body TEXT,
        used INTEGER NOT NULL
    )""",
    "CREATE INDEX questions_by_run ON questions (run)",
    """CREATE TABLE tombstones (
        run TEXT NOT NULL, pruned REAL NOT NULL, reason TEXT NOT NULL, count INTEGER NOT NULL, head TEXT NOT NULL
    )""",
    "CREATE INDEX tombstones_by_run ON tombstones (run)",
    "CREATE TABLE upkeep (swept REAL NOT NULL)",
    "INSERT INTO upkeep VALUES (0)",
    """CREATE TRIGGER receipts_never_change BEFORE UPDATE ON receipts
    BEGIN SELECT RAISE(ABORT, 'receipts are append-only'); END""",
    """CREATE TRIGGER receipts_go_with_their_run BEFORE DELETE ON receipts
    WHEN EXISTS (SELECT 1 FROM runs WHERE id = old.run)
    BEGIN SELECT RAISE(ABORT, 'receipts are append-only'); END""",
    """CREATE TRIGGER runs_leave_a_tombstone BEFORE DELETE ON runs
    WHEN old.count > 0 AND NOT EXISTS (SELECT 1 FROM tombstones WHERE run = old.id AND head = old.head)
    BEGIN SELECT RAISE(ABORT, 'receipts are append-only'); END""",
)

_VERSION_2 = (
    "ALTER TABLE runs ADD COLUMN stamp TEXT NOT NULL DEFAULT ''",
    "ALTER TABLE runs ADD COLUMN version TEXT NOT NULL DEFAULT ''",
    "ALTER TABLE runs ADD COLUMN holder TEXT NOT NULL DEFAULT ''",
    "ALTER TABLE runs ADD COLUMN leased_until REAL NOT NULL DEFAULT 0",
    "ALTER TABLE runs ADD COLUMN labels TEXT NOT NULL DEFAULT ''",
    "UPDATE runs SET version = 'first' WHERE id IN (SELECT run FROM states)",
    "ALTER TABLE questions ADD COLUMN answered REAL",
    "ALTER TABLE questions ADD COLUMN answered_by TEXT",
    "ALTER TABLE questions ADD COLUMN reason TEXT",
)

# Item N takes a database from version N to N + 1. A released item never changes: add the next one.
MIGRATIONS: list[tuple[str, ...]] = [_VERSION_1, _VERSION_2]


def check_version(connection: sqlite3.Connection, path: str) -> int:
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > len(MIGRATIONS):
        raise StoreError(f"{path} has format {version} and this release reads {len(MIGRATIONS)}: upgrade dot-reflex")
    return version


def upgrade(connection: sqlite3.Connection, path: str, journal: str) -> None:
    """Bring a new or older database to the current format, all or nothing."""
    version = check_version(connection, path)
    if version == len(MIGRATIONS):
        return
    if version == 0:
        connection.execute("PRAGMA auto_vacuum = INCREMENTAL")
    connection.execute(f"PRAGMA journal_mode = {journal}")
    connection.execute("BEGIN IMMEDIATE")
    for statements in MIGRATIONS[check_version(connection, path) :]:  # another process may have got there first
        for statement in statements:
            connection.execute(statement)
    connection.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
    connection.execute("COMMIT")
