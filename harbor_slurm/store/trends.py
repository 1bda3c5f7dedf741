"""Counters over days and boots: for each node, one small record of when they moved."""

import math
import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping
from operator import itemgetter

import msgspec

from harbor_slurm.evidence.bundle import Bundle
from harbor_slurm.evidence.readings import READINGS, reading
from harbor_slurm.evidence.records import Part, Point, Series
from harbor_slurm.store.database import Database

HOUR, KEEP = 3600, 14 * 86_400
MOST_RECENT = 40  # points of the last hour
BY_THE_HOUR, LATER_EVERY, MOST_OLD = 26 * HOUR, 6 * HOUR, 120
Tracks = dict[tuple[str, str, str, str, str], list[Point]]  # by place, occupant, reading, source and boot
_KEPT = {name for name, kind in READINGS.items() if kind.trend}
_decoder = msgspec.msgpack.Decoder(Tracks)


class Trends:
    def __init__(self, db: Database) -> None:
        self._db = db

    def learn(self, bundle: Bundle, now: float) -> None:
        """Learning a bundle twice, or late, changes nothing."""
        series = [
            Series(table.part, name, table.source, bundle.boot, column)
            for table in bundle.tables
            for name, column in table.columns(_KEPT)
        ]
        if series:
            tracks = self._load(bundle.node)
            _add(tracks, {part.id: part for part in bundle.parts}, series)
            since = min(one.points[0][0] for one in series) - 2 * HOUR  # what is older has been thinned
            now = min(bundle.made, now + HOUR)  # a clock that is far ahead must not age them all
            thinned = {key: kept for key, points in tracks.items() if (kept := _thin(points, since, now))}
            self._db.change(
                "insert or replace into trends values (?, ?)",
                bundle.node,
                zlib.compress(msgspec.msgpack.encode(thinned), 1),
            )

    def of(self, node: str, parts: Mapping[str, Part], latest: Iterable[Series], until: float) -> list[Series]:
        """Of the parts that sit there now, and only what has moved. `latest` may not have been learned yet."""
        tracks = self._load(node)
        _add(tracks, parts, (series for series in latest if series.name in _KEPT and series.points))
        found = []
        for (place, occupant, name, source, boot), points in tracks.items():
            points = points[: bisect_right(points, (until, math.inf))]
            if len(points) > 1 and place in parts and parts[place].occupant == occupant:
                found.append(Series(place, name, source, boot, points))
        moved = {(one.part, one.name) for one in found if len(set(map(itemgetter(1), one.points))) > 1}
        return [series for series in found if (series.part, series.name) in moved]

    def _load(self, node: str) -> Tracks:
        row = self._db.one("select data from trends where node = ?", node)
        return _decoder.decode(zlib.decompress(row[0])) if row else {}


def _add(tracks: Tracks, parts: Mapping[str, Part], every: Iterable[Series]) -> None:
    for series in every:
        if part := parts.get(series.part):
            key = (part.id, part.occupant, series.name, series.source, series.boot)
            points = [series.points[0], series.points[-1]] if reading(series.name).busy else series.points
            track = tracks.setdefault(key, [])
            overlap = bisect_left(track, (min(points)[0],))
            track[overlap:] = sorted(dict(track[overlap:] + points).items())


def _thin(points: list[Point], since: float, now: float) -> list[Point]:
    """The ends of each level stretch, a point an hour where it keeps moving, and both sides of every reset."""
    recent = max(bisect_right(points, (now - HOUR, math.inf)), len(points) - MOST_RECENT)
    kept = points[: max(bisect_left(points, (since,)) - 1, 1)]
    for i, point in enumerate(points[len(kept) :], len(kept)):
        if i == len(points) - 1:
            kept.append(point)
            continue
        before, after = points[i - 1], points[i + 1]
        level = before[1] == point[1] == after[1]
        reset = point[1] < before[1] or after[1] < point[1]
        ends_an_hour = point[0] // HOUR != after[0] // HOUR or point[0] // HOUR != before[0] // HOUR
        if not level and (reset or ends_an_hour or i >= recent):
            kept.append(point)
    old = bisect_left(kept, (now - KEEP,))
    kept = [] if old == len(kept) else kept[max(old - 1, 0) :]
    past = bisect_left(kept, (now - BY_THE_HOUR,))
    return _coarse(kept[:past]) + kept[past:] if past > MOST_OLD else kept


def _coarse(points: list[Point]) -> list[Point]:
    """Of a counter that keeps moving, the days before yesterday need only a few points each."""
    inner = (
        point
        for before, point, after in zip(points, points[1:], points[2:], strict=False)
        if before[0] // LATER_EVERY != after[0] // LATER_EVERY or not before[1] <= point[1] <= after[1]
    )
    return [points[0], *inner, points[-1]]
