"""What the recorder hands to its uploader, and when: bundles, a fault's history and heartbeats."""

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

FAULT_HISTORY = 300
HISTORY_WITHIN = 30
FLUSH_WAITS = 1.0  # for the other collectors; a slower one travels with the next heartbeat


class UploadScheduler:
    def __init__(self, builder: BundleBuilder, ring: Ring, uploader: Uploader, schedule: Schedule) -> None:
        self._builder, self._ring, self._uploader, self._schedule = builder, ring, uploader, schedule
        self._kind = spool.ROUTINE  # of the next bundle
        self.flush_by = math.inf
        self.fault_unsent = False
        self._history_sent = 0.0

    @property
    def waiting(self) -> bool:
        return self.flush_by < math.inf

    def recover(self) -> None:
        """What the last recorder saw but never bundled is still in the ring, also from before a reboot."""
        unsealed: list[RingEntry] = []
        for entry in self._ring.entries():
            if entry.flushed:
                unsealed.clear()
            else:
                unsealed.append(entry)
        if not unsealed:
            return
        builder = self._builder
        for entry in unsealed:
            builder.replay(entry)
        last = builder.bundle()
        last.boot, last.made, last.recording_since = unsealed[-1].boot, unsealed[-1].time, unsealed[0].time
        self._uploader.put(bundle.encode(last), spool.JOB if last.boot == builder.clock_epoch.name else spool.FAULT)
        builder.flushed()

    def flush_soon(self, kind: str) -> None:
        self._kind = max(self._kind, kind, key=spool.urgency)
        self.flush_by = min(self.flush_by, time.monotonic() + FLUSH_WAITS)

    def flush(self, kind: str = spool.ROUTINE) -> None:
        kind, self._kind, self.flush_by = max(self._kind, kind, key=spool.urgency), spool.ROUTINE, math.inf
        self._uploader.put(bundle.encode(self._builder.bundle()), kind)
        self._builder.flushed()
        self._schedule.restart("flush")

    def follow_the_clock(self) -> None:
        if self._builder.clock_epoch.step():
            self.flush()
            self._builder.follow_the_clock()
            self._history_sent = min(self._history_sent, time.time())

    def heartbeat_soon(self) -> None:
        self._schedule.due_within("heartbeat", self._schedule.intervals.fast_heartbeat)

    def advance(self, jobs: list[str], collectors_settled: bool) -> None:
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
        """In a fork if one can be had: it takes much memory, which a resident process would keep."""

        def make() -> bytes:
            return bundle.encode(self._builder.history(self._ring.entries(since)))

        with suppress(OSError):
            if made := Forked(make, bytes, HISTORY_WITHIN, 2 * bundle.MAX_BYTES, nice=0).wait():
                return made
        return make()
