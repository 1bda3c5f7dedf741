"""How much of a disk Harbor may take. Slurm's state and MariaDB are often on the same one."""

import os
from typing import NamedTuple

KEPT_FREE = 0.1  # of the disk
LAST_SHARE, LAST_BYTES = 0.02, 16 << 20  # the smaller of these is never taken


class Disk(NamedTuple):
    size: int
    free: int  # for any user: the blocks that are reserved for root do not count

    @classmethod
    def of(cls, path: str) -> "Disk":
        info = os.statvfs(path)
        if not info.f_blocks:  # as ramfs and a tmpfs with no size answer
            return cls(1 << 60, 1 << 60)
        return cls(info.f_blocks * info.f_frsize, info.f_bavail * info.f_frsize)

    @property
    def is_roomy(self) -> bool:
        return self.free >= 2 * KEPT_FREE * self.size

    def kept_free(self, taken: int = 0) -> int:
        """Returns the bytes to leave free: a tenth of the disk, or half of what others have left if that is less.

        `taken` is what Harbor holds already.
        """
        last = min(LAST_SHARE * self.size, LAST_BYTES)
        return int(max(min(KEPT_FREE * self.size, (self.free + taken) / 2), last))

    def share(self, taken: int = 0) -> int:
        """Returns the most bytes that Harbor may hold, including the `taken` that it holds already."""
        return max(self.free + taken - self.kept_free(taken), 0)


def amount(size: float) -> str:
    return f"{size / 2**30:,.1f} GiB" if size >= 2**30 else f"{size / 2**20:,.1f} MiB"
