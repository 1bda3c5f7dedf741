"""A run's progress, as its own output tells it. The job writes all of it, so every field is bounded.

A reading is identified by its offset in its file, and a log says which bytes it covers. So increments can be merged
in any order and any number of times.
"""

from bisect import bisect_right
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from harbor_slurm.model.records import Time
from harbor_slurm.model.thinning import thinned_out

MOST_READINGS, THINNED_READINGS = 3000, 2000
MOST_TRACKS, MOST_LOGS, MOST_SPANS = 6, 8, 200
SAVES = "checkpoints"  # the track that has a reading for each one saved, and tells no speed
LEAST_RATE, MOST_RATE, MOST_COUNT = 1e-9, 1e15, 2**53
Count = Annotated[int, Meta(ge=0, le=MOST_COUNT)]
Rate = Annotated[float, Meta(ge=LEAST_RATE, le=MOST_RATE)]
Seconds = Annotated[float, Meta(ge=0, le=1e11)]
Unit = Annotated[str, Meta(pattern=r"^[A-Za-z][A-Za-z0-9 /_.-]{0,31}\Z")]
Name = Annotated[str, Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9 /_.-]{0,79}\Z")]
Span = tuple[Count, Count]


class Reading(Struct, array_like=True, omit_defaults=True, gc=False):
    """One progress line. It is stored as an array, so the order of its fields is fixed."""

    offset: Count  # of its line
    rate: Rate  # more is better
    time: Time | None = None
    error: Seconds = 0  # of the time, either way
    step: Count | None = None
    step_seconds: Seconds | None = None
    batch: Count | None = None
    length: Count | None = None  # of a sequence
    lines: Count = 1  # itself, and those after it that were thinned out
    paused: bool = False  # the job saved or evaluated just before it
    restarted: bool = False

    @property
    def shape(self) -> tuple[int | None, int | None]:
        """The batch size and the sequence length. Rates of different shapes cannot be compared."""
        return self.batch, self.length


class Track(Struct):
    """The readings in one format. Progress bars of different lengths are different tracks."""

    name: Name
    order: Count  # of its format; the lowest leads
    unit: Unit
    readings: Annotated[list[Reading], Meta(max_length=MOST_READINGS)]


class Log(Struct, omit_defaults=True):
    """The readings from some spans of one file."""

    file: Count  # a checksum of its path
    generation: Count | None = None  # rises when a followed file is truncated or replaced; None: read at one go
    spans: Annotated[list[Span], Meta(max_length=MOST_SPANS)] = []  # the bytes that this covers
    tracks: Annotated[list[Track], Meta(max_length=MOST_TRACKS)] = []
    inherited: Count = 0  # bytes that were there before the job


class Progress(Struct, omit_defaults=True):
    """The progress of one attempt, or an increment of it."""

    logs: Annotated[list[Log], Meta(max_length=MOST_LOGS)] = []
    looked: Time | None = None  # when the output was last read; silence is known only up to here
    wrote: Time | None = None  # when anything was last written
    advanced: Time | None = None  # when progress was last made, also in an evaluation
    longest_pause: Seconds = 0  # between two signs of progress
    sockets: bool = False  # NCCL said that it uses TCP sockets


def merge(*parts: Progress) -> Progress:
    """Merges increments of one attempt's progress, and changes none of them."""
    logs: dict[tuple[int, int], Log] = {}
    for log in (log for part in parts for log in part.logs):
        key = (-1 if log.generation is None else log.generation, log.file)
        logs[key] = _merge_logs(logs[key], log) if key in logs else log
    by_worth = sorted(logs, key=lambda key: (bool(logs[key].tracks), key[0] < 0, key))
    return Progress(
        [logs[key] for key in sorted(by_worth[-MOST_LOGS:])],
        max((part.looked for part in parts if part.looked), default=None),
        max((part.wrote for part in parts if part.wrote), default=None),
        max((part.advanced for part in parts if part.advanced), default=None),
        max((part.longest_pause for part in parts), default=0),
        any(part.sockets for part in parts),
    )


def uncovered(spans: list[Span], readings: list[Reading]) -> list[Reading]:
    """Returns the readings that lie in none of the spans."""
    joined = _joined(spans)
    edges = [edge for span in joined for edge in span]
    return [reading for reading in readings if bisect_right(edges, reading.offset) % 2 == 0]


def bounded(tracks: list[Track]) -> list[Track]:
    """Returns the fullest tracks, each thinned if it has too many readings."""
    fullest = sorted(
        tracks, key=lambda track: (track.name != SAVES, -sum(reading.lines for reading in track.readings), track.name)
    )
    kept = sorted((track for track in fullest[:MOST_TRACKS] if track.readings), key=lambda track: track.name)
    return [replace(track, readings=_thin(track.readings)) for track in kept]


def _merge_logs(known: Log, new: Log) -> Log:
    tracks = {track.name: track for track in known.tracks}
    for track in new.tracks:
        earlier = tracks[track.name].readings if track.name in tracks else []
        if fresh := uncovered(known.spans, track.readings):
            by_offset = {reading.offset: reading for reading in fresh + earlier}
            tracks[track.name] = replace(track, readings=[by_offset[offset] for offset in sorted(by_offset)])
    spans = _joined(known.spans + new.spans)
    if len(spans) > MOST_SPANS:  # the oldest holes are given up
        spans = [(spans[0][0], spans[-MOST_SPANS][1]), *spans[1 - MOST_SPANS :]]
    return Log(known.file, known.generation, spans, bounded([*tracks.values()]), max(known.inherited, new.inherited))


def _joined(spans: list[Span]) -> list[Span]:
    joined: list[Span] = []
    for start, stop in sorted(span for span in spans if span[0] < span[1]):
        if joined and start <= joined[-1][1]:
            joined[-1] = (joined[-1][0], max(joined[-1][1], stop))
        else:
            joined.append((start, stop))
    return joined


def _thin(readings: list[Reading]) -> list[Reading]:
    if len(readings) <= MOST_READINGS:
        return readings
    breaks = [i for i, reading in enumerate(readings) if reading.restarted or reading.shape != readings[i - 1].shape]
    kept = thinned_out(
        [reading.rate for reading in readings], [reading.lines for reading in readings], breaks, THINNED_READINGS
    )
    return [replace(readings[index], lines=min(lines, MOST_COUNT)) for index, lines in kept]
