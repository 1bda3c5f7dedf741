"""Copies a job's logs before a requeue has Slurm truncate them. It works with the job's owner's rights alone."""

import glob
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from itertools import count

from msgspec import Struct

from harbor_slurm.collectors.forked import Forked, become_user
from harbor_slurm.parsers.speed.throughput_times import SKEW
from harbor_slurm.schedulers.slurm.job_logs import JobLogs, at_risk
from harbor_slurm.schedulers.slurm.runtime.output_names import as_glob
from harbor_slurm.util.disk import open_regular
from harbor_slurm.util.errors import Refused

SUFFIX = ".before-requeue"
SECONDS = 60
_MOST_BYTES = 16 << 20  # of the reply; a wide job has a log for each task


class Copies(Struct):
    """The copies that were made, and the logs of which none could be."""

    made: dict[str, str] = {}  # by the log's path
    missed: dict[str, str] = {}  # why, by the path or glob as `JobLogs` has it


def make(logs: JobLogs) -> Copies:
    """Copies each log to a new file beside it."""
    if not (wanted := [*logs.batch.values(), *logs.steps]):
        return Copies()
    if os.geteuid() not in (0, logs.uid):
        return Copies(missed=dict.fromkeys(wanted, "only root can copy another user's log"))
    copies = _as_owner(logs, lambda: _copy_all(logs))
    return copies or Copies(missed=dict.fromkeys(wanted, f"it was not copied within {SECONDS} s"))


def complete(logs: JobLogs, copies: Copies) -> None:
    """Adds what the job wrote while it was being stopped."""

    def add_the_rest() -> Copies:
        for path, copy in copies.made.items():
            with suppress(OSError), open_regular(path)[0] as log, open(copy, "r+b", opener=_not_waiting) as kept:
                log.seek(kept.seek(0, os.SEEK_END))
                shutil.copyfileobj(log, kept)
        return Copies()

    if copies.made:
        _as_owner(logs, add_the_rest)


def _not_waiting(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NONBLOCK | os.O_NOFOLLOW)


def _as_owner(logs: JobLogs, work: Callable[[], Copies]) -> Copies | None:
    """Does the work in a fork that has become the job's owner. Returns None if that fails or takes too long."""

    def become_and_work() -> Copies:
        if os.geteuid() != logs.uid:
            become_user(logs.uid, logs.gid)
        return work()

    try:
        return Forked(become_and_work, Copies, SECONDS, _MOST_BYTES, nice=0).wait()
    except OSError:
        return None


def _copy_all(logs: JobLogs) -> Copies:
    copies = Copies()
    globs = {path: glob.escape(path) if os.path.exists(path) else as_glob(path, {}) for path in logs.batch.values()}
    for name, pattern in ({step: step for step in logs.steps} | globs).items():
        try:
            paths = [path for path in glob.glob(pattern) if SUFFIX not in path and _is_of_this_run(path, logs)]
            if not paths and (name in globs or logs.steps[name]):
                copies.missed[name] = "it is not to be seen from this host"
            for path in paths:
                if path not in copies.made and os.path.isfile(path):  # Slurm truncates no pipe or device
                    copies.made[path] = _copy(path)
        except OSError as error:
            copies.missed[name] = error.strerror or str(error)
    return copies


def _is_of_this_run(path: str, logs: JobLogs) -> bool:
    return not os.path.isfile(path) or os.stat(path).st_mtime >= logs.start - SKEW


def _copy(path: str) -> str:
    log, info = open_regular(path)
    names = (path + SUFFIX + (f".{number}" if number > 1 else "") for number in count(1))
    copy = next(name for name in names if not os.path.lexists(name))
    with log:
        made = os.open(copy, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        try:
            with open(made, "wb") as kept:
                shutil.copyfileobj(log, kept)
                with suppress(OSError):  # else it stays the owner's alone
                    os.fchown(made, -1, info.st_gid)
                    os.fchmod(made, info.st_mode & 0o666)
        except OSError:  # a full disk or quota, which the next run needs too
            os.unlink(copy)
            raise
    return copy


def keep_own(job: str) -> None:
    """Copies the logs of a job that is about to requeue itself. Raises Refused if one cannot be copied."""
    for path, why in make(at_risk(job)).missed.items():
        raise Refused(f"its next run would overwrite {path}, of which no copy could be made: {why}")
