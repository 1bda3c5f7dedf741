"""Reads a job's progress from its output, whole or since the last read. This runs only as the job's owner."""

import os
import time
from contextlib import suppress
from typing import Annotated

from msgspec import Meta, Struct, field

from harbor_slurm.agent.output import files
from harbor_slurm.agent.output import sizes as output_sizes
from harbor_slurm.model.digest import file_key
from harbor_slurm.model.progress import Count, Log, Progress, merge
from harbor_slurm.model.records import Time
from harbor_slurm.parsers.speed import throughput_times
from harbor_slurm.parsers.speed.throughput import Budget, Throughput
from harbor_slurm.parsers.speed.throughput_formats import Formats
from harbor_slurm.parsers.speed.throughput_lines import Memory
from harbor_slurm.parsers.speed.throughput_times import SKEW
from harbor_slurm.schedulers.runtime import Path, Sizes
from harbor_slurm.schedulers.runtime_backend import job_runtime
from harbor_slurm.util.disk import open_regular

LEAST_LINES, MOST_LINES = 25, 300  # parsed at one read: one for each second since the last
SEARCHED = 1 << 20  # bytes that are searched at one read
PROMPT = 10  # seconds after the Prolog, within which a job has done no work worth keeping
LAST_WORDS = 64 << 10  # bytes at a file's end that are searched for a failed step
MOST_FOLLOWED = 4  # names


class _Position(Struct, omit_defaults=True):
    """How far one file has been read. Its `generation` rises each time that the file is rewritten or replaced."""

    generation: Count = 0
    inode: Annotated[str, Meta(max_length=24)] = ""
    offset: Count = 0
    check: Count = 0
    size: Count = 0
    memory: Memory | None = None


class Cursor(Struct, omit_defaults=True):
    """How far a job's output has been followed. Root keeps it between reads, and opens none of its paths."""

    patterns: Annotated[list[Path], Meta(max_length=MOST_FOLLOWED)]
    requeued: bool = False
    positions: Annotated[dict[Count, _Position], Meta(max_length=files.MOST_FILES)] = field(
        default_factory=dict, name="places"
    )
    looked: Time | None = None
    advanced: Time | None = None
    failures: Count = 0  # reads that found a report of a failed step


def whole(path: str, started: float | None, formats: Formats, start: int = 0, followed: bool = False) -> Progress:
    """Returns the progress in one file from byte `start` on, after the job has ended."""
    file, info = open_regular(path)
    now = time.time()
    written = max(min(info.st_mtime, now), 0)
    with file:
        if started and written < started - SKEW:
            return Progress(looked=now)
        throughput = Throughput(formats, start, info.st_size)
        throughput.read_file(file.fileno(), to_the_end=True)
    tracks = throughput_times.of_attempt(throughput.lines, started or 0, written, time.localtime().tm_gmtoff)
    return Progress(
        [Log(file_key(path), None, [(0, info.st_size)], tracks)] if tracks else [],
        now,
        None if followed and throughput.lines.endings else written,  # the scheduler's last line is no sign of work
        max((reading.time for track in tracks for reading in track.readings if reading.time), default=None),
        throughput_times.longest_pause(tracks),
        throughput.lines.sockets,
    )


def since_last_read(
    cursor: Cursor, started: float, now: float, formats: Formats, sizes: Sizes | None = None
) -> Progress:
    """Returns the progress in the new lines, and moves the cursor on. An unreadable file is tried again next time."""
    paths, parts = files.matching(cursor.patterns, started), []
    for path in paths:
        with suppress(OSError):
            parts.append(_follow(path, cursor, started, now, formats, sizes))
    progress = merge(*parts)
    if progress.advanced:
        # Buffered output comes in bursts, and the silence between them must not pass for a hang.
        progress.longest_pause = max(progress.advanced - (cursor.advanced or progress.advanced), 0)
        cursor.advanced = progress.advanced
    cursor.looked = now
    cursor.positions = {key: cursor.positions[key] for key in map(file_key, paths) if key in cursor.positions}
    return progress


def _follow(path: str, cursor: Cursor, started: float, now: float, formats: Formats, sizes: Sizes | None) -> Progress:
    file, info = open_regular(path)
    with file:
        descriptor, key, inode, inherited = file.fileno(), file_key(path), str(info.st_ino), 0
        position = cursor.positions.get(key) or _Position(inode=inode)
        if position.inode != inode or position.check != output_sizes.check(descriptor, position.offset):
            position = _Position(position.generation + 1, inode)
        if key not in cursor.positions and (known := output_sizes.inherited(sizes, descriptor, info)) is not None:
            inherited = known
        elif cursor.looked is None and now - started < PROMPT and (cursor.requeued or info.st_mtime < started):
            inherited = info.st_size
        since = min(cursor.looked or started, now)
        budget = Budget(int(min(max(now - since, LEAST_LINES), MOST_LINES)), SEARCHED)
        throughput = Throughput(formats, position.offset or inherited, info.st_size, budget, position.memory)
        throughput.read_file(descriptor, to_the_end=False)
        check = output_sizes.check(descriptor, throughput.fed)
        new = max(position.size, inherited, info.st_size - LAST_WORDS)
        cursor.failures += job_runtime().failed_step_text in os.pread(descriptor, LAST_WORDS, new)
    cursor.positions[key] = _Position(
        position.generation, inode, throughput.fed, check, info.st_size, throughput.lines.memory
    )
    written = info.st_mtime if since < info.st_mtime <= now else now  # a file server has a clock of its own
    tracks = throughput_times.of_attempt(throughput.lines, started, written, time.localtime().tm_gmtoff)
    throughput_times.date_by_arrival(tracks, since, written)
    log = Log(key, position.generation, [(position.offset, throughput.fed)], tracks, inherited)
    return Progress(
        [log] if throughput.fed > position.offset else [],
        now,
        written if info.st_size not in (position.size, inherited) and not throughput.lines.endings else None,
        written if throughput.lines.advanced else None,
        sockets=throughput.lines.sockets,
    )
