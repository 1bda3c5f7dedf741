"""Works out rates, such as a latency or a fraction of the time, from counters."""

from collections.abc import Mapping

from harbor_slurm.model.readings import Rate, reading
from harbor_slurm.model.records import Point


def intervals(rate: Rate, columns: Mapping[str, list[Point]]) -> list[tuple[float, float, float]]:
    """Returns each interval's start, end and value, from the columns of one part, source and boot.

    An interval with a reset is left out.
    """
    per = dict(columns.get(rate.per, ())) if rate.per else None
    gauge, ceiling = dict(columns.get(rate.per_gauge or "", ())), reading(rate.of).ceiling
    rows = [
        (time, value, time if per is None else per[time])
        for time, value in columns.get(rate.of, ())
        if (per is None or time in per) and value != ceiling
    ]
    closed: list[tuple[float, float, float]] = []

    def close(start: tuple[float, float, float], end: tuple[float, float, float]) -> None:
        if (divisor := gauge.get(end[0], 0) if rate.per_gauge else 1) > 1e-6:
            value = (end[1] - start[1]) / max(end[2] - start[2], rate.least) * rate.scale / divisor
            closed.append((start[0], end[0], value and float(f"{value:.4g}")))

    if not rows:
        return closed
    start = last = rows[0]
    for row in rows[1:]:
        if row[1] < last[1] or row[2] < last[2] or (row[2] == last[2] and last is start):
            start = row  # reset, or idle: the next interval begins here
        elif row[2] - start[2] >= rate.least:
            close(start, row)
            start = row
        last = row
    # A run shorter than one interval is spread over a whole one, which can only understate it.
    if per is None and not closed and last is not start:
        close(start, last)
    return closed
