"""Finds the slow nodes by testing pairs. The caller does the measuring."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from statistics import median

Pair = tuple[str, str]
Measure = Callable[[list[Pair]], Sequence[float | None]]  # for disjoint pairs. 0: failed; None: not started
SLOW = 0.7  # of the usual speed
MOST_BATCHES = 3


@dataclass
class Narrowed:
    """Every speed that was measured, and what they show."""

    speeds: list[tuple[Pair, float | None]] = field(default_factory=list)
    usual: float | None = None
    slow: dict[str, float] = field(default_factory=dict)  # each slow node's best speed
    unsure: list[str] = field(default_factory=list)  # in no pair of the usual speed, yet not proven slow


def narrow(nodes: Sequence[str], measure: Measure) -> Narrowed:
    """Tests pairs until it can tell. A node is slow only if it is slow with two partners that are fast with others."""
    result = Narrowed()

    def test(pairs: list[Pair]) -> None:
        result.speeds += zip(pairs, measure(pairs), strict=True)

    for pairs in _survey(nodes):
        test(pairs)
        started = [speed for _, speed in result.speeds if speed is not None]
        if not started or (len(pairs) > 1 and not any(started)):  # no single node explains that
            break
    speeds = [speed for _, speed in result.speeds if speed]
    if not speeds or len(nodes) < 3:
        result.usual, result.unsure = max(speeds, default=None), list(nodes)
        return result
    result.usual = usual = median(speed for speed in speeds if speed >= SLOW * max(speeds))
    if (
        len(nodes) > 4
        and 0 < (middle := median(speeds)) < SLOW * usual
        and sum(speed > middle / SLOW for speed in speeds) == 1
    ):
        result.usual = usual = middle  # one pair that shares a faster link makes nobody slow

    def cleared() -> list[str]:
        fast = {node for pair, speed in result.speeds if speed and speed >= SLOW * usual for node in pair}
        return [node for node in nodes if node in fast]

    # The doubtful nodes are measured again, since the survey's pairs competed for the network.
    trials: dict[str, dict[str, float | None]] = {node: {} for node in nodes}
    while True:
        good, pairs = cleared(), []
        free = list(good)
        for node in (node for node in nodes if node not in good and len(trials[node]) < 2):
            if partner := next((other for other in free if other not in trials[node]), None):
                free.remove(partner)
                pairs.append((node, partner))
        if not pairs:
            break
        test(pairs)
        for (node, partner), speed in result.speeds[-len(pairs) :]:
            trials[node][partner] = speed
    rest = [node for node in nodes if node not in good]
    for node in rest if len(rest) <= len(good) else ():  # else the few fast ones are the exception
        if len(results := [speed for speed in trials[node].values() if speed is not None]) == 2:
            result.slow[node] = max(results)
    result.unsure = [node for node in rest if node not in result.slow]
    return result


def _survey(nodes: Sequence[str]) -> list[list[Pair]]:
    """Returns batches of pairs that can run at once. With up to four nodes, they hold every pair."""
    ring: list[str | None] = [*nodes, *[None] * (len(nodes) % 2)]
    batches = []
    for _ in range(min(len(ring) - 1, MOST_BATCHES)):
        facing = zip(ring[: len(ring) // 2], reversed(ring), strict=False)
        batches.append([(a, b) for a, b in facing if a and b])
        ring.insert(1, ring.pop())
    return [pairs for pairs in batches if pairs]
