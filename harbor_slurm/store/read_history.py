"""Thins the history of a mount's or a drive's reads, keeping the moments at which their latency changed.

Thinned by the hour, each piece would average healthy and slow minutes, and what is usual would depend on the clock.
"""

import math
from itertools import pairwise
from typing import NamedTuple

READS, READ_MS, READ_BYTES = COUNTERS = ("storage.reads", "storage.read_ms", "storage.read_bytes")
APART = math.log(1.5)  # latencies that differ by less are one level
LEAST_READS, LEAST_SECONDS = 50, 30  # with less of both, an interval tells nothing
LONGEST = 6 * 3600
MOST, THINNED = 160, 120  # samples of one part and boot
IDLE = -100.0  # the level of less than a read a second


class Sample(NamedTuple):
    """The three counters of reads at one time."""

    time: float
    reads: float
    ms: float
    bytes: float | None = None


def level(before: Sample, after: Sample) -> float | None:
    """Returns the logarithm of the latency between two samples, or None if they are too close to tell."""
    reads, seconds = after.reads - before.reads, after.time - before.time
    if reads < LEAST_READS and seconds < LEAST_SECONDS:
        return None
    return IDLE if reads < max(LEAST_READS, seconds) else math.log(max(after.ms - before.ms, 1) / reads)


def thinned(samples: list[Sample]) -> list[Sample]:
    """Returns the first and the last sample, and those at which the latency changed or a counter was reset."""
    kept = samples[:1]
    for sample, after in pairwise(samples[1:]):
        if _is_reset(kept[-1], sample) or _is_reset(sample, after) or after.time - kept[-1].time > LONGEST:
            kept.append(sample)
        elif (since := level(kept[-1], sample)) is not None:
            coming = level(sample, after)
            kept += [sample] if coming is None or abs(coming - since) > APART else []
    kept += samples[1:][-1:]
    return _fewer(kept) if len(kept) > MOST else kept


def _is_reset(before: Sample, after: Sample) -> bool:
    return after.reads < before.reads or after.ms < before.ms


def _fewer(samples: list[Sample]) -> list[Sample]:
    """Drops samples until few enough are left. The smallest, shortest and oldest changes go first."""

    def worth(at: int) -> float:
        before, sample, after = samples[at - 1 : at + 2]
        if _is_reset(before, sample) or _is_reset(sample, after):
            return math.inf
        change = min(abs((level(before, sample) or 0) - (level(sample, after) or 0)), 3 * APART)
        return change * min(sample.time - before.time, after.time - sample.time) / (samples[-1].time - before.time)

    while len(samples) > THINNED:
        dropped: set[int] = set()
        for at in sorted(range(1, len(samples) - 1), key=worth)[: len(samples) - THINNED]:
            dropped |= {at} if dropped.isdisjoint((at - 1, at + 1)) else set()
        samples = [sample for at, sample in enumerate(samples) if at not in dropped]
    return samples
