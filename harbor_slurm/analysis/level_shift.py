"""Finds a lasting fall in the level of a noisy series. Values are logarithms, so a difference is a ratio."""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise
from statistics import median
from typing import NamedTuple

LEAST_DROP = 0.042  # a fall of 5% must clear it although it is measured with noise
FAINT_DROP, FAINT_ERRORS = 0.035, 3.0  # enough where a fault came at the same time
LEAST_BEFORE, LEAST_SLOW = 5, 4
STANDARD_ERRORS, AT_THE_EDGE = 4.5, 3.5
BEYOND_DRIFT = 0.15
ABRUPT = 0.6  # the fraction of a fall that must come at its start; less is drift
_TRIED_DROPS = (0.05, 0.2)
_BLOCKS = 5


class Shift(NamedTuple):
    """The stretch from `start` up to `stop`, with the level before it and the level during it."""

    start: int
    stop: int
    before: float
    during: float

    @property
    def drop(self) -> float:
        return self.before - self.during


def falls(values: Sequence[float]) -> list[Shift]:
    """Returns the stretches that lie clearly below what came before them. They may overlap."""
    count = len(values)
    if count < LEAST_BEFORE + LEAST_SLOW:
        return []
    levels = {round(median(values[:size]), 2) for size in (min(2 * LEAST_BEFORE, count // 2), count // 4, count)}
    levels.add(round(median(values[-300:]), 2))
    rough = {stretch for level in levels for drop in _TRIED_DROPS for stretch in _stretches(values, level, drop)}
    exact = set()
    for start, stop in rough:
        if start >= LEAST_BEFORE - 2:
            level = median(values[:start])
            if (drop := level - median(values[start:stop])) > LEAST_DROP / 2:
                exact.update(_stretches(values, level, drop))
    shifts = [
        Shift(start, stop, median(values[:start]), median(values[start:stop]))
        for start, stop in sorted(exact)
        if start >= LEAST_BEFORE
    ]
    return [shift for shift in shifts if shift.drop >= LEAST_DROP and _is_clear(values, shift)]


def faint_fall(values: Sequence[float]) -> tuple[Shift, int, int] | None:
    """Returns the likeliest step down that lasts to the end, with the first and last index that it may be at."""
    count = len(values)
    if count < LEAST_BEFORE + LEAST_SLOW:
        return None
    ordered = sorted(values)
    low, high = ordered[count // 6], ordered[-1 - count // 6]  # warm-up and pauses count for no more than these
    sums = [0, *accumulate(min(max(value, low), high) for value in values)]
    fits = {
        at: (sums[at] / at - (sums[-1] - sums[at]) / (count - at)) * math.sqrt(at * (count - at) / count)
        for at in range(LEAST_BEFORE, count - LEAST_SLOW + 1)
    }
    start = max(fits, key=fits.__getitem__)
    before, during = values[:start], values[start:]
    shift = Shift(start, count, median(before), median(during))
    if shift.drop < max(FAINT_DROP, FAINT_ERRORS * uncertainty(before, during)):
        return None
    noise = _spread([value - shift.before for value in before] + [value - shift.during for value in during])
    likely = [at for at, fit in fits.items() if fit > 0 and fit**2 >= fits[start] ** 2 - (2 * noise) ** 2] or [start]
    return shift, likely[0], likely[-1]


def like_dips(values: Sequence[float], shift: Shift) -> int:
    """Counts the other stretches that are about as low and at least half as long."""
    others = _runs_below(values, shift.before, shift.drop)
    least = (shift.stop - shift.start) / 2
    return sum(stop - start >= least for _, start, stop in others if stop <= shift.start or start >= shift.stop)


def is_climbing(values: Sequence[float], to: float) -> bool:
    """Returns whether the level is on its way back to `to`, as in a warm-up, or a smoothed rate after a pause."""
    third = max(len(values) // 3, 1)
    first, last = median(values[:third]), median(values[-third:])
    rises = [later - value for value, later in pairwise(values[-5:])]
    steadily = min(rises, default=0) > 0 and sum(rises) > (to - last) / 5 and values[-1] == max(values)
    return steadily or last - first > (to - first) / 2


def uncertainty(*parts: Sequence[float]) -> float:
    """Returns the standard error of a level, or of the difference of two, allowing for autocorrelated noise."""
    residuals = [value - level for part in parts for level in [median(part)] for value in part]
    noise = _spread(residuals)
    jitter = _spread([later - value for part in parts for value, later in pairwise(part)]) / math.sqrt(2)
    if noise == 0:
        return 0
    memory = min(max(1 - (jitter / noise) ** 2 + 2 / len(residuals), 0), 0.98)
    independent = [max(len(part) * (1 - memory) / (1 + memory), 1) for part in parts]
    return max(noise, jitter) * math.sqrt(sum(1 / count for count in independent))


def _stretches(values: Sequence[float], level: float, drop: float) -> list[tuple[int, int]]:
    """Returns the longest stretch that is nearer `level - drop` than `level`, and the last such stretch."""
    runs = _runs_below(values, level, drop)
    stretches = [(start, stop) for _, start, stop in sorted(runs)[-1:] + runs[-1:]]
    # A stray reading or two at the very end is no recovery.
    stretches = [
        (start, len(values) if len(values) - stop <= min(2, (stop - start) // 8) else stop) for start, stop in stretches
    ]
    return [(start, stop) for start, stop in stretches if stop - start >= LEAST_SLOW]


def _runs_below(values: Sequence[float], level: float, drop: float) -> list[tuple[float, int, int]]:
    """Returns each low stretch's score, start and stop.

    The score is a cumulative sum in which no reading counts for more than one, so that a spike decides nothing.
    """
    runs, middle, scale = [], level - drop / 2, 2 / drop
    total, best, start, stop = 0.0, 0.0, 0, 0
    for index, value in enumerate(values):
        score = (middle - value) * scale
        total += 1 if score > 1 else -1 if score < -1 else score
        if total > best:
            best, stop = total, index + 1
        elif total <= 0 or best - total > 20:
            if best:
                runs.append((best, start, stop))
            total, best, start = 0, 0, index + 1
    return [*runs, (best, start, stop)] if best else runs


def _is_clear(values: Sequence[float], shift: Shift) -> bool:
    """Returns whether the fall is abrupt, and larger than noise and drift can account for."""
    before, during = values[: shift.start], values[shift.start : shift.stop]
    near = max(min(len(before), len(during)) // 4, LEAST_SLOW)
    last, first = before[-near:], during[:near]
    step = median(last) - median(first)
    if step < max(ABRUPT * shift.drop, AT_THE_EDGE * uncertainty(last, first)):
        return False
    # On a slope, the stretches on each side of the edge go down as well.
    slope = median(before[-2 * near : -near]) - median(last) + median(first) - median(during[near : 2 * near] or first)
    if slope > ABRUPT * step and shift.drop < BEYOND_DRIFT:
        return False
    # Few readings understate their noise.
    needed = STANDARD_ERRORS * (1 + 12 / (len(before) + len(during)))
    return shift.drop > needed * max(uncertainty(before, during), _wander(before, during))


def _wander(*parts: Sequence[float]) -> float:
    """Returns how far the level strays within the parts, which the noise between neighbours does not show."""
    strays = []
    for part in parts:
        size, level = max(len(part) // _BLOCKS, 8), median(part)
        if len(part) >= 2 * size:
            strays += [median(part[at : at + size]) - level for at in range(0, len(part) - size + 1, size)]
    return _spread(strays)


def _spread(residuals: Sequence[float]) -> float:
    """Returns a standard deviation that outliers hardly move."""
    if not residuals:
        return 0
    sizes = sorted(map(abs, residuals))
    cap = 3 * sizes[len(sizes) * 2 // 3]
    return math.sqrt(sum(min(size, cap) ** 2 for size in sizes) / len(sizes))
