"""Takes in what nodes send, and updates all that the store derives from it."""

from collections.abc import Callable
from dataclasses import dataclass

from harbor_slurm.model import bundle as wire
from harbor_slurm.model.bundle import Bundle, Heading
from harbor_slurm.model.plausible import check_span
from harbor_slurm.store.attempts import Attempts
from harbor_slurm.store.base import Database
from harbor_slurm.store.baselines import Baselines
from harbor_slurm.store.bundles import Bundles, Upload
from harbor_slurm.store.evidence import NodeEvidence
from harbor_slurm.store.heartbeats import SILENT_AFTER, Heartbeats, Held, overtakes, same_recorder
from harbor_slurm.store.layout import Layout
from harbor_slurm.store.node_states import NodeStates
from harbor_slurm.store.retention import DAY, HOUR
from harbor_slurm.store.runs import Runs
from harbor_slurm.store.trends import Trends

Admit = Callable[[str], object]  # is given the node's name before anything is kept, and raises to refuse the upload
SLACK = 15  # seconds before or after a job in which a reading can still matter to it


@dataclass
class Intake:
    """The one way in for evidence. Anything may be sent twice, or late."""

    _db: Database
    _bundles: Bundles
    _heartbeats: Heartbeats
    _evidence: NodeEvidence
    _node_states: NodeStates
    _attempts: Attempts
    _runs: Runs
    _baselines: Baselines
    _trends: Trends
    _layout: Layout

    def add_bundle(self, data: bytes, now: float, admit: Admit | None = None) -> bool:
        """Stores a bundle. Returns False if these very bytes were stored before."""
        upload = Upload.of(data)
        bundle = upload.bundle
        if admit:
            admit(bundle.node)
        check_span(upload.span, now)
        self._db.space.require(urgently=bool(bundle.events))
        with self._db.transaction():
            self._node_states.mark_heard(bundle.node, now)
            for increment in bundle.progress:
                self._runs.add_progress(bundle.node, increment)
                self._attempts.reopen_job(increment.job)
            # A bundle of progress alone comes every few seconds. It is not kept, since the merged record has it all.
            return bool(bundle.progress and not (bundle.outputs or bundle.parts)) or self._insert(upload, now)

    def add_heartbeat(self, data: bytes, now: float | None) -> None:
        """Writes a heartbeat at once. `now` is None where the node and the store have the same clock.

        Each heartbeat repeats all that is not yet in a bundle, so it replaces the last one of the same recorder.
        """
        bundle = wire.decode(data)
        first, last = bundle.span()
        check_span((first, last), now or bundle.made)
        with self._db.transaction():
            old_data = self._heartbeats.written(bundle.node)
            old = wire.heading(old_data) if old_data else None
            continues = old is not None and same_recorder(old, bundle)
            if old and overtakes(old, bundle):
                return
            if old_data and not continues:  # its last minutes may exist nowhere else
                self._insert(Upload.of(old_data), now or bundle.made)
            self._heartbeats.write(bundle, data, now)
            new_since = max(old.made, first) if old and continues else first
            self._link_to_jobs(bundle, new_since, self._baselines.learn_from(bundle))

    def receive_heartbeat(self, data: bytes, now: float, admit: Admit | None = None) -> Heading:
        """Takes a heartbeat, but may only hold it in memory. The caller must `flush_heartbeats` every few seconds."""
        heading = wire.heading(data)
        if admit:
            admit(heading.node)
        if not self._heartbeats.hold(heading, data, now):
            self._heartbeats.release(lambda held: not same_recorder(held.heading, heading), self._write, heading.node)
            self.add_heartbeat(data, now)
            self._heartbeats.start_holding(heading, data, now, self._heartbeats.clock_offset(heading.node))
        return heading

    def flush_heartbeats(self, now: float, busy_at: float = 0) -> None:
        """Notes which nodes have been heard, and writes the last heartbeat of each node that has fallen silent.

        `busy_at` is when nodes last had to queue. Their silence then was the server's, and writing would prolong it.
        """
        with self._db.transaction():
            self._attempts.reopen_ended([(node, since - SLACK) for node, since in self._heartbeats.flush_times()])
        if abs(now - busy_at) > SILENT_AFTER:
            self._heartbeats.release(lambda held: abs(now - held.heard) > SILENT_AFTER, self._write)

    def close(self) -> None:
        """Writes every heartbeat that is still held in memory."""
        self._heartbeats.release(lambda _: True, self._write)

    def _write(self, held: Held) -> None:
        self.add_heartbeat(held.data, held.heard)

    def _insert(self, upload: Upload, now: float) -> bool:
        if self._bundles.knows(upload):
            return False
        bundle, (first, last) = upload.bundle, upload.span
        changed, improved = self._learn(upload, now)
        self._bundles.add(upload, changed)
        if bundle.parts:  # a job's own diagnosis covers its hooks' quiet snapshots, so those can wait
            self._node_states.note_evidence(
                bundle.node, last, changed, can_wait=bool(bundle.hook_events) and not changed
            )
        self._evidence.add_outputs(upload)
        self._link_to_jobs(bundle, first if changed else max(first, self._heartbeats.covered_until(bundle)), improved)
        return True

    def _learn(self, upload: Upload, now: float) -> tuple[bool, bool]:
        """Updates baselines, trends and layout. Returns whether the node changed, and whether a device set a new best.

        A bundle that reads like the one before teaches little, so only one an hour of those is studied.
        """
        bundle, summary, last = upload.bundle, upload.summary, upload.span[1]
        if summary is None:
            return False, False
        entry = self._bundles.before(bundle.node, last)
        previous = next(iter(self._bundles.summaries([entry] if entry else [])), None)
        changed = summary.changed_since(previous)
        if entry and changed and not entry.changed:  # to learn the last time at which all was as it had been
            for quiet in self._bundles.read([entry]):
                self._baselines.learn_from(quiet)
                self._trends.learn(quiet, now)
        shows_more = (
            not previous or summary.peaks != previous.peaks or not summary.states.keys() <= previous.states.keys()
        )
        studied = changed or shows_more or not entry or entry.last // HOUR != last // HOUR
        if (
            self._trends.latency_changed(bundle)
            or studied
            or any(event.hook == "prolog" for event in bundle.hook_events)
        ):
            self._trends.learn(bundle, now)
        if studied and bundle.parts and not self._bundles.any_between(bundle.node, last, now + DAY):
            self._layout.learn(bundle)
        return changed, studied and self._baselines.learn_from(bundle)

    def _link_to_jobs(self, bundle: Bundle, new_since: float, improved: bool) -> None:
        """Notes the bundle's hook events, and marks as pending the attempts that its new evidence bears on."""
        self._evidence.add_hook_events(bundle)
        offset, look_back = self._heartbeats.clock_offset(bundle.node), DAY if improved else SLACK
        self._attempts.reopen(bundle.node, new_since - offset - look_back, bundle.made - offset + SLACK)
        for job_id in {event.job for event in bundle.hook_events} | {output.job for output in bundle.outputs}:
            self._attempts.reopen_job(job_id)
