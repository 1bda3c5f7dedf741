"""Finds the stretches in which one inference server's latency stood above its earlier level."""

import math
from collections.abc import Iterator
from itertools import accumulate, dropwhile, pairwise
from statistics import median

from harbor_slurm.analysis.serving_figures import growth
from harbor_slurm.model.serving import Figures, Interval, Server

MIN_REQUESTS = 100  # fewer have no 99th percentile
MIN_BLOCKS = 3
MIN_SECONDS = 30
BLOCK_REQUESTS = 10
CLIMB = 1.2
TAIL_CLIMB, TAIL_CORROBORATION = 1.5, 1.1
STANDARD_ERRORS = 4
WARM_UP_FRACTION, WARM_UP_LEAST, WARM_UP_MOST = 0.1, 15, 300
_MAX_SEARCHES = 8

Block = list[Interval]  # neighbours, with enough requests for a mean


def climbed(before: Figures, after: Figures) -> bool:
    """Returns whether latency rose. A histogram's p99 leaps when requests cross a bound, so the mean must agree."""
    mean = growth(before.latency, after.latency)
    return mean >= CLIMB or (mean >= TAIL_CORROBORATION and growth(before.p99, after.p99) >= TAIL_CLIMB)


def warm_blocks(server: Server) -> list[Block]:
    """Returns the server's intervals in blocks, less the warm-up after each start."""
    blocks: list[Block] = []
    for start, next_start in pairwise([*server.starts, math.inf]):
        blocks += _after_warm_up([interval for interval in server.intervals if start <= interval.since < next_start])
    return blocks


def _after_warm_up(life: list[Interval]) -> list[Block]:
    first_request = next((interval.since for interval in life if interval.latency.count > 0), None)
    if first_request is None:
        return []
    warm_up = min(max(WARM_UP_FRACTION * (life[-1].until - first_request), WARM_UP_LEAST), WARM_UP_MOST)
    blocks = _blocks([interval for interval in life if interval.since >= first_request + warm_up])
    settled = CLIMB * median([mean_latency(block) for block in blocks] or [0])
    # The backlog of a slow start takes a while to drain.
    return list(dropwhile(lambda b: b[0].since < first_request + WARM_UP_MOST and mean_latency(b) > settled, blocks))


def _blocks(intervals: list[Interval]) -> list[Block]:
    blocks: list[Block] = []
    block: Block = []
    for interval in intervals:
        # Idle time would date a change too early and thin out the rate of requests.
        if block or interval.latency.count or interval.running or interval.waiting:
            block.append(interval)
        if _requests(block) >= BLOCK_REQUESTS and mean_latency(block) > 0:
            blocks.append(block)
            block = []
    return blocks


def mean_latency(block: Block) -> float:
    return sum(interval.latency.seconds for interval in block) / _requests(block)


def rises(blocks: list[Block]) -> Iterator[tuple[list[Block], list[Block]]]:
    """Yields the blocks before and during each rise, the clearest first.

    A peak of load may hide a fault beside it or within it, so both are searched again.
    """
    pieces = [blocks]
    for _ in range(_MAX_SEARCHES):
        if not pieces:
            return
        piece = pieces.pop(0)
        if stretch := _clearest(piece):
            first, last = stretch
            if _beyond_noise(piece[:first], piece[first:last]):
                yield piece[:first], piece[first:last]
                pieces += [piece[:first] + piece[last:], piece[first:last]]


def _clearest(blocks: list[Block]) -> tuple[int, int] | None:
    """Returns the start and stop of the stretch that stands highest above the rest."""
    count = len(blocks)
    levels = [0.0, *accumulate(map(_level, blocks))]
    requests = [0.0, *accumulate(map(_requests, blocks))]
    best, stretch = 0.0, None
    for first in range(MIN_BLOCKS, count):
        if requests[first] < MIN_REQUESTS:
            continue
        for last in range(first + MIN_BLOCKS, count + 1):
            inside, length = levels[last] - levels[first], last - first
            score = (inside - levels[-1] * length / count) / math.sqrt(length * (count - length))
            if (
                score > best
                and requests[last] - requests[first] >= MIN_REQUESTS
                and blocks[last - 1][-1].until - blocks[first][0].since >= MIN_SECONDS
            ):
                best, stretch = score, (first, last)
    return stretch


def _beyond_noise(before: list[Block], during: list[Block]) -> bool:
    """Returns whether the level rose by more than its noise. It takes medians, so that one stall does not count."""
    usual, raised = [_level(block) for block in before], [_level(block) for block in during]
    # The median step between neighbours is about one standard deviation, whatever the slower trend.
    noise = median(abs(b - a) for levels in (usual, raised) for a, b in pairwise(levels))
    error = noise * math.sqrt(1 / len(usual) + 1 / len(raised))
    return median(raised) - median(usual) > max(STANDARD_ERRORS * error, math.log(TAIL_CORROBORATION))


def _requests(block: Block) -> float:
    return sum(interval.latency.count for interval in block)


def _level(block: Block) -> float:
    return math.log(max(mean_latency(block), 1e-9))
