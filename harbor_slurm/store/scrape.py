"""What a scrape reads: indexes and a few fields, never a bundle or a case."""

from collections.abc import Collection

import msgspec
from msgspec import Struct

from harbor_slurm.diagnosis.incident import LIVE, State
from harbor_slurm.store.database import Database


class Fault(Struct):
    """Of a finding, only what holds no free text."""

    signature: str
    layer: str
    owner: str
    node: str | None
    device: str | None
    pci: str | None
    drain: bool


class LiveIncident(Struct):
    state: State
    finding: Fault
    nodes: list[str] = []
    id: int = 0
    changed: float = 0


class _Tracked(Struct):
    incident: LiveIncident


class _Cost(Struct):
    gpu_hours: float


class Verdict(Struct):
    verdict: str
    hardware: str
    cause: Fault | None = None
    cost: _Cost | None = None


_incidents, _verdicts = msgspec.json.Decoder(_Tracked), msgspec.json.Decoder(Verdict)


class Scrape:
    def __init__(self, db: Database) -> None:
        self._db = db

    def nodes(self) -> list[tuple[str, float, float | None]]:
        """Each with when it was last heard, and when its last heartbeat came, by the server's clock."""
        return self._db.rows("select node, coalesce(heard, 0), beat_at - beat_ahead from nodes")

    def under_maintenance(self, now: float) -> set[str]:
        sql = """select node from maintenance_nodes
            where maintenance in (select id from maintenance where until > ?1 and since <= ?1)"""
        return {node for (node,) in self._db.rows(sql, now)}

    def live_incidents(self) -> list[LiveIncident]:
        rows = self._db.rows(f"select id, changed, record from incidents where state in {LIVE}")
        return [
            msgspec.structs.replace(_incidents.decode(record).incident, id=key, changed=changed)
            for key, changed, record in rows
        ]

    def audited(self, action: str, after: int, until: int) -> list[tuple[str | None, int]]:
        """Of those lines of the audit log: the layer of their evidence, and how many."""
        sql = """select json_extract(cast(entry as text), '$.evidence[0].layer'), count(*) from audit
            where action = ? and id > ? and id <= ? group by 1"""
        return self._db.rows(sql, action, after, until)

    def ended(self, after: float, until: float) -> set[int]:
        sql = "select key from attempts where finish > ? and finish <= ?"
        return {key for (key,) in self._db.rows(sql, after, until)}

    def verdicts(self, keys: Collection[int], most: int) -> list[tuple[int, Verdict | None]]:
        """Of those that have a diagnosis; None for one that never started."""
        sql = """select key, start, diagnosis from attempts
            where key in (select value from json_each(?)) and diagnosis is not null limit ?"""
        rows = self._db.rows(sql, msgspec.json.encode(keys).decode(), most)
        return [(key, _verdicts.decode(diagnosis) if start else None) for key, start, diagnosis in rows]

    def undiagnosed(self, ended_before: float) -> int:
        sql = "select count(*) from attempts where judged_by = '' and finish < ? and diagnosis is null"
        return int(self._db.one(sql, ended_before)[0])

    def size(self) -> int:
        return int(self._db.one("pragma page_count")[0] * self._db.one("pragma page_size")[0])
