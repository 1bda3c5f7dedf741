"""Gives a node's evidence: its bundles, its last heartbeat and its hooks' events. Times are by the node's own clock."""

import math

import msgspec

from harbor_slurm.model.bundle import Bundle, HookEvent, JobOutput
from harbor_slurm.model.job_key import id_order
from harbor_slurm.store.base import Database
from harbor_slurm.store.bundles import BundleEntry, Bundles, Upload
from harbor_slurm.store.heartbeats import CLOCK_TOLERANCE, Heartbeats

SAMPLE_EVERY = 6 * 3600
_hook_events = msgspec.json.Decoder(HookEvent)


class NodeEvidence:
    """Finds evidence by node or by job. A list of bundles is in order, and includes a heartbeat of that time."""

    def __init__(self, db: Database, bundles: Bundles, heartbeats: Heartbeats) -> None:
        self._db, self._bundles, self._heartbeats = db, bundles, heartbeats

    def bundles(self, node: str, since: float, until: float) -> list[Bundle]:
        """Returns all the node's bundles that overlap the period."""
        bundles = self._bundles.where("node = ? and last >= ? and first <= ? order by last", node, since, until)
        return self._with_heartbeat(bundles, node, since, until)

    def among(self, entries: list[BundleEntry], node: str, since: float, until: float) -> list[Bundle]:
        """Returns only the bundles of these entries, which were chosen from that period."""
        return self._with_heartbeat(self._bundles.read(entries), node, since, until)

    def latest(self, node: str, since: float, until: float, span: float) -> list[Bundle]:
        """Returns the last `span` seconds of readings. Before that, it gives all events and one bundle in six hours."""
        within, period = "node = ? and last >= ? and first <= ? and busy_gpus >= 0", (node, since, until)
        bundles = self._bundles.where(
            f"""{within} and (has_events or last >= (select max(last) from bundles where {within}) - ?
                or last in (select min(last) from bundles where {within} group by cast(last / {SAMPLE_EVERY} as int)))
            order by last""",
            *period, *period, span, *period,
        )  # fmt: skip
        return [bundle for bundle in self._with_heartbeat(bundles, node, since, until) if bundle.parts]

    def uploaded_since(self, node: str, since: float) -> list[Bundle]:
        """Returns the latest few bundles, the newest first, and no heartbeat."""
        return self._bundles.where("node = ? and last > ? order by last desc limit 20", node, since)

    def eventful(self, node: str, since: float) -> list[Bundle]:
        """Returns the latest bundles that hold events."""
        where = "node = ? and last >= ? and has_events order by last desc limit 200"
        bundles = self._bundles.where(where, node, since)
        if not self._heartbeats.may_have_events(node):
            return bundles[::-1]
        return self._with_heartbeat(bundles, node, since, math.inf)

    def _with_heartbeat(self, bundles: list[Bundle], node: str, since: float, until: float) -> list[Bundle]:
        if (heartbeat := self._heartbeats.latest(node, since)) and heartbeat.span()[0] <= until:
            bundles.append(heartbeat)
        return sorted(bundles, key=lambda bundle: bundle.made)

    def add_hook_events(self, bundle: Bundle) -> None:
        """Notes the bundle's Prologs and Epilogs.

        A stopped recorder and the one-shot hook that stood in for it both record a call. The earlier Prolog and the
        later Epilog are kept.
        """
        self._db.execute_many(
            """insert into hook_events (node, job_id, hook, called, time, boot, event) values (?, ?, ?, ?, ?, ?, ?)
            on conflict (node, job_id, hook, called) do update set time = excluded.time, event = excluded.event
            where case excluded.hook when 'prolog' then excluded.time < hook_events.time
                else excluded.time > hook_events.time end""",
            [
                (bundle.node, event.job, event.hook, event.called, event.time, bundle.boot, msgspec.json.encode(event))
                for event in bundle.hook_events
            ],
        )

    def hook_events(self, node: str, job_id: str) -> list[tuple[str, HookEvent]]:
        """Returns the job's Prologs and Epilogs on the node in order, each after the id of its boot."""
        sql = "select boot, event from hook_events where node = ? and job_id = ? order by time"
        return [(boot, _hook_events.decode(event)) for boot, event in self._db.query(sql, node, job_id)]

    def last_hook_at(self, node: str, hook: str) -> float:
        """Returns when this hook last ran on the node, or 0 if it never did."""
        sql = "select max(time) from hook_events where node = ? and hook = ?"
        return float(self._db.query_one(sql, node, hook)[0] or 0)

    def running(self, node: str) -> list[str]:
        """Returns the jobs that have had a Prolog on the node, and no Epilog since."""
        sql = """select job_id from hook_events as began where node = ? and hook = 'prolog' and not exists (
            select 1 from hook_events
            where node = began.node and job_id = began.job_id and hook = 'epilog' and time >= began.time)"""
        return sorted(set(self._db.query_bulk(str, sql, node)), key=id_order)

    def jobs_without_attempt(self, since: float) -> set[str]:
        """Returns the jobs whose hooks have run since that time, but of which accounting has told nothing."""
        sql = """select job_id from hook_events where time > ? and not exists (
            select 1 from attempts where job_id = hook_events.job_id and finish >= time - 3600)"""
        return set(self._db.query_bulk(str, sql, since))

    def add_outputs(self, upload: Upload) -> None:
        """Notes which jobs' output the bundle holds."""
        for output in upload.bundle.outputs:
            self._db.execute(
                """insert into outputs (job_id, node, time, bundle) values (?, ?, ?, ?)
                on conflict (job_id, node, time) do update set bundle = excluded.bundle""",
                output.job, upload.bundle.node, output.time, upload.id,
            )  # fmt: skip

    def outputs(self, job_id: str) -> list[tuple[str, JobOutput]]:
        """Returns each reading of the job's output, after the name of the node that read it."""
        rows = self._db.query("select bundle from outputs where job_id = ? order by node, time", job_id)
        bundles = self._bundles.by_id(bundle_id for (bundle_id,) in rows)
        return [(bundle.node, output) for bundle in bundles for output in bundle.outputs if output.job == job_id]

    def clock_offset(self, node: str) -> float:
        """Returns how far the node's clock is ahead of the server's. A small or unconfirmed offset counts as 0."""
        return self._heartbeats.clock_offset(node)

    def clock_ahead(self, node: str) -> float | None:
        """Returns the offset even if it is small, or None if it is not known.

        A heartbeat may have been delayed on its way, so a large offset counts only once two agree.
        """
        row = self._db.query_one("select clock_offset, heartbeat_ahead from nodes where node = ?", node)
        if not row or row[1] is None:
            return None
        confirmed, latest = map(float, (row[0] or 0, row[1]))
        return confirmed or (latest if abs(latest) < CLOCK_TOLERANCE else None)

    def last_heard(self, node: str) -> float | None:
        """Returns when anything last came from the node, by the server's clock."""
        row = self._db.query_one("select heard from nodes where node = ?", node)
        return row[0] if row else None
