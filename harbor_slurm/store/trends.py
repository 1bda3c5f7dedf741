"""Counters over days and boots: for each node, one small record of when they moved."""

import math
import sys
import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Container, Iterable, Mapping
from operator import itemgetter
from typing import NamedTuple

import msgspec

from harbor_slurm.model.bundle import Bundle
from harbor_slurm.model.readings import READINGS, reading
from harbor_slurm.model.records import Part, Point, Series
from harbor_slurm.store import read_history
from harbor_slurm.store.database import Database
from harbor_slurm.store.read_history import COUNTERS, READ_MS, READS, Sample

HOUR, KEEP = 3600, 14 * 86_400
MOST_RECENT = 40  # points of the last hour
BY_THE_HOUR, LATER_EVERY, MOST_OLD = 26 * HOUR, 6 * HOUR, 120
Tracks = dict[tuple[str, str, str, str, str], list[Point]]  # by place, occupant, reading, source and boot
_KEPT = {name for name, kind in READINGS.items() if kind.trend}
_decoder = msgspec.msgpack.Decoder(Tracks)


class _Lately(NamedTuple):
    """How a mount or a drive read in its node's last bundle."""

    boot: str
    last: Sample
    level: float | None = None  # when it last changed
    changed_at: Sample | None = None  # the sample before that bundle, if it changed in it


class Trends:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._lately: dict[str, dict[tuple[str, str], _Lately]] = {}  # by node, place and source

    def has_news(self, bundle: Bundle) -> bool:
        """Whether reads have become faster or slower, so that the bundle must be learned. Ask this of each in turn."""
        known, news = self._lately.setdefault(bundle.node, {}), False
        for table in bundle.tables:
            if READ_MS not in table.names or not (samples := _samples(dict(table.columns(COUNTERS)))):
                continue
            key, last = (table.part, table.source), samples[-1]
            lately = known.get(key)
            if not lately or lately.boot != bundle.boot or last.time < lately.last.time:
                known[key], news = _Lately(sys.intern(bundle.boot), last), True
            elif (level := read_history.level(lately.last, last)) is not None:
                if len(samples) > 1 and read_history.level(*samples[-2:]) == read_history.IDLE:
                    level = read_history.IDLE  # or the idle minutes would count as more of the last level
                if lately.level is None or abs(level - lately.level) > read_history.APART:
                    known[key], news = _Lately(lately.boot, last, level, lately.last), True
                else:
                    known[key] = _Lately(lately.boot, last, lately.level)
        return news

    def learn(self, bundle: Bundle, now: float) -> None:
        """Learning a bundle twice, or late, changes nothing."""
        series = [
            Series(table.part, name, table.source, bundle.boot, column)
            for table in bundle.tables
            for name, column in table.columns(_KEPT)
        ]
        if series:
            tracks, parts = self._load(bundle.node), {part.id: part for part in bundle.parts}
            _add(tracks, parts, [*self._before_the_change(bundle), *series], whole=COUNTERS)
            since = min(one.points[0][0] for one in series) - 2 * HOUR  # what is older has been thinned
            now = min(bundle.made, now + HOUR)  # a clock that is far ahead must not age them all
            reads = _thin_reads(tracks, now)
            rest = {key: _thin(points, since, now) for key, points in tracks.items() if key not in reads}
            thinned = {key: points for key, points in (rest | reads).items() if points}
            self._db.change(
                "insert or replace into trends values (?, ?)",
                bundle.node,
                zlib.compress(msgspec.msgpack.encode(thinned), 1),
            )

    def _before_the_change(self, bundle: Bundle) -> list[Series]:
        return [
            Series(place, name, source, lately.boot, [(lately.changed_at.time, value)])
            for (place, source), lately in self._lately.get(bundle.node, {}).items()
            if lately.changed_at and lately.boot == bundle.boot
            for name, value in zip(COUNTERS, lately.changed_at[1:], strict=True)
            if value is not None
        ]

    def of(self, node: str, parts: Mapping[str, Part], latest: Iterable[Series], until: float) -> list[Series]:
        """Of the parts that sit there now, and only what has moved. `latest` may not have been learned yet."""
        tracks = self._load(node)
        _add(tracks, parts, (series for series in latest if series.name in _KEPT and series.points))
        found = []
        for (place, occupant, name, source, boot), points in tracks.items():
            points = points[: bisect_right(points, (until, math.inf))]
            if len(points) > 1 and place in parts and parts[place].occupant == occupant:
                found.append(Series(place, name, source, boot, points))
        moved = {(series.part, series.name) for series in found if len(set(map(itemgetter(1), series.points))) > 1}
        return [series for series in found if (series.part, series.name) in moved]

    def _load(self, node: str) -> Tracks:
        row = self._db.one("select data from trends where node = ?", node)
        return _decoder.decode(zlib.decompress(row[0])) if row else {}


def _add(tracks: Tracks, parts: Mapping[str, Part], every: Iterable[Series], whole: Container[str] = ()) -> None:
    for series in every:
        if part := parts.get(series.part):
            key = (part.id, part.occupant, series.name, series.source, series.boot)
            ends_suffice = reading(series.name).busy and series.name not in whole
            points = [series.points[0], series.points[-1]] if ends_suffice else series.points
            track = tracks.setdefault(key, [])
            overlap = bisect_left(track, (min(points)[0],))
            track[overlap:] = sorted(dict(track[overlap:] + points).items())


def _samples(columns: Mapping[str, list[Point]]) -> list[Sample]:
    reads, ms, size = (dict(columns.get(name, ())) for name in COUNTERS)
    return [Sample(time, count, ms[time], size.get(time)) for time, count in reads.items() if time in ms]


def _thin_reads(tracks: Tracks, now: float) -> Tracks:
    """A latency is worked out from two counters, so they keep the same times."""
    thinned: Tracks = {}
    for place, occupant, _, source, boot in [key for key in tracks if key[2] == READS]:
        keys = {name: key for name in COUNTERS if (key := (place, occupant, name, source, boot)) in tracks}
        if READ_MS in keys:
            samples = _samples({name: tracks[key] for name, key in keys.items()})
            times = {
                sample.time
                for sample in read_history.thinned([sample for sample in samples if sample.time >= now - KEEP])
            }
            thinned |= {key: [point for point in tracks[key] if point[0] in times] for key in keys.values()}
    return thinned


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
