"""Bundles that wait to be sent. Bounded: when it is full, routine ones go first, then the oldest."""

import glob
import os
import time
from contextlib import suppress

from harbor_slurm.config import Settings
from harbor_slurm.node.disk import write_atomically
from harbor_slurm.node.state import NodeDir

ROUTINE, JOB, FAULT, REFUSED = "routine", "job", "fault", "refused"
_DROP_ORDER = (REFUSED, ROUTINE, JOB, FAULT)
_BLOCK = 4096
_ABANDONED = 3600
_FRESH = 120  # seconds; an older file was flushed on an earlier turn, or by the kernel


def urgency(kind: str) -> int:
    return _DROP_ORDER.index(kind)


class Spool:
    def __init__(self, folder: str, max_mib: int) -> None:
        self._folder = folder
        self._max_bytes = max_mib << 20
        self.heartbeat = f"{folder}/heartbeat"  # with no server, the latest one waits here

    @classmethod
    def of(cls, settings: Settings) -> "Spool":
        return cls(NodeDir(settings.state_dir).spool, settings.spool_mib)

    def keeps(self, data: bytes, kind: str) -> bool:
        """False on a full disk."""
        try:
            self.put(data, kind)
        except OSError:
            return False
        return True

    def put(self, data: bytes, kind: str) -> None:
        write_atomically(f"{self._folder}/{time.time_ns():020d}-{os.getpid()}.{kind}", data)

    def waiting(self) -> list[str]:
        """Faults first, since the node may be about to die; otherwise oldest first."""
        paths = [path for path in self._all() if not path.endswith(REFUSED)]
        return sorted(paths, key=lambda path: not path.endswith(FAULT))

    def set_aside(self, path: str) -> None:
        """Keeps a bundle that can never be accepted, for a person to look at."""
        with suppress(OSError):
            os.replace(path, f"{path}.{REFUSED}")

    def flush(self) -> None:
        """What stays here must survive a power cut."""
        for path in (*self.waiting(), self._folder):
            with suppress(OSError):
                if abs(time.time() - os.stat(path).st_mtime) < _FRESH:
                    descriptor = os.open(path, os.O_RDONLY)
                    try:
                        os.fsync(descriptor)
                    finally:
                        os.close(descriptor)

    def trim(self) -> int:
        """Returns how many bundles were dropped."""
        self._sweep()
        sizes = {}
        for path in self._all():
            with suppress(OSError):
                sizes[path] = -(-os.stat(path).st_size // _BLOCK) * _BLOCK
        excess, dropped = sum(sizes.values()) - self._max_bytes, 0
        for path in sorted(sizes, key=lambda path: urgency(path.rpartition(".")[2])):
            if excess <= 0:
                break
            with suppress(OSError):
                os.unlink(path)
            excess, dropped = excess - sizes[path], dropped + 1
        return dropped

    def _sweep(self) -> None:
        """What a writer left when it was killed."""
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
