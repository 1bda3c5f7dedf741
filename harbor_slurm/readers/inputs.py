"""Opens what a user hands over: files, folders, standard input and archives, known by their content."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import stat
import sys
import tarfile
import zlib
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import IO, Any

import zstandard

from harbor_slurm.errors import BadInput
from harbor_slurm.readers import packs
from harbor_slurm.readers.scan import BLOCK

MAX_EXPANDED = 8 << 30
MAX_RATIO, RATIO_AFTER = 500, 128 << 20
MAX_FILES = 20_000
MAX_DEPTH = 4
_PASTED_SPACE = "\N{NO-BREAK SPACE}".encode()  # as copied from a ticket or a mail
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zstandard.ZstdError, tarfile.TarError)
_PACKERS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": lambda stream: gzip.GzipFile(fileobj=stream),
    b"\x28\xb5\x2f\xfd": lambda stream: zstandard.ZstdDecompressor().stream_reader(stream, read_across_frames=True),
    b"\xfd7zXZ\0": lzma.LZMAFile,
    **{b"BZh%d1AY" % level: bz2.BZ2File for level in range(1, 10)},
}


class TooLarge(BadInput):
    pass


@dataclass
class Input:
    name: str
    head: bytes
    rest: Iterator[bytes]
    trouble: str | None = None  # also set while `rest` is read, if the file turns out to be cut
    size: int = 0  # on disk, where that is known


class _Blocks(io.RawIOBase):
    def __init__(self, head: bytes, rest: Iterator[bytes]) -> None:
        self._block, self._rest = memoryview(head), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._block = self._block or memoryview(next(self._rest, b""))
        size = min(len(buffer), len(self._block))
        buffer[:size], self._block = self._block[:size], self._block[size:]
        return size


class Inputs:
    def __init__(self, progress: Callable[[str, int], None] = lambda name, size: None) -> None:
        self._progress = progress
        self._files = self._read = self._expanded = 0
        self.packs: list[packs.Packed] = []  # set aside whole as they are met, and never read as loose files

    def open(self, paths: Sequence[str]) -> Iterator[Input]:
        for path in paths:
            if path == "-":
                yield from self.unpack("standard input", sys.stdin.buffer)
            elif os.path.isdir(path):
                for folder, folders, names in os.walk(path):
                    folders[:] = sorted(name for name in folders if not name.startswith("."))
                    if packed := packs.in_folder(folder):
                        self.packs.append(packed)
                        folders[:] = names = []
                    for name in sorted(names):
                        yield from self._file(os.path.join(folder, name), named=False)
            else:
                yield from self._file(path, named=True)

    def _file(self, path: str, named: bool) -> Iterator[Input]:
        """A pipe is read only if it was asked for by name: one that lies in a folder may never end."""
        try:
            info = os.stat(path)
            if not (stat.S_ISREG(info.st_mode) or (named and stat.S_ISFIFO(info.st_mode))):
                raise OSError(0, "not a regular file")
            file = open(path, "rb")
        except OSError as error:
            if named:
                raise BadInput(f"{path}: {error.strerror}") from None
            yield Input(path, b"", iter(()), error.strerror)
            return
        with file:
            yield from self.unpack(path, file, size=info.st_size)

    def unpack(self, name: str, stream: IO[bytes], depth: int = 0, size: int = 0) -> Iterator[Input]:
        self._files += 1
        if self._files > MAX_FILES or depth > MAX_DEPTH:
            raise TooLarge(f"{name}: more than {MAX_FILES:,} files, or archives more than {MAX_DEPTH} deep")
        found = Input(os.fsencode(name).decode(errors="replace"), b"", iter(()), size=size)
        found.rest = self._blocks(found, stream, depth)
        while len(found.head) < BLOCK and (block := next(found.rest, b"")):
            found.head += block
        packer = next((open_ for magic, open_ in _PACKERS.items() if found.head.startswith(magic)), None)
        if packer:
            yield from self.unpack(name, packer(_Blocks(found.head, found.rest)), depth + 1, size)
        elif packs.is_zipped(found.head):
            self.packs.append(packs.in_zip(found.name, found.head, found.rest))
        elif found.head[257:262] == b"ustar":
            yield from self._members(found, depth)
        else:
            yield _as_utf8(found)

    def _members(self, archive: Input, depth: int) -> Iterator[Input]:
        within: dict[str, packs.Packed] = {}
        try:
            with tarfile.open(fileobj=_Blocks(archive.head, archive.rest), mode="r|") as tar:
                for member in tar:
                    self._files += not member.isfile()
                    in_a_pack = packs.IN_AN_ARCHIVE.fullmatch(member.name)
                    if in_a_pack and member.isfile() and (stream := tar.extractfile(member)):
                        packed = within.setdefault(in_a_pack[1], packs.Packed(archive.name))
                        if len(within) > 1:
                            raise BadInput(f"{archive.name} holds several evidence packs: give one at a time")
                        packed.add(in_a_pack[2], member.size, stream)
                        continue
                    if member.size > MAX_EXPANDED or self._files > MAX_FILES:
                        raise self._too_large(archive.name)
                    if member.isfile() and (stream := tar.extractfile(member)):
                        yield from self.unpack(f"{archive.name}/{member.name}", stream, depth + 1, member.size)
        except _DAMAGE as error:
            if within:
                raise packed.refusal(f"is cut short or damaged ({error})") from None
            yield Input(archive.name, b"", iter(()), f"the archive is damaged ({error})")
        for packed in within.values():
            deque(archive.rest, 0)  # the compressor's own checksum comes last
            if archive.trouble:
                raise packed.refusal(archive.trouble.removeprefix("it "))
            self.packs.append(packed)

    def _blocks(self, found: Input, stream: IO[bytes], depth: int) -> Iterator[bytes]:
        read = getattr(stream, "read1", stream.read)  # so that what precedes a cut is kept
        try:
            while block := read(BLOCK):
                if depth:
                    self._expanded += len(block)
                    too_dense = self._expanded > max(RATIO_AFTER, MAX_RATIO * self._read * depth)
                    if too_dense or self._expanded > MAX_EXPANDED * depth:
                        raise self._too_large(found.name)
                else:
                    self._read += len(block)
                    self._progress(found.name, self._read)
                yield block
        except _DAMAGE as error:
            found.trouble = f"it is cut short or damaged ({getattr(error, 'strerror', None) or error})"

    @staticmethod
    def _too_large(name: str) -> TooLarge:
        limits = f"{MAX_EXPANDED >> 30} GiB, {MAX_RATIO} times its size or {MAX_FILES:,} files"
        return TooLarge(f"{name}: refused, as it expands past {limits}; unpack the part that matters")


def _as_utf8(found: Input) -> Input:
    head, rest = found.head, found.rest
    sample = head[:400]
    encoding = None
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    elif len(sample) > 8 and sample.isascii() and sample.count(0) >= len(sample) // 2 - 2:
        encoding = "utf-16-le" if 0 not in sample[::2] else "utf-16-be" if 0 not in sample[1::2] else None
    if encoding:
        decoder = codecs.getincrementaldecoder(encoding)("replace")
        head, rest = decoder.decode(head).encode(), (decoder.decode(block).encode() for block in found.rest)
    if head[:1] != b"\x80":  # a pickle
        if b"\n" not in head.rstrip():  # old Mac line ends
            head, rest = head.replace(b"\r", b"\n"), (block.replace(b"\r", b"\n") for block in rest)
        if _PASTED_SPACE in head:
            head, rest = head.replace(_PASTED_SPACE, b" "), (block.replace(_PASTED_SPACE, b" ") for block in rest)
    found.head, found.rest = head.removeprefix(codecs.BOM_UTF8), rest
    return found
