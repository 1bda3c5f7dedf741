"""Decides which of the inference servers on a job's nodes are that job's own."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import combinations, pairwise
from statistics import median

from msgspec import Struct

from harbor_slurm.model.records import Point
from harbor_slurm.telemetry.inference.names import Dialect

GRACE = 60  # for clocks that differ, and for a server that takes its time to stop
_SCRAPES_MISSED = 5
Others = Callable[[str], Sequence[tuple[float, float]]]  # by node: the start and end of each other job on it


class Candidate(Struct):
    """One model at one address."""

    node: str
    address: str
    model: str
    dialect: Dialect
    labelled: bool  # with this job's id
    lives: list[list[float]] = []  # the times of its scrapes, split at each restart

    @property
    def scrape_seconds(self) -> float:
        return median([b - a for life in self.lives for a, b in pairwise(life)] or [GRACE])


def lives_of(requests: list[Point]) -> list[list[float]]:
    """Splits the times of scrapes at each restart.

    A restart shows as a fall in the count of requests or, where that was still zero, as a silence.
    """
    usual = median([b[0] - a[0] for a, b in pairwise(requests)] or [0])
    lives = [[at] for at, _ in requests[:1]]
    for (then, before), (at, count) in pairwise(requests):
        if count < before or (before == 0 and at - then > _SCRAPES_MISSED * usual):
            lives.append([])
        lives[-1].append(at)
    return lives


def own_lives(candidate: Candidate, start: float, end: float) -> list[list[float]]:
    """Returns the server's lives that are the job's.

    A server that ran long before the job or long after it is another's. So is its address, while both ran.
    """
    own = []
    for life in candidate.lives:
        if candidate.labelled or (life[0] >= start - GRACE and life[-1] <= end + GRACE):
            own.append([at for at in life if start <= at <= end])
        elif min(life[-1], end) - max(life[0], start) > GRACE:
            return []
    return [life for life in own if life]


def fits_another_job(life: list[float], others: Sequence[tuple[float, float]]) -> bool:
    """Whether another job was on the node from when the server came up until it went.

    Who began first proves nothing.
    """
    return any(start <= life[0] < end and life[-1] <= end + GRACE for start, end in others)


def crowded_nodes(candidates: list[Candidate]) -> dict[str, list[str]]:
    """Returns the nodes where servers with no job label ran side by side, each with those servers' addresses."""
    unlabelled = defaultdict(list)
    for candidate in candidates:
        if not candidate.labelled:
            unlabelled[candidate.node].append(candidate)
    return {
        node: sorted({candidate.address for candidate in here})
        for node, here in unlabelled.items()
        if any(a.address != b.address and _overlap(a, b) for a, b in combinations(here, 2))
    }


def _overlap(a: Candidate, b: Candidate) -> bool:
    return a.lives[0][0] < b.lives[-1][-1] and b.lives[0][0] < a.lives[-1][-1]
