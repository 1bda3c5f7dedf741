"""Finds the files of an evidence pack, in an archive or a folder, and checks them against its SHA256SUMS."""

import hashlib
import io
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from harbor_slurm.model.pack import FORMAT
from harbor_slurm.util.errors import BadInput

MANIFEST, SUMS = "manifest.json", "SHA256SUMS"
MAX_BYTES, MAX_FILES = 512 << 20, 1000  # unpacked
IN_AN_ARCHIVE = re.compile(rf"((?:.*/)?{FORMAT}-(?:job|incident|node)-[^/]+)/(.+)")
_IN_A_ZIP = re.compile(rb"%s-(?:job|incident|node)-|cases/1/case\.json" % FORMAT.encode())
# zipfile raises RuntimeError for a password or an unknown compression.
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError, ValueError)
_MANIFEST_START = re.compile(rb'\W{0,16}"format": *"%s"' % FORMAT.encode())


@dataclass
class Packed:
    """The files of one evidence pack, in memory."""

    name: str = field(compare=False)
    files: dict[str, bytes] = field(default_factory=dict)
    wanted: str | None = None  # the folder of one case, if that is what was named
    size: int = 0

    def add(self, name: str, size: int, stream: IO[bytes]) -> None:
        if name.rpartition("/")[2].startswith("."):  # a file that a desktop added
            return
        self.size += size
        self.must_fit(self.size, len(self.files) + 1)
        if name in self.files:
            raise self.refusal(f"has been altered: it holds {name} twice")
        self.files[name] = stream.read(size)

    def must_fit(self, size: int, files: int = 0) -> None:
        if size > MAX_BYTES or files > MAX_FILES:
            raise self.refusal(f"is too large: the limit is {MAX_BYTES >> 20} MiB unpacked, in {MAX_FILES:,} files")

    def refusal(self, why: str) -> BadInput:
        return BadInput(f"{self.name}: this evidence pack {why}")

    def file(self, name: str) -> bytes:
        if name not in self.files:
            raise self.refusal(f"is incomplete: {name} is missing")
        return self.files[name]

    def verify(self) -> None:
        """Refuses the pack unless its files are exactly those in SHA256SUMS."""
        listed = {}
        for line in filter(None, self.file(SUMS).decode(errors="replace").splitlines()):
            if not (match := re.fullmatch(r"([0-9a-f]{64}) [ *](?:\./)?(.+)", line)):
                raise self.refusal(f"has been altered: {SUMS} is not a list of checksums")
            listed[match[2]] = match[1]
        for name, digest in listed.items():
            if hashlib.sha256(self.file(name)).hexdigest() != digest:
                raise self.refusal(f"has been altered: {name} does not match its checksum")
        if added := self.files.keys() - listed.keys() - {SUMS}:
            raise self.refusal(f"has been altered: {min(added)} is not listed in {SUMS}")


def is_a_manifest(head: bytes) -> bool:
    return bool(_MANIFEST_START.match(head))


def is_zipped(head: bytes) -> bool:
    """Whether a zip is a pack.

    Only the names at its start are looked at, since another zip may be a huge checkpoint.
    """
    return head.startswith(b"PK\3\4") and bool(_IN_A_ZIP.search(head))


def in_zip(name: str, head: bytes, rest: Iterator[bytes]) -> Packed:
    """Reads a zipped pack, even one that was unpacked and zipped again under any folder or none."""
    packed, whole = Packed(name), io.BytesIO()
    whole.write(head)
    for block in rest:
        packed.must_fit(whole.tell() + len(block))
        whole.write(block)
    try:
        with zipfile.ZipFile(whole) as archive:
            members = [entry for entry in archive.infolist() if entry.filename and not entry.is_dir()]
            packed.must_fit(sum(member.file_size for member in members), len(members))
            paths = (member.filename.rpartition("/") for member in members)
            roots = {folder + slash for folder, slash, file in paths if file in (MANIFEST, SUMS)}
            if len(roots) != 1:
                raise BadInput(f"{name} holds {'several evidence packs' if roots else 'no manifest'}: unpack it first")
            root = roots.pop()
            for member in (member for member in members if member.filename.startswith(root)):
                with archive.open(member) as stream:
                    packed.add(member.filename.removeprefix(root), member.file_size, stream)
    except _DAMAGE as error:
        raise packed.refusal(f"is cut short or damaged ({error})") from None
    return packed


def in_folder(path: str) -> Packed | None:
    """Reads the pack that this folder is, whatever its name, or of which it is one case.

    Returns None if it is neither.
    """
    folder = Path(path).resolve()
    of_a_case = folder.parent.name == "cases" and _is_a_pack(folder.parent.parent)
    if not (of_a_case or _is_a_pack(folder)):
        return None
    root, packed = folder.parent.parent if of_a_case else folder, Packed(path)
    packed.wanted = f"cases/{folder.name}" if of_a_case else None
    try:
        for file in (Path(inner, name) for inner, _, names in os.walk(root) for name in names):
            if file.is_file() and not file.is_symlink():
                with open(file, "rb") as stream:
                    packed.add(file.relative_to(root).as_posix(), file.stat().st_size, stream)
    except OSError as error:
        raise BadInput(f"{error.filename}: {error.strerror}") from None
    return packed


def _is_a_pack(folder: Path) -> bool:
    """Whether a folder has a pack's manifest or checksums. One will do, so that a damaged pack is not read as logs."""
    return is_a_manifest(_head(folder / MANIFEST)) or b"cases/1/case.json" in _head(folder / SUMS)


def _head(path: Path) -> bytes:
    try:
        if path.is_file():
            with open(path, "rb") as file:
                return file.read(4096)
    except OSError:
        pass
    return b""
