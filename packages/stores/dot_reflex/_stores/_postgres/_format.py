"""The tables, and the steps from each format version to the next. They go in the first schema of the search path."""

from ..._model._errors import StoreError
from ._connection import Connection

_LOCK = 0x646F742D7265666C  # any number that all replicas agree on
_SECONDS_TO_MIGRATE = 600

_VERSION_1 = """
CREATE TABLE dot_reflex_format (version integer NOT NULL);
INSERT INTO dot_reflex_format VALUES (0);

-- Each event rewrites its run's row. No indexed column changes, and pages have room, so no index has to follow.
CREATE TABLE dot_reflex_runs (
    id text PRIMARY KEY, started float8 NOT NULL, last float8 NOT NULL, days float8 NOT NULL,
    receipts bigint NOT NULL, head text NOT NULL, bytes bigint NOT NULL,
    events bigint NOT NULL, decisions bigint NOT NULL, interventions bigint NOT NULL, task text, outcome text,
    stamp text NOT NULL, version text NOT NULL, holder text NOT NULL, leased_until float8 NOT NULL,
    labels jsonb NOT NULL, state bytea
) WITH (fillfactor = 70);
CREATE INDEX ON dot_reflex_runs USING gin (labels jsonb_path_ops);

CREATE TABLE dot_reflex_receipts (
    run text NOT NULL, seq bigint NOT NULL, version integer NOT NULL, time float8 NOT NULL,
    kind text NOT NULL, hash text NOT NULL, body text NOT NULL, PRIMARY KEY (run, seq)
);

CREATE TABLE dot_reflex_questions (
    id text PRIMARY KEY, run text NOT NULL, asked float8 NOT NULL, expires float8 NOT NULL, approved boolean, body text,
    used boolean NOT NULL, answered float8, answered_by text, reason text
);
CREATE INDEX ON dot_reflex_questions (run);
CREATE INDEX ON dot_reflex_questions (asked) WHERE approved IS NULL;

CREATE TABLE dot_reflex_tombstones (
    number bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    run text NOT NULL, pruned float8 NOT NULL, reason text NOT NULL, receipts bigint NOT NULL, head text NOT NULL
);
CREATE INDEX ON dot_reflex_tombstones (run);

CREATE FUNCTION dot_reflex_refuse() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'DELETE' AND TG_TABLE_NAME = 'dot_reflex_receipts' THEN
        IF NOT EXISTS (SELECT FROM dot_reflex_runs WHERE id = OLD.run) THEN RETURN OLD; END IF;
    ELSIF TG_OP = 'DELETE' THEN
        IF OLD.receipts = 0 OR EXISTS (SELECT FROM dot_reflex_tombstones WHERE run = OLD.id AND head = OLD.head)
        THEN RETURN OLD; END IF;
    END IF;
    RAISE integrity_constraint_violation USING MESSAGE = 'receipts are append-only';
END $$;
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE ON dot_reflex_receipts
    FOR EACH ROW EXECUTE FUNCTION dot_reflex_refuse();
CREATE TRIGGER leaves_a_tombstone BEFORE DELETE ON dot_reflex_runs FOR EACH ROW EXECUTE FUNCTION dot_reflex_refuse();

-- The default compression would take longer than the rest of a commit. Not every server is built with lz4.
DO $$ BEGIN
    EXECUTE 'ALTER TABLE dot_reflex_runs ALTER state SET COMPRESSION lz4';
EXCEPTION WHEN feature_not_supported OR syntax_error THEN
    ALTER TABLE dot_reflex_runs ALTER state SET STORAGE EXTERNAL;
END $$;
"""

# Item N takes a database from version N to N + 1. A released item never changes: add the next one.
MIGRATIONS = [_VERSION_1]


def _version(connection: Connection) -> int:
    # `to_regclass` would answer from a cache, which may be older than another replica's migration.
    found = "SELECT FROM pg_tables WHERE tablename = 'dot_reflex_format' AND schemaname = ANY (current_schemas(false))"
    if not connection.execute(found).rowcount:
        return 0
    version: int = connection.execute("SELECT version FROM dot_reflex_format").fetchall()[0][0]
    if version > len(MIGRATIONS):
        raise StoreError(f"it has format {version} and this release reads {len(MIGRATIONS)}: upgrade dot-reflex")
    return version


def upgrade(connection: Connection) -> None:
    """Bring the tables to the current format, all or nothing. When they are there already, it needs no right to."""
    if _version(connection) == len(MIGRATIONS):
        return
    connection.patience = _SECONDS_TO_MIGRATE
    with connection.transaction():
        connection.execute("SET TRANSACTION ISOLATION LEVEL READ COMMITTED")
        connection.execute("SELECT pg_advisory_xact_lock(%s)", (_LOCK,))
        for step in MIGRATIONS[_version(connection) :]:  # another replica may have got there first
            connection.execute(step.encode())
        connection.execute("UPDATE dot_reflex_format SET version = %s", (len(MIGRATIONS),))
