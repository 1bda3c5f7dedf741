"""Keeps each uploaded bundle once, and finds bundles by time. Times here are by the node's own clock."""

import hashlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import msgspec

from harbor_slurm.model import bundle as wire
from harbor_slurm.model.bundle import Bundle
from harbor_slurm.model.bundle_summary import BundleSummary, summarise_bundle
from harbor_slurm.store.base import Database, in_chunks, placeholders
from harbor_slurm.store.packing import Packer, unpack

DECODED = 32  # bundles that are kept in memory, at about 0.4 MB each
_OUTPUT_ONLY = -1  # in `busy_gpus`, for a bundle that holds a job's output and no readings
_summaries = msgspec.msgpack.Decoder(BundleSummary)


class Upload(NamedTuple):
    """A bundle as it arrived, with all that is worked out from it before the store is locked."""

    id: str
    bundle: Bundle
    sent: bytes
    text: bytes  # its JSON
    span: tuple[float, float]
    summary: BundleSummary | None  # None for a job's output

    @classmethod
    def of(cls, sent: bytes) -> "Upload":
        bundle = wire.parse(text := wire.inflate(sent))
        summary = None if bundle.outputs and not bundle.parts else summarise_bundle(bundle)
        return cls(hashlib.sha256(sent).hexdigest(), bundle, sent, text, bundle.span(), summary)


class BundleEntry(NamedTuple):
    """What the index knows of a bundle of readings, without reading the bundle."""

    number: int
    first: float
    last: float
    changed: bool  # it differs from the node's previous bundle in a way that may matter
    busy_gpus: int
    has_hook_events: bool


class Bundles:
    """Keeps bundles. One that retention drops while it is being looked up is left out of the result."""

    def __init__(self, db: Database) -> None:
        self._db, self._packer = db, Packer(db)
        self._decoded = lru_cache(DECODED)(self._load)

    def knows(self, upload: Upload) -> bool:
        return bool(self._db.query_one("select 1 from bundles where id = ?", upload.id))

    def add(self, upload: Upload, changed: bool) -> None:
        bundle, summary = upload.bundle, upload.summary
        frame, data = self._packer.pack(bundle, upload.sent, upload.text)
        self._db.execute(
            """insert into bundles (id, node, first, last, data, has_events, frame, changed, busy_gpus, has_hook_events,
            summary) values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
            upload.id, bundle.node, *upload.span, data, bool(bundle.events), frame, changed,
            summary.busy_gpus if summary else _OUTPUT_ONLY, bool(bundle.hook_events),
            summary and msgspec.msgpack.encode(summary),
        )  # fmt: skip

    def remove(self, entries: Sequence[BundleEntry]) -> None:
        sql = "delete from bundles where id = (select id from numbered_bundles where number = ?)"
        self._db.execute_many(sql, [(entry.number,) for entry in entries])

    def before(self, node: str, time: float) -> BundleEntry | None:
        """Returns the entry of the node's last bundle that ends by that time."""
        return next(iter(self._entries("last <= ? order by last desc limit 1", node, time)), None)

    def any_between(self, node: str, after: float, before: float) -> bool:
        """Whether a bundle of the node's readings ends strictly between the two times."""
        sql = "select 1 from bundles where node = ? and last > ? and last < ? and busy_gpus >= 0 limit 1"
        return bool(self._db.query_one(sql, node, after, before))

    def entries(self, node: str, since: float, until: float) -> list[BundleEntry]:
        """Returns the entries of the node's bundles that overlap the period, in order."""
        return self._entries("last >= ? and first <= ? order by last", node, since, until)

    def _entries(self, where: str, node: str, *values: float) -> list[BundleEntry]:
        sql = f"select {', '.join(BundleEntry._fields)} from numbered_bundles where node = ? and busy_gpus >= 0"
        return self._db.query_bulk(BundleEntry, f"{sql} and {where}", node, *values)

    def summaries(self, entries: Iterable[BundleEntry]) -> list[BundleSummary]:
        sql = "select summary from numbered_bundles where number = ?"
        return [_summaries.decode(row[0]) for entry in entries if (row := self._db.query_one(sql, entry.number))]

    def read(self, entries: Iterable[BundleEntry]) -> list[Bundle]:
        """Returns the bundles of these entries, in the order of their ends."""
        rows = []
        for numbers in in_chunks(list({entry.number for entry in entries})):
            sql = f"select last, number, id from numbered_bundles where number in ({placeholders(numbers)})"
            rows += self._db.query(sql, *numbers)
        return self.by_id(bundle_id for _, _, bundle_id in sorted(rows))

    def where(self, condition: str, *values: object) -> list[Bundle]:
        """Returns the bundles that meet a condition in SQL. It is only for this package."""
        return self.by_id(row[0] for row in self._db.query(f"select id from bundles where {condition}", *values))

    def by_id(self, ids: Iterable[str]) -> list[Bundle]:
        bundles = []
        for bundle_id in ids:
            with suppress(KeyError):
                bundles.append(self._decoded(bundle_id))
        return bundles

    def _load(self, bundle_id: str) -> Bundle:
        sql = "select bundles.data, frames.data from bundles left join frames on frames.id = frame where bundles.id = ?"
        if not (row := self._db.query_one(sql, bundle_id)):
            raise KeyError(bundle_id)  # a result of None would be cached
        return unpack(*row)
