"""Counters over days and boots. Each node has one small record of when they moved."""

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
from harbor_slurm.store.base import Database
from harbor_slurm.store.read_history import COUNTERS, READ_MS, READS, Sample

HOUR, KEEP = 3600, 14 * 86_400
MOST_RECENT = 40  # points that are kept of the last hour
# Points older than BY_THE_HOUR are thinned to one in LATER_EVERY, once there are more than MOST_OLD of them.
BY_THE_HOUR, LATER_EVERY, MOST_OLD = 26 * HOUR, 6 * HOUR, 120
Tracks = dict[tuple[str, str, str, str, str], list[Point]]  # by location, device_id, reading, source and boot
_KEPT = {name for name, kind in READINGS.items() if kind.trend}
_decoder = msgspec.msgpack.Decoder(Tracks)


class _LastReads(NamedTuple):
    """How a mount or a drive read in its node's last bundle."""

    boot: str
    last: Sample
    level: float | None = None  # when it last changed
    changed_at: Sample | None = None  # the sample before that bundle, if it changed in it


class Trends:
    """Keeps the history of counters, which outlasts the bundles that it came from."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._last_reads: dict[str, dict[tuple[str, str], _LastReads]] = {}  # by node, location and source

    def latency_changed(self, bundle: Bundle) -> bool:
        """Whether reads have become faster or slower, so that the bundle must be learned. Call it for every bundle."""
        known, changed = self._last_reads.setdefault(bundle.node, {}), False
        for table in bundle.tables:
            if READ_MS not in table.names or not (samples := _samples(dict(table.columns(COUNTERS)))):
                continue
            key, last = (table.part, table.source), samples[-1]
            previous = known.get(key)
            if not previous or previous.boot != bundle.boot or last.time < previous.last.time:
                known[key], changed = _LastReads(sys.intern(bundle.boot), last), True
            elif (level := read_history.level(previous.last, last)) is not None:
                if len(samples) > 1 and read_history.level(*samples[-2:]) == read_history.IDLE:
                    level = read_history.IDLE  # or the idle minutes would count as more of the last level
                if previous.level is None or abs(level - previous.level) > read_history.APART:
                    known[key], changed = _LastReads(previous.boot, last, level, previous.last), True
                else:
                    known[key] = _LastReads(previous.boot, last, previous.level)
        return changed

    def learn(self, bundle: Bundle, now: float) -> None:
        """Adds a bundle's counters to its node's history. Learning a bundle twice, or late, changes nothing."""
        series = [
            Series(table.part, name, table.source, bundle.boot, column)
            for table in bundle.tables
            for name, column in table.columns(_KEPT)
        ]
        if series:
            tracks, parts = self._load(bundle.node), {part.id: part for part in bundle.parts}
            _add(tracks, parts, [*self._before_the_change(bundle), *series], whole=COUNTERS)
            since = min(counter.points[0][0] for counter in series) - 2 * HOUR  # what is older has been thinned
            now = min(bundle.made, now + HOUR)  # a clock that is far ahead must not age them all
            reads = _thin_reads(tracks, now)
            rest = {key: _thin(points, since, now) for key, points in tracks.items() if key not in reads}
            thinned = {key: points for key, points in (rest | reads).items() if points}
            self._db.execute(
                "insert into trends (node, data) values (?, ?) on conflict (node) do update set data = excluded.data",
                bundle.node,
                zlib.compress(msgspec.msgpack.encode(thinned), 1),
            )

    def _before_the_change(self, bundle: Bundle) -> list[Series]:
        """Returns the last sample from before each change of latency, whose bundle may not have been learned."""
        return [
            Series(location, name, source, previous.boot, [(previous.changed_at.time, value)])
            for (location, source), previous in self._last_reads.get(bundle.node, {}).items()
            if previous.changed_at and previous.boot == bundle.boot
            for name, value in zip(COUNTERS, previous.changed_at[1:], strict=True)
            if value is not None
        ]

    def of(self, node: str, parts: Mapping[str, Part], latest: Iterable[Series], until: float) -> list[Series]:
        """Returns the history of the counters that have moved, for the devices that are in the node now.

        `latest` adds readings that may not have been learned yet.
        """
        tracks = self._load(node)
        _add(tracks, parts, (series for series in latest if series.name in _KEPT and series.points))
        tracked = []
        for (location, device_id, name, source, boot), points in tracks.items():
            points = points[: bisect_right(points, (until, math.inf))]
            if len(points) > 1 and location in parts and parts[location].device_id == device_id:
                tracked.append(Series(location, name, source, boot, points))
        moved = {(series.part, series.name) for series in tracked if len(set(map(itemgetter(1), series.points))) > 1}
        return [series for series in tracked if (series.part, series.name) in moved]

    def _load(self, node: str) -> Tracks:
        row = self._db.query_one("select data from trends where node = ?", node)
        return _decoder.decode(zlib.decompress(row[0])) if row else {}


def _add(tracks: Tracks, parts: Mapping[str, Part], new_series: Iterable[Series], whole: Container[str] = ()) -> None:
    """Merges series into tracks. Of a counter that always moves only the ends are kept, unless it is in `whole`."""
    for series in new_series:
        if part := parts.get(series.part):
            key = (part.id, part.device_id, series.name, series.source, series.boot)
            ends_suffice = reading(series.name).busy and series.name not in whole
            points = [series.points[0], series.points[-1]] if ends_suffice else series.points
            track = tracks.setdefault(key, [])
            overlap = bisect_left(track, (min(points)[0],))
            track[overlap:] = sorted(dict(track[overlap:] + points).items())


def _samples(columns: Mapping[str, list[Point]]) -> list[Sample]:
    reads, ms, size = (dict(columns.get(name, ())) for name in COUNTERS)
    return [Sample(time, count, ms[time], size.get(time)) for time, count in reads.items() if time in ms]


def _thin_reads(tracks: Tracks, now: float) -> Tracks:
    """Thins the counters of reads. A latency is worked out from two of them, so all keep the same times."""
    thinned: Tracks = {}
    for location, device_id, _, source, boot in [key for key in tracks if key[2] == READS]:
        keys = {name: key for name in COUNTERS if (key := (location, device_id, name, source, boot)) in tracks}
        if READ_MS in keys:
            samples = _samples({name: tracks[key] for name, key in keys.items()})
            times = {
                sample.time
                for sample in read_history.thinned([sample for sample in samples if sample.time >= now - KEEP])
            }
            thinned |= {key: [point for point in tracks[key] if point[0] in times] for key in keys.values()}
    return thinned


def _thin(points: list[Point], since: float, now: float) -> list[Point]:
    """Keeps the ends of each level stretch, a point an hour where the counter moves, and both sides of every reset."""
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
    """Keeps a few points a day of a counter that keeps moving, and both sides of every reset."""
    inner = (
        point
        for before, point, after in zip(points, points[1:], points[2:], strict=False)
        if before[0] // LATER_EVERY != after[0] // LATER_EVERY or not before[1] <= point[1] <= after[1]
    )
    return [points[0], *inner, points[-1]]
