"""Turns a node's tables into series. Most readings stand still, so those that read alike share one list of points."""

from collections import defaultdict
from collections.abc import Iterable
from operator import itemgetter

from harbor_slurm.model.bundle import Row, Table
from harbor_slurm.model.records import Point, Series

_time = itemgetter(0)


def series_of(tables: Iterable[tuple[str, Table]]) -> list[Series]:
    """Each table comes with its boot. Of two values at one time, the later table's stands."""
    layouts: dict[tuple[str, str, str, tuple[str, ...]], list[Row]] = defaultdict(list)
    for boot, table in tables:
        layouts[table.part, table.source, boot, tuple(table.names)] += table.rows
    alike: dict[tuple[float, ...], dict[object, list[Point]]] = defaultdict(dict)
    found: dict[tuple[str, str, str, str], Series] = {}
    for (part, source, boot, names), rows in layouts.items():
        if not rows:
            continue
        times, values = zip(*_one_a_time(rows), strict=True)
        known = alike[times]
        for name, column in zip(names, zip(*values, strict=True), strict=True):
            points = known.get(look := (column, type(column[-1])))
            if points is None:
                points = known[look] = [point for point in zip(times, column, strict=True) if point[1] is not None]
            if not points:
                continue
            if earlier := found.get(key := (part, name, source, boot)):
                earlier.points = sorted(dict(earlier.points + points).items())
            else:
                found[key] = Series(part, name, source, boot, points)
    return list(found.values())


def _one_a_time(rows: list[Row]) -> list[Row]:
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
