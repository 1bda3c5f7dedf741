"""Decides when the recorder closes a bundle, sends a heartbeat, and sends the history before a fault."""

import math
import time
from contextlib import suppress

from harbor_slurm.agent import spool
from harbor_slurm.agent.bundle_builder import BundleBuilder
from harbor_slurm.agent.intervals import Schedule
from harbor_slurm.agent.ring import Ring, RingEntry
from harbor_slurm.agent.uploader import Uploader
from harbor_slurm.collectors.forked import Forked
from harbor_slurm.model import bundle

FAULT_HISTORY = 300  # seconds of unthinned readings that go with a fault
HISTORY_WITHIN = 30  # seconds in which a fork must have put them together
FLUSH_WAITS = 1.0  # seconds, for the other collectors; a slower one's sample goes with the next heartbeat


class UploadScheduler:
    """Moves evidence from the builder to the uploader."""

    def __init__(self, builder: BundleBuilder, ring: Ring, uploader: Uploader, schedule: Schedule) -> None:
        self._builder, self._ring, self._uploader, self._schedule = builder, ring, uploader, schedule
        self._kind = spool.ROUTINE  # of the next bundle
        self.flush_by = math.inf
        self.fault_unsent = False
        self._history_sent = 0.0

    @property
    def waiting(self) -> bool:
        """Whether a flush has been asked for and is waiting for the collectors."""
        return self.flush_by < math.inf

    def recover(self) -> None:
        """Spools what the last recorder saw and never bundled. It is still in the ring, even after a reboot."""
        unflushed: list[RingEntry] = []
        for entry in self._ring.entries():
            if entry.flushed:
                unflushed.clear()
            else:
                unflushed.append(entry)
        if not unflushed:
            return
        builder = self._builder
        for entry in unflushed:
            builder.replay(entry)
        last = builder.bundle()
        last.boot, last.made, last.recording_since = unflushed[-1].boot, unflushed[-1].time, unflushed[0].time
        self._uploader.put(bundle.encode(last), spool.JOB if last.boot == builder.clock_epoch.name else spool.FAULT)
        builder.flushed()

    def flush_soon(self, kind: str) -> None:
        """Has a bundle of at least this urgency closed once the collectors have answered."""
        self._kind = max(self._kind, kind, key=spool.urgency)
        self.flush_by = min(self.flush_by, time.monotonic() + FLUSH_WAITS)

    def flush(self, kind: str = spool.ROUTINE) -> None:
        """Closes the current bundle and spools it."""
        kind, self._kind, self.flush_by = max(self._kind, kind, key=spool.urgency), spool.ROUTINE, math.inf
        self._uploader.put(bundle.encode(self._builder.bundle()), kind)
        self._builder.flushed()
        self._schedule.restart("flush")

    def follow_the_clock(self) -> None:
        """Closes the bundle if the clock has been set, so that none holds times from both sides of the step."""
        if self._builder.clock_epoch.step():
            self.flush()
            self._builder.follow_the_clock()
            self._history_sent = min(self._history_sent, time.time())

    def heartbeat_soon(self) -> None:
        self._schedule.due_within("heartbeat", self._schedule.intervals.fast_heartbeat)

    def advance(self, jobs: list[str], collectors_settled: bool) -> None:
        """Flushes and starts an upload, if either is due. `jobs` are the running ones, for the heartbeat."""
        if self.waiting and (collectors_settled or time.monotonic() >= self.flush_by):
            self.flush()
        if self.fault_unsent:
            self._send_fault()
        if self._uploader.ready():
            if self._schedule.is_due("heartbeat"):
                self._uploader.start(bundle.encode(self._builder.bundle(jobs)))
            elif self._uploader.has_unsent:
                self._uploader.start(None)

    def _send_fault(self) -> None:
        since, self._history_sent = max(time.time() - FAULT_HISTORY, self._history_sent), time.time()
        self.flush(spool.FAULT)
        self._uploader.put(self._history(since), spool.FAULT)
        self.fault_unsent = False
        self.heartbeat_soon()  # the reply will tell whether an operator is likely to ask

    def _history(self, since: float) -> bytes:
        """Returns the bundle of all readings since then. A fork builds it, as the recorder would keep the memory."""

        def make() -> bytes:
            return bundle.encode(self._builder.history(self._ring.entries(since)))

        with suppress(OSError):
            if made := Forked(make, bytes, HISTORY_WITHIN, 2 * bundle.MAX_BYTES, nice=0).wait():
                return made
        return make()
