"""The store's tables. A released migration is never edited: change the schema by adding one."""

from sqlite_utils import Database, Migrations

migrations = Migrations("harbor")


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
