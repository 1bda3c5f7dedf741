"""Times of planned work on nodes, with each node's health before the work."""

import zlib
from math import inf

import msgspec

from harbor_slurm.model.health import Maintenance, NodeHealth
from harbor_slurm.store.attempts import OPEN
from harbor_slurm.store.base import Database
from harbor_slurm.store.heartbeats import Heartbeats

Span = tuple[float, float]
LONGEST = 30 * 86_400  # a mistyped year, or a permanent reservation, must not silence a node
BREAK = 600  # a reservation that is changed or renewed within this time goes on
BETWEEN_JOBS = 60  # a shorter pause is no planned work
EPILOG = 4  # seconds after its end in which a job's last readings are taken
UNACCOUNTED = 3600  # seconds for which a Prolog alone shows that a job runs


class PlannedWork(msgspec.Struct):
    """A maintenance window, with its times as numbers."""

    since: float
    until: float
    maintenance: Maintenance


class MaintenanceWindows:
    """Keeps the windows that operators have ordered, and those that follow the scheduler's reservations."""

    def __init__(self, db: Database, heartbeats: Heartbeats) -> None:
        self._db, self._heartbeats = db, heartbeats

    def save(self, window: PlannedWork) -> None:
        """Adds or updates a window. A new one is given its id."""
        record = window.maintenance
        values = (window.since, window.until, record.state, bool(record.reservation), msgspec.json.encode(record))
        if record.id:
            sql = "update maintenance set since = ?, until = ?, state = ?, is_reservation = ?, record = ? where id = ?"
            self._db.execute(sql, *values, record.id)
        else:
            sql = "insert into maintenance (since, until, state, is_reservation, record) values (?, ?, ?, ?, ?)"
            record.id = self._db.insert(sql, *values)
        sql = "insert into maintenance_nodes (node, maintenance) values (?, ?) on conflict do nothing"
        self._db.execute_many(sql, [(node, record.id) for node in record.nodes])

    def ending_after(self, time: float) -> list[PlannedWork]:
        return self._select("until >= ?", time)

    def unfinished(self) -> list[PlannedWork]:
        return self._select("state != 'ended'")

    def _select(self, where: str, *values: object) -> list[PlannedWork]:
        rows = self._db.query(f"select id, since, until, record from maintenance where {where} order by id", *values)
        return [
            PlannedWork(since, until, msgspec.structs.replace(msgspec.json.decode(record, type=Maintenance), id=key))
            for key, since, until, record in rows
        ]

    def times_of(self, node: str, since: float = 0, until: float = inf) -> list[Span]:
        """Returns the times at which the node was under maintenance. Those beyond the period may be left out.

        A reservation counts only while no job runs on the node, since the scheduler does run jobs in one.
        """
        ordered, reserved = self._windows_of(node)
        reserved = _joined(reserved, 0)
        times = [span for span in ordered if span[0] <= until and since <= span[1]]
        for began, ended in _joined(reserved, BREAK):
            first, last = max(began, since - BETWEEN_JOBS), min(ended, began + LONGEST)
            if first <= until and since <= last:
                busy = _joined(self._jobs_on(node, first, min(last, until + BETWEEN_JOBS)), BETWEEN_JOBS)
                times += [idle for span in reserved for idle in _without(_cut(span, first, last), busy)]
        return times

    def covers(self, node: str, time: float) -> bool:
        return any(since <= time <= until for since, until in self.times_of(node, time, time))

    def ordered_until(self, node: str, time: float) -> float:
        """Returns the end of the work that an operator has ordered for that time, whatever runs there, or else 0."""
        return max((until for since, until in self._windows_of(node)[0] if since <= time <= until), default=0)

    def under_way_until(self, node: str, now: float) -> float:
        """Returns the end of the node's present maintenance, or 0 if it is in service."""
        return max((until for since, until in self.times_of(node, now, now) if since <= now < until), default=0)

    def nodes_under_way(self, now: float) -> set[str]:
        sql = """select node from maintenance_nodes
            where maintenance in (select id from maintenance where since <= ? and until > ?)"""
        named = set(self._db.query_bulk(str, sql, now, now))
        return {node for node in named if self.under_way_until(node, now)}

    def _windows_of(self, node: str) -> tuple[list[Span], list[Span]]:
        """Returns the node's windows that an operator ordered, and those of reservations."""
        sql = """select since, until, is_reservation from maintenance_nodes join maintenance on id = maintenance
            where node = ? order by id"""
        ordered, reserved = list[Span](), list[Span]()
        for since, until, is_reservation in self._db.query(sql, node):
            (reserved if is_reservation else ordered).append((since, until))
        return ordered, reserved

    def _jobs_on(self, node: str, since: float, until: float) -> list[Span]:
        """Returns when jobs ran on the node. Its hooks tell of a job that accounting does not know yet."""
        known = "select start, finish from attempt_nodes where node = ? and finish >= ? and start between 1 and ?"
        by_hooks = """select time, (select min(time) from hook_events
                where node = began.node and job_id = began.job_id and hook = 'epilog' and time >= began.time)
            from hook_events as began where node = ? and hook = 'prolog' and time - ? between ? and ? and not exists (
                select 1 from attempts where job_id = began.job_id and start > 0 and finish >= time - ?)"""
        jobs, ahead = self._db.query(known, node, since - EPILOG, until + 1), self._heartbeats.clock_offset(node)
        jobs += [
            (prolog - ahead, OPEN if epilog is None else epilog - ahead)
            for prolog, epilog in self._db.query(by_hooks, node, ahead, since - UNACCOUNTED, until + 1, ahead + EPILOG)
        ]
        return [(start - 0.5, end + EPILOG) for start, end in jobs]

    def keep_before(self, window: int, health: NodeHealth) -> None:
        """Keeps a node's health from before the work, to be compared with its health afterwards."""
        sql = "update maintenance_nodes set before = ? where node = ? and maintenance = ?"
        self._db.execute(sql, zlib.compress(msgspec.json.encode(health), 1), health.node, window)

    def before(self, window: int, node: str) -> NodeHealth | None:
        row = self._db.query_one(
            "select before from maintenance_nodes where node = ? and maintenance = ?", node, window
        )
        return msgspec.json.decode(zlib.decompress(row[0]), type=NodeHealth) if row and row[0] else None


def _joined(spans: list[Span], gap: float) -> list[Span]:
    """Merges spans that are at most `gap` apart."""
    joined: list[Span] = []
    for since, until in sorted(spans):
        if joined and since <= joined[-1][1] + gap:
            joined[-1] = joined[-1][0], max(joined[-1][1], until)
        else:
            joined.append((since, until))
    return joined


def _cut(span: Span, since: float, until: float) -> Span:
    return max(span[0], since), min(span[1], until)


def _without(span: Span, busy: list[Span]) -> list[Span]:
    """Returns the parts of a span that are not busy. `busy` must be in order, with no overlap."""
    gaps = zip([-inf, *(until for _, until in busy)], [*(since for since, _ in busy), inf], strict=True)
    return [(since, until) for since, until in (_cut(gap, *span) for gap in gaps) if since < until]
