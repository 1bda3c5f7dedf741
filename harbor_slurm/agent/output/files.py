"""Finds and opens a job's output. This runs only after the process has become the job's owner for good."""

import os
import re
import stat
from collections.abc import Mapping
from itertools import islice
from typing import IO, Annotated

from msgspec import Meta, Struct

from harbor_slurm.agent.jobs import HookCall
from harbor_slurm.model.records import Time
from harbor_slurm.parsers.throughput_times import SKEW
from harbor_slurm.schedulers.slurm import output_names
from harbor_slurm.schedulers.slurm.programs import record_of, run

MOST_FILES = 8
Path = Annotated[str, Meta(max_length=4096)]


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


class LogPaths(Struct):
    """Root keeps these for the owner's next process, and opens none of the paths."""

    patterns: Annotated[list[Path], Meta(max_length=2)]
    workdir: Path
    started: Time | None
    requeued: bool
    batch_host: Path | None
    command: Path = ""
    submitted: Time = 0
    values: Annotated[dict[Path, Path], Meta(max_length=8)] = {}  # of the fields in a file's name


class ReadTask(Struct):
    """What root knows of a job whose output is to be read."""

    call: HookCall
    log_paths: LogPaths | None = None  # known if the job was followed
    files: list[LogFile] = []  # that its processes here had open
    in_charge: bool = True  # else another node reads its stdout and stderr
    interim: bool = False  # the job still runs, and `call` is its Prolog's
    may_ask: bool = False  # Slurm, for its script and its steps' command lines


def locate(job: str) -> LogPaths:
    """Only under a claim. Slurm is asked as the owner too, so a name that forges a field misleads nobody else."""
    record = record_of(job, run(["scontrol", "show", "job", str(job)], 10))
    fields = dict(re.findall(r"^ +(StdOut|StdErr|WorkDir|BatchHost|Command)=(.+)$", record, re.M))
    fields |= re.findall(r"\b(StartTime|SubmitTime|Restarts|ArrayJobId|ArrayTaskId)=([0-9]{1,10})\b", record)
    workdir = fields.get("WorkDir", "/")
    patterns = {os.path.join(workdir, fields[key]) for key in ("StdOut", "StdErr") if key in fields} - {os.devnull}
    started = int(fields["StartTime"]) if "StartTime" in fields else None
    log_paths = LogPaths(
        sorted(patterns), workdir, started, fields.get("Restarts", "0") != "0", fields.get("BatchHost")
    )
    log_paths.command, log_paths.submitted = fields.get("Command", "")[:4096], int(fields.get("SubmitTime", 0))
    log_paths.values = {"A": fields.get("ArrayJobId", str(job)), "a": fields.get("ArrayTaskId", "")}
    log_paths.values["x"] = record.partition("\n")[0].partition(" JobName=")[2][:1024]
    return log_paths


def matching(patterns: list[str], started: float | None, values: Mapping[str, str] = {}) -> list[str]:
    return [path for pattern in patterns for path in filled_in(pattern, started, values) or [pattern]][:MOST_FILES]


def open_regular(path: str) -> tuple[IO[bytes], os.stat_result]:
    if not stat.S_ISREG(os.stat(path).st_mode):  # merely opening a device can act on it
        raise OSError(0, "not a regular file")
    file = open(os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY), "rb")
    info = os.fstat(file.fileno())
    if not stat.S_ISREG(info.st_mode):
        file.close()
        raise OSError(0, "not a regular file")
    return file, info


def filled_in(pattern: str, started: float | None, values: Mapping[str, str], most: int = 5000) -> list[str]:
    """Slurm leaves some placeholders, such as a node's name, unfilled. Earlier jobs' files fit them too."""
    paths = islice(output_names.fitting(pattern, values), most)
    return sorted(path for path in paths if not (started and _is_older(path, started - SKEW)))


def _is_older(path: str, than: float) -> bool:
    try:
        return os.stat(path).st_mtime < than
    except OSError:
        return False  # opening it will tell why
