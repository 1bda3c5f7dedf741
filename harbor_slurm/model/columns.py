"""Turns a node's tables into series. Most readings never change, so those with equal values use one list of points."""

from collections import defaultdict
from collections.abc import Iterable
from operator import itemgetter

from harbor_slurm.model.bundle import Row, Table
from harbor_slurm.model.records import Point, Series

_time = itemgetter(0)


def series_of(tables: Iterable[tuple[str, Table]]) -> list[Series]:
    """Returns the series in these tables, each of which comes after its boot. At equal times the later table wins."""
    layouts: dict[tuple[str, str, str, tuple[str, ...]], list[Row]] = defaultdict(list)
    for boot, table in tables:
        layouts[table.part, table.source, boot, tuple(table.names)] += table.rows
    alike: dict[tuple[float, ...], dict[object, list[Point]]] = defaultdict(dict)
    series: dict[tuple[str, str, str, str], Series] = {}
    for (part, source, boot, names), rows in layouts.items():
        if not rows:
            continue
        times, values = zip(*_one_a_time(rows), strict=True)
        known = alike[times]
        for name, column in zip(names, zip(*values, strict=True), strict=True):
            points = known.get(content := (column, type(column[-1])))
            if points is None:
                points = known[content] = [point for point in zip(times, column, strict=True) if point[1] is not None]
            if not points:
                continue
            if earlier := series.get(key := (part, name, source, boot)):
                earlier.points = sorted(dict(earlier.points + points).items())
            else:
                series[key] = Series(part, name, source, boot, points)
    return list(series.values())


def _one_a_time(rows: list[Row]) -> list[Row]:
    """Sorts rows, and merges those that have the same time."""
    rows.sort(key=_time)
    if len(set(map(_time, rows))) == len(rows):
        return rows
    merged = rows[:1]
    for time, values in rows[1:]:
        if time != merged[-1][0]:
            merged.append((time, values))
        elif values != (before := merged[-1][1]):
            merged[-1] = time, [old if new is None else new for old, new in zip(before, values, strict=True)]
    return merged
