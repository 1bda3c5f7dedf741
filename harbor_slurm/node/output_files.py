"""Finds and opens a job's output. This runs only after the process has become the job's owner for good."""

import glob
import os
import re
import stat
from typing import IO, Annotated

from msgspec import Meta, Struct

from harbor_slurm.evidence.records import Time
from harbor_slurm.readers.throughput_times import SKEW
from harbor_slurm.slurm.programs import record_of, run

MOST_FILES = 8
Path = Annotated[str, Meta(max_length=4096)]


class Places(Struct):
    """Root keeps these for the owner's next process, and opens none of the paths."""

    patterns: Annotated[list[Path], Meta(max_length=2)]
    workdir: Path
    started: Time | None
    requeued: bool
    batch_host: Path | None


def locate(job: int) -> Places:
    """Only under a claim. Slurm is asked as the owner too, so a name that forges a field misleads nobody else."""
    record = record_of(job, run(["scontrol", "show", "job", str(job)], 10))
    fields = dict(re.findall(r"^ +(StdOut|StdErr|WorkDir|BatchHost)=(.+)$", record, re.M))
    workdir = fields.get("WorkDir", "/")
    patterns = {os.path.join(workdir, fields[key]) for key in ("StdOut", "StdErr") if key in fields} - {os.devnull}
    started = re.search(r"^ +StartTime=([0-9]{1,10})\b", record, re.M)
    requeued = bool(re.search(r" Restarts=[1-9]", record))
    return Places(sorted(patterns), workdir, int(started[1]) if started else None, requeued, fields.get("BatchHost"))


def matching(patterns: list[str], started: float | None) -> list[str]:
    return [path for pattern in patterns for path in _filled_in(pattern, started)][:MOST_FILES]


def open_regular(path: str) -> tuple[IO[bytes], os.stat_result]:
    if not stat.S_ISREG(os.stat(path).st_mode):  # merely opening a device can act on it
        raise OSError(0, "not a regular file")
    file = open(os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY), "rb")
    info = os.fstat(file.fileno())
    if not stat.S_ISREG(info.st_mode):
        file.close()
        raise OSError(0, "not a regular file")
    return file, info


def _filled_in(pattern: str, started: float | None) -> list[str]:
    """Slurm leaves some placeholders, such as a node's name, unfilled. Earlier jobs' files fit them too."""
    if "%" not in pattern or os.path.lexists(pattern):
        return [pattern]
    paths = glob.glob(re.sub(r"%\d*[A-Za-z]", "*", glob.escape(pattern)))
    return sorted(path for path in paths if not (started and _is_older(path, started - SKEW))) or [pattern]


def _is_older(path: str, than: float) -> bool:
    try:
        return os.stat(path).st_mtime < than
    except OSError:
        return False  # opening it will tell why
