"""Works out queue waits, and how much of each reservation was used."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import median_low

from harbor_slurm.features.summary.api import Queue, ReservationUse
from harbor_slurm.schedulers.base import Booking, QueuedJob

HOUR = 3600
Spans = list[tuple[int, int]]


def queues(jobs: Sequence[QueuedJob], since: int, until: int) -> list[Queue]:
    """Returns each partition's waits, the slowest partition first."""
    waited: dict[str, list[int]] = defaultdict(list)
    waiting: dict[str, list[int]] = defaultdict(list)
    for job in jobs:
        if job.start is None and job.eligible <= until:
            waiting[job.partition].append(until - job.eligible)
        elif job.start and since <= job.start <= until:
            waited[job.partition].append(max(job.start - job.eligible, 0))
    result = []
    for name in sorted({*waited, *waiting}):
        ended, ongoing = waited[name], waiting[name]
        median = median_low(ended) if ended else None
        result.append(
            Queue(name, len(ended), median, max(ended, default=None), len(ongoing), max(ongoing, default=None))
        )
    return sorted(result, key=lambda queue: -queue.worst)


def reservations(
    bookings: Sequence[Booking], jobs: Sequence[QueuedJob], since: int, until: int
) -> list[ReservationUse]:
    """Returns each reservation's use, the most wasteful first. A node is in use while a job of the reservation runs."""
    booked: dict[str, dict[str, Spans]] = defaultdict(lambda: defaultdict(list))
    for booking in bookings:
        start, end = max(booking.start, since), min(booking.end, until)
        for node in booking.nodes if start < end else ():
            booked[booking.name][node].append((start, end))
    busy: dict[tuple[str, str], Spans] = defaultdict(list)
    for job in jobs:
        for node in job.nodes:
            busy[job.reservation, node].append((job.start or until, job.end or until))
    result = []
    for name, nodes in booked.items():
        held = sum(map(_covered, nodes.values()))
        unused = sum(_covered(spans + busy[name, node]) - _covered(busy[name, node]) for node, spans in nodes.items())
        result.append(ReservationUse(name, sorted(nodes), round(held / HOUR, 3), round(unused / HOUR, 3)))
    return sorted(result, key=lambda use: -use.unused_node_hours)


def _covered(spans: Spans) -> int:
    """Returns the length of the union of the spans."""
    total = reached = 0
    for start, end in sorted(spans):
        total += max(end - max(start, reached), 0)
        reached = max(reached, end)
    return total
