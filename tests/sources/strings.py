"""The texts that one file of a package could print, with each run of white space as one space."""

import ast
import lzma
import mmap
import re
import struct
import warnings

import zstandard

ELF, XZ, ZSTD = b"\x7fELF", b"\xfd7zXZ\0", b"\x28\xb5\x2f\xfd"
LONGEST_TEXT_FILE = 4 << 20
_PRINTABLE = re.compile(rb"[\t\n -~]{4,}")
_DATA = (b".rodata", b".lrodata", b".data", b".init.rodata", b".init.data", b".dynstr")
_C_COMMENT_OR_STRINGS = re.compile(rb'/\*.*?\*/|//[^\n]*|((?:"(?:[^"\\\n]|\\.)*"[\s\\]*)+)', re.S)


def strings_of(path):
    with path.open("rb") as file:
        head = file.read(8)
        if head.startswith(ELF):
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
                texts = _of_elf(data)
        elif path.name.startswith("vmlinuz") or path.name.endswith((".ko.xz", ".ko.zst")):
            texts = _of_elf(_unpacked(path.read_bytes()))
        elif path.suffix == ".py":
            texts = _of_python(path)
        elif path.suffix in (".c", ".h", ".cc", ".cpp", ".hpp", ".cu", ".cuh"):  # compiled on the user's machine
            texts = [re.sub(rb'"[\s\\]*"', b"", text) for text in _C_COMMENT_OR_STRINGS.findall(path.read_bytes())]
        elif head.startswith(b"#!") or path.suffix in (".txt", ".sh", ".msg", ".cat", ".lua", ".tcl"):
            texts = _PRINTABLE.findall(head + file.read(LONGEST_TEXT_FILE))
        else:
            texts = []
    return {b" ".join(text.split()) for text in texts}


def _of_elf(data):
    """Only the sections of data: machine code and GPU code hold no messages, and are most of a library."""
    if data[4:6] != b"\x02\x01":
        return []
    (table,), (size, count, names) = struct.unpack_from("<Q", data, 0x28), struct.unpack_from("<3H", data, 0x3A)
    sections = [struct.unpack_from("<I20xQQ", data, table + index * size) for index in range(count)]
    texts = set()
    for name, offset, length in sections:
        start = sections[names][1] + name
        if data[start : start + 16].startswith(_DATA):
            texts.update(_PRINTABLE.findall(data, offset, offset + length))
    return texts


def _unpacked(data):
    """A module, or the kernel within its boot image."""
    for start in re.finditer(re.escape(XZ) + b"|" + re.escape(ZSTD), data):
        unpacker = lzma.LZMADecompressor() if start[0] == XZ else zstandard.ZstdDecompressor().decompressobj()
        try:
            if (unpacked := unpacker.decompress(data[start.start() :])).startswith(ELF):
                return unpacked
        except (lzma.LZMAError, zstandard.ZstdError):
            continue
    return b""


def _of_python(path):
    """Literals, and the names of classes, which a traceback prints. Comments and docstrings prove nothing."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            nodes = list(ast.walk(ast.parse(path.read_bytes())))
    except (SyntaxError, ValueError, RecursionError):
        return []
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    texts = [node.value for node in nodes if isinstance(node, ast.Constant) and node not in docstrings]
    texts += [node.name for node in nodes if isinstance(node, ast.ClassDef)]
    return [text.encode(errors="replace") for text in texts if isinstance(text, str)]
