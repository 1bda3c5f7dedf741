"""Cuts a node's record to the time of one job or step, and says where the readings do not cover it."""

import math
from bisect import bisect_left, bisect_right
from dataclasses import dataclass, replace

from harbor_slurm.cases.node_record import NodeRecord
from harbor_slurm.model.readings import GPU_SOURCES, READINGS, VITAL, reading
from harbor_slurm.model.records import Event, Gap, Point, Series

NEAR = 5.0  # seconds; a recorder's samples are closer together than this
ROW_GAP = 90.0  # once thinned, they are closer than this
LATE = 3.0  # the sources that an Epilog does not wait for are read within this time of it
_AWAITED = (*GPU_SOURCES, "sysfs")  # the sources that an Epilog waits for


@dataclass
class Window:
    """A run's time on one node, by that node's clock. A hook is a wall: no reading beyond it belongs to this job."""

    since: float
    until: float
    wall_before: float = -math.inf
    wall_after: float = math.inf
    epilog_called: float = math.inf
    running: bool = False
    failed: bool = False

    def reach(self) -> tuple[float, float]:
        """Returns the period in which readings can matter."""
        before = self.wall_before if math.isfinite(self.wall_before) else self.since - ROW_GAP
        return before, self.wall_after if math.isfinite(self.wall_after) else self.until + ROW_GAP


def cut(record: NodeRecord, window: Window, gpus: list[str]) -> None:
    """Drops all that lies beyond the window, and adds a gap for each of the GPUs whose readings do not span it."""
    covered: set[tuple[str, str]] = set()
    # Many series have the same list of points. Each list is held here, so that no other gets its id.
    done: dict[object, tuple[list[Point], tuple[list[Point], bool]]] = {}
    for series in record.series:
        kind = reading(series.name)
        if (key := (id(series.points), series.source in _AWAITED, kind.kind, kind.busy)) not in done:
            done[key] = series.points, _cut_series(series, window)
        series.points, spans_it = done[key][1]
        if spans_it:
            covered.add((series.part, series.name))
    record.events = [event for event in record.events if window.since - _rounding(event) <= event.time <= window.until]
    waived = {(gap.part, gap.name) for gap in record.gaps if gap.unsupported}
    waived -= {(series.part, series.name) for series in record.series if series.points}
    record.gaps = [
        gap
        for gap in record.gaps
        if gap.until >= window.since
        and gap.since <= window.until + _lateness(gap)
        and (gap.part, gap.name) not in covered
    ]
    for location in gpus:
        missing = [name for name in VITAL if (location, name) not in covered and (location, name) not in waived]
        if missing:
            reason = "they do not span the whole run"
            record.gaps.append(Gap(location, "readings", window.since, window.until, reason, blinds=True))


def _cut_series(series: Series, window: Window) -> tuple[list[Point], bool]:
    """Returns the points inside, with a neighbour on each side where it helps, and whether they span the window.

    A change between a neighbour and the window may have come just before or just after the edge. It counts against a
    run that failed, if it is near. It never counts against one that went well.
    """
    points = series.points[slice(*_span(series.points, window.wall_before, window.wall_after))]
    if series.source not in _AWAITED and window.until == window.wall_after:
        for last in series.points[bisect_left(series.points, (window.epilog_called,)) :][:1]:
            if window.until < last[0] <= window.until + LATE:
                points.append(last)
                window = replace(window, until=last[0])
    first, end = _span(points, window.since, window.until)
    inside, chain = points[first:end], points[max(first - 1, 0) : end + 1]
    before, after = points[first - 1] if first else None, points[end] if end < len(points) else None
    kind = reading(series.name).kind
    if not chain:
        return [], False

    kept, in_doubt = list(inside), False
    if reading(series.name).busy:  # it gives rates, which a little of the time around a step does not spoil
        return chain, True
    if kind != "gauge" and len(chain) > 1:
        for neighbour, next_in, at in ((before, chain[1], 0), (after, chain[-2], len(chain))):
            if neighbour is None:
                continue
            changed, near = neighbour[1] != next_in[1], abs(neighbour[0] - next_in[0]) <= NEAR
            a_state_that_ended = changed and neighbour is before and kind == "state"
            if not changed or (near and window.failed and not a_state_that_ended):
                kept.insert(at, neighbour)
            in_doubt |= changed and not near

    starts = chain[0][0] <= window.since + (ROW_GAP if window.since == window.wall_before else NEAR)
    ends = chain[-1][0] >= window.until - (ROW_GAP if window.running else NEAR)
    if kind == "counter" and not window.running:  # it must have been read after the end, or at the Epilog
        ends = len(chain) > 1 and chain[-1][0] >= min(window.until, window.epilog_called)
    return kept, starts and ends and not in_doubt


def _span(points: list[Point], since: float, until: float) -> tuple[int, int]:
    return bisect_left(points, (since,)), bisect_right(points, (until, math.inf))


def _rounding(event: Event) -> float:
    """Returns how much too early the event may be dated. A BMC counts whole seconds."""
    return 1 if event.name.startswith("bmc.") else 0


def _lateness(gap: Gap) -> float:
    """Returns how long after the window a gap of this source still counts."""
    return 0 if gap.name in (*_AWAITED, "kernel") or gap.name in READINGS else LATE
