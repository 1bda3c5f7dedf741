"""Puts true times on the readings of a job's output, from their own stamps or from when they arrived."""

from itertools import pairwise

from msgspec.structs import replace

from harbor_slurm.model.digest import Stamp
from harbor_slurm.model.progress import Reading, Track
from harbor_slurm.parsers.speed.throughput_lines import ThroughputLines
from harbor_slurm.parsers.text import stamps

SKEW = 60  # seconds by which another node's clock may differ
ZONE_STEP, FURTHEST_ZONE = 900, 14 * 3600
_YEARLESS_UNTIL = 978_307_200  # the end of the year in which dates without one are put


def with_years(tracks: list[Track], near: float) -> list[Track]:
    """Puts the dates that have no year in the year nearest to `near`."""
    return [replace(track, readings=[_with_year(reading, near) for reading in track.readings]) for track in tracks]


def of_attempt(read: ThroughputLines, started: float, written: float, utc_offset: int) -> list[Track]:
    """Returns the readings of one attempt, in UTC.

    What an earlier attempt left in the file is left out, and a stamp that fits no time zone is dropped.
    """
    earlier = max((offset for offset, time in read.endings if time - utc_offset < started), default=-1)
    tracks = []
    for track in with_years(read.tracks(), written):
        readings = [reading for reading in track.readings if reading.offset > earlier]
        last = next((reading.time for reading in reversed(readings) if reading.time), None)
        zone = _zone(last, started, written, utc_offset) if last else None
        for reading in readings:
            reading.time = None if reading.time is None or zone is None else max(reading.time - zone, 0)
        if readings := [reading for reading in readings if reading.time is None or reading.time >= started - SKEW]:
            tracks.append(replace(track, readings=readings))
    return tracks


def date_by_arrival(tracks: list[Track], since: float, until: float) -> None:
    """Dates the undated readings as if they had come evenly, the last of them at `until`."""
    for track in tracks:
        for number, reading in enumerate(track.readings, 1):
            if reading.time is None:
                time = since + (until - since) * number / len(track.readings)
                reading.time, reading.error = round(time, 2), round(max(time - since, until - time), 2)


def longest_pause(tracks: list[Track]) -> float:
    """Returns the longest time between two readings. Where lines were sampled, it is an upper bound."""
    times = sorted(reading.time for track in tracks for reading in track.readings if reading.time)
    return max((later - time for time, later in pairwise(times)), default=0)


def _with_year(reading: Reading, near: float) -> Reading:
    if reading.time is None or reading.time >= _YEARLESS_UNTIL:
        return reading
    return replace(reading, time=stamps.resolve(Stamp(reading.time, "yearless"), near))


def _zone(last: float, started: float, written: float, utc_offset: int) -> int | None:
    """Works out a log's offset from UTC. A job may keep the node's time, UTC as containers do, or its owner's."""
    fitting = [zone for zone in (utc_offset, 0) if started - SKEW <= last - zone <= written + SKEW]
    nearest = round((last - written) / ZONE_STEP) * ZONE_STEP
    if fitting:
        return min(fitting)
    return nearest if abs(nearest) <= FURTHEST_ZONE and abs(last - nearest - written) <= SKEW else None
