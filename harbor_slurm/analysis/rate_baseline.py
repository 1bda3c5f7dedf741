"""What is usual for a rate, such as a mount's read latency, by the part's own past."""

from itertools import accumulate, pairwise

from harbor_slurm.model.case import Case
from harbor_slurm.model.rates import intervals
from harbor_slurm.model.readings import Rate
from harbor_slurm.model.records import Point

Columns = dict[str, list[Point]]
Interval = tuple[float, float, float]  # start, end and value
LIFETIME_INTERVALS = 20  # a lifetime mean is a baseline once it rests on this many intervals' worth
LATELY, OFTEN = 86_400, 0.1  # a level is no fluke if it held for this fraction of the part's last day of work


def last_at_full_speed(case: Case) -> float:
    """Returns when the last of a slow job's faster runs ended. A fault that began later must not become usual."""
    return max((run.end for run in case.baseline_runs()), default=0) if case.slowdown else 0


def usual(rate: Rate, now: Columns, history: list[Columns], until: float, lower_is_better: bool) -> float | None:
    """Returns the rate's median before this case.

    With no past, it is the mean since the part was mounted, or its better moments in this case. Where lower is
    better, the median up to `until` caps it.
    """
    start, here = now[rate.of][0][0], sorted(value for _, _, value in intervals(rate, now))
    better = here[len(here) // 4]
    past = [
        (since, end, value)
        for columns in history
        for since, end, value in _at_work(rate, columns)
        if end <= start and value
    ]
    if not past:
        guesses = [better]
        if rate.per and (so_far := now[rate.per][0][1]) >= LIFETIME_INTERVALS * rate.least:
            guesses.append(float(f"{now[rate.of][0][1] / so_far * rate.scale:.4g}"))
        return min(filter(None, guesses), default=None)
    middle = _quantile(past, 0.5)
    if not lower_is_better:
        return middle
    if earlier := [(since, min(end, until), value) for since, end, value in past if since < until]:
        middle = min(middle, _quantile(earlier, 0.5))
    # A fault that keeps coming back must not become usual, if this job and the part's last day both did better.
    newest = max(end for _, end, _ in past)
    lately = [(since, end, value) for since, end, value in past if end > newest - LATELY]
    return min(middle, max(better, _quantile(lately, OFTEN)))


def _at_work(rate: Rate, columns: Columns) -> list[Interval]:
    """Returns the intervals without the nearly idle time before each, which must add nothing to its weight."""
    before = {later: time for (time, _), (later, _) in pairwise(columns.get(rate.of, ()))}
    return [(before[end], end, value) for _, end, value in intervals(rate, columns)]


def _quantile(past: list[Interval], fraction: float) -> float:
    """Returns a quantile weighted by time, so that it does not matter how the past was cut into intervals."""
    ordered = sorted(past, key=lambda interval: interval[2])
    passed = list(accumulate(end - since for since, end, _ in ordered))
    return next(
        value for (_, _, value), seconds in zip(ordered, passed, strict=True) if seconds >= fraction * passed[-1]
    )
