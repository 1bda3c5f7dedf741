"""Keeps every sample of the last hour on disk, as far as there is room, in files that a crash cannot spoil.

Each record is its length, its CRC-32, and compressed MessagePack. Reading stops at the first that is torn.
"""

import errno
import os
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress

import msgspec
from msgspec import Struct, field

from harbor_slurm.model.bundle import HookEvent
from harbor_slurm.model.records import Event, Gap
from harbor_slurm.util.free_space import Disk

FILE_SECONDS = 300
FILE_BYTES = 2 << 20
KEEP_SECONDS = 3600 + FILE_SECONDS
MAX_BYTES = 32 << 20
LEAST_BYTES = 64 << 10  # with less room than this, no history is kept
_FRAME = struct.Struct("<II")


class RingEntry(Struct, omit_defaults=True):
    """One sample, batch of events or job event. Its keys are a stored format."""

    time: float
    boot: str
    source: str = ""
    values: dict[str, dict[str, int | float]] = {}
    keep: bool = False
    events: list[Event] = []
    gaps: list[Gap] = []
    hook_events: list[HookEvent] = field(default_factory=list, name="marks")
    flushed: bool = field(default=False, name="sealed")  # everything before it has gone into a bundle


class Ring:
    """Numbered files in one folder, of which the oldest are deleted."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._fd: int | None = None
        self._opened = 0.0
        self._size = 0
        self._file_bytes = FILE_BYTES

    def append(self, entry: RingEntry) -> None:
        body = zlib.compress(msgspec.msgpack.encode(entry), 1)
        record = _FRAME.pack(len(body), zlib.crc32(body)) + body
        try:
            if self._fd is None or abs(entry.time - self._opened) > FILE_SECONDS or self._size > self._file_bytes:
                self._fd = self._next_file(entry.time)
            self._size += len(record)
            if os.write(self._fd, record) < len(record):
                self.close()
        except OSError:
            self.close()  # a full disk costs the history, not the recording

    def entries(self, since: float = 0) -> Iterator[RingEntry]:
        """Yields the entries from this time on, oldest first."""
        for path in self._files():
            with suppress(OSError), open(path, "rb") as file:
                if os.fstat(file.fileno()).st_mtime < since:
                    continue
                data, at = file.read(), 0
                while at + _FRAME.size <= len(data):
                    size, checksum = _FRAME.unpack_from(data, at)
                    body = data[at + _FRAME.size : (at := at + _FRAME.size + size)]
                    if not size or len(body) < size or zlib.crc32(body) != checksum:
                        break
                    try:
                        entry = msgspec.msgpack.decode(zlib.decompress(body), type=RingEntry)
                    except msgspec.ValidationError:
                        continue  # a later release wrote it
                    if entry.time >= since:
                        yield entry

    def close(self) -> None:
        if self._fd is not None:
            os.close(self._fd)
            self._fd = None

    def _files(self) -> list[str]:
        try:
            names = sorted(filter(str.isdecimal, os.listdir(self._folder)), key=int)
        except OSError:
            return []
        return [f"{self._folder}/{name}" for name in names]

    def _next_file(self, now: float) -> int:
        """Deletes the files that are too old or take too much room, and opens a new one."""
        self.close()
        files, total = self._files(), 0
        infos = {path: os.stat(path) for path in reversed(files)}
        # The ring takes half of what Harbor may use, and leaves the rest to the spool.
        most = min(MAX_BYTES, Disk.of(self._folder).share(sum(info.st_size for info in infos.values())) // 2)
        self._file_bytes = min(FILE_BYTES, most // 4)
        for path, info in infos.items():
            total += info.st_size
            if not info.st_size or total > most - self._file_bytes or info.st_mtime < now - KEEP_SECONDS:
                os.unlink(path)
        if most < LEAST_BYTES:
            raise OSError(errno.ENOSPC, "the disk is nearly full")
        number = int(os.path.basename(files[-1])) + 1 if files else 1
        self._opened, self._size = now, 0
        return os.open(f"{self._folder}/{number}", os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
