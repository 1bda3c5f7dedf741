"""What is well formed and still cannot be true. Learned, it would spoil a node's judgements for good."""

from collections.abc import Sequence
from itertools import groupby

from harbor_slurm.model.readings import reading
from harbor_slurm.model.records import Point
from harbor_slurm.util.errors import BadInput

DAY = 86_400
LASTS = 180  # seconds for which a higher reading must hold
_MOST = {"flag": 1, "lanes": 32, "": 256, "GT/s": 512, "Gb/s": 25_600, "W": 20_000}  # by unit; far above any device


def is_possible(name: str, value: float) -> bool:
    """For a rated reading, whose best is expected of its device from then on."""
    return 0 <= value <= _MOST[reading(name).unit]


def believed(name: str, points: Sequence[Point], best: float, cap: float | None) -> list[Point]:
    """Of a rated reading. One above the device's `best` may be misread, unless it lasts or its `cap` allows for it."""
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
    """A bundle that reaches from the past into the far future would pass for its node's latest until then.

    One that lies wholly ahead is from a clock that is wrong throughout, for which the server allows.
    """
    first, last = span
    if first <= now + DAY < last and last - first > DAY:
        raise BadInput(f"the bundle runs {(last - now) / DAY:,.0f} day(s) into the future: did the node's clock jump?")
