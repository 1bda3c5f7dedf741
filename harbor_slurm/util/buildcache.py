"""Keeps what is built from the signature files, so that start-up does not grow with them."""

import os
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

import msgspec

from harbor_slurm.util import resources

T = TypeVar("T")
_folder: Path | None = None


def keep_in(folder: str | Path) -> None:
    """Sets the cache's folder. Until a program calls this, nothing is read from disk or written to it."""
    global _folder
    _folder = Path(folder)


def users_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "harbor")


def cached(name: str, version: object, build: Callable[[], T], shape: type[T]) -> T:
    """Returns what `build` makes, from the cache unless `version` or the installed Harbor has changed.

    A cache that cannot be read or written costs only time.
    """
    if _folder is None:
        return build()
    import hashlib

    key = hashlib.sha256(f"{version!a}{_installed()}".encode()).digest()
    path = _folder / f"{name}-{zlib.crc32(os.fsencode(__file__ + os.uname().machine)):08x}"
    with suppress(OSError, msgspec.MsgspecError), open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
        info = os.fstat(file.fileno())
        if info.st_uid == os.geteuid() and not info.st_mode & 0o022 and file.read(len(key)) == key:
            checksum, content = file.read(4), file.read()
            if checksum == _checksum(content):
                return msgspec.msgpack.decode(content, type=shape)
    value = build()
    content = msgspec.msgpack.encode(value)
    with suppress(OSError):
        _write(path, key + _checksum(content) + content)
    return value


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(4, "big")


def _write(path: Path, content: bytes) -> None:
    import tempfile

    if next(folder for folder in path.parents if folder.exists()).stat().st_uid != os.geteuid():
        return  # under sudo, the home may still be the caller's
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(dir=path.parent)
    try:
        with open(descriptor, "wb") as file:
            file.write(content)
        os.replace(draft, path)
    except OSError:
        os.unlink(draft)


@cache
def _installed() -> str:
    return repr(sorted(_sizes_and_times([str(Path(__file__).parent.parent), str(resources.folder("signatures"))])))


def _sizes_and_times(folders: Iterable[str]) -> Iterator[tuple[str, int, int]]:
    for entry in (entry for folder in folders for entry in os.scandir(folder)):
        if entry.name.endswith((".py", ".yaml")):
            yield entry.path, entry.stat().st_size, entry.stat().st_mtime_ns
        elif entry.is_dir() and entry.name != "__pycache__":
            yield from _sizes_and_times([entry.path])
