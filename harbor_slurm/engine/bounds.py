"""Rules a condition out from each reading's least and greatest value, which spares a healthy part the full test."""

from collections.abc import Callable
from operator import itemgetter
from typing import Any

from harbor_slurm.engine.conditions import PartEvidence
from harbor_slurm.model import signature_conditions as types
from harbor_slurm.model.records import Point
from harbor_slurm.model.signature_conditions import EXPECTED, Condition

_value = itemgetter(1)
_EMPTY = (float("inf"), float("-inf"))


class Bounds:
    """Remembers the bounds of one case's series, many of which are one and the same list of points."""

    def __init__(self) -> None:
        self._known: dict[int, tuple[float, float]] = {}

    def may_hold(self, condition: Condition, seen: PartEvidence) -> bool:
        """False only where `conditions.evaluate` could not find the condition true."""
        return _TESTS[type(condition)](self, condition, seen)

    def _any_may_hold(self, condition: types.AnyOf, seen: PartEvidence) -> bool:
        for inner in condition.conditions:  # not any(), as this is the hottest loop of the engine
            if _TESTS[type(inner)](self, inner, seen):
                return True
        return False

    def _may_move(self, condition: types.OnReading, seen: PartEvidence) -> bool:
        least, most = self._of(condition.reading, seen)
        return least < most

    def _may_pass(self, condition: types.Level, seen: PartEvidence) -> bool:
        least, most = self._of(condition.reading, seen)
        limit = condition.limit
        if limit == EXPECTED:
            if not (expected := seen.expected.get(condition.reading)):
                return False
            limit = expected.value * condition.scale
            limit = limit if condition.floor is None else max(limit, condition.floor)
        elif isinstance(limit, str):
            limits = [bound * condition.scale for bound in self._of(limit, seen)]
            limit = min(limits) if condition.is_upper else max(limits)
        return most > limit if condition.is_upper else least < limit

    def _of(self, name: str, seen: PartEvidence) -> tuple[float, float]:
        every = seen.series.get(name)
        if not every:
            return _EMPTY
        if len(every) == 1:
            return self._of_points(every[0].points)
        least, most = zip(*(self._of_points(series.points) for series in every), strict=True)
        return min(least), max(most)

    def _of_points(self, points: list[Point]) -> tuple[float, float]:
        if (bounds := self._known.get(id(points))) is None:
            values = list(map(_value, points))
            bounds = self._known[id(points)] = (min(values), max(values)) if values else _EMPTY
        return bounds


# A table, since a chain of isinstance checks costs several times as much for each of a large job's parts.
_TESTS: dict[type, Callable[[Bounds, Any, PartEvidence], bool]] = {
    **dict.fromkeys((types.Above, types.Below, types.OffExpected), Bounds._may_pass),
    **dict.fromkeys((types.Rose, types.Changed, types.Fell), Bounds._may_move),
    types.AnyOf: Bounds._any_may_hold,
    types.AllOf: lambda bounds, condition, seen: all(bounds.may_hold(inner, seen) for inner in condition.conditions),
    types.Not: lambda bounds, condition, seen: True,
    types.Lasted: lambda bounds, condition, seen: bounds.may_hold(condition.level, seen),
    types.EventSeen: lambda bounds, condition, seen: condition.event in seen.events,
    types.Trend: lambda bounds, condition, seen: condition.reading in seen.trends,
}
