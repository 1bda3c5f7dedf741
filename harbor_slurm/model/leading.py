"""The one series that stands for a run, out of all the files and formats in its progress."""

from bisect import bisect_left
from itertools import pairwise
from statistics import median

from msgspec import Struct
from msgspec.structs import replace

from harbor_slurm.model.progress import SAVES, Log, Progress, Reading, Track, uncovered

ENOUGH = 5  # readings, for a format to lead one that has more


class Cadence(Struct):
    """How often a job reports progress, which tells a hang from a pause.

    The job has been silent from `advanced` until `looked`.
    """

    advanced: float
    looked: float
    usual: float  # seconds between progress lines
    longest_pause: float
    lines: int
    wrote: float = 0  # when it last wrote anything at all
    finished: bool = False  # its bar has reached its end


def leading(progress: Progress) -> Track | None:
    """Returns the track that best stands for the run.

    Its readings are in order, count once, and are either all dated or all undated.
    """
    tracks = [track for tracks in _by_file(progress) for track in tracks if track.name != SAVES]
    if not tracks:
        return None
    most = max(len(track.readings) for track in tracks)
    full = [track for track in tracks if len(track.readings) >= min(most, max(ENOUGH, most // 200))]
    lead = min(full, key=lambda track: (track.order, -sum(step_times(track.readings) or ()), -len(track.readings)))
    return replace(lead, readings=_dated_alike(lead.readings, progress.wrote))


def saves(progress: Progress) -> list[float]:
    """Returns when the job saved checkpoints, in order. An undated one takes the last dated line's time."""
    times = set()
    for tracks in _by_file(progress):
        dated = sorted((reading.offset, reading.time) for track in tracks for reading in track.readings if reading.time)
        for save in (reading for track in tracks if track.name == SAVES for reading in track.readings):
            if time := save.time or ((at := bisect_left(dated, (save.offset,))) and dated[at - 1][1]):
                times.add(time)
    return sorted(times)


def cadence(progress: Progress) -> Cadence | None:
    """Returns the job's cadence, or None if fewer than two of its lines are dated."""
    lead = leading(progress)
    dated = [(reading.time, reading.lines) for reading in lead.readings if reading.time is not None] if lead else []
    if len(dated) < 2:
        return None
    usual = median(max(later - time, 0) / max(lines, 1) for (time, lines), (later, _) in pairwise(dated))
    advanced = max(progress.advanced or 0, dated[-1][0])
    looked, lines = max(progress.looked or 0, advanced), sum(lines for _, lines in dated)
    finished = lead is not None and lead.name.endswith(f" of {lead.readings[-1].step}")
    return Cadence(advanced, looked, usual, max(progress.longest_pause, usual), lines, progress.wrote or 0, finished)


def step_times(readings: list[Reading]) -> list[float] | None:
    """Returns the seconds of work that led up to each reading, by the job's own account."""
    times, previous = [], None
    for reading in readings:
        if reading.step is None or reading.step_seconds is None:
            return None
        times.append(
            reading.step_seconds * (reading.step - previous if previous is not None and reading.step > previous else 1)
        )
        previous = reading.step
    return times


def _by_file(progress: Progress) -> list[list[Track]]:
    files = sorted({log.file for log in progress.logs})
    return [_of_file([log for log in progress.logs if log.file == file]) for file in files]


def _of_file(logs: list[Log]) -> list[Track]:
    """Joins one file's logs. Lines read as they came are better dated, so a whole read only fills in the rest."""
    followed = sorted((log for log in logs if log.generation is not None), key=lambda log: log.generation or 0)
    generations = [log.tracks for log in followed]
    for whole in (log for log in logs if log.generation is None):
        if followed and _size(whole) >= _size(followed[-1]) and _size(whole) > followed[-1].inherited:
            rest = [replace(track, readings=uncovered(followed[-1].spans, track.readings)) for track in whole.tracks]
            generations[-1] = _concatenated([generations[-1], rest])
            for track in generations[-1]:
                track.readings.sort(key=lambda reading: reading.offset)
        else:  # it was rewritten after the last look
            generations.append(whole.tracks)
    return _concatenated(generations)


def _size(log: Log) -> int:
    return max((stop for _, stop in log.spans), default=0)


def _concatenated(groups: list[list[Track]]) -> list[Track]:
    by_name: dict[str, Track] = {}
    for track in (track for tracks in groups for track in tracks if track.readings):
        by_name.setdefault(track.name, replace(track, readings=[])).readings.extend(track.readings)
    return list(by_name.values())


def _dated_alike(readings: list[Reading], end: float | None) -> list[Reading]:
    """Dates each undated reading between its dated neighbours, if any reading is dated."""
    known = [
        (index, reading.time - reading.error, reading.time, reading.time + reading.error)
        for index, reading in enumerate(readings)
        if reading.time
    ]
    if not known:
        return [replace(reading, time=None) for reading in readings]
    earliest, last = known[0][1], max(end or 0, known[-1][2])
    known = [(-1, earliest, earliest, earliest), *known, (len(readings), last, last, last)]
    dated = list(readings)
    for (left, since, start, _), (right, _, stop, until) in pairwise(known):
        for index in range(left + 1, right):
            time = start + (stop - start) * (index - left) / (right - left)
            dated[index] = replace(readings[index], time=time, error=max(time - since, until - time, 0))
    return dated
