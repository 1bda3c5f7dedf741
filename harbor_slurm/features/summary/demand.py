"""Queue waits, and how much of each reservation was used."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import median_low

from harbor_slurm.features.summary.model import Queue, ReservationUse
from harbor_slurm.schedulers.slurm.demand import Booking, Request

HOUR = 3600
Spans = list[tuple[int, int]]


def queues(requests: Sequence[Request], since: int, until: int) -> list[Queue]:
    """The slowest first."""
    waited: dict[str, list[int]] = defaultdict(list)
    waiting: dict[str, list[int]] = defaultdict(list)
    for request in requests:
        if request.start is None and request.eligible <= until:
            waiting[request.partition].append(until - request.eligible)
        elif request.start and since <= request.start <= until:
            waited[request.partition].append(max(request.start - request.eligible, 0))
    found = []
    for name in sorted({*waited, *waiting}):
        over, going_on = waited[name], waiting[name]
        median = median_low(over) if over else None
        found.append(
            Queue(name, len(over), median, max(over, default=None), len(going_on), max(going_on, default=None))
        )
    return sorted(found, key=lambda queue: -queue.worst)


def reservations(
    bookings: Sequence[Booking], requests: Sequence[Request], since: int, until: int
) -> list[ReservationUse]:
    """A node is in use while any job of its reservation runs there. The most wasteful first."""
    booked: dict[str, dict[str, Spans]] = defaultdict(lambda: defaultdict(list))
    for booking in bookings:
        start, end = max(booking.start, since), min(booking.end, until)
        for node in booking.nodes if start < end else ():
            booked[booking.name][node].append((start, end))
    busy: dict[tuple[str, str], Spans] = defaultdict(list)
    for request in requests:
        for node in request.nodes:
            busy[request.reservation, node].append((request.start or until, request.end or until))
    found = []
    for name, nodes in booked.items():
        held = sum(map(_covered, nodes.values()))
        unused = sum(_covered(spans + busy[name, node]) - _covered(busy[name, node]) for node, spans in nodes.items())
        found.append(ReservationUse(name, sorted(nodes), round(held / HOUR, 3), round(unused / HOUR, 3)))
    return sorted(found, key=lambda reservation_use: -reservation_use.unused_node_hours)


def _covered(spans: Spans) -> int:
    total = reached = 0
    for start, end in sorted(spans):
        total += max(end - max(start, reached), 0)
        reached = max(reached, end)
    return total
