"""Finds the slow nodes by testing pairs. Pure: the caller does the measuring."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from statistics import median

Pair = tuple[str, str]
Measure = Callable[[list[Pair]], Sequence[float | None]]  # they share no node. 0: it failed; None: it did not start
SLOW = 0.7  # of the usual speed
MOST_ROUNDS = 3


@dataclass
class Narrowed:
    speeds: list[tuple[Pair, float | None]] = field(default_factory=list)
    usual: float | None = None
    slow: dict[str, float] = field(default_factory=dict)  # each one's best
    unsure: list[str] = field(default_factory=list)  # in no pair of the usual speed, yet not proven slow


def narrow(nodes: Sequence[str], measure: Measure) -> Narrowed:
    """A node is slow only if it is so with two partners, each of which is fast with another."""
    found = Narrowed()

    def test(pairs: list[Pair]) -> None:
        found.speeds += zip(pairs, measure(pairs), strict=True)

    for pairs in _survey(nodes):
        test(pairs)
        started = [speed for _, speed in found.speeds if speed is not None]
        if not started or (len(pairs) > 1 and not any(started)):  # no one node's doing
            break
    speeds = [speed for _, speed in found.speeds if speed]
    if not speeds or len(nodes) < 3:
        found.usual, found.unsure = max(speeds, default=None), list(nodes)
        return found
    found.usual = usual = median(speed for speed in speeds if speed >= SLOW * max(speeds))
    if (
        len(nodes) > 4
        and 0 < (middle := median(speeds)) < SLOW * usual
        and sum(speed > middle / SLOW for speed in speeds) == 1
    ):
        found.usual = usual = middle  # one pair that shares a faster link makes nobody slow

    def cleared() -> list[str]:
        fast = {node for pair, speed in found.speeds if speed and speed >= SLOW * usual for node in pair}
        return [node for node in nodes if node in fast]

    # Afresh, since the survey's pairs competed for the network.
    trials: dict[str, dict[str, float | None]] = {node: {} for node in nodes}
    while True:
        good, pairs = cleared(), []
        free = list(good)
        for node in (node for node in nodes if node not in good and len(trials[node]) < 2):
            if partner := next((one for one in free if one not in trials[node]), None):
                free.remove(partner)
                pairs.append((node, partner))
        if not pairs:
            break
        test(pairs)
        for (node, partner), speed in found.speeds[-len(pairs) :]:
            trials[node][partner] = speed
    rest = [node for node in nodes if node not in good]
    for node in rest if len(rest) <= len(good) else ():  # else the few fast ones are the exception
        if len(results := [speed for speed in trials[node].values() if speed is not None]) == 2:
            found.slow[node] = max(results)
    found.unsure = [node for node in rest if node not in found.slow]
    return found


def _survey(nodes: Sequence[str]) -> list[list[Pair]]:
    """Rounds in which each node meets others. Of up to four nodes, every pair is tried."""
    ring: list[str | None] = [*nodes, *[None] * (len(nodes) % 2)]
    rounds = []
    for _ in range(min(len(ring) - 1, MOST_ROUNDS)):
        facing = zip(ring[: len(ring) // 2], reversed(ring), strict=False)
        rounds.append([(a, b) for a, b in facing if a and b])
        ring.insert(1, ring.pop())
    return [pairs for pairs in rounds if pairs]
