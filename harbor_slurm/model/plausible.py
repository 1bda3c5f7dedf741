"""Rejects evidence that is well formed but cannot be true. Once learned, it would spoil a node's diagnoses for good."""

from collections.abc import Sequence
from itertools import groupby

from harbor_slurm.model.readings import reading
from harbor_slurm.model.records import Point
from harbor_slurm.util.errors import BadInput

DAY = 86_400
LASTS = 180  # seconds for which a higher reading must hold
_MOST = {"flag": 1, "lanes": 32, "": 256, "GT/s": 512, "Gb/s": 25_600, "W": 20_000}  # by unit; far above any device


def is_possible(name: str, value: float) -> bool:
    """Whether any device could have this value of a rated reading. A device's best is expected of it from then on."""
    return 0 <= value <= _MOST[reading(name).unit]


def believed(name: str, points: Sequence[Point], best: float, cap: float | None) -> list[Point]:
    """Returns the points of a rated reading that can be trusted.

    A value above the device's `best` may be misread, so it is left out unless it lasts or its `cap` allows for it.
    """
    kind = reading(name)
    if kind.unit == "flag" or (kind.rests and cap is None):
        return list(points)
    kept: list[Point] = []
    for is_higher, group in groupby(sorted(points), key=lambda point: point[1] > max(best, cap or 0)):
        run = list(group)
        if not is_higher:
            kept += run
        elif run[-1][0] - run[0][0] >= LASTS:
            kept += believed(name, run, min(value for _, value in run), cap)
    return kept


def check_span(span: tuple[float, float], now: float) -> None:
    """Raises BadInput for a bundle that reaches from the past into the far future.

    It would pass for its node's latest until then. A bundle that lies wholly ahead is from a clock that is wrong
    throughout, for which the server allows.
    """
    first, last = span
    if first <= now + DAY < last and last - first > DAY:
        raise BadInput(f"the bundle runs {(last - now) / DAY:,.0f} day(s) into the future: did the node's clock jump?")
