"""Brings an older store to the schema in `schema.py`. A released migration is never edited."""

import logging
import sqlite3
from contextlib import suppress
from functools import cache

from sqlite_utils import Database, Migrations

from harbor_slurm.store.sqlite import migration_0007
from harbor_slurm.store.sqlite.schema import SCHEMA
from harbor_slurm.util.errors import BadInput

log = logging.getLogger(__name__)
migrations = Migrations("harbor")
CACHE_KIB = 65_536  # while migrating


def migrate(connection: sqlite3.Connection, path: str | None) -> None:
    """Creates the tables in an empty database, or migrates an older one.

    Each migration is applied whole or not at all.
    """
    db = Database(connection, execute_plugins=False)
    if is_new := not db.table_names():  # it takes effect only before the first table
        db.execute("pragma auto_vacuum = incremental")
    applied = applied_to(connection)
    if applied - known():
        raise BadInput(f"the store {path} was written by a later release of Harbor")
    db.execute("pragma journal_mode = wal")
    if is_new:
        _create(db)
    elif known() - applied:
        log.info("upgrading the store %s, which takes minutes if it is large", path)
        _upgrade(db)


def _create(db: Database) -> None:
    """Creates the current schema directly, which is many times quicker than running every migration."""
    with db.conn:
        db.conn.executescript(f"begin immediate; {SCHEMA}")
        migrations.ensure_migrations_table(db)
        db.conn.executemany(
            f"insert into {migrations.migrations_table} (migration_set, name, applied_at) values (?, ?, datetime())",
            [(migrations.name, name) for name in sorted(known())],
        )


def _upgrade(db: Database) -> None:
    (usual_cache,) = db.execute("pragma cache_size").fetchone()
    db.execute(f"pragma cache_size = -{CACHE_KIB}")
    try:
        migrations.apply(db)
    finally:
        with suppress(sqlite3.Error):
            db.execute(f"pragma cache_size = {usual_cache}")
            db.execute("pragma wal_checkpoint(truncate)").fetchall()  # the log has grown by all that was rewritten


def applied_to(connection: sqlite3.Connection) -> set[str]:
    """Returns the names of the migrations that a database has had."""
    return {migration.name for migration in migrations.applied(Database(connection, execute_plugins=False))}


@cache
def known() -> set[str]:
    """Returns the names of this release's migrations."""
    return {migration.name for migration in migrations.pending(Database(memory=True))}


@migrations(name="0001-first-tables")
def _first_tables(db: Database) -> None:
    db.table("facts").create({"key": str, "value": float}, pk="key")
    db.table("nodes").create(
        {"node": str, "heard": float, "clock_offset": float, "beat_at": float, "beat_ahead": float, "heartbeat": bytes},
        pk="node",
    )
    db.table("bundles").create({"id": str, "node": str, "first": float, "last": float, "data": bytes}, pk="id")
    db.table("bundles").create_index(["node", "last", "first"])
    db.table("bundles").create_index(["last"])
    db.table("marks").create(
        {"node": str, "job": int, "hook": str, "called": float, "time": float, "boot": str, "mark": bytes},
        pk=("node", "job", "hook", "called"),
    )
    db.table("marks").create_index(["time"])
    db.table("outputs").create({"job": int, "node": str, "time": float, "bundle": str}, pk=("job", "node", "time"))
    db.table("baselines").create(
        {
            "node": str, "place": str, "name": str, "occupant": str, "likeness": str, "best": float,
            "first_reached": float, "last_reached": float, "seen": float, "present": int,
        },
        pk=("node", "place", "name", "occupant"),
    )  # fmt: skip
    db.table("baselines").create_index(["name", "likeness", "present"])
    db.table("attempts").create(
        {
            "key": int, "cluster": str, "raw_id": int, "start": int, "family": int, "id": str, "uid": int,
            "submit": int, "finish": int, "revision": int, "judged_by": str, "record": bytes, "diagnosis": bytes,
        },
        pk="key",
    )  # fmt: skip
    db.table("attempts").create_index(["raw_id", "start", "cluster"], unique=True)
    for columns in (["family"], ["finish"], ["uid", "finish"], ["judged_by", "finish"]):
        db.table("attempts").create_index(columns)
    db.table("attempt_nodes").create({"attempt": int, "node": str, "start": int, "finish": int}, pk=("attempt", "node"))
    db.table("attempt_nodes").create_index(["node", "finish"])
    db.table("drains").create(
        {"id": int, "node": str, "uid": int, "at": float, "reason": str, "forced": int, "outcome": str},
        pk="id",
    )


@migrations(name="0002-every-layer")
def _every_layer(db: Database) -> None:
    db.table("bundles").add_column("eventful", int, not_null_default=1)
    db.table("trends").create({"node": str, "data": bytes}, pk="node")
    db.table("depends").create({"place": str, "node": str}, pk=("place", "node"))
    db.table("versions").create({"node": str, "place": str, "likeness": str, "version": str}, pk=("node", "place"))
    db.table("versions").create_index(["likeness"])
    db.table("accepted").create(
        {"node": str, "place": str, "name": str, "number": float, "text": str, "uid": int, "at": float, "reason": str},
        pk=("node", "place", "name"),
    )


@migrations(name="0003-speed")
def _speed(db: Database) -> None:
    db.table("progress").create(
        {"job": int, "node": str, "time": float, "last": float, "data": bytes}, pk=("job", "node", "time")
    )
    db.table("runs").create({"raw_id": int, "start": int, "finish": int, "data": bytes}, pk=("raw_id", "start"))


@migrations(name="0004-incidents")
def _incidents(db: Database) -> None:
    db.table("incidents").create(
        {"id": int, "state": str, "node": str, "place": str, "occupant": str, "changed": float, "record": bytes},
        pk="id",
    )
    for column in ("state", "node", "place", "occupant"):
        db.table("incidents").create_index([column])
    db.table("incident_jobs").create(
        {"incident": int, "raw_id": int, "start": int, "id": str, "uid": int, "gpu_hours": float},
        pk=("incident", "raw_id", "start"),
    )
    db.table("incident_jobs").create_index(["raw_id"])
    db.table("incident_cases").create(
        {"incident": int, "raw_id": int, "start": int, "data": bytes}, pk=("incident", "raw_id", "start")
    )
    db.table("incident_cases").create_index(["raw_id"])
    db.table("watched").create(
        {"raw_id": int, "start": int, "suspect": str, "id": str, "uid": int, "finish": int, "finding": bytes},
        pk=("raw_id", "start", "suspect"),
    )
    db.table("watched").create_index(["finish"])
    db.table("audit").create(
        {"id": int, "at": float, "action": str, "incident": int, "node": str, "entry": bytes}, pk="id"
    )
    for column in ("incident", "node", "at", "action"):
        db.table("audit").create_index([column])
    for change in ("update", "delete"):
        db.execute(
            f"create trigger audit_no_{change} before {change} on audit "
            "begin select raise(abort, 'the audit log is append-only'); end"
        )
    db.table("verifications").create({"id": int, "node": str, "at": float, "record": bytes}, pk="id")
    db.table("verifications").create_index(["node", "at"])
    db.table("maintenance").create({"id": int, "since": float, "until": float, "record": bytes}, pk="id")
    db.table("maintenance").create_index(["until"])
    db.table("maintenance_nodes").create({"node": str, "maintenance": int, "before": bytes}, pk=("node", "maintenance"))
    db.table("outbox").create(
        {
            "id": int, "team": str, "channel": str, "made": float, "tries": int, "due": float, "error": str,
            "sent": float, "message": bytes,
        },
        pk="id",
    )  # fmt: skip
    for column in ("swept", "bundled", "wanted"):
        db.table("nodes").add_column(column, float, not_null_default=0)
    db.table("drains").add_column("action", str, not_null_default="drain")


@migrations(name="0005-panel")
def _panel(db: Database) -> None:
    db.table("node_states").create(
        {
            "node": str, "judged": float, "heard": float, "audit": int, "patience": float, "state": str,
            "words": str, "gpus": str, "labels": str,
        },
        pk="node",
    )  # fmt: skip
    db.table("sign_ins").create({"digest": str, "kind": str, "uid": int, "expires": float}, pk="digest")


@migrations(name="0006-large-fleets")
def _large_fleets(db: Database) -> None:
    db.table("frames").create({"id": int, "node": str, "made": float, "data": bytes}, pk="id")
    db.table("frames").create_index(["node"])
    for column in ("frame integer", "sketch blob", "stirred integer default 1", "worked integer default 0"):
        db.execute(f"alter table bundles add column {column}")
    db.execute("alter table bundles add column hooked integer default 1")
    db.execute("drop index idx_bundles_node_last_first")
    db.execute("create index bundles_of_node on bundles (node, last, first, stirred, worked, hooked, eventful, frame)")

    db.table("heartbeats").create({"node": str, "made": float, "data": bytes}, pk="node")
    db.execute("insert into heartbeats select node, beat_at, heartbeat from nodes where heartbeat is not null")
    db.execute("update nodes set heartbeat = null")
    # 2: something has changed since it was evaluated; 1: it is due a second look for that.
    db.execute("alter table nodes add column stirred integer not null default 1")

    _tally(db, "baselines", "peer_counts", ("name", "likeness", "place", "best"), only="present")
    _tally(db, "versions", "version_counts", ("likeness", "version"))
    db.execute("drop index idx_baselines_name_likeness_present")
    db.execute("drop index idx_versions_likeness")
    db.execute("create index baselines_of_occupant on baselines (occupant, name) where occupant != ''")

    holding = 'instr(diagnosis, cast(\'"{}":"{}"\' as blob))'.format
    db.execute(f"create index attempts_faulty on attempts (finish) where {holding('hardware', 'faulty')}")
    db.execute(f"create index attempts_in_trouble on attempts (finish) where not {holding('verdict', 'clean')}")
    db.table("runs").create_index(["finish"])
    db.table("outputs").create_index(["time"])
    db.table("progress").create_index(["last"])


def _tally(db: Database, table: str, counts: str, columns: tuple[str, ...], only: str | None = None) -> None:
    """Keeps a count of a table's rows by these columns, so that no diagnosis has to read the whole fleet."""
    listed, watched = ", ".join(columns), (*columns, only) if only else columns
    db.execute(f"create table {counts} ({listed}, count integer, primary key ({listed})) without rowid")
    db.execute(f"insert into {counts} select {listed}, count(*) from {table} where {only or 1} group by {listed}")

    def of(row: str, names: tuple[str, ...]) -> str:
        return ", ".join(f"{row}.{name}" for name in names)

    def count(row: str, by: int) -> str:
        return f"""insert into {counts} select {of(row, columns)}, {by} where {f"{row}.{only}" if only else 1}
            on conflict ({listed}) do update set count = count + {by};"""

    changed = f"when ({of('old', watched)}) is not ({of('new', watched)})"
    for event, when, work in (
        ("insert", "", count("new", 1)),
        ("delete", "", count("old", -1)),
        ("update", changed, count("old", -1) + count("new", 1)),
    ):
        db.execute(f"create trigger {counts}_on_{event} after {event} on {table} {when} begin {work} end")


@migrations(name="0007-text-ids")
def _text_ids(db: Database) -> None:
    migration_0007.apply(db.conn)
