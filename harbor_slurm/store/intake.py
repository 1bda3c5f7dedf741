"""Takes in what nodes send, and learns from it what the store keeps about them."""

from dataclasses import dataclass

import msgspec

from harbor_slurm.model import bundle as wire
from harbor_slurm.model.bundle import Bundle, Heading
from harbor_slurm.model.plausible import check_span
from harbor_slurm.store.attempts import Attempts
from harbor_slurm.store.baselines import Baselines
from harbor_slurm.store.bundles import Arrival, Bundles, key_of
from harbor_slurm.store.database import Database
from harbor_slurm.store.heartbeats import SILENT_AFTER, Heartbeats, Held, overtakes, same_recorder
from harbor_slurm.store.layout import Layout
from harbor_slurm.store.retention import DAY, HOUR
from harbor_slurm.store.room import Room
from harbor_slurm.store.runs import Runs
from harbor_slurm.store.trends import Trends

SLACK = 15  # how far outside a job's time a reading can still matter to it
SWEEP_EVERY = 300


@dataclass
class Intake:
    _db: Database
    _bundles: Bundles
    _heartbeats: Heartbeats
    _attempts: Attempts
    _runs: Runs
    _baselines: Baselines
    _trends: Trends
    _layout: Layout
    _room: Room

    def add_bundle(self, data: bytes, now: float) -> bool:
        """Returns False if these very bytes were stored before."""
        arrival = _arrival(data)
        bundle = arrival.bundle
        check_span(arrival.span, now)
        self._room.require(urgently=bool(bundle.events))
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
            return bool(bundle.progress and not (bundle.outputs or bundle.parts)) or self._insert(arrival, now)

    def add_heartbeat(self, data: bytes, now: float | None) -> None:
        """Each heartbeat repeats what is not yet in a bundle, so it replaces the last of the same recorder."""
        bundle = wire.decode(data)
        first, last = bundle.span()
        check_span((first, last), now or bundle.made)
        with self._db.writing():
            old_data = self._heartbeats.written(bundle.node)
            old = wire.heading(old_data) if old_data else None
            continues = old is not None and same_recorder(old, bundle)
            if old and overtakes(old, bundle):
                return
            if old_data and not continues:  # its last minutes may exist nowhere else
                self._insert(_arrival(old_data), now or bundle.made)
            self._heartbeats.write(bundle, data, now)
            self._index(bundle, max(old.made, first) if old and continues else first, self._learn_bests(bundle))

    def hear(self, data: bytes, now: float) -> Heading:
        """As `add_heartbeat`, for a server, which must call `settle` every few seconds."""
        heading = wire.heading(data)
        if not self._heartbeats.hold(heading, data, now):
            self._heartbeats.release(lambda held: not same_recorder(held.heading, heading), self._write, heading.node)
            self.add_heartbeat(data, now)
            self._heartbeats.follow(heading, data, now, self._heartbeats.clock_offset(heading.node))
        return heading

    def settle(self, now: float, busy_at: float = 0) -> None:
        """Tells the store who has been heard, and writes down the last heartbeat of each node that has stopped.

        `busy_at`: when nodes last had to queue. Their silence then was the server's, and writing would prolong it.
        """
        with self._db.writing():
            self._attempts.reopen_ended([(node, since - SLACK) for node, since in self._heartbeats.tell()])
        if abs(now - busy_at) > SILENT_AFTER:
            self._heartbeats.release(lambda held: abs(now - held.heard) > SILENT_AFTER, self._write)

    def close(self) -> None:
        self._heartbeats.release(lambda _: True, self._write)

    def _write(self, held: Held) -> None:
        self.add_heartbeat(held.data, held.heard)

    def _insert(self, arrival: Arrival, now: float) -> bool:
        if self._bundles.knows(arrival):
            return False
        bundle, (first, last) = arrival.bundle, arrival.span
        stirred, improved = self._learn(arrival, now)
        self._bundles.add(arrival, stirred)
        if bundle.parts:  # a job's own diagnosis covers its hooks' quiet snapshots, so those can wait
            sql = """update nodes set bundled = max(?1, swept + 0.001), stirred = max(stirred, 2 * ?5)
                where node = ?2 and (?3 or abs(swept - ?1) > ?4)"""
            self._db.change(sql, last, bundle.node, bool(stirred or not bundle.marks), SWEEP_EVERY, stirred)
        for read in bundle.outputs:
            row = (read.job, bundle.node, read.time, key_of(arrival))
            self._db.change("insert or replace into outputs values (?, ?, ?, ?)", *row)
        self._index(bundle, first if stirred else max(first, self._heartbeats.told_until(bundle)), improved)
        return True

    def _learn(self, arrival: Arrival, now: float) -> tuple[bool, bool]:
        """Returns whether anything stirred, and whether a device did better than before.

        A bundle that reads like the one before teaches little, so only one an hour of those is studied.
        """
        bundle, bundle_summary, last = arrival.bundle, arrival.bundle_summary, arrival.span[1]
        if bundle_summary is None:
            return False, False
        entry = self._bundles.before(bundle.node, last)
        before = next(iter(self._bundles.bundle_summaries([entry] if entry else [])), None)
        stirred = bundle_summary.changed_since(before)
        if entry and stirred and not entry.stirred:  # for the last time at which all was as it had been
            for calm in self._bundles.read([entry]):
                self._learn_bests(calm)
                self._trends.learn(calm, now)
        shows_more = (
            not before
            or bundle_summary.peaks != before.peaks
            or not bundle_summary.states.keys() <= before.states.keys()
        )
        studied = stirred or shows_more or not entry or entry.last // HOUR != last // HOUR
        if self._trends.has_news(bundle) or studied or any(mark.hook == "prolog" for mark in bundle.marks):
            self._trends.learn(bundle, now)
        later = "select 1 from bundles where node = ? and last > ? and last < ? and worked >= 0"
        if studied and bundle.parts and not self._db.one(later, bundle.node, last, now + DAY):
            self._layout.learn(bundle)
        return stirred, studied and self._learn_bests(bundle)

    def _learn_bests(self, bundle: Bundle) -> bool:
        return self._baselines.learn_from(bundle)

    def _index(self, bundle: Bundle, news_since: float, improved: bool) -> None:
        # A stopped recorder and the one-shot that stood in for it both record a call: keep the wider stay.
        self._db.change_many(
            """insert into marks values (?, ?, ?, ?, ?, ?, ?) on conflict (node, job, hook, called)
            do update set time = excluded.time, mark = excluded.mark
            where case hook when 'prolog' then excluded.time < time else excluded.time > time end""",
            [
                (bundle.node, mark.job, mark.hook, mark.called, mark.time, bundle.boot, msgspec.json.encode(mark))
                for mark in bundle.marks
            ],
        )
        offset, lookback = self._heartbeats.clock_offset(bundle.node), DAY if improved else SLACK
        self._attempts.reopen(bundle.node, news_since - offset - lookback, bundle.made - offset + SLACK)
        for job in {mark.job for mark in bundle.marks} | {read.job for read in bundle.outputs}:
            self._attempts.reopen_job(job)

    receive_heartbeat = hear
    flush_heartbeats = settle


def _arrival(data: bytes) -> Arrival:
    text = wire.inflate(data)
    return Arrival.of(wire.parse(text), data, text)
