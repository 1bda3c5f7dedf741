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
    runs: list[str]
    rate: float
    margin: float  # as a difference of logarithms
    faint_margin: float  # where the run has a fault that these had not
    error: float
    warm_up: int


def baseline(
    unit: str, like: Reading, earlier: Mapping[str, SpeedSummary], named: bool, must_agree: bool
) -> Baseline | None:
    runs = {job: speed_summary for job, speed_summary in earlier.items() if is_comparable(speed_summary, unit, like)}
    if not named:
        runs = {job: speed_summary for job, speed_summary in runs.items() if not speed_summary.slow} or runs
        runs = _agreeing(runs) if must_agree else _without_slow_ones(runs)
    if not runs:
        return None
    count = len(runs)
    margin, scatter = LEAST_DROP + (0 if named else ONE_RUN_MARGIN / count**2), 0.0
    if count > 1:
        scatter = _scatter([math.log(speed_summary.rate) for speed_summary in runs.values()])
        margin = max(margin, (3 + 5 / (count - 1)) * scatter)
    return Baseline(
        list(runs),
        median(speed_summary.rate for speed_summary in runs.values()),
        margin,
        max(FAINT_DROP, FAINT_ERRORS * scatter),
        median(speed_summary.error for speed_summary in runs.values()) / math.sqrt(count),
        math.ceil(median(speed_summary.warm_up for speed_summary in runs.values())),
    )


def is_comparable(speed_summary: SpeedSummary, unit: str, like: Reading) -> bool:
    pairs = zip((speed_summary.batch, speed_summary.length), like.shape, strict=True)
    return speed_summary.unit == unit and all(None in pair or pair[0] == pair[1] for pair in pairs)


def _agreeing(runs: dict[str, SpeedSummary]) -> dict[str, SpeedSummary]:
    """None, unless enough of them, and nearly all, ran at one speed. Two speeds are two workloads."""
    middle = median(speed_summary.rate for speed_summary in runs.values()) if runs else 1
    alike = {
        job: speed_summary
        for job, speed_summary in runs.items()
        if abs(math.log(speed_summary.rate / middle)) <= APART / 2
    }
    return alike if len(alike) >= max(LEAST_AGREEING, MOST_OF_THEM * len(runs)) else {}


def _without_slow_ones(runs: dict[str, SpeedSummary]) -> dict[str, SpeedSummary]:
    levels = sorted((math.log(speed_summary.rate) for speed_summary in runs.values()), reverse=True)
    for fast in range(max(2, math.ceil(len(levels) / 4)), len(levels)):
        if levels[fast - 1] - levels[fast] > max(APART, (4 + 12 / (fast - 1)) * stdev(levels[:fast])):
            return {
                job: speed_summary
                for job, speed_summary in runs.items()
                if math.log(speed_summary.rate) >= levels[fast - 1]
            }
    return runs


def _scatter(levels: list[float]) -> float:
    """One freak among several that agree does not count."""
    if len(levels) >= 4:
        middle = median(levels)
        *usual, furthest = sorted(levels, key=lambda level: abs(level - middle))
        if abs(furthest - middle) > max(APART, 8 * stdev(usual)):
            return stdev(usual)
    return stdev(levels)
