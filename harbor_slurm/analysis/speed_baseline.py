"""What earlier runs say that a run's speed should be."""

import math
from collections.abc import Mapping
from statistics import median, stdev
from typing import NamedTuple

from harbor_slurm.analysis.level_shift import FAINT_DROP, FAINT_ERRORS, LEAST_DROP
from harbor_slurm.model.progress import Reading
from harbor_slurm.model.speed import SpeedSummary

ONE_RUN_MARGIN = 0.06  # more, for want of knowing how far runs differ; it fades as they add up
APART = 0.1  # runs this far below a group that agrees were slow themselves
LEAST_AGREEING, MOST_OF_THEM = 3, 0.75


class Baseline(NamedTuple):
    """The rate that earlier runs agree on, and how far below it a run must be to count as slow."""

    runs: list[str]
    rate: float
    margin: float  # as a difference of logarithms
    faint_margin: float  # where the run has a fault that these had not
    error: float
    warm_up: int


def baseline(
    unit: str, like: Reading, earlier: Mapping[str, SpeedSummary], named: bool, must_agree: bool
) -> Baseline | None:
    """Returns the baseline from the earlier runs whose unit and shape match `like`, or None if there are none."""
    runs = {job: summary for job, summary in earlier.items() if is_comparable(summary, unit, like)}
    if not named:
        runs = {job: summary for job, summary in runs.items() if not summary.slow} or runs
        runs = _agreeing(runs) if must_agree else _without_slow_ones(runs)
    if not runs:
        return None
    count = len(runs)
    margin, scatter = LEAST_DROP + (0 if named else ONE_RUN_MARGIN / count**2), 0.0
    if count > 1:
        scatter = _scatter([math.log(summary.rate) for summary in runs.values()])
        margin = max(margin, (3 + 5 / (count - 1)) * scatter)
    return Baseline(
        list(runs),
        median(summary.rate for summary in runs.values()),
        margin,
        max(FAINT_DROP, FAINT_ERRORS * scatter),
        median(summary.error for summary in runs.values()) / math.sqrt(count),
        math.ceil(median(summary.warm_up for summary in runs.values())),
    )


def is_comparable(summary: SpeedSummary, unit: str, like: Reading) -> bool:
    """Returns whether a run has this unit, and no known difference in batch size or sequence length."""
    pairs = zip((summary.batch, summary.length), like.shape, strict=True)
    return summary.unit == unit and all(None in pair or pair[0] == pair[1] for pair in pairs)


def _agreeing(runs: dict[str, SpeedSummary]) -> dict[str, SpeedSummary]:
    """Returns the runs that ran at one speed, if they are enough and nearly all. Two speeds are two workloads."""
    middle = median(summary.rate for summary in runs.values()) if runs else 1
    alike = {job: summary for job, summary in runs.items() if abs(math.log(summary.rate / middle)) <= APART / 2}
    return alike if len(alike) >= max(LEAST_AGREEING, MOST_OF_THEM * len(runs)) else {}


def _without_slow_ones(runs: dict[str, SpeedSummary]) -> dict[str, SpeedSummary]:
    """Leaves out the runs that lie far below a group of faster ones."""
    levels = sorted((math.log(summary.rate) for summary in runs.values()), reverse=True)
    for fast in range(max(2, math.ceil(len(levels) / 4)), len(levels)):
        if levels[fast - 1] - levels[fast] > max(APART, (4 + 12 / (fast - 1)) * stdev(levels[:fast])):
            return {job: summary for job, summary in runs.items() if math.log(summary.rate) >= levels[fast - 1]}
    return runs


def _scatter(levels: list[float]) -> float:
    """Returns the standard deviation of the levels. One outlier among several that agree does not count."""
    if len(levels) >= 4:
        middle = median(levels)
        *usual, furthest = sorted(levels, key=lambda level: abs(level - middle))
        if abs(furthest - middle) > max(APART, 8 * stdev(usual)):
            return stdev(usual)
    return stdev(levels)
