"""Runs the collectors that no hook waits for, each in its own child and on its own timer."""

import time
from dataclasses import dataclass
from functools import partial

from harbor_slurm.agent import snapshot
from harbor_slurm.agent.bundle_builder import Alarm, BundleBuilder
from harbor_slurm.agent.registry import SWITCHED_OFF, entries_for, host_of, is_on, maker, refuse_unknown_names
from harbor_slurm.agent.source import Source
from harbor_slurm.collectors.child import Child
from harbor_slurm.collectors.entry import Entry
from harbor_slurm.collectors.sample import FULL, LEVELS, ReadRequest
from harbor_slurm.config import Settings

RETRY_ABSENT = 120  # seconds until a source that had nothing is asked again, unless a hook comes first
START_GAP = 0.25  # seconds for which a new child counts as starting
EARLY = 0.5  # seconds; ticks are never quite on time


@dataclass
class _Timing:
    """When one collector is next due, and what is wanted of it."""

    entry: Entry
    full_due: float = 0
    levels_due: float = 0
    asked_at: float = 0
    wanted: int = 0  # the depth of its next reading; 0 if none is due
    for_a_snapshot: bool = False
    awaited: bool = False  # the reading under way is part of a snapshot
    had_parts: bool = False


class CollectorScheduler:
    """Decides when each collector runs, and hands its samples to the builder. `scale` multiplies every period."""

    def __init__(self, settings: Settings, builder: BundleBuilder, scale: float = 1) -> None:
        refuse_unknown_names(settings)
        self._host, self._builder, self._scale = host_of(settings), builder, scale
        self._collectors: dict[Source, _Timing] = {}
        entries = [entry for entry in entries_for(settings) if entry.make]
        self._off = [entry.name for entry in entries if not is_on(settings, entry.name)]
        for entry in (entry for entry in entries if not entry.at_hook and entry.name not in self._off):
            start = partial(Child, maker(entry, self._host), at_hook=False, deadline=entry.deadline * scale)
            self._collectors[Source(entry.name, start, abandons=not entry.tools)] = _Timing(entry)

    @property
    def sources(self) -> list[Source]:
        return list(self._collectors)

    @property
    def busy(self) -> list[Source]:
        """The sources that have a child now."""
        return [source for source in self._collectors if source.open]

    @property
    def settled(self) -> bool:
        """Whether every source that a snapshot waits for has answered, or is hung."""
        return not any(
            (timing.for_a_snapshot or timing.awaited) and not source.hung for source, timing in self._collectors.items()
        )

    def is_awaited(self, source: Source) -> bool:
        """Returns whether this source's current reading is part of a snapshot."""
        return self._collectors[source].awaited

    def want_all(self) -> None:
        """Asks for a full reading from every collector, for a snapshot."""
        for timing in self._collectors.values():
            timing.wanted, timing.for_a_snapshot = FULL, True
        for name in self._off:
            self._builder.take(snapshot.unanswered(name, SWITCHED_OFF))

    def tick(self) -> None:
        """Looks for hung children, and notes which collectors are due."""
        now = time.monotonic() + EARLY * self._scale
        forked = False  # one new child a tick keeps the peak of memory low
        for source, timing in self._collectors.items():
            for sample in source.watch():
                self._builder.take(sample, keep=False)
            if now >= timing.full_due and (timing.entry.resident or not forked):
                timing.wanted, forked = FULL, forked or not timing.entry.resident
            elif timing.entry.levels_every and now >= timing.levels_due:
                timing.wanted |= LEVELS

    def advance(self) -> None:
        """Starts the readings that are due, as far as there is room."""
        for source, timing in self._collectors.items():
            if not timing.wanted or not source.ready() or not (timing.entry.resident or self._has_room()):
                continue
            entry, depth, now = timing.entry, timing.wanted, time.monotonic()
            timing.awaited, timing.wanted, timing.for_a_snapshot = timing.for_a_snapshot, 0, False
            timing.asked_at = now
            timing.levels_due = now + (entry.levels_every or 0) * self._scale
            if depth == FULL:
                timing.full_due = now + entry.every * self._scale
            # A collector that has shown parts is asked even so, because their disappearance is evidence.
            if not timing.had_parts and (reason := entry.why_absent(self._host)):
                self._builder.sources[entry.name], timing.awaited, timing.levels_due = reason, False, timing.full_due
            else:
                memo, running = self._builder.inventory.memos.get(entry.name), self._builder.running
                if gap := source.ask(ReadRequest(depth, memo=memo, jobs=list(running or ()))):
                    self._builder.take(gap)
                    timing.awaited = False

    def _has_room(self) -> bool:
        """Returns whether a child may start. Two start at a time, to keep the peak of memory low."""
        since = time.monotonic() - START_GAP
        return (
            sum(
                not timing.entry.resident and source.open and timing.asked_at > since
                for source, timing in self._collectors.items()
            )
            < 2
        )

    @property
    def waits_for_room(self) -> bool:
        """Whether a collector is due and has not been started yet."""
        return any(timing.wanted and not source.open and source.ready() for source, timing in self._collectors.items())

    def receive(self, source: Source) -> list[Alarm]:
        """Takes the sample of a source whose pipe is readable."""
        timing, sample = self._collectors[source], source.receive()
        keep, timing.awaited = timing.awaited, False
        if sample is None:
            return []
        timing.had_parts |= bool(sample.parts)
        if sample.absent:
            timing.full_due = timing.levels_due = time.monotonic() + max(RETRY_ABSENT, timing.entry.every) * self._scale
        if sample.absent or not timing.entry.resident:
            source.end()
        return self._builder.take(sample, keep)
