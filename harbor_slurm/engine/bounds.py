"""Rules a condition out from each reading's least and greatest value, which spares a healthy part the full test."""

from operator import itemgetter

from harbor_slurm.engine.conditions import PartEvidence
from harbor_slurm.model.records import Point
from harbor_slurm.model.signature import EXPECTED, Condition

_value = itemgetter(1)
_EMPTY = (float("inf"), float("-inf"))


class Bounds:
    """For one case, in which many series are one and the same list."""

    def __init__(self) -> None:
        self._known: dict[int, tuple[float, float]] = {}

    def may_hold(self, condition: Condition, seen: PartEvidence) -> bool:
        """False only where `conditions.evaluate` could not find it true."""
        if condition.any:
            for inner in condition.any:
                if self.may_hold(inner, seen):
                    return True
            return False
        if name := condition.rose or condition.changed or condition.fell:
            least, most = self._of(name, seen)
            return least < most
        if name := condition.above or condition.below or condition.off_expected:
            return self._may_pass(name, condition, seen)
        if condition.event:
            return condition.event in seen.events
        if condition.trend:
            return condition.trend in seen.trends
        if condition.lasted:
            return self.may_hold(condition.lasted, seen)
        return all(self.may_hold(inner, seen) for inner in condition.all or ())

    def _may_pass(self, name: str, condition: Condition, seen: PartEvidence) -> bool:
        least, most = self._of(name, seen)
        limit = condition.limit
        if limit is None or limit == EXPECTED:
            if not (expected := seen.expected.get(name)):
                return False
            limit = expected.value * condition.scale
            limit = limit if condition.floor is None else max(limit, condition.floor)
        elif isinstance(limit, str):
            limits = [bound * condition.scale for bound in self._of(limit, seen)]
            limit = min(limits) if condition.above else max(limits)
        return most > limit if condition.above else least < limit

    def _of(self, name: str, seen: PartEvidence) -> tuple[float, float]:
        every = seen.series.get(name)
        if not every:
            return _EMPTY
        if len(every) == 1:
            return self._of_points(every[0].points)
        least, most = zip(*(self._of_points(series.points) for series in every), strict=True)
        return min(least), max(most)

    def _of_points(self, points: list[Point]) -> tuple[float, float]:
        if (found := self._known.get(id(points))) is None:
            values = list(map(_value, points))
            found = self._known[id(points)] = (min(values), max(values)) if values else _EMPTY
        return found
