"""Opens what a user hands over: files, folders, standard input and archives, known by their content."""

import bz2
import codecs
import gzip
import io
import json
import lzma
import os
import re
import stat
import sys
import tarfile
import tempfile
import zipfile
import zlib
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain
from typing import IO, Any

import zstandard

from harbor_slurm.parsers import limits
from harbor_slurm.parsers.files import packs
from harbor_slurm.parsers.files.unwrap import BLOCK
from harbor_slurm.parsers.logs import sosreport
from harbor_slurm.util.errors import BadInput

LOOK_AHEAD = 48 << 20  # of a tar archive, in which its members are counted before any is read
# A checkpoint, an array, a document or a package is a zip too, and holds no log.
_NO_ARCHIVE = re.compile(rb"data\.pkl|\.npy|\[Content_Types\]|mimetype|META-INF/|\.dist-info/")
_PASTED_SPACE = "\N{NO-BREAK SPACE}".encode()  # as copied from a ticket or a mail
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zstandard.ZstdError, tarfile.TarError, zipfile.BadZipFile)
_PACKERS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": lambda stream: gzip.GzipFile(fileobj=stream),
    b"\x28\xb5\x2f\xfd": lambda stream: zstandard.ZstdDecompressor().stream_reader(stream, read_across_frames=True),
    b"\xfd7zXZ\0": lzma.LZMAFile,
    **{b"BZh%d1AY" % level: bz2.BZ2File for level in range(1, 10)},
}


@dataclass
class Input:
    """One unpacked file, as its first block and an iterator of the rest."""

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
    """Opens paths, and keeps count so that the limits hold for all of them together."""

    def __init__(self, progress: Callable[[str, int], None] = lambda name, size: None) -> None:
        self._progress = progress
        self._files = self._read = self._expanded = 0
        self.packs: list[packs.Packed] = []  # set aside whole as they are met, and never read as loose files

    def open(self, paths: Sequence[str]) -> Iterator[Input]:
        """Yields every file in or under these paths. Each must be read before the next is asked for."""
        listed: list[tuple[str, bool]] = []
        for path in paths:
            for file in self._in_folder(path) if path != "-" and os.path.isdir(path) else [path]:
                listed.append((file, file is path))
                limits.check_files(path if len(paths) == 1 else "the input", len(listed))
        self._files = len(listed)
        for path, named in listed:
            yield from self.unpack("standard input", sys.stdin.buffer) if path == "-" else self._file(path, named)

    def _in_folder(self, path: str) -> Iterator[str]:
        above = os.path.dirname(os.path.abspath(path)) + "/"
        for folder, folders, names in os.walk(path):
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            if packs.MANIFEST in names or packs.SUMS in names or folder is path:
                if packed := packs.in_folder(folder):
                    self.packs.append(packed)
                    folders[:] = names = []
            own = os.path.abspath(folder).removeprefix(above)
            yield from (
                os.path.join(folder, name) for name in sorted(names) if not sosreport.is_passed_over(f"{own}/{name}")
            )

    def _file(self, path: str, named: bool) -> Iterator[Input]:
        """Opens one file.

        A pipe is read only if it was asked for by name, since one that lies in a folder may never end.
        """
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
        """Yields the files in a stream, which may be compressed or an archive."""
        limits.check_depth(name, depth)
        file = Input(os.fsencode(name).decode(errors="replace"), b"", iter(()), size=size)
        file.rest = self._blocks(file, stream, depth)
        while len(file.head) < BLOCK and (block := next(file.rest, b"")):
            file.head += block
        packer = next((open_ for magic, open_ in _PACKERS.items() if file.head.startswith(magic)), None)
        if packer:
            limits.try_expanding(name, file.head, packer, _DAMAGE)
            yield from self.unpack(name, packer(_Blocks(file.head, file.rest)), depth + 1, size)
        elif packs.is_zipped(file.head):
            self.packs.append(packs.in_zip(file.name, file.head, file.rest))
        elif file.head.startswith(b"PK\3\4") and not _NO_ARCHIVE.search(file.head[:400]):
            yield from self._zipped(file, stream, depth)
        elif file.head[257:262] == b"ustar":
            yield from self._members(file, depth)
        else:
            yield _as_utf8(file)

    def _members(self, archive: Input, depth: int) -> Iterator[Input]:
        within: dict[str, packs.Packed] = {}
        ahead = [archive.head]
        while sum(map(len, ahead)) < LOOK_AHEAD and (block := next(archive.rest, b"")):
            ahead.append(block)
        archive.head = b"".join(ahead)
        del ahead
        limits.check_files(archive.name, self._files - 1 + _files_in_tar(archive.head))
        self._files -= 1
        passed_over = 0
        try:
            with tarfile.open(fileobj=_Blocks(archive.head, archive.rest), mode="r|") as tar:
                for member in tar:
                    in_a_pack = packs.IN_AN_ARCHIVE.fullmatch(member.name)
                    if in_a_pack and member.isfile() and (stream := tar.extractfile(member)):
                        packed = within.setdefault(in_a_pack[1], packs.Packed(archive.name))
                        if len(within) > 1:
                            raise BadInput(f"{archive.name} holds several evidence packs: give one at a time")
                        packed.add(in_a_pack[2], member.size, stream)
                        continue
                    wanted = member.isfile() and not sosreport.is_passed_over(member.name)
                    self._files, passed_over = self._files + wanted, passed_over + (not wanted)
                    limits.check_files(archive.name, max(self._files, passed_over // 20))
                    limits.check_expanded(archive.name, member.size, member.size)
                    if wanted and (stream := tar.extractfile(member)):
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

    def _zipped(self, archive: Input, stream: IO[bytes], depth: int) -> Iterator[Input]:
        """Yields a zip's members. Their list is at its end, so a zip in a pipe or in another archive is saved first."""
        with ExitStack() as stack:
            try:
                if depth or not stream.seekable():
                    stream = stack.enter_context(tempfile.TemporaryFile())
                    stream.writelines(chain([archive.head], archive.rest))
                zipped = stack.enter_context(zipfile.ZipFile(stream))
            except (*_DAMAGE, ValueError, NotImplementedError) as error:
                yield Input(archive.name, b"", iter(()), f"the archive is damaged ({error})")
                return
            members = [entry for entry in zipped.infolist() if _is_wanted(entry.filename)]
            self._files += len(members) - 1
            self._read += 0 if depth else archive.size
            limits.check_files(archive.name, self._files)
            limits.check_expanded(
                archive.name, sum(member.file_size for member in members), stream.seek(0, os.SEEK_END)
            )
            for member in members:
                name = f"{archive.name}/{member.filename}"
                try:
                    opened = zipped.open(member)
                except (
                    *_DAMAGE,
                    ValueError,
                    RuntimeError,
                ) as error:  # the last for a password or an unknown compression
                    why = "it needs a password" if member.flag_bits & 1 else f"it cannot be unpacked ({error})"
                    yield Input(name, b"", iter(()), why)
                    continue
                with opened:
                    yield from self.unpack(name, opened, depth + 1, member.file_size)

    def _blocks(self, file: Input, stream: IO[bytes], depth: int) -> Iterator[bytes]:
        read = getattr(stream, "read1", stream.read)  # so that what precedes a cut is kept
        try:
            while block := read(BLOCK):
                if depth:
                    self._expanded += len(block)
                    limits.check_expanded(file.name, self._expanded // depth, self._read)
                else:
                    self._read += len(block)
                    self._progress(file.name, self._read)
                yield block
        except _DAMAGE as error:
            file.trouble = f"it is cut short or damaged ({getattr(error, 'strerror', None) or error})"


def _is_wanted(member: str) -> bool:
    return not (member.endswith("/") or member.startswith("__MACOSX/") or sosreport.is_passed_over(member))


def _files_in_tar(data: bytes) -> int:
    """Counts a tar's files by going from header to header, which is twenty times as fast as tarfile."""
    at = count = 0
    while size := re.match(rb" *[0-7]+", data[at + 124 : at + 136]):
        if data[at + 156 : at + 157] in (tarfile.REGTYPE, tarfile.AREGTYPE):
            count += not data.startswith((b"sosreport-", b"./sosreport-"), at)
        at += 512 + (int(size[0], 8) + 511) // 512 * 512
    return count


def _as_utf8(file: Input) -> Input:
    """Turns UTF-16 into UTF-8, which the readers scan as bytes, and pasted no-break spaces into plain ones."""
    head, rest = file.head, file.rest
    encoding = json.detect_encoding(head)
    # With no BOM the call goes by a single NUL, which a plain log can have too. So the next characters must agree.
    if encoding == "utf-16" or (encoding.startswith("utf-16") and json.detect_encoding(head[8:]) == encoding):
        rest = map(str.encode, codecs.iterdecode(chain([head], rest), encoding, "replace"))
        head = next(rest, b"")
    if _PASTED_SPACE in head and not head.startswith(b"\x80"):  # a pickle is not text
        head, rest = head.replace(_PASTED_SPACE, b" "), (block.replace(_PASTED_SPACE, b" ") for block in rest)
    file.head, file.rest = head.removeprefix(codecs.BOM_UTF8), rest
    return file
