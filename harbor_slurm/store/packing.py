"""Compresses bundles for storage.

Most of a bundle repeats its node's previous one, so it is compressed with an earlier bundle as the dictionary. That
earlier bundle is called a frame. A bundle without a frame is kept as it was sent.
"""

import zlib

import zstandard

from harbor_slurm.model import bundle as wire
from harbor_slurm.model.bundle import Bundle
from harbor_slurm.store.base import Database

LEVEL = 3
FRAME_LASTS = 6 * 3600  # seconds at least, unless the node's bundles have grown threefold
LARGEST_FRAME = 1 << 20
WORN = 0.6  # of a bundle's size as sent; a frame that compresses it no better than this may be replaced


class Packer:
    """Compresses each bundle against its node's latest frame, and stores a new frame when that no longer pays."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def pack(self, bundle: Bundle, sent: bytes, text: bytes) -> tuple[int | None, bytes]:
        """Returns the frame's number and the data to store.

        `text` is the bundle's JSON, with any later release's fields.
        """
        if not bundle.parts or len(text) > LARGEST_FRAME:
            return None, sent
        sql = "select id, made, data from frames where node = ? order by id desc limit 1"
        if row := self._db.query_one(sql, bundle.node):
            number, made, frame = row[0], row[1], zlib.decompress(row[2])
            data = _compressed(text, frame)
            if len(data) < WORN * len(sent) or (abs(bundle.made - made) < FRAME_LASTS and len(text) < 3 * len(frame)):
                return number, data
        row = (bundle.node, bundle.made, sent[len(wire.HEADER) :])
        return self._db.insert("insert into frames (node, made, data) values (?, ?, ?)", *row), _compressed(text, text)


def unpack(data: bytes, frame: bytes | None) -> Bundle:
    if frame is None:
        return wire.decode(data)
    return wire.parse(zstandard.ZstdDecompressor(_dictionary(zlib.decompress(frame))).decompress(data))


def _compressed(text: bytes, frame: bytes) -> bytes:
    return zstandard.ZstdCompressor(LEVEL, _dictionary(frame), write_checksum=True).compress(text)


def _dictionary(frame: bytes) -> zstandard.ZstdCompressionDict:
    return zstandard.ZstdCompressionDict(frame, zstandard.DICT_TYPE_RAWCONTENT)
