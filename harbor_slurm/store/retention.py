"""What the store lets go of: quiet readings after a day, everything in its time, and the oldest when it is full."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

import msgspec

from harbor_slurm.model.attempt import Attempt
from harbor_slurm.store.attempts import IN_TROUBLE, ON_THE_MACHINE, Attempts
from harbor_slurm.store.bundles import Bundles, Entry, telling
from harbor_slurm.store.database import Database
from harbor_slurm.store.incidents import Incidents
from harbor_slurm.util.errors import Unreachable

log = logging.getLogger(__name__)
HOUR, DAY = 3600, 86_400
WHOLE_FOR = DAY
LAST_MINUTES = 900  # of a job that went wrong
HOLE = 900  # between two bundles; a node seals one every ten minutes
PROLOG_WITHIN = 600  # of its job's start
STEPS = 50  # in which a full store gives up its past
ROOM = 0.95  # of the cap, so that the next upload does not fill it again
WAS_FULL = "was_full"


class Retention:
    def __init__(self, db: Database, bundles: Bundles, attempts: Attempts, incidents: Incidents) -> None:
        self._db, self._bundles, self._attempts, self._incidents = db, bundles, attempts, incidents

    def evidence_since(self) -> float:
        return self._db.fact("evidence_since") or 0

    def has_dropped(self, attempt: Attempt) -> bool:
        """Its evidence. That of a node with an incident outlasts the rest."""
        if not attempt.finished or (attempt.end or 0) >= self.evidence_since():
            return False
        prolog = "select 1 from marks where node = ? and job = ? and hook = 'prolog' and abs(time - ?) < ?"
        kept = (self._db.one(prolog, node, attempt.job_id, attempt.start, PROLOG_WITHIN) for node in attempt.nodes)
        return not (attempt.nodes and all(kept))

    def has_thinned(self, attempt: Attempt, entries: list[Entry]) -> bool:
        """`entries`: of one of its nodes."""
        holes = any(after.first - before.last > HOLE for before, after in pairwise(entries))
        return holes and (attempt.start or 0) < (self._db.fact("thinned_until") or 0)

    def prune(self, now: float, evidence_days: float, job_days: float) -> None:
        """Evidence goes first. An attempt keeps the diagnosis that it had by then."""
        db, horizon, last_job = self._db, now - evidence_days * DAY, now - job_days * DAY
        self._drop_evidence(horizon)
        self._thin(now - WHOLE_FOR)
        self._drop_jobs(last_job)
        db.change("delete from baselines where seen < ?", last_job)
        db.change("delete from drains where at < ?", last_job)
        db.change(
            "update maintenance_nodes set before = null where before is not null and maintenance in "
            "(select id from maintenance where until < ?)",
            horizon,
        )
        db.change("delete from bundles where first > ?1 and last > ?1", now + 30 * DAY)  # dated by a wrong clock
        db.change("delete from nodes where heard < ?", last_job)
        for table in ("trends", "depends", "versions"):
            db.change(f"delete from {table} where node not in (select node from nodes where heard >= ?)", horizon)
        db.change("delete from heartbeats where node not in (select node from nodes)")
        self._give_back()

    def keep_within(self, now: float, most_bytes: float) -> None:
        """Routine data goes first. The last hour stays, as does all that bears on an incident which is not closed."""
        if self._db.bytes_used() <= most_bytes:
            return
        with suppress(Unreachable):  # on a full disk it may fail, while deleting still works
            self._db.checkpoint()
        for dropped in self._ever_more(now):
            if self._db.bytes_used() <= ROOM * most_bytes:
                log.info("the store had reached its limit, and has dropped %s", dropped)
                break
        else:
            log.warning("the store is over its limit, and holds nothing more that may be dropped")
        self._give_back()
        self._db.set_fact(WAS_FULL, now)

    def _ever_more(self, now: float) -> Iterator[str]:
        recent, spared = now - HOUR, sorted(self._with_an_incident())
        for until in _steps(self._db.fact("thinned_until") or self._oldest("min(last) from bundles", now), recent):
            self._thin(until)
            yield "quiet readings"
        self._thin_between(0, recent // HOUR * HOUR, sparing_the_unfinished=False)
        yield "quiet readings of running jobs"
        for sparing_events, dropped in ((True, "the oldest routine readings"), (False, "the oldest evidence")):
            for until in _steps(self._oldest("min(last) from bundles", now), recent):
                self._drop_evidence(until, spared, sparing_events)
                yield dropped
        for until in _steps(self._oldest("min(finish) from attempts", now), now - DAY):
            self._drop_jobs(until)
            yield "old evidence and the oldest jobs"

    def _oldest(self, what: str, now: float) -> float:
        return float(self._db.one(f"select {what}")[0] or now)

    def _with_an_incident(self) -> set[str]:
        return {node for record in self._incidents.live() for node in record.incident.nodes}

    def _thin(self, until: float) -> None:
        since, until = self._db.fact("thinned_until") or 0, until // HOUR * HOUR
        if until > since:
            self._thin_between(since, until)
            self._db.set_fact("thinned_until", until)

    def _thin_between(self, since: float, until: float, sparing_the_unfinished: bool = True) -> None:
        """Of the bundles in which nothing stirred, one an hour stays, and those that a job's trouble may need.

        Only its verdict tells which those are, so a job's turn comes when `until` passes its end.
        """
        jobs = f"""select n.start, n.finish, {ON_THE_MACHINE}, {IN_TROUBLE} from attempt_nodes n
            join attempts on key = attempt where node = ? and n.finish >= ? and n.start between 1 and ?"""
        idle = list[tuple[int]]()
        for node in self._db.at_once(set[str], "node", "nodes") - self._with_an_incident():
            first = min([since, *(start for start, end, *_ in self._db.rows(jobs, node, since, until) if end < until)])
            needed = []
            for start, end, on_the_machine, in_trouble in self._db.rows(jobs, node, first, until):
                if on_the_machine or (end >= until and sparing_the_unfinished):
                    needed.append((start, end))
                elif in_trouble:
                    needed.append((end - LAST_MINUTES, end))
            entries = self._bundles.entries(node, first - HOUR, until + HOUR)
            idle += [
                (entry.row,)
                for entry in set(entries) - set(telling(entries, HOUR))
                if first <= entry.last < until and not any(a <= entry.last and entry.first <= b for a, b in needed)
            ]
            while len(idle) >= (batch := self._db.batch):
                self._db.change_many("delete from bundles where rowid = ?", idle[:batch])
                del idle[:batch]
        self._db.change_many("delete from bundles where rowid = ?", idle)

    def _drop_evidence(self, horizon: float, spared: list[str] | None = None, sparing_events: bool = False) -> None:
        db, names = self._db, msgspec.json.encode(spared or []).decode()
        db.set_fact("evidence_since", max(horizon, self.evidence_since()))
        for table, time in (("bundles", "last"), ("marks", "time"), ("outputs", "time"), ("progress", "last")):
            # A job that began before the horizon and is still running needs its first readings.
            running = f"""select 1 from attempt_nodes a
                where a.node = t.node and a.finish >= ?1 and a.start <= t.{time} + {PROLOG_WITHIN}"""
            old = f"""select rowid from {table} t where {time} < ?1 and node not in (select value from json_each(?3))
                {"and not stirred" * (sparing_events and table == "bundles")} and not exists ({running}) limit ?2"""
            while db.change(f"delete from {table} where rowid in ({old})", horizon, db.batch, names).rowcount:
                pass

    def _drop_jobs(self, before: float) -> None:
        db = self._db
        while keys := db.rows("select key from attempts where finish < ? limit ?", before, db.batch):
            self._attempts.remove([key for (key,) in keys])
        for table in ("runs", "watched"):
            db.change(f"delete from {table} where finish < ?", before)
        if (fetched := db.fact("history_since") or db.fact("polled_since")) and fetched < before:
            db.set_fact("history_since", before)  # what goes now can be fetched again

    def _give_back(self) -> None:
        self._db.change(
            """delete from frames where id not in (select max(id) from frames join nodes using (node) group by node)
            and not exists (select 1 from bundles where node = frames.node and frame = frames.id)"""
        )
        self._db.shrink()


def _steps(since: float, until: float) -> list[float]:
    count = min(max(round((until - since) / HOUR), 1), STEPS)
    return [since + (until - since) * step / count for step in range(1, count + 1)] if since < until else []
