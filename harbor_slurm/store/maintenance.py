"""Times of planned work on nodes, with how each node read before it."""

import zlib

import msgspec

from harbor_slurm.diagnosis.health import Maintenance, NodeHealth
from harbor_slurm.store.database import Database, field


class PlannedWork(msgspec.Struct):
    since: float
    until: float
    told: Maintenance


class Windows:
    def __init__(self, db: Database) -> None:
        self._db = db

    def save(self, window: PlannedWork) -> None:
        row = (window.told.id or None, window.since, window.until, msgspec.json.encode(window.told))
        window.told.id = self._db.change("insert or replace into maintenance values (?, ?, ?, ?)", *row).lastrowid or 0
        rows = [(node, window.told.id) for node in window.told.nodes]
        self._db.change_many("insert or ignore into maintenance_nodes values (?, ?, null)", rows)

    def ending_after(self, time: float) -> list[PlannedWork]:
        return self._select("until >= ?", time)

    def unfinished(self) -> list[PlannedWork]:
        return self._select(f"{field('record', 'state')} != 'ended'")

    def _select(self, where: str, *values: object) -> list[PlannedWork]:
        rows = self._db.rows(f"select id, since, until, record from maintenance where {where} order by id", *values)
        return [
            PlannedWork(since, until, msgspec.structs.replace(msgspec.json.decode(record, type=Maintenance), id=key))
            for key, since, until, record in rows
        ]

    def times_of(self, node: str) -> list[tuple[float, float]]:
        sql = "select since, until from maintenance_nodes join maintenance on id = maintenance where node = ?"
        return self._db.rows(sql, node)

    def covers(self, node: str, time: float) -> bool:
        return any(since <= time <= until for since, until in self.times_of(node))

    def under_way_until(self, node: str, now: float) -> float:
        """0 if it is in service."""
        return max((until for since, until in self.times_of(node) if since <= now < until), default=0)

    def nodes_under_way(self, now: float) -> set[str]:
        windows = "select id from maintenance where since <= ?1 and ?1 < until"
        return self._db.at_once(set[str], "node", f"maintenance_nodes where maintenance in ({windows})", now)

    def keep_before(self, window: int, health: NodeHealth) -> None:
        sql = "update maintenance_nodes set before = ? where node = ? and maintenance = ?"
        self._db.change(sql, zlib.compress(msgspec.json.encode(health), 1), health.node, window)

    def before(self, window: int, node: str) -> NodeHealth | None:
        row = self._db.one("select before from maintenance_nodes where node = ? and maintenance = ?", node, window)
        return msgspec.json.decode(zlib.decompress(row[0]), type=NodeHealth) if row and row[0] else None
