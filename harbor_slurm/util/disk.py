"""Small files that are written whole or not at all, and locks."""

import fcntl
import os
from contextlib import suppress
from typing import TypeVar

import msgspec

T = TypeVar("T")


def write_atomically(path: str, data: bytes, mode: int = 0o600) -> None:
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
    """Saves what can be learned again. A full disk must not stop the recording."""
    try:
        write_atomically(path, msgspec.json.encode(value), mode)
    except OSError:
        return False
    return True


def recall(path: str, shape: type[T]) -> T | None:
    try:
        with open(path, "rb") as file:
            return msgspec.json.decode(file.read(), type=shape)
    except (OSError, msgspec.DecodeError, UnicodeError):
        return None


def lock(path: str, wait: bool = False) -> int | None:
    """A descriptor that holds the lock until it is closed, or None if another process has it."""
    fd = os.open(path, os.O_CREAT | os.O_RDWR, 0o600)
    try:
        fcntl.flock(fd, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
    except BlockingIOError:
        os.close(fd)
        return None
    return fd
