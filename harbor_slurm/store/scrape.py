"""What a scrape of the metrics reads. It uses only indexes and small columns, and decodes no record."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any, NamedTuple

from harbor_slurm.model.incident import LIVE, State
from harbor_slurm.store.base import Database, in_chunks, placeholders


class Fault(NamedTuple):
    """The fields of a finding that hold no free text, and so can be labels."""

    signature: str
    layer: str
    owner: str
    node: str | None
    device: str | None
    pci: str | None
    drain: bool


class LiveIncident(NamedTuple):
    """An incident that is neither closed nor dismissed."""

    id: int
    state: State
    changed: float
    finding: Fault
    nodes: list[str]


class Verdict(NamedTuple):
    """The fields of a cached diagnosis that the metrics count."""

    key: int
    start: int  # 0 if it never started
    verdict: str
    hardware: str
    owner: str | None  # of its cause
    layer: str | None
    gpu_hours: float | None
    at_most: bool | None


class Scrape:
    """The queries of the metrics."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def nodes(self) -> list[tuple[str, float, float | None]]:
        """Returns each node with when it was last heard, and when its last heartbeat came, by the server's clock."""
        sql = "select node, coalesce(heard, 0), heartbeat_made - heartbeat_ahead from nodes"
        return self._db.query_bulk(tuple[str, float, float | None], sql)

    def live_incidents(self) -> list[LiveIncident]:
        sql = f"select id, state, changed, {', '.join(Fault._fields)} from incidents where state in {LIVE}"
        rows = self._db.query_bulk(tuple[int, Any, float, str, str, str, str | None, str | None, str | None, bool], sql)
        nodes = defaultdict(list)
        sql = (
            f"select id, incident_nodes.node from incidents join incident_nodes on incident = id where state in {LIVE}"
        )
        for incident, node in self._db.query_bulk(tuple[int, str], sql):
            nodes[incident].append(node)
        return [LiveIncident(row[0], row[1], row[2], Fault._make(row[3:]), nodes[row[0]]) for row in rows]

    def audited(self, action: str, after: int, until: int) -> list[tuple[str | None, int]]:
        """Counts the audit log's entries with this action in a range of ids, by the layer of their evidence."""
        sql = "select layer, count(*) from audit where action = ? and id > ? and id <= ? group by layer"
        return self._db.query(sql, action, after, until)

    def ended(self, after: float, until: float) -> set[int]:
        """Returns the keys of the attempts that ended in the period."""
        return set(self._db.query_bulk(int, "select key from attempts where finish > ? and finish <= ?", after, until))

    def verdicts(self, keys: Collection[int], limit: int) -> list[Verdict]:
        """Returns the verdicts of those of these attempts that have one."""
        verdicts: list[Verdict] = []
        for chunk in in_chunks(sorted(keys)):
            sql = f"""select key, start, verdict, hardware, cause_owner, cause_layer, gpu_hours_lost,
                loss_is_upper_bound from attempts where key in ({placeholders(chunk)}) and verdict is not null"""
            verdicts += self._db.query_bulk(Verdict, sql, *chunk)
            if len(verdicts) >= limit:
                break
        return verdicts[:limit]

    def undiagnosed(self, ended_before: float) -> int:
        """Counts the attempts that wait for their first diagnosis."""
        sql = "select count(*) from attempts where diagnosis_state = 'pending' and finish < ? and verdict is null"
        return int(self._db.query_one(sql, ended_before)[0])

    def size(self) -> int:
        """Returns the store's size in bytes."""
        return self._db.space.allocated_bytes()
