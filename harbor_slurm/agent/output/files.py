"""Describes the output that is to be read, and finds its files. The functions run only as the job's owner."""

import os
from collections.abc import Mapping
from itertools import islice

from msgspec import Struct

from harbor_slurm.parsers.speed.throughput_times import SKEW
from harbor_slurm.schedulers.runtime import JobEvent, LogPaths
from harbor_slurm.schedulers.runtime_backend import job_runtime

MOST_FILES = 8


class LogFile(Struct, array_like=True):
    """A file that the job wrote to, besides its stdout and stderr."""

    path: str
    step: str = ""
    appended: bool = False
    own_from: int = 0  # of one that is appended to: the job was seen at this offset
    written_here: bool = False  # a step's process on this node had it open
    guessed: bool = False  # as in `NamedLog`
    conditional: bool = False
    doubt: str = ""  # why its lines may not be this job's


class ReadTask(Struct):
    """What root knows of a job whose output is to be read."""

    call: JobEvent
    log_paths: LogPaths | None = None  # known if the job was followed
    files: list[LogFile] = []  # that its processes here had open
    in_charge: bool = True  # else another node reads its stdout and stderr
    interim: bool = False  # the job still runs, and `call` is its Prolog's
    may_ask: bool = False  # the scheduler, for its script and its steps' command lines


def matching(patterns: list[str], started: float | None, values: Mapping[str, str] = {}) -> list[str]:
    """Returns the first files that the patterns mean. A pattern that fits none is kept, so that it becomes a gap."""
    return [path for pattern in patterns for path in filled_in(pattern, started, values) or [pattern]][:MOST_FILES]


def filled_in(pattern: str, started: float | None, values: Mapping[str, str], most: int = 5000) -> list[str]:
    """Returns the files that fit a pattern, less those from before the job, since some fields have no known value."""
    paths = islice(job_runtime().files_fitting(pattern, values), most)
    return sorted(path for path in paths if not (started and _is_older(path, started - SKEW)))


def _is_older(path: str, than: float) -> bool:
    try:
        return os.stat(path).st_mtime < than
    except OSError:
        return False  # opening it will tell why
