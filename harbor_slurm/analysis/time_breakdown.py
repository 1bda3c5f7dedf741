"""Where a slow job's time went, by its GPUs: into more work, into idling, or into waiting in collectives.

Whatever holds a job back spreads the same work over more time, so its GPUs draw less. If they wait for the host, they
idle. If they wait for a link or for another GPU, they spin, which counts as utilization.
"""

import math
from collections import defaultdict
from statistics import fmean, median

from msgspec.structs import replace

from harbor_slurm.analysis.gpu_activity import BUCKET, columns
from harbor_slurm.analysis.level_shift import uncertainty
from harbor_slurm.model.case import Case
from harbor_slurm.model.records import Point
from harbor_slurm.model.speed import Speed, TimeBreakdown

LEAST_MINUTES = 3
PAUSED = 5  # percent utilization: it is starting or saving
FOLLOWS = 0.4  # power falls by at least this fraction of a loss; what a waiting GPU draws is the rest


def time_breakdown(case: Case, since: float = 0, until: float = math.inf) -> TimeBreakdown | None:
    """Returns how hard the GPUs worked in the minutes in which the job ran steps, or None if those are too few."""
    homes, start = {part.id: part.node for part in case.parts}, (case.job and case.job.start) or 0
    load = {
        part: _by_minute(points, start, since, until)
        for part, points in columns(case, "gpu.utilization").items()
        if any(value for _, value in points)
    }
    minutes = {minute for minute, level in _means(list(load.values())).items() if level > PAUSED}
    if len(minutes) < LEAST_MINUTES:
        return None
    by_node = defaultdict(list)
    for part, levels in load.items():
        by_node[homes[part]].append(levels)
    busy = [
        (median(fractions), uncertainty(fractions))
        for gpus in by_node.values()
        if (fractions := [level / 100 for minute, level in _means(gpus).items() if minute in minutes])
    ]
    breakdown = TimeBreakdown(min(busy)[0], *max(busy))
    power = [
        _by_minute(points, start, since, until) for part, points in columns(case, "gpu.power").items() if part in load
    ]
    watts = [math.log(level) for minute, level in _means(power).items() if minute in minutes and level > 0]
    if len(watts) >= LEAST_MINUTES and len(set(watts)) > 1:  # a real sensor never stands still
        breakdown.watts, breakdown.watts_error = math.exp(median(watts)), uncertainty(watts)
    return breakdown


def with_time_breakdown(speed: Speed, case: Case) -> Speed:
    """Returns the speed with what the GPUs show of the loss, if they were read both at full speed and at the lower."""
    if not speed.slow or speed.basis != "output" or speed.loss <= 0:
        return speed
    if speed.began and speed.against == "itself":
        fast, slow = (
            [time_breakdown(case, until=speed.began[0])],
            time_breakdown(case, speed.began[1], speed.ended or math.inf),
        )
    else:
        fast = [run.time_breakdown for run in case.earlier_runs if run.id in speed.runs]
        slow = time_breakdown(case, speed.began[1] if speed.began else 0)
    if not (slow and (known := [breakdown for breakdown in fast if breakdown])):
        return speed
    usual = median((breakdown.least_busy + breakdown.most_busy) / 2 for breakdown in known)

    def idled(busy: float) -> float:
        return min(max(1 - (busy - usual * (1 - speed.loss)) / speed.loss, 0), 1)

    doubt = 2 * math.hypot(slow.busy_error, median(breakdown.busy_error for breakdown in known))
    explained = replace(speed, usual_busy=usual, idled=(idled(slow.most_busy + doubt), idled(slow.least_busy)))
    if slow.watts and (drawn := [breakdown for breakdown in known if breakdown.watts]):
        fall = math.log(median(breakdown.watts for breakdown in drawn) / slow.watts)
        doubt = 2 * math.hypot(slow.watts_error, median(breakdown.watts_error for breakdown in drawn))
        expected = FOLLOWS * -math.log(max(1 - speed.loss, 1e-9))
        explained.more_work = fall + doubt < expected or (fall <= 0 and doubt < 3 * expected)
    return explained


def _by_minute(points: list[Point], start: float, since: float, until: float) -> dict[int, float]:
    minutes = defaultdict(list)
    for time, value in points:
        if since <= time <= until:
            minutes[int((time - start) // BUCKET)].append(value)
    return {minute: sum(values) / len(values) for minute, values in minutes.items()}


def _means(gpus: list[dict[int, float]]) -> dict[int, float]:
    minutes = sorted({minute for levels in gpus for minute in levels})
    return {minute: fmean(levels[minute] for levels in gpus if minute in levels) for minute in minutes}
