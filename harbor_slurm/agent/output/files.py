"""Finds and opens a job's output. This runs only after the process has become the job's owner for good."""

import os
from collections.abc import Mapping
from itertools import islice

from msgspec import Struct

from harbor_slurm.parsers.throughput_times import SKEW
from harbor_slurm.schedulers.runtime import JobEvent, LogPaths
from harbor_slurm.schedulers.runtime_backend import job_runtime

MOST_FILES = 8
Places = LogPaths  # TRANSITIONAL


class LogFile(Struct, array_like=True):
    """A file that the job wrote to, besides its stdout and stderr."""

    path: str
    step: str = ""
    appended: bool = False
    own_from: int = 0  # of one that is appended to: the job was seen at this offset
    written_here: bool = False
    guessed: bool = False
    conditional: bool = False
    doubt: str = ""


class ReadTask(Struct):
    """What root knows of a job whose output is to be read."""

    call: JobEvent
    log_paths: LogPaths | None = None  # known if the job was followed
    files: list[LogFile] = []  # that its processes here had open
    in_charge: bool = True  # else another node reads its stdout and stderr
    interim: bool = False  # the job still runs, and `call` is its Prolog's
    may_ask: bool = False  # Slurm, for its script and its steps' command lines


def matching(patterns: list[str], started: float | None, values: Mapping[str, str] = {}) -> list[str]:
    return [path for pattern in patterns for path in filled_in(pattern, started, values) or [pattern]][:MOST_FILES]


def filled_in(pattern: str, started: float | None, values: Mapping[str, str], most: int = 5000) -> list[str]:
    """Slurm leaves some placeholders, such as a node's name, unfilled. Earlier jobs' files fit them too."""
    paths = islice(job_runtime().files_fitting(pattern, values), most)
    return sorted(path for path in paths if not (started and _is_older(path, started - SKEW)))


def _is_older(path: str, than: float) -> bool:
    try:
        return os.stat(path).st_mtime < than
    except OSError:
        return False  # opening it will tell why
