"""Makes one column of a reading out of the raw series that tell of it."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median

from harbor_slurm.model.records import Point
from harbor_slurm.telemetry.mapping import Rule, While

BLANK_SPREAD = 16  # DCGM adds the reason to its blank marker


def converted(points: list[Point], rule: Rule, blank: Sequence[float]) -> list[Point]:
    """Drops the invalid and the blank samples, and converts the rest as the rule says."""
    lowest, highest = rule.valid
    blanks = {marker + reason for marker in blank for reason in range(BLANK_SPREAD)}
    points = [point for point in points if lowest <= point[1] <= highest and point[1] not in blanks]
    if rule.values:
        table = {float(key): value for key, value in rule.values.items()}
        points = [(time, table[value]) for time, value in points if value in table]
    if rule.bits:
        points = [(time, int(bool(int(value) & rule.bits))) for time, value in points]
    return points if rule.scale == 1 else [(time, round(value * rule.scale, 6)) for time, value in points]


def interval(times: Sequence[float]) -> float:
    """Returns the scrape interval, going by the newest samples, which are never thinned."""
    return median(b - a for a, b in pairwise(times[-10:])) if len(times) > 1 else 0


def stitched(every: list[list[Point]]) -> list[Point]:
    """Joins series of one reading by following one at a time.

    A device's labels can change, and two scrapers of one counter are not in step.
    """
    if len(every) == 1:
        return every[0]
    points: list[Point] = []
    for run in sorted((run for series in every for run in _runs(series)), key=lambda run: run[0][0]):
        points += [point for point in run if not points or point[0] > points[-1][0]]
    return points


def _runs(points: list[Point]) -> Iterator[list[Point]]:
    longest, start = 1.5 * interval([time for time, _ in points[-10:]]), 0
    for index in range(1, len(points) + 1):
        if index == len(points) or points[index][0] - points[index - 1][0] > longest:
            yield points[start:index]
            start = index


def total(terms: list[list[Point]]) -> list[Point]:
    """Adds series at the times when all were read. A sum with a term missing would fall, and then seem to rise."""
    others = [dict(term) for term in terms[1:]]
    return (
        [
            (time, value + sum(other[time] for other in others))
            for time, value in terms[0]
            if all(time in other for other in others)
        ]
        if others
        else terms[0]
    )


def without_dropouts(counter: list[Point]) -> list[Point]:
    """Drops the zeros that an exporter gives when it fails to read a counter, so that its return is no rise."""
    kept: list[Point] = []
    zeros: list[Point] = []
    for point in counter:
        if not point[1] and kept and kept[-1][1]:
            zeros.append(point)
            continue
        if zeros and point[1] < kept[-1][1]:
            kept += zeros
        kept.append(point)
        zeros = []
    return kept + zeros


def guarded(points: list[Point], guard: While, beside: list[Point], lag: float) -> list[Point]:
    """Keeps the points at which the guard holds of the reading `beside`.

    Where the exporter lags, the guard must hold for that long on both sides, and in the next samples too.
    """
    times = [time for time, _ in beside]
    holds = [guard.above < value < guard.below for _, value in beside]
    read, kept = set(times), []
    for time, value in points:
        first, last = bisect_left(times, time - lag), bisect_right(times, time + lag)
        if lag:
            here = bisect_left(times, time)
            first, last = min(first, here - 1), max(last, here + 2)
        if time in read and first >= 0 and last <= len(times) and all(holds[first:last]):
            kept.append((time, value))
        elif time in read and guard.otherwise is not None:
            kept.append((time, guard.otherwise))
    return kept
