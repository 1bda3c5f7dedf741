"""A small file that outlives the store. It says that there was a store, and which incident numbers are taken."""

import fcntl
import os
from collections.abc import Callable, Sequence
from contextlib import suppress

import msgspec

from harbor_slurm.store.ownership import as_owner_of

NAME = "store.v1.json"
BLOCK = 4096  # the file is padded to this size and written in place, which a full disk allows
_FLAGS = os.O_NOFOLLOW | os.O_NONBLOCK


class Known(msgspec.Struct):
    """What the marker holds."""

    path: str = ""
    identity: float | None = None  # a random number of the store's, which its backups have too
    last_incident: int = 0
    rescued: str = ""  # the copy that the server saved when the store was deleted under it
    alerted: dict[str, int] = {}  # when each destination last heard of each trouble with the store


class Marker:
    """Keeps one copy beside the store and one in another folder. Either is enough."""

    def __init__(self, folders: Sequence[str]) -> None:
        self._folders = folders

    def read(self) -> Known | None:
        """Returns the most advanced copy, or None if there has never been a store."""
        copies = []
        for folder in self._folders:
            with suppress(OSError), open(os.open(f"{folder}/{NAME}", os.O_RDONLY | _FLAGS), "rb") as file:
                fcntl.flock(file, fcntl.LOCK_SH)
                copies.append(_parse(file.read(16 * BLOCK) or b""))
        return max(copies, key=lambda known: (known.last_incident, known.identity is not None), default=None)

    def change(self, edit: Callable[[Known], object]) -> None:
        """Applies `edit` to each copy. A copy that cannot be written is passed over."""
        for folder in self._folders:
            with suppress(OSError):
                os.makedirs(folder, 0o700, exist_ok=True)
                with as_owner_of(folder):
                    _rewrite(f"{folder}/{NAME}", edit)


def _rewrite(path: str, edit: Callable[[Known], object]) -> None:
    with open(os.open(path, os.O_RDWR | os.O_CREAT | _FLAGS, 0o600), "r+b", buffering=0) as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        edit(known := _parse(before := file.read(16 * BLOCK) or b""))
        if (after := msgspec.json.encode(known).ljust(max(BLOCK, len(before)))) != before:
            os.pwrite(file.fileno(), after, 0)


def _parse(data: bytes) -> Known:
    try:
        return msgspec.json.decode(data, type=Known)
    except (msgspec.DecodeError, UnicodeError):
        return Known()
