"""What a scrape reads: indexes and a few fields, never a bundle or a case."""

from collections.abc import Collection

import msgspec
from msgspec import Struct

from harbor_slurm.model.incident import LIVE, State
from harbor_slurm.store.database import Database, field


class Fault(Struct):
    """Of a finding, only what holds no free text."""

    signature: str
    layer: str
    owner: str
    node: str | None
    device: str | None
    pci: str | None
    drain: bool


class LiveIncident(Struct, array_like=True):
    id: int
    state: State
    changed: float
    finding: Fault
    nodes: list[str]


class Verdict(Struct, array_like=True):
    key: int
    start: int  # 0 if it never started
    verdict: str
    hardware: str
    owner: str | None  # of its cause
    layer: str | None
    gpu_hours: float | None
    at_most: int | None


class Scrape:
    def __init__(self, db: Database) -> None:
        self._db = db

    def nodes(self) -> list[tuple[str, float, float | None]]:
        """Each with when it was last heard, and when its last heartbeat came, by the server's clock."""
        item = "json_array(node, coalesce(heard, 0), beat_at - beat_ahead)"
        return self._db.at_once(list[tuple[str, float, float | None]], item, "nodes")

    def live_incidents(self) -> list[LiveIncident]:
        item = f"json_array(id, state, changed, {field('record', 'incident.finding', 'incident.nodes')})"
        return self._db.at_once(list[LiveIncident], item, f"incidents where state in {LIVE}")

    def audited(self, action: str, after: int, until: int) -> list[tuple[str | None, int]]:
        """Of those lines of the audit log: the layer of their evidence, and how many."""
        sql = f"""select {field("entry", "evidence[0].layer")}, count(*) from audit
            where action = ? and id > ? and id <= ? group by 1"""
        return self._db.rows(sql, action, after, until)

    def ended(self, after: float, until: float) -> set[int]:
        return self._db.at_once(set[int], "key", "attempts where finish > ? and finish <= ?", after, until)

    def verdicts(self, keys: Collection[int], most: int) -> list[Verdict]:
        """Of those that have a diagnosis."""
        paths = "verdict", "hardware", "cause.owner", "cause.layer", "cost.gpu_hours", "cost.at_most"
        fields = field("diagnosis", *paths)
        source = """(select key, start, diagnosis from attempts
            where key in (select value from json_each(?)) and diagnosis is not null limit ?)"""
        among = msgspec.json.encode(keys).decode()
        return self._db.at_once(list[Verdict], f"json_array(key, start, {fields})", source, among, most)

    def undiagnosed(self, ended_before: float) -> int:
        sql = "select count(*) from attempts where judged_by = '' and finish < ? and diagnosis is null"
        return int(self._db.one(sql, ended_before)[0])

    def size(self) -> int:
        return int(self._db.one("pragma page_count")[0] * self._db.one("pragma page_size")[0])
