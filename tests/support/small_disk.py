"""A real file system of a few megabytes, which only this test's process and its children can see."""

import ctypes
import os
import subprocess
from contextlib import contextmanager, suppress

import pytest

CLONE_NEWNS = 0x20000


@contextmanager
def small_disk(folder, mib):
    if os.geteuid() or ctypes.CDLL(None).unshare(CLONE_NEWNS):
        pytest.skip("a file system of its own needs root, and namespaces")
    subprocess.run(["mount", "--make-rslave", "/"], check=True)
    folder.mkdir(exist_ok=True)
    subprocess.run(["mount", "-n", "-t", "tmpfs", "-o", f"mode=755,size={mib}m", "tmpfs", folder], check=True)
    try:
        yield folder
    finally:
        subprocess.run(["umount", "-nl", folder], check=True)


def free(folder):
    info = os.statvfs(folder)
    return info.f_bavail * info.f_frsize


def fill(folder, leaving=0):
    """As another program would."""
    with open(folder / "filler", "ab", buffering=0) as file, suppress(OSError):
        file.write(bytes(max(free(folder) - leaving, 0)))
