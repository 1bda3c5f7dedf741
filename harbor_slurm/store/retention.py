"""Decides what the store lets go of: quiet readings after a day, everything in its time, and the oldest when full."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

from harbor_slurm.model.attempt import Attempt
from harbor_slurm.model.incident import LIVE
from harbor_slurm.store.attempts import Attempts
from harbor_slurm.store.base import Database
from harbor_slurm.store.bundles import BundleEntry, Bundles
from harbor_slurm.store.facts import Facts
from harbor_slurm.util.errors import Unreachable

log = logging.getLogger(__name__)
HOUR, DAY = 3600, 86_400
WHOLE_FOR = DAY  # before quiet bundles are thinned
LAST_MINUTES = 900  # seconds that are kept whole at the end of a job that went wrong
HOLE = 900  # seconds between two bundles that mean some are missing; a node sends one at least every ten minutes
PROLOG_WITHIN = 600  # seconds of its job's start
STEPS = 50  # in which a full store gives up its past
TARGET = 0.95  # of the limit, so that the next upload does not fill the store again
_NODES_WITH_AN_INCIDENT = f"""select incident_nodes.node from incidents join incident_nodes on incident = incidents.id
    where state in {LIVE}"""
_EVIDENCE_TABLES = {"bundles": "last", "hook_events": "time", "outputs": "time", "progress": "last"}  # with their times


class Retention:
    """Deletes old data in small transactions, and tells what has been deleted."""

    def __init__(self, db: Database, facts: Facts, bundles: Bundles, attempts: Attempts) -> None:
        self._db, self._facts, self._bundles, self._attempts = db, facts, bundles, attempts

    def evidence_since(self) -> float:
        """Returns the time before which evidence has been dropped."""
        return self._facts.evidence_since.get() or 0

    def has_dropped(self, attempt: Attempt) -> bool:
        """Whether the attempt's evidence is gone. That of a node with an incident may outlast the rest."""
        if not attempt.finished or (attempt.end or 0) >= self.evidence_since():
            return False
        prolog = "select 1 from hook_events where node = ? and job_id = ? and hook = 'prolog' and abs(time - ?) < ?"
        kept = (
            self._db.query_one(prolog, node, attempt.job_id, attempt.start, PROLOG_WITHIN) for node in attempt.nodes
        )
        return not (attempt.nodes and all(kept))

    def has_thinned(self, attempt: Attempt, entries: list[BundleEntry]) -> bool:
        """Whether quiet bundles were removed from among these entries of one of the attempt's nodes."""
        has_holes = any(after.first - before.last > HOLE for before, after in pairwise(entries))
        return has_holes and (attempt.start or 0) < (self._facts.thinned_until.get() or 0)

    def prune(self, now: float, evidence_days: float, job_days: float) -> None:
        """Deletes what has reached its age. An attempt keeps the diagnosis that it had when its evidence went."""
        db, oldest_evidence, oldest_job = self._db, now - evidence_days * DAY, now - job_days * DAY
        self._drop_evidence(oldest_evidence)
        self._thin(now - WHOLE_FOR)
        self._drop_jobs(oldest_job)
        db.execute("delete from baselines where seen < ?", oldest_job)
        db.execute("delete from intents where at < ?", oldest_job)
        db.execute(
            """update maintenance_nodes set before = null
            where before is not null and maintenance in (select id from maintenance where until < ?)""",
            oldest_evidence,
        )
        far_ahead = now + 30 * DAY  # only a wrong clock dates a bundle so
        db.execute("delete from bundles where first > ? and last > ?", far_ahead, far_ahead)
        db.execute("delete from nodes where heard < ?", oldest_job)
        for table in ("trends", "depends", "versions"):
            sql = f"delete from {table} where node not in (select node from nodes where heard >= ?)"
            db.execute(sql, oldest_evidence)
        db.execute("delete from heartbeats where node not in (select node from nodes)")
        self._give_back_space()

    def keep_within(self, now: float, limit_bytes: float) -> None:
        """Deletes data early if the store is over its limit, the most routine first.

        The last hour is always kept, and so is all evidence of a node whose incident is not closed.
        """
        space = self._db.space
        if space.used_bytes() <= limit_bytes:
            return
        with suppress(Unreachable):  # on a full disk it may fail, while deleting still works
            space.reclaim()
        for dropped in self._drop_step_by_step(now):
            if space.used_bytes() <= TARGET * limit_bytes:
                log.info("the store had reached its limit, and has dropped %s", dropped)
                break
        else:
            log.warning("the store is over its limit, and holds nothing more that may be dropped")
        self._give_back_space()
        self._facts.was_full.set(now)

    def _drop_step_by_step(self, now: float) -> Iterator[str]:
        """Deletes a little more at each step, and yields the words for what has gone."""
        recent, oldest_bundle = now - HOUR, "select min(last) from bundles"
        for until in _steps(self._facts.thinned_until.get() or self._time(oldest_bundle, now), recent):
            self._thin(until)
            yield "quiet readings"
        self._thin_between(0, recent // HOUR * HOUR, spare_unfinished=False)
        yield "quiet readings of running jobs"
        for spare_changes, dropped in ((True, "the oldest routine readings"), (False, "the oldest evidence")):
            for until in _steps(self._time(oldest_bundle, now), recent):
                self._drop_evidence(until, spare_incidents=True, spare_changes=spare_changes)
                yield dropped
        for until in _steps(self._time("select min(finish) from attempts", now), now - DAY):
            self._drop_jobs(until)
            yield "old evidence and the oldest jobs"

    def _time(self, sql: str, default: float) -> float:
        return float(self._db.query_one(sql)[0] or default)

    def _thin(self, until: float) -> None:
        since, until = self._facts.thinned_until.get() or 0, until // HOUR * HOUR
        if until > since:
            self._thin_between(since, until)
            self._facts.thinned_until.set(until)

    def _thin_between(self, since: float, until: float, spare_unfinished: bool = True) -> None:
        """Keeps one an hour of the bundles in which nothing changed, and those that may explain a job's trouble.

        Only its verdict tells which those are, so a job's turn comes when `until` passes its end.
        """
        db = self._db
        jobs = """select here.start, here.finish, may_be_the_machine, verdict != 'clean' from attempt_nodes as here
            join attempts on key = attempt where node = ? and here.finish >= ? and here.start between 1 and ?"""
        unneeded: list[BundleEntry] = []
        for node in db.query_bulk(str, f"select node from nodes where node not in ({_NODES_WITH_AN_INCIDENT})"):
            first = min([since, *(start for start, end, *_ in db.query(jobs, node, since, until) if end < until)])
            needed = []
            for start, end, may_be_the_machine, in_trouble in db.query(jobs, node, first, until):
                if may_be_the_machine or (end >= until and spare_unfinished):
                    needed.append((start, end))
                elif in_trouble:
                    needed.append((end - LAST_MINUTES, end))
            unneeded += [
                entry
                for entry in _redundant(self._bundles.entries(node, first - HOUR, until + HOUR))
                if first <= entry.last < until
                and not any(start <= entry.last and entry.first <= end for start, end in needed)
            ]
            while len(unneeded) >= (batch := db.space.batch_size):
                self._bundles.remove(unneeded[:batch])
                del unneeded[:batch]
        self._bundles.remove(unneeded)

    def _drop_evidence(self, before: float, spare_incidents: bool = False, spare_changes: bool = False) -> None:
        db = self._db
        self._facts.evidence_since.set(max(before, self.evidence_since()))
        for table, time in _EVIDENCE_TABLES.items():
            # A job that began before that time and is still running needs its first readings.
            old = f"""select id from {table} as item where {time} < ? and not exists (select 1 from attempt_nodes
                where node = item.node and finish >= ? and start <= item.{time} + {PROLOG_WITHIN})"""
            if spare_incidents:
                old += f" and node not in ({_NODES_WITH_AN_INCIDENT})"
            if spare_changes and table == "bundles":
                old += " and not changed"
            while db.execute(f"delete from {table} where id in ({old} limit ?)", before, before, db.space.batch_size):
                pass

    def _drop_jobs(self, before: float) -> None:
        db, facts = self._db, self._facts
        while keys := db.query("select key from attempts where finish < ? limit ?", before, db.space.batch_size):
            self._attempts.remove([key for (key,) in keys])
        for table in ("runs", "watched"):
            db.execute(f"delete from {table} where finish < ?", before)
        if (fetched := facts.history_since.get() or facts.polled_since.get()) and fetched < before:
            facts.history_since.set(before)  # what goes now can be fetched again

    def _give_back_space(self) -> None:
        self._db.execute(
            """delete from frames where id not in (select max(id) from frames join nodes using (node) group by node)
            and not exists (select 1 from bundles where node = frames.node and frame = frames.id)"""
        )
        self._db.space.reclaim()


def _redundant(entries: list[BundleEntry]) -> list[BundleEntry]:
    """Returns a node's entries, except those from a hook, those at or beside a change, and each hour's busiest."""
    by_load = sorted(entries, key=lambda entry: (entry.busy_gpus, entry.has_hook_events))
    busiest = {entry.last // HOUR: entry for entry in by_load}
    return [
        entry
        for index, entry in enumerate(entries)
        if not entry.has_hook_events
        and busiest[entry.last // HOUR] is not entry
        and not any(neighbour.changed for neighbour in entries[max(index - 1, 0) : index + 2])
    ]


def _steps(since: float, until: float) -> list[float]:
    count = min(max(round((until - since) / HOUR), 1), STEPS)
    return [since + (until - since) * step / count for step in range(1, count + 1)] if since < until else []
