"""Reads and writes small files safely, takes locks, and parses the table of mounts."""

import fcntl
import os
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, NamedTuple, TypeVar

import msgspec

T = TypeVar("T")


def write_atomically(path: str, data: bytes, mode: int = 0o600) -> None:
    """Writes a file whole or not at all."""
    folder, name = os.path.split(path)
    temporary = os.path.join(folder, f".{name}.{os.getpid()}")
    try:
        with open(os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NOFOLLOW, mode), "wb") as file:
            os.fchmod(file.fileno(), mode)
            file.write(data)
        os.replace(temporary, path)
    except OSError:
        with suppress(OSError):
            os.unlink(temporary)
        raise


def remember(path: str, value: object, mode: int = 0o600) -> bool:
    """Saves a value as JSON, and returns whether that worked. A full disk must not stop the recording."""
    try:
        write_atomically(path, msgspec.json.encode(value), mode)
    except OSError:
        return False
    return True


def recall(path: str, shape: type[T]) -> T | None:
    """Returns what `remember` saved, or None if it is missing or damaged."""
    try:
        with open(path, "rb") as file:
            return msgspec.json.decode(file.read(), type=shape)
    except (OSError, msgspec.DecodeError, UnicodeError):
        return None


def lock(path: str, wait: bool = False) -> int | None:
    """Returns a descriptor that holds the lock until it is closed, or None if another process has it."""
    fd = os.open(path, os.O_CREAT | os.O_RDWR, 0o600)
    try:
        fcntl.flock(fd, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
    except BlockingIOError:
        os.close(fd)
        return None
    return fd


def open_regular(path: str) -> tuple[IO[bytes], os.stat_result]:
    """Opens a file for reading, with its status. Raises OSError for a pipe or a device, without blocking on it."""
    if not stat.S_ISREG(os.stat(path).st_mode):  # merely opening a device can act on it
        raise OSError(0, "not a regular file")
    file = open(os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY), "rb")
    info = os.fstat(file.fileno())
    if not stat.S_ISREG(info.st_mode):
        file.close()
        raise OSError(0, "not a regular file")
    return file, info


class MountLine(NamedTuple):
    """One line of /proc/PID/mountinfo."""

    source: str
    path: str
    type: str
    options: str  # the file system's own, still escaped


def mount_lines(mountinfo: str) -> Iterator[MountLine]:
    """Parses the text of a mountinfo file. Of two mounts at one path, the later is on top."""
    for line in mountinfo.split("\n"):
        before, after = (part.split(" ") for part in line.partition(" - ")[::2])
        if len(before) > 4 and len(after) > 1:
            yield MountLine(unescape(after[1]), unescape(before[4]), after[0], "".join(after[2:3]))


def unescape(text: str) -> str:
    r"""Undoes the kernel's escapes in a mount's path, such as \040 for a space."""
    return re.sub(r"\\([0-7]{3})", lambda match: chr(int(match[1], 8)), text)
