"""Keeps the bundles that wait to be sent. When it is full, routine ones are dropped first, and then the oldest."""

import errno
import glob
import os
import time
from contextlib import suppress

from harbor_slurm.agent.state import NodeDir
from harbor_slurm.config import Settings
from harbor_slurm.util.disk import write_atomically
from harbor_slurm.util.free_space import Disk

ROUTINE, JOB, FAULT, REFUSED = "routine", "job", "fault", "refused"
_DROP_ORDER = (REFUSED, ROUTINE, JOB, FAULT)
_BLOCK = 4096
_ABANDONED = 3600  # seconds after which a half-written file is deleted
_FRESH = 120  # seconds; an older file was synced earlier, by Harbor or by the kernel


def urgency(kind: str) -> int:
    """Returns a number that is higher for the kinds of bundle that are dropped later."""
    return _DROP_ORDER.index(kind)


class Spool:
    """A folder with one file for each bundle, whose name ends in its kind."""

    def __init__(self, folder: str, max_mib: int) -> None:
        self._folder = folder
        self._max_bytes = max_mib << 20
        self.heartbeat = f"{folder}/heartbeat"  # with no server, the latest one waits here

    @classmethod
    def of(cls, settings: Settings) -> "Spool":
        return cls(NodeDir(settings.state_dir).spool, settings.spool_mib)

    def keeps(self, data: bytes, kind: str) -> bool:
        """Spools a bundle, and returns whether that worked. It does not on a disk that is full, or nearly."""
        try:
            self.put(data, kind)
        except OSError:
            return False
        return True

    def put(self, data: bytes, kind: str) -> None:
        self._make_room(_in_blocks(len(data)), kind)
        write_atomically(f"{self._folder}/{time.time_ns():020d}-{os.getpid()}.{kind}", data)

    def _make_room(self, size: int, kind: str) -> None:
        """Drops less urgent bundles to stay within Harbor's part of the disk. Raises OSError if that is not enough."""
        disk = Disk.of(self._folder)
        if disk.is_roomy and size <= disk.share():
            return
        sizes = self._sizes()
        taken = sum(sizes.values())
        excess = taken + size - disk.share(taken)
        lesser = {path: size for path, size in sizes.items() if _urgency_of(path) < urgency(kind)}
        if excess > sum(lesser.values()):
            raise OSError(errno.ENOSPC, "the disk is nearly full", self._folder)
        _drop(lesser, excess)

    def waiting(self) -> list[str]:
        """Returns the paths to send: faults first, since the node may be about to die, and otherwise oldest first."""
        paths = [path for path in self._all() if not path.endswith(REFUSED)]
        return sorted(paths, key=lambda path: not path.endswith(FAULT))

    def set_aside(self, path: str) -> None:
        """Keeps a bundle that can never be accepted, for a person to look at."""
        with suppress(OSError):
            os.replace(path, f"{path}.{REFUSED}")

    def sync(self) -> None:
        """Writes the new bundles through to the disk, so that they survive a power cut."""
        for path in (*self.waiting(), self._folder):
            with suppress(OSError):
                if abs(time.time() - os.stat(path).st_mtime) < _FRESH:
                    descriptor = os.open(path, os.O_RDONLY)
                    try:
                        os.fsync(descriptor)
                    finally:
                        os.close(descriptor)

    def trim(self) -> int:
        """Drops bundles until the spool is within its limit, and returns how many."""
        self._sweep()
        sizes = self._sizes()
        return _drop(sizes, sum(sizes.values()) - self._max_bytes)

    def _sizes(self) -> dict[str, int]:
        sizes = {}
        for path in self._all():
            with suppress(OSError):
                sizes[path] = _in_blocks(os.stat(path).st_size)
        return sizes

    def _sweep(self) -> None:
        """Deletes what a writer left when it was killed."""
        for path in glob.glob(f"{glob.escape(self._folder)}/.*"):
            with suppress(OSError):
                if abs(time.time() - os.stat(path).st_mtime) > _ABANDONED:
                    os.unlink(path)

    def _all(self) -> list[str]:
        try:
            names = sorted(os.listdir(self._folder))
        except OSError:
            return []
        return [f"{self._folder}/{n}" for n in names if n[0] != "." and n.rpartition(".")[2] in _DROP_ORDER]


def _in_blocks(size: int) -> int:
    return -(-size // _BLOCK) * _BLOCK


def _urgency_of(path: str) -> int:
    return urgency(path.rpartition(".")[2])


def _drop(sizes: dict[str, int], excess: int) -> int:
    dropped = 0
    for path in sorted(sizes, key=_urgency_of):
        if excess <= 0:
            break
        with suppress(OSError):
            os.unlink(path)
        excess, dropped = excess - sizes[path], dropped + 1
    return dropped
