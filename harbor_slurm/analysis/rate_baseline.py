"""What is usual for a rate, such as a mount's read latency, by the part's own past."""

from itertools import accumulate, pairwise

from harbor_slurm.model.case import Case
from harbor_slurm.model.rates import intervals
from harbor_slurm.model.readings import Rate
from harbor_slurm.model.records import Point

Columns = dict[str, list[Point]]
Interval = tuple[float, float, float]  # start, end and value
LIFETIME_INTERVALS = 20  # a lifetime mean is a baseline once it rests on this many intervals' worth
LATELY, OFTEN = 86_400, 0.1  # a level is no fluke if it held for this share of the part's last day of work


def last_at_full_speed(case: Case) -> float:
    """When the last of a slow job's faster runs ended. A fault that has lasted since then must not become usual."""
    faster = case.speed.runs if case.speed and case.speed.slow else []
    return max((run.end for run in case.earlier_runs if run.id in faster), default=0)


def usual(rate: Rate, now: Columns, history: list[Columns], until: float, lower_is_better: bool) -> float | None:
    """Its median before this case; with no past, its mean since it was mounted, or its better moments here."""
    start, here = now[rate.of][0][0], sorted(value for _, _, value in intervals(rate, now))
    better = here[len(here) // 4]
    past = [one for columns in history for one in _at_work(rate, columns) if one[1] <= start and one[2]]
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
    # Nor must a fault that keeps coming back, where this job and the part's last day both show that it can do better.
    newest = max(end for _, end, _ in past)
    return min(middle, max(better, _quantile([one for one in past if one[1] > newest - LATELY], OFTEN)))


def _at_work(rate: Rate, columns: Columns) -> list[Interval]:
    """An interval takes in the nearly idle time before it, which must add nothing to its weight."""
    before = {later: time for (time, _), (later, _) in pairwise(columns.get(rate.of, ()))}
    return [(before[end], end, value) for _, end, value in intervals(rate, columns)]


def _quantile(past: list[Interval], share: float) -> float:
    """By time, so that it does not matter where the past was cut."""
    ordered = sorted(past, key=lambda one: one[2])
    passed = list(accumulate(end - since for since, end, _ in ordered))
    return next(one[2] for one, seconds in zip(ordered, passed, strict=True) if seconds >= share * passed[-1])
