"""Finds out why the scheduler could not create a job's output file.

This runs as the job's owner, and creates nothing.
"""

import os
from contextlib import suppress

from harbor_slurm.model.digest import Unwritable


def why(path: str, workdir: str) -> Unwritable | None:
    """Returns what keeps the owner from writing to this path, or None if nothing does."""
    with suppress(OSError):
        if trouble := _trouble(path, workdir):
            return Unwritable(path[-500:], trouble[0][:600], trouble[1])
    return None


def _trouble(path: str, workdir: str) -> tuple[str, bool] | None:
    """Returns the reason, and whether the job's own choice of path is at fault.

    It is not where the folder is missing, or empty and closed, as that may be a mount that is gone.
    """
    if os.path.isdir(path):
        return "it is a folder", True
    nearest = path
    while not os.path.lexists(nearest):
        nearest = os.path.dirname(nearest)
    system, is_open = os.statvfs(nearest), os.access(nearest, os.W_OK)
    if system.f_flag & os.ST_RDONLY:
        return "its file system is read-only", False
    if system.f_blocks and not system.f_bavail:
        return "its file system is full", False
    is_mounted = is_open or nearest.startswith(f"{workdir}/") or not _is_an_empty_folder(nearest)
    own = is_mounted and system.f_blocks > 0 and os.path.isdir(workdir)  # an automounter's folder has no blocks
    if nearest != path and not os.path.isdir(nearest):
        return f"{nearest} is not a folder", own
    if nearest not in (path, os.path.dirname(path)) and os.access(nearest, os.X_OK):
        return f"the folder {os.path.dirname(path)} does not exist", own
    return None if is_open else (f"the job's owner may not write to {nearest}", own)


def _is_an_empty_folder(path: str) -> bool:
    with suppress(OSError), os.scandir(path) as entries:
        return not any(entries)
    return False
