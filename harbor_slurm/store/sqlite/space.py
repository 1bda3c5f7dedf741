"""Keeps the store's file and its write-ahead log within their part of the disk."""

import math
import os
from contextlib import suppress
from typing import Any, Protocol

from harbor_slurm.store.errors import NoRoom
from harbor_slurm.store.sqlite.files import PAGE_BYTES, WAL
from harbor_slurm.store.sqlite.health import FileHealth
from harbor_slurm.util.errors import Unreachable
from harbor_slurm.util.free_space import Disk, amount

SMALL_FRACTION, SMALL_BYTES = 0.01, 64 << 20  # to prune a store that is below both would free nothing of use
MOST_WAL_PAGES = 8000  # between checkpoints, each of which writes the indexes' busy pages once more
FEWEST_WAL_PAGES = 32


class _File(Protocol):
    """What this needs of the database that it belongs to."""

    path: str | None
    health: FileHealth

    def query_one(self, sql: str) -> Any: ...

    def run_upkeep(self, sql: str) -> None: ...


class DiskSpace:
    """Implements `Space`."""

    def __init__(self, db: _File) -> None:
        self._db, self._folder = db, os.path.dirname(db.path or "")
        self.wal_pages = MOST_WAL_PAGES  # written between checkpoints
        if self._folder:
            self._fit_the_log(Disk.of(self._folder).kept_free())

    @property
    def wal_bytes(self) -> int:
        """The size to which the log is cut after a burst: twice what is written between checkpoints."""
        return 2 * self.wal_pages * PAGE_BYTES

    @property
    def batch_size(self) -> int:
        return self.wal_pages // 4

    def used_bytes(self) -> int:
        return (self._pragma("page_count") - self._pragma("freelist_count")) * self._pragma("page_size")

    def allocated_bytes(self) -> int:
        return self._pragma("page_count") * self._pragma("page_size")

    def limit_bytes(self) -> float:
        if not self._folder:
            return math.inf
        disk, taken = self._disk(), self._file_bytes()
        self._fit_the_log(disk.kept_free(taken))
        return max(disk.share(taken) - self.wal_bytes, min(SMALL_FRACTION * disk.size, SMALL_BYTES))

    def require(self, urgently: bool = False) -> None:
        if not self._folder:
            return
        disk = self._disk()
        if not disk.is_roomy and disk.free < disk.kept_free(self._file_bytes()) / (4 if urgently else 2):
            raise NoRoom(f"the store's disk is nearly full: {self._folder} has {amount(disk.free)} free")

    def reclaim(self) -> None:
        # After a checkpoint the log is written from its start again, which takes no new room on a full disk.
        with suppress(Unreachable):  # there it may fail, while shrinking still works
            self._checkpoint()
        if free_pages := self._pragma("freelist_count"):
            for _ in range(0, free_pages, pages := self.batch_size):
                self._db.run_upkeep(f"pragma incremental_vacuum({pages})")
            self._checkpoint()  # the file gets shorter only then

    def _checkpoint(self) -> None:
        self._db.run_upkeep("pragma wal_checkpoint(passive)")  # it waits for no reader

    def _fit_the_log(self, kept_free: int) -> None:
        """Lets the log take a quarter of the space that is kept free."""
        self.wal_pages = min(max(kept_free // 4 // (2 * PAGE_BYTES), FEWEST_WAL_PAGES), MOST_WAL_PAGES)

    def _pragma(self, name: str) -> int:
        return int(self._db.query_one(f"pragma {name}")[0])

    def _disk(self) -> Disk:
        try:
            return Disk.of(self._folder)
        except OSError as error:
            self._db.health.check()
            raise Unreachable(f"the store's disk cannot be read: {self._folder}: {error.strerror}") from None

    def _file_bytes(self) -> int:
        total = 0
        for suffix in ("", WAL):
            with suppress(OSError):
                total += os.path.getsize(f"{self._db.path}{suffix}")
        return total
