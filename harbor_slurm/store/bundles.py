"""Sealed bundles: keeping each once, and finding those of a time. Times here are by the node's own clock."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import msgspec

from harbor_slurm.model.bundle import Bundle
from harbor_slurm.model.bundle_summary import BundleSummary, sketch_of
from harbor_slurm.store.database import Database
from harbor_slurm.store.packing import Packer, unpack

DECODED = 32  # kept in memory, at about 0.4 MB each
_summaries = msgspec.msgpack.Decoder(BundleSummary)


class Arrival(NamedTuple):
    bundle: Bundle
    sent: bytes
    text: bytes
    span: tuple[float, float]
    bundle_summary: BundleSummary | None  # None for a job's output

    @classmethod
    def of(cls, bundle: Bundle, sent: bytes, text: bytes) -> "Arrival":
        return cls(
            bundle, sent, text, bundle.span(), None if bundle.outputs and not bundle.parts else sketch_of(bundle)
        )


class Entry(NamedTuple):
    """What the index tells of a bundle, other than a job's output."""

    row: int
    first: float
    last: float
    stirred: int
    worked: int
    hooked: int


class Bundles:
    def __init__(self, db: Database) -> None:
        self._db, self._packer = db, Packer(db)
        self._decoded = lru_cache(DECODED)(self._load)

    def knows(self, arrival: Arrival) -> bool:
        return bool(self._db.one("select 1 from bundles where id = ?", key_of(arrival)))

    def add(self, arrival: Arrival, stirred: bool) -> None:
        bundle, bundle_summary = arrival.bundle, arrival.bundle_summary
        frame, data = self._packer.pack(bundle, arrival.sent, arrival.text)
        self._db.change(
            """insert into bundles (id, node, first, last, data, eventful, frame, stirred, worked, hooked, sketch)
            values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
            key_of(arrival), bundle.node, *arrival.span, data, bool(bundle.events), frame, stirred,
            bundle_summary.worked if bundle_summary else -1, bool(bundle.marks),
            bundle_summary and msgspec.msgpack.encode(bundle_summary),
        )  # fmt: skip

    def before(self, node: str, time: float) -> Entry | None:
        found = self._entries("last <= ?2 order by last desc limit 1", node, time)
        return found[0] if found else None

    def entries(self, node: str, since: float, until: float) -> list[Entry]:
        return self._entries("last >= ?2 and first <= ?3 order by last", node, since, until)

    def _entries(self, where: str, node: str, *values: float) -> list[Entry]:
        columns = "first, last, stirred, worked, hooked"
        source = f"(select rowid as r, {columns} from bundles where node = ?1 and worked >= 0 and {where})"
        return self._db.at_once(list[Entry], f"json_array(r, {columns})", source, node, *values)

    def bundle_summaries(self, entries: Iterable[Entry]) -> list[BundleSummary]:
        found = []
        for entry in entries:
            for key, bundle_summary in self._db.rows("select id, sketch from bundles where rowid = ?", entry.row):
                with suppress(msgspec.DecodeError):
                    found.append(_summaries.decode(bundle_summary or b""))
                    continue
                found += map(sketch_of, self.by_key([key]))  # an earlier release drew none, or another
        return found

    def read(self, entries: Iterable[Entry]) -> list[Bundle]:
        rows = msgspec.json.encode([entry.row for entry in entries]).decode()
        return self.where("rowid in (select value from json_each(?)) order by last", rows)

    def where(self, condition: str, *values: object) -> list[Bundle]:
        return self.by_key(key for (key,) in self._db.rows(f"select id from bundles where {condition}", *values))

    def by_key(self, keys: Iterable[str]) -> list[Bundle]:
        found = []
        for key in keys:
            with suppress(KeyError):  # pruned meanwhile
                found.append(self._decoded(key))
        return found

    def _load(self, key: str) -> Bundle:
        sql = "select b.data, f.data from bundles b left join frames f on f.id = b.frame where b.id = ?"
        if not (row := self._db.one(sql, key)):
            raise KeyError(key)
        return unpack(*row)


def key_of(arrival: Arrival) -> str:
    return hashlib.sha256(arrival.sent).hexdigest()


def telling(entries: list[Entry], every: float) -> list[Entry]:
    """Of a node's, in order: those of hooks, those in which something stirred with their neighbours, and the busiest
    of every so many seconds."""
    busiest = {entry.last // every: entry for entry in sorted(entries, key=lambda entry: (entry.worked, entry.hooked))}
    return [
        entry
        for i, entry in enumerate(entries)
        if entry.hooked
        or busiest[entry.last // every] is entry
        or any(entry.stirred for entry in entries[max(i - 1, 0) : i + 2])
    ]
