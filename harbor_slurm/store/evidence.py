"""Bundles, heartbeats and the marks of Prologs and Epilogs. Times here are by the node's own clock."""

import hashlib
from functools import lru_cache

import msgspec

from harbor_slurm.evidence import bundle as wire
from harbor_slurm.evidence.bundle import Bundle, JobOutput, Mark
from harbor_slurm.store.attempts import Attempts
from harbor_slurm.store.baselines import Baselines, bests
from harbor_slurm.store.database import Database
from harbor_slurm.store.layout import Layout
from harbor_slurm.store.runs import Runs
from harbor_slurm.store.trends import Trends

CLOCK_TOLERANCE = 10  # below this, an offset cannot be told from a slow upload
SLACK = 15  # how far outside a job's time a reading can still matter to it
DAY = 86_400
SWEEP_EVERY = 300


class NodeEvidence:
    def __init__(
        self, db: Database, attempts: Attempts, baselines: Baselines, trends: Trends, layout: Layout, runs: Runs
    ) -> None:
        self._trends, self._layout, self._runs = trends, layout, runs
        self._db, self._attempts, self._baselines = db, attempts, baselines
        self._decoded = lru_cache(512)(self._load)

    def add_bundle(self, data: bytes, now: float) -> bool:
        """Returns False if these very bytes were stored before."""
        bundle = wire.decode(data)
        with self._db.writing():
            self._db.change(
                """insert into nodes (node, heard, clock_offset) values (?1, ?2, 0)
                on conflict (node) do update set heard = ?2""",
                bundle.node, now,
            )  # fmt: skip
            for told in bundle.progress:
                self._runs.add_progress(bundle.node, told)
                self._attempts.reopen_job(told.job)
            # What a follower sends every few seconds is whole in the merged record.
            return bool(bundle.progress and not (bundle.outputs or bundle.parts)) or self._insert(bundle, data)

    def add_heartbeat(self, data: bytes, now: float | None) -> Bundle:
        """Each heartbeat repeats what is not yet in a bundle, so it replaces the last of the same recorder."""
        bundle = wire.decode(data)
        ahead = 0 if now is None else bundle.made - now
        with self._db.writing():
            self._db.change("insert or ignore into nodes (node, clock_offset) values (?, 0)", bundle.node)
            sql = "select heartbeat, clock_offset, beat_ahead from nodes where node = ?"
            old_data, offset, was_ahead = self._db.one(sql, bundle.node)
            if abs(ahead) < CLOCK_TOLERANCE:
                offset = 0
            elif was_ahead is not None and abs(ahead - was_ahead) < 1 < abs(ahead - offset):
                offset = ahead  # two heartbeats agree, so it is no delay on the way
            old = wire.decode(old_data) if old_data else None
            same_recorder = old is not None and (old.boot, old.recording_since) == (
                bundle.boot,
                bundle.recording_since,
            )
            if old and same_recorder and old.monotonic >= bundle.monotonic:
                return bundle
            if old and not same_recorder:  # its last minutes may exist nowhere else
                self._insert(old, old_data)
            self._db.change(
                "update nodes set (heard, clock_offset, beat_at, beat_ahead, heartbeat) = (?,?,?,?,?) where node = ?",
                now or bundle.made, offset, bundle.made, ahead, data, bundle.node,
            )  # fmt: skip
            self._index(bundle, old.made if old and same_recorder else bundle.span()[0])
        return bundle

    def _insert(self, bundle: Bundle, data: bytes) -> bool:
        first, last = bundle.span()
        sql = "insert or ignore into bundles values (?, ?, ?, ?, ?, ?)"
        key = hashlib.sha256(data).hexdigest()
        if not self._db.change(sql, key, bundle.node, first, last, data, bool(bundle.events)).rowcount:
            return False
        self._trends.learn(bundle)
        if bundle.parts:  # a job's own diagnosis covers its hooks' snapshots, so those can wait
            sql = "update nodes set bundled = max(?1, swept + 0.001) where node = ?2 and (?3 or abs(swept - ?1) > ?4)"
            self._db.change(sql, last, bundle.node, bool(bundle.events or not bundle.marks), SWEEP_EVERY)
        if bundle.parts and not self._db.one("select 1 from bundles where node = ? and last > ?", bundle.node, last):
            self._layout.learn(bundle)
        for read in bundle.outputs:
            self._db.change("insert or replace into outputs values (?, ?, ?, ?)", read.job, bundle.node, read.time, key)
        self._index(bundle, first)
        return True

    def _index(self, bundle: Bundle, news_since: float) -> None:
        # A stopped recorder and the one-shot that stood in for it both record a call: keep the wider stay.
        self._db.change_many(
            """insert into marks values (?, ?, ?, ?, ?, ?, ?) on conflict (node, job, hook, called)
            do update set time = excluded.time, mark = excluded.mark
            where case hook when 'prolog' then excluded.time < time else excluded.time > time end""",
            [
                (
                    bundle.node,
                    mark.job,
                    mark.hook,
                    mark.called,
                    mark.time,
                    bundle.boot,
                    msgspec.json.encode(mark),
                )
                for mark in bundle.marks
            ],
        )
        lookback = DAY if self._baselines.learn(bundle.node, bests(bundle)) else SLACK
        offset = self.clock_offset(bundle.node)
        self._attempts.reopen(bundle.node, news_since - offset - lookback, bundle.made - offset + SLACK)
        for job in {mark.job for mark in bundle.marks} | {read.job for read in bundle.outputs}:
            self._attempts.reopen_job(job)

    def bundles(self, node: str, since: float, until: float) -> list[Bundle]:
        sql = "select id from bundles where node = ? and last >= ? and first <= ? order by last"
        return self._with_heartbeat(self._db.rows(sql, node, since, until), node, since, until)

    def latest(self, node: str, since: float, until: float, span: float) -> list[Bundle]:
        """The last `span` seconds that the node told of; before that, its events and a bundle in six hours."""
        among = "from bundles where node = ?1 and last >= ?2 and first <= ?3"
        keys = self._db.rows(
            f"""select id {among} and (eventful or last >= (select max(last) {among}) - ?4)
            union select id from (select id, min(last) {among} group by cast(last / 21600 as int))""",
            node, since, until, span,
        )  # fmt: skip
        return [one for one in self._with_heartbeat(keys, node, since, until) if one.parts]

    def sealed_since(self, node: str, since: float) -> list[Bundle]:
        """The latest few, and no heartbeat."""
        sql = "select id from bundles where node = ? and last > ? order by last desc limit 20"
        return [one for (key,) in self._db.rows(sql, node, since) if (one := self._decoded(key))]

    def eventful(self, node: str, since: float) -> list[Bundle]:
        sql = "select id from bundles where node = ? and last >= ? and eventful order by last desc limit 200"
        return self._with_heartbeat(self._db.rows(sql, node, since), node, since, float("inf"))

    def _with_heartbeat(self, keys: list[tuple[str]], node: str, since: float, until: float) -> list[Bundle]:
        found = [self._decoded(key) for (key,) in keys]
        row = self._db.one("select heartbeat from nodes where node = ? and beat_at >= ?", node, since)
        if row and (heartbeat := _decode_heartbeat(row[0])).span()[0] <= until:
            found.append(heartbeat)
        return sorted((bundle for bundle in found if bundle), key=lambda bundle: bundle.made)

    def _load(self, key: str) -> Bundle | None:
        row = self._db.one("select data from bundles where id = ?", key)
        return wire.decode(row[0]) if row else None

    def marks(self, node: str, job: int) -> list[tuple[str, Mark]]:
        """With each mark's boot, in order."""
        rows = self._db.rows("select boot, mark from marks where node = ? and job = ? order by time", node, job)
        return [(boot, msgspec.json.decode(mark, type=Mark)) for boot, mark in rows]

    def outputs(self, job: int) -> list[tuple[str, JobOutput]]:
        """With the node that read each."""
        bundles = (self._decoded(key) for (key,) in self._db.rows("select bundle from outputs where job = ?", job))
        return [(one.node, read) for one in bundles if one for read in one.outputs if read.job == job]

    def running(self, node: str) -> list[int]:
        """The jobs whose last mark there is a Prolog's."""
        rows = self._db.rows("select job, hook, max(time) from marks where node = ? group by job", node)
        return [job for job, hook, _ in rows if hook == "prolog"]

    def jobs_without_attempt(self, since: float) -> set[int]:
        known = "select 1 from attempts where raw_id = job and finish >= time - 3600"
        return {
            job for (job,) in self._db.rows(f"select job from marks where time > ? and not exists ({known})", since)
        }

    def clock_offset(self, node: str) -> float:
        row = self._db.one("select clock_offset from nodes where node = ?", node)
        return float(row[0]) if row else 0

    def clock_ahead(self, node: str) -> float | None:
        """By its last heartbeat, which may have been delayed on the way: a large offset counts once two agree."""
        row = self._db.one("select clock_offset, beat_ahead from nodes where node = ?", node)
        return None if not row or row[1] is None else row[0] or (row[1] if abs(row[1]) < CLOCK_TOLERANCE else None)

    def last_heard(self, node: str) -> float | None:
        row = self._db.one("select heard from nodes where node = ?", node)
        return row[0] if row else None


_decode_heartbeat = lru_cache(64)(wire.decode)
