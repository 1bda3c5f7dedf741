"""Each node's last heartbeat, and what heartbeats tell of its clock.

A heartbeat repeats what its node has not yet sealed and still has. So a server may hold it in memory, and write it
down only when it tells something new or the node falls silent.
"""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from harbor_slurm.model import bundle as wire
from harbor_slurm.model.bundle import Bundle, Heading
from harbor_slurm.store.database import Database
from harbor_slurm.util.errors import BadInput

CLOCK_TOLERANCE = 10  # below this, an offset cannot be told from a slow upload
SILENT_AFTER = 30
LATE_BY = 3600  # at most; a heartbeat that seems further behind follows one with a wrong count
_decode = lru_cache(16)(wire.decode)


@dataclass
class Held:
    heading: Heading
    data: bytes
    heard: float
    offset: float  # of its node's clock
    news_since: float | None = None  # by that clock; None once the store has been told
    written: bool = True


class Heartbeats:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._held: dict[str, Held] = {}
        self._lock = threading.Lock()

    def hold(self, heading: Heading, data: bytes, now: float) -> bool:
        """Returns False for one that must be written: the first of its recorder, or one with news."""
        with self._lock:
            old = self._held.get(heading.node)
            if not old or heading.events or heading.marks or not same_recorder(old.heading, heading):
                return False
            if _offset(old.offset, heading.made - now, old.heading.made - old.heard) != old.offset:
                return False
            if not overtakes(old.heading, heading):
                self._held[heading.node] = Held(
                    heading, data, now, old.offset, old.news_since or old.heading.made, False
                )
            return True

    def follow(self, heading: Heading, data: bytes, now: float, offset: float) -> None:
        """From this one, which has been written, its node's may be held."""
        with self._lock:
            old = self._held.get(heading.node)
            if not (old and overtakes(old.heading, heading)):
                self._held[heading.node] = Held(heading, data, now, offset)

    def release(self, wanted: Callable[[Held], bool], write: Callable[[Held], object], node: str | None = None) -> None:
        for held in list(self._held.values()) if node is None else filter(None, [self._held.get(node)]):
            if wanted(held):
                with suppress(BadInput):  # only its heading had been read
                    if not held.written:
                        write(held)
                with self._lock:
                    if self._held.get(held.heading.node) is held:
                        del self._held[held.heading.node]

    def tell(self) -> list[tuple[str, float]]:
        """Notes that their nodes were heard. Returns each, with the time by Slurm's clock from which it has news."""
        with self._lock:
            fresh = [(held, held.news_since) for held in self._held.values() if held.news_since]
            for held, _ in fresh:
                held.news_since = None
        self._db.change_many(
            "update nodes set (heard, beat_at, beat_ahead) = (?2, ?3, ?3 - ?2) where node = ?1",
            [(held.heading.node, held.heard, held.heading.made) for held, _ in fresh],
        )
        return [(held.heading.node, since - held.offset) for held, since in fresh]

    def told_until(self, bundle: Bundle) -> float:
        """What a sealed bundle holds from before this time, a heartbeat has brought already."""
        held = self._held.get(bundle.node)
        ours = held and same_recorder(held.heading, bundle) and held.heading.made <= bundle.made
        return held.heading.made if held and ours else 0

    def clock_offset(self, node: str) -> float:
        row = self._db.one("select clock_offset from nodes where node = ?", node)
        return float(row[0] or 0) if row else 0

    def recorders(self) -> list[str]:
        """The nodes that have sent a heartbeat, the latest first."""
        return [node for (node,) in self._db.rows("select node from nodes where beat_at order by beat_at desc")]

    def last_at(self, node: str) -> float:
        """By the server's clock."""
        row = self._db.one("select beat_at - clock_offset from nodes where node = ?", node)
        return float(row[0] or 0) if row else 0

    def wish(self, nodes: Sequence[str], now: float) -> None:
        """For a snapshot, which the reply to a heartbeat asks for."""
        self._db.change_many("update nodes set wanted = ? where node = ?", [(now, node) for node in nodes])

    def wished_at(self, node: str) -> float:
        row = self._db.one("select wanted from nodes where node = ?", node)
        return float(row[0]) if row else 0

    def written(self, node: str) -> bytes | None:
        row = self._db.one("select data from heartbeats where node = ?", node)
        return row[0] if row else None

    def write(self, bundle: Bundle, data: bytes, now: float | None) -> None:
        ahead = 0 if now is None else bundle.made - now
        self._db.change("insert or ignore into nodes (node, clock_offset) values (?, 0)", bundle.node)
        offset, was_ahead = self._db.one("select clock_offset, beat_ahead from nodes where node = ?", bundle.node)
        offset = _offset(offset, ahead, was_ahead)
        self._db.change(
            "update nodes set (heard, clock_offset, beat_at, beat_ahead) = (?, ?, ?, ?) where node = ?",
            now or bundle.made, offset, bundle.made, ahead, bundle.node,
        )  # fmt: skip
        self._db.change("insert or replace into heartbeats values (?, ?, ?)", bundle.node, bundle.made, data)

    def may_tell_events(self, node: str) -> bool:
        return not (held := self._held.get(node)) or bool(held.heading.events)

    def latest(self, node: str, since: float) -> Bundle | None:
        if held := self._held.get(node):
            with suppress(BadInput):
                return _decode(held.data) if held.heading.made >= since else None
        row = self._db.one("select data from heartbeats where node = ? and made >= ?", node, since)
        return _decode(row[0]) if row else None

    request_snapshot = wish
    snapshot_requested_at = wished_at


def _offset(known: float, ahead: float, was_ahead: float | None) -> float:
    """Of a node's clock. Where two heartbeats agree, it is no delay on the way."""
    if abs(ahead) < CLOCK_TOLERANCE:
        return 0
    return ahead if was_ahead is not None and abs(ahead - was_ahead) < 1 < abs(ahead - known) else known


def same_recorder(one: Heading | Bundle, other: Heading | Bundle) -> bool:
    return (one.boot, one.recording_since) == (other.boot, other.recording_since)


def overtakes(heading: Heading, other: Heading | Bundle) -> bool:
    return same_recorder(heading, other) and 0 <= heading.monotonic - other.monotonic < LATE_BY
