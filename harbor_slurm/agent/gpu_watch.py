"""Runs the collectors that hooks wait for, which read the GPUs through their driver and through sysfs."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from harbor_slurm.agent import snapshot, spool
from harbor_slurm.agent.bundle_builder import Alarm, BundleBuilder
from harbor_slurm.agent.gpu_access import GpuAccess
from harbor_slurm.agent.jobs import OpenJobs
from harbor_slurm.agent.registry import entries_for, host_of, is_on, maker
from harbor_slurm.agent.source import Source
from harbor_slurm.collectors.child import Child
from harbor_slurm.collectors.sample import COUNTERS, FULL, LEVELS, ReadRequest, Sample
from harbor_slurm.config import Settings
from harbor_slurm.model.heartbeat import RELEASED, RESTING
from harbor_slurm.model.readings import GPU_SOURCES
from harbor_slurm.schedulers.runtime import JobEvent

CHEAP_COUNTERS = 0.02  # seconds; slower ones would keep the driver's lock from the job, so they wait for `details`
SLOW_IN_A_ROW = 3  # one slow reading may only mean that the processors were busy


@dataclass(eq=False)
class SnapshotRequest:
    """Readings that something waits for: a hook, an operator, or the upload of a fault."""

    kind: str  # of the bundle that is to follow, if any
    call: JobEvent | None = None
    answer: Callable[[], None] | None = None  # lets a waiting Epilog go on
    ordered: bool = False  # by an operator, so released GPUs are read too, and resting ones when their rest ends
    started: float = field(default_factory=time.time)
    deadline: float = math.inf
    answered: float | None = None
    gpus: list[str] | None = None  # set for an Epilog
    unasked: set[Source] = field(default_factory=set)
    unanswered: set[Source] = field(default_factory=set)

    def release_hook(self) -> None:
        if self.answer and self.answered is None:
            self.answered = time.time()
            self.answer()


class GpuWatch:
    """Reads the GPUs at every tick and for each snapshot, and opens only those that `GpuAccess` allows."""

    def __init__(
        self, settings: Settings, builder: BundleBuilder, jobs: OpenJobs, access: GpuAccess, hung_after: float
    ) -> None:
        self._builder, self._jobs, self._hook_deadline = builder, jobs, settings.hook_deadline
        self._access = access
        host, self.sources = host_of(settings), list[Source]()
        for entry in (entry for entry in entries_for(settings) if entry.at_hook and entry.make):
            source = Source(entry.name, partial(Child, maker(entry, host), deadline=hung_after))
            self.sources += [source] if is_on(settings, entry.name) else []
            if entry.name in GPU_SOURCES:
                self._driver = source  # the only one that opens GPUs
        self.requests: list[SnapshotRequest] = []
        self._routine = dict.fromkeys(self.sources, 0)
        self._slow_readings = 0  # of the counters, in a row
        self._ticks = 0
        self._received: list[tuple[Sample, bool, bool]] = []  # with whether to keep it, and whether it is a full one
        self._deferred: set[str] = set()  # GPUs that rested while an operator's snapshot was taken

    def tick(self, details: bool) -> list[Alarm]:
        """Looks for hung children, and has the routine readings taken. With `details`, they are full ones."""
        self._ticks += 1
        alarms = []
        if self._deferred - self._access.resting():
            self.start(SnapshotRequest(spool.ROUTINE, ordered=True))
        for source in self.sources:
            for sample in source.watch():
                alarms += self._builder.take(sample, keep=False)
            every_tick = COUNTERS if source is self._driver and self._slow_readings < SLOW_IN_A_ROW else 0
            # The driver's collector reads the links of a job's GPUs at every tick.
            rests = source is not self._driver and self._driver.open and self._ticks % 2
            self._routine[source] |= FULL if details else 0 if rests else LEVELS | every_tick
        return alarms

    def assign(self) -> None:
        """Works out the GPUs of each running job again. Call it when the open jobs have changed."""
        self._builder.running = {job: self._builder.gpus_of(call)[0] for job, call in self._jobs.calls.items()}
        self._access.assign(self._builder.running)

    def release_for(self, seconds: float) -> bool:
        """Leaves the GPUs closed for this long. Returns whether that has closed them just now."""
        was_released = self._access.released
        self._access.release(seconds)
        if was_released or not self._access.released:
            return False
        self._driver.end()
        for request in self.requests:
            request.unanswered.discard(self._driver)
            request.unasked.discard(self._driver)
        return True

    def start(self, request: SnapshotRequest) -> None:
        """Begins a snapshot. `advance` returns it when it is complete or its deadline has passed."""
        if request.call:
            self._builder.learn_from(request.call)
        if request.kind in ("", spool.ROUTINE):  # a survey, a health check or an operator's snapshot
            self._builder.gpu_assignments.refresh()
        if request.ordered and self._driver in self.sources:
            self._defer(self._access.resting())
        if request.call and request.answer:
            request.gpus = self._builder.gpus_of(request.call)[0]
            request.deadline = time.monotonic() + max(self._hook_deadline - 1, 0.4)
            self._access.rest(request.gpus)
            self._driver.hurry()
        sources = set() if request.gpus == [] else set(self.sources)  # an Epilog of a job without GPUs
        if self._access.released and not request.ordered and self._driver in sources:
            sources.remove(self._driver)
            self._builder.take(snapshot.unanswered(self._driver.name, RELEASED))
        request.unasked, request.unanswered = sources, set(sources)
        self.requests.append(request)

    def _defer(self, resting: set[str]) -> None:
        """Puts off the reading of the resting GPUs, with a gap for each that says why."""
        self._deferred, sample = resting, Sample(self._driver.name, time.time())
        for location in sorted(resting):
            sample.gap(location, self._driver.name, RESTING)
        if resting:
            self._builder.take(sample)

    def advance(self) -> list[SnapshotRequest]:
        """Asks each idle source for what is wanted of it, and returns the snapshots that are done."""
        for source in self.sources[
            :: -1 if any(request.answer for request in self.requests) else 1
        ]:  # the driver takes longest
            if source.hung or source.stalled > self._hook_deadline:  # nothing waits for it
                for request in self.requests:
                    request.unanswered.discard(source)
                    if request.gpus is not None and source is self._driver and source.hung:
                        source.end()
            if source.ready() and (to_read := self._next_ask(source)) and (gap := source.ask(to_read)):
                self._builder.take(gap)
                for request in self.requests:
                    request.unasked.discard(source)
                    request.unanswered.discard(source)
        done = [request for request in self.requests if not request.unanswered or time.monotonic() >= request.deadline]
        for request in done:
            self.requests.remove(request)
            if request.answer and self._driver in request.unanswered:
                self._driver.end()  # a late reading is worth less than the reset that it could block
            for source in request.unanswered:
                self._builder.take(snapshot.unanswered(source.name, f"{source.name} did not answer in time"))
            request.release_hook()
        return done

    def _next_ask(self, source: Source) -> ReadRequest | None:
        """Returns what to read next. The GPUs are chosen only now, as a job may have ended since the request."""
        if not (self.requests or self._routine[source]):
            return None
        inventory, held = self._builder.inventory, self._access.held
        waiting = [request for request in self.requests if source in request.unasked]
        epilogs = [request for request in waiting if request.gpus is not None]
        if epilogs:
            depth, gpus = COUNTERS, sorted({location for request in epilogs for location in request.gpus or ()})
            to_read = ReadRequest(depth, gpus, held, inventory.enumeration)
        elif waiting:
            if source is self._driver and not inventory.gpus() and any(other.asked for other in self.sources):
                return None  # sysfs first, so that a GPU that the driver cannot open has an address
            opens_none = source is not self._driver and any(request.ordered for request in waiting)
            to_read = ReadRequest(FULL, None if opens_none else self._awake(), held, inventory.enumeration)
        elif self._routine[source] and (source is not self._driver or held or source.open):
            to_read = ReadRequest(
                self._routine[source], held if source is self._driver else self._awake(), held, inventory.enumeration
            )
        else:
            return None
        for request in epilogs or waiting:
            request.unasked.discard(source)
        self._routine[source] = 0
        return to_read

    def _awake(self) -> list[str] | None:
        return self._access.awake(self._builder.inventory.gpus())

    def receive(self, source: Source) -> list[Alarm]:
        """Takes the sample of a source whose pipe is readable, and releases a hook that waited only for it."""
        asked, sample = source.asked, source.receive()
        if sample is None or asked is None:
            return []
        served = [
            request for request in self.requests if source in request.unanswered and source not in request.unasked
        ]
        for request in served:
            request.unanswered.discard(source)
            if not request.unanswered:  # the readings are safe with us, so the hook need not wait
                request.release_hook()
        self._received.append((sample, any(request.kind for request in served), asked.depth == FULL))
        hook_waits = any(request.answer and request.unanswered for request in served)
        alarms = [] if hook_waits else self.take_received()
        if source is self._driver:
            if asked.depth & COUNTERS and sample.counter_seconds:
                self._slow_readings = 0 if sample.counter_seconds < CHEAP_COUNTERS else self._slow_readings + 1
            if not asked.keep:
                source.end()  # the next child loads the library afresh, which a driver upgrade needs
        return alarms

    def take_received(self) -> list[Alarm]:
        """Hands the received samples to the builder. While an Epilog waits they are kept back, to save it the time."""
        alarms, received, self._received = list[Alarm](), self._received, []
        for sample, keep, full in received:
            known = self._builder.inventory.gpus()
            alarms += self._builder.take(sample, keep=keep)
            if full or known != self._builder.inventory.gpus():
                self.assign()
        return alarms
