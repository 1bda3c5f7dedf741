"""Times of planned work on nodes, with how each node read before it."""

import zlib
from math import inf

import msgspec

from harbor_slurm.model.health import Maintenance, NodeHealth
from harbor_slurm.store.attempts import OPEN
from harbor_slurm.store.database import Database, field

Span = tuple[float, float]
LONGEST = 30 * 86_400  # a slip of the year, or a standing reservation, must not silence a node
BREAK = 600  # a reservation that is changed or renewed within this time goes on
BETWEEN_JOBS = 60  # a shorter pause is no planned work
EPILOG = 4  # seconds after its end in which a job's last readings are taken
UNACCOUNTED = 3600  # for which a Prolog alone is believed


class PlannedWork(msgspec.Struct):
    since: float
    until: float
    told: Maintenance

    @property
    def maintenance(self) -> Maintenance:
        return self.told


class Windows:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._is_reservation: dict[tuple[int, float], bool] = {}  # a record can name thousands of nodes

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

    def times_of(self, node: str, since: float = 0, until: float = inf) -> list[Span]:
        """When the node was covered. What lies outside the period may be left out.

        A reservation covers it only while no job runs there, since Slurm does run jobs in one.
        """
        ordered, reserved = self._windows_of(node)
        reserved = _joined(reserved, 0)
        times = [one for one in ordered if one[0] <= until and since <= one[1]]
        for began, ended in _joined(reserved, BREAK):
            first, last = max(began, since - BETWEEN_JOBS), min(ended, began + LONGEST)
            if first <= until and since <= last:
                busy = _joined(self._jobs_on(node, first, min(last, until + BETWEEN_JOBS)), BETWEEN_JOBS)
                times += [idle for one in reserved for idle in _less(_cut(one, first, last), busy)]
        return times

    def covers(self, node: str, time: float) -> bool:
        return any(since <= time <= until for since, until in self.times_of(node, time, time))

    def ordered_until(self, node: str, time: float) -> float:
        """The end of the work that an operator had ordered by then, whatever runs there. Else 0."""
        return max((until for since, until in self._windows_of(node)[0] if since <= time <= until), default=0)

    def under_way_until(self, node: str, now: float) -> float:
        """0 if it is in service."""
        return max((until for since, until in self.times_of(node, now, now) if since <= now < until), default=0)

    def nodes_under_way(self, now: float) -> set[str]:
        windows = "select id from maintenance where since <= ?1 and ?1 < until"
        named = self._db.at_once(set[str], "node", f"maintenance_nodes where maintenance in ({windows})", now)
        return {node for node in named if self.under_way_until(node, now)}

    def _windows_of(self, node: str) -> tuple[list[Span], list[Span]]:
        """Those that an operator ordered, and those of reservations."""
        sql = "select id, since, until from maintenance_nodes join maintenance on id = maintenance where node = ?"
        found: tuple[list[Span], list[Span]] = [], []
        for key, since, until in self._db.rows(sql, node):
            if (key, since) not in self._is_reservation:
                self._is_reservation[key, since] = any(
                    planned_work.told.reservation for planned_work in self._select("id = ?", key)
                )
            found[self._is_reservation[key, since]].append((since, until))
        return found

    def _jobs_on(self, node: str, since: float, until: float) -> list[Span]:
        """By accounting; and by the node's hooks, for a job that accounting has yet to tell of."""
        known = "select start, finish from attempt_nodes where node = ? and finish >= ? and start between 1 and ?"
        hooked = """select time - ahead, coalesce((select min(time) - ahead from marks
                where node = ?1 and job = began.job and hook = 'epilog' and time >= began.time), ?4)
            from marks began, (select coalesce(max(clock_offset), 0) as ahead from nodes where node = ?1)
            where node = ?1 and hook = 'prolog' and time - ahead between ?2 and ?3 and not exists (
                select 1 from attempts where raw_id = job and start and finish >= time - ahead - ?5)"""
        jobs = self._db.rows(known, node, since - EPILOG, until + 1)
        jobs += self._db.rows(hooked, node, since - UNACCOUNTED, until + 1, OPEN, EPILOG)
        return [(start - 0.5, end + EPILOG) for start, end in jobs]

    def keep_before(self, window: int, health: NodeHealth) -> None:
        sql = "update maintenance_nodes set before = ? where node = ? and maintenance = ?"
        self._db.change(sql, zlib.compress(msgspec.json.encode(health), 1), health.node, window)

    def before(self, window: int, node: str) -> NodeHealth | None:
        row = self._db.one("select before from maintenance_nodes where node = ? and maintenance = ?", node, window)
        return msgspec.json.decode(zlib.decompress(row[0]), type=NodeHealth) if row and row[0] else None


def _joined(spans: list[Span], gap: float) -> list[Span]:
    joined: list[Span] = []
    for since, until in sorted(spans):
        if joined and since <= joined[-1][1] + gap:
            joined[-1] = joined[-1][0], max(joined[-1][1], until)
        else:
            joined.append((since, until))
    return joined


def _cut(span: Span, since: float, until: float) -> Span:
    return max(span[0], since), min(span[1], until)


def _less(span: Span, busy: list[Span]) -> list[Span]:
    """`busy` is in order, with no overlap."""
    gaps = zip([-inf, *(until for _, until in busy)], [*(since for since, _ in busy), inf], strict=True)
    return [(since, until) for since, until in (_cut(gap, *span) for gap in gaps) if since < until]
