"""What is known of a node: its bundles, its heartbeat and the marks of its hooks. Times are by the node's own clock."""

import msgspec

from harbor_slurm.model.bundle import Bundle, HookEvent, JobOutput
from harbor_slurm.store.bundles import Bundles, Entry
from harbor_slurm.store.database import Database
from harbor_slurm.store.heartbeats import CLOCK_TOLERANCE, Heartbeats

_marks = msgspec.json.Decoder(HookEvent)


class NodeEvidence:
    def __init__(self, db: Database, bundles: Bundles, heartbeats: Heartbeats) -> None:
        self._db, self._bundles, self._heartbeats = db, bundles, heartbeats

    def bundles(self, node: str, since: float, until: float) -> list[Bundle]:
        found = self._bundles.where("node = ? and last >= ? and first <= ? order by last", node, since, until)
        return self._with_heartbeat(found, node, since, until)

    def among(self, entries: list[Entry], node: str, since: float, until: float) -> list[Bundle]:
        """As `bundles`, of those chosen from the index."""
        return self._with_heartbeat(self._bundles.read(entries), node, since, until)

    def latest(self, node: str, since: float, until: float, span: float) -> list[Bundle]:
        """The last `span` seconds that the node told of; before that, its events and a bundle in six hours."""
        among = "from bundles where node = ?1 and last >= ?2 and first <= ?3 and worked >= 0"
        found = self._bundles.where(
            f"""rowid in (select rowid {among} and (eventful or last >= (select max(last) {among}) - ?4)
            union select r from (select rowid as r, min(last) {among} group by cast(last / 21600 as int)))""",
            node, since, until, span,
        )  # fmt: skip
        return [bundle for bundle in self._with_heartbeat(found, node, since, until) if bundle.parts]

    def sealed_since(self, node: str, since: float) -> list[Bundle]:
        """The latest few, and no heartbeat."""
        return self._bundles.where("node = ? and last > ? order by last desc limit 20", node, since)

    def eventful(self, node: str, since: float) -> list[Bundle]:
        found = self._bundles.where("node = ? and last >= ? and eventful order by last desc limit 200", node, since)
        if not self._heartbeats.may_tell_events(node):
            return found[::-1]
        return self._with_heartbeat(found, node, since, float("inf"))

    def _with_heartbeat(self, found: list[Bundle], node: str, since: float, until: float) -> list[Bundle]:
        if (heartbeat := self._heartbeats.latest(node, since)) and heartbeat.span()[0] <= until:
            found.append(heartbeat)
        return sorted(found, key=lambda bundle: bundle.made)

    def marks(self, node: str, job: str) -> list[tuple[str, HookEvent]]:
        """With each mark's boot, in order."""
        rows = self._db.rows("select boot, mark from marks where node = ? and job = ? order by time", node, job)
        return [(boot, _marks.decode(mark)) for boot, mark in rows]

    def last_mark(self, node: str, hook: str) -> float:
        return float(self._db.one("select max(time) from marks where node = ? and hook = ?", node, hook)[0] or 0)

    def outputs(self, job: str) -> list[tuple[str, JobOutput]]:
        """With the node that read each."""
        bundles = self._bundles.by_key(key for (key,) in self._db.rows("select bundle from outputs where job = ?", job))
        return [(bundle.node, read) for bundle in bundles for read in bundle.outputs if read.job == job]

    def running(self, node: str) -> list[str]:
        """The jobs whose last mark there is a Prolog's."""
        rows = self._db.rows("select job, hook, max(time) from marks where node = ? group by job", node)
        return [str(job) for job, hook, _ in rows if hook == "prolog"]

    def jobs_without_attempt(self, since: float) -> set[str]:
        known = "select 1 from attempts where raw_id = job and finish >= time - 3600"
        return self._db.at_once(set[str], "cast(job as text)", f"marks where time > ? and not exists ({known})", since)

    def clock_offset(self, node: str) -> float:
        return self._heartbeats.clock_offset(node)

    def clock_ahead(self, node: str) -> float | None:
        """By its last heartbeat, which may have been delayed on the way: a large offset counts once two agree."""
        row = self._db.one("select clock_offset, beat_ahead from nodes where node = ?", node)
        return None if not row or row[1] is None else row[0] or (row[1] if abs(row[1]) < CLOCK_TOLERANCE else None)

    def last_heard(self, node: str) -> float | None:
        row = self._db.one("select heard from nodes where node = ?", node)
        return row[0] if row else None

    hook_events = marks
    last_hook_at = last_mark
    uploaded_since = sealed_since
