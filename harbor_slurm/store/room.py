"""The store's share of its disk."""

import os
from contextlib import suppress

from harbor_slurm.store.database import LOG, Database
from harbor_slurm.util.errors import Unreachable
from harbor_slurm.util.free_space import Disk, amount

SMALL_SHARE, SMALL_BYTES = 0.01, 64 << 20  # to prune a store that is below both would free nothing of use


class NoRoom(Unreachable):
    """Nodes keep what is refused."""


class Room:
    def __init__(self, db: Database) -> None:
        self._db, self._folder = db, db.path and os.path.dirname(db.path)

    def limit(self) -> float:
        """The most that the store's pages may take. Its log is fitted to the disk as well."""
        if not self._folder:
            return float("inf")
        disk, taken = self._disk(), self._taken()
        log = self._db.limit_the_log(disk.kept_free(taken) // 4)
        return max(disk.share(taken) - log, min(SMALL_SHARE * disk.size, SMALL_BYTES))

    def require(self, urgently: bool = False) -> None:
        """For when pruning cannot keep up, or has nothing left to drop. The sign of a fault is taken for longer."""
        if not self._folder:
            return
        disk = self._disk()
        if not disk.is_roomy and disk.free < disk.kept_free(self._taken()) / (4 if urgently else 2):
            raise NoRoom(f"the store's disk is nearly full: {self._folder} has {amount(disk.free)} free")

    def _disk(self) -> Disk:
        try:
            return Disk.of(self._folder or "")
        except OSError as error:
            self._db.check()
            raise Unreachable(f"the store's disk cannot be read: {self._folder}: {error.strerror}") from None

    def _taken(self) -> int:
        total = 0
        for suffix in ("", LOG):
            with suppress(OSError):
                total += os.path.getsize(f"{self._db.path}{suffix}")
        return total
