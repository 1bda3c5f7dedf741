"""Measures a job's output files before it begins, since a job that appends to them inherits what they hold."""

import errno
import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from itertools import islice

from harbor_slurm.agent.output.owner import become_owner
from harbor_slurm.collectors.forked import Forked
from harbor_slurm.schedulers.runtime import JobEvent, Size, Sizes
from harbor_slurm.schedulers.runtime_backend import job_runtime
from harbor_slurm.util.disk import open_regular

LONGEST_WAIT = 2.0  # seconds for which the Prolog may wait
_NO_SUCH_FILE = (errno.ENOENT, errno.ENOTDIR, 0)  # 0: it is a folder, a pipe or a device
MOST_FILES = 32
CHECKED = 256  # bytes before an offset, by which a rewritten file is known
_last: Forked[Sizes] | None = None


def note(call: JobEvent, seconds: float, waiting: Callable[[], None] = lambda: None) -> None:
    """Adds the sizes to a job's start, and blocks for at most `seconds`. It calls `waiting` first if it may block.

    Most jobs cost nothing, since their files bear their ids and cannot exist yet.
    """
    global _last
    if call.hook != "prolog" or call.uid is None or not call.workdir or call.hosts()[:1] not in ([], [call.node]):
        return
    patterns = job_runtime().logs_that_may_exist(call)

    def as_owner() -> Sizes:
        become_owner(call)
        return measure(call.workdir, patterns, call.job)

    if not patterns:
        call.sizes = Sizes()
    elif not (_last and _last.timed_out and not _last.gone()):  # a hung file system gets one process, and one job
        waiting()
        with suppress(OSError):
            _last = Forked(as_owner, Sizes, seconds, nice=0)
            call.sizes = _last.wait()


def measure(workdir: str, patterns: list[str], job: str) -> Sizes:
    """Returns the size of each file that fits. Where a file system fails, a file that is not listed may still exist."""
    sizes = Sizes()
    for pattern in (os.path.join(workdir, pattern) for pattern in patterns):
        paths = list(islice(job_runtime().files_fitting(pattern, {"j": job, "J": job}), MOST_FILES + 1))
        sizes.whole &= len(paths) <= MOST_FILES
        for path in paths or [os.path.dirname(pattern)]:  # a search hides its folder's errors
            try:
                file, info = open_regular(path)
                with file:
                    size = Size(info.st_size, str(info.st_mtime_ns), check(file.fileno(), info.st_size))
                    sizes.by_inode[str(info.st_ino)] = size
            except OSError as error:
                sizes.whole &= error.errno in _NO_SUCH_FILE
    return sizes


def inherited(sizes: Sizes | None, descriptor: int, info: os.stat_result) -> int | None:
    """Returns how many of this file's bytes were there before the job, or None if that is not known."""
    before = sizes and sizes.by_inode.get(str(info.st_ino))
    if not before:
        return 0 if sizes and sizes.whole else None
    if info.st_size == before.bytes:  # a job that is run again may write just the same afresh
        return before.bytes if str(info.st_mtime_ns) == before.written else 0
    return before.bytes if info.st_size > before.bytes and check(descriptor, before.bytes) == before.check else 0


def check(descriptor: int, offset: int) -> int:
    """Returns a checksum of the bytes just before an offset."""
    return zlib.crc32(os.pread(descriptor, min(offset, CHECKED), max(offset - CHECKED, 0)))
