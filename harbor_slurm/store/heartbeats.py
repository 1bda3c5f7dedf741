"""Each node's last heartbeat, and what heartbeats show of its clock.

A heartbeat repeats the readings that its node has not yet uploaded and still has. So a server may hold it in memory,
and write it only when it brings something new or the node falls silent.
"""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from harbor_slurm.model import bundle as wire
from harbor_slurm.model.bundle import Bundle, Heading
from harbor_slurm.store.base import Database
from harbor_slurm.util.errors import BadInput

CLOCK_TOLERANCE = 10  # seconds; below this, an offset cannot be told from a slow upload
SILENT_AFTER = 30  # seconds
LATE_BY = 3600  # seconds at most; a heartbeat that seems later than this follows one with a wrong uptime
_decode = lru_cache(16)(wire.decode)


@dataclass
class Held:
    """A node's latest heartbeat, in memory."""

    heading: Heading
    data: bytes
    heard: float
    offset: float  # of its node's clock
    new_since: float | None = None  # by that clock; None once `flush_times` has reported it
    written: bool = True


class Heartbeats:
    """Keeps each node's last heartbeat, in memory or in the database."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._held: dict[str, Held] = {}
        self._lock = threading.Lock()

    def hold(self, heading: Heading, data: bytes, now: float) -> bool:
        """Holds a heartbeat in memory. Returns False if it must be written instead.

        That is so for a recorder's first, for one with events, and when the node's clock has moved.
        """
        with self._lock:
            old = self._held.get(heading.node)
            if not old or heading.events or heading.hook_events or not same_recorder(old.heading, heading):
                return False
            if _offset(old.offset, heading.made - now, old.heading.made - old.heard) != old.offset:
                return False
            if not overtakes(old.heading, heading):
                self._held[heading.node] = Held(
                    heading, data, now, old.offset, old.new_since or old.heading.made, False
                )
            return True

    def start_holding(self, heading: Heading, data: bytes, now: float, offset: float) -> None:
        """Notes a heartbeat that has been written, so that its node's next ones may be held."""
        with self._lock:
            old = self._held.get(heading.node)
            if not (old and overtakes(old.heading, heading)):
                self._held[heading.node] = Held(heading, data, now, offset)

    def release(self, wanted: Callable[[Held], bool], write: Callable[[Held], object], node: str | None = None) -> None:
        """Stops holding the wanted heartbeats, and passes those that are not yet written to `write`."""
        for held in list(self._held.values()) if node is None else filter(None, [self._held.get(node)]):
            if wanted(held):
                with suppress(BadInput):  # only its heading had been read
                    if not held.written:
                        write(held)
                with self._lock:
                    if self._held.get(held.heading.node) is held:
                        del self._held[held.heading.node]

    def flush_times(self) -> list[tuple[str, float]]:
        """Writes when each node with a newly held heartbeat was heard.

        Returns each such node with the time from which it has new readings, by the server's clock.
        """
        with self._lock:
            fresh = [(held, held.new_since) for held in self._held.values() if held.new_since]
            for held, _ in fresh:
                held.new_since = None
        self._db.execute_many(
            "update nodes set heard = ?, heartbeat_made = ?, heartbeat_ahead = ? where node = ?",
            [(held.heard, held.heading.made, held.heading.made - held.heard, held.heading.node) for held, _ in fresh],
        )
        return [(held.heading.node, since - held.offset) for held, since in fresh]

    def covered_until(self, bundle: Bundle) -> float:
        """Returns the time up to which a heartbeat has already brought what this bundle holds."""
        held = self._held.get(bundle.node)
        is_covered = held and same_recorder(held.heading, bundle) and held.heading.made <= bundle.made
        return held.heading.made if held and is_covered else 0

    def clock_offset(self, node: str) -> float:
        row = self._db.query_one("select clock_offset from nodes where node = ?", node)
        return float(row[0] or 0) if row else 0

    def recorders(self) -> list[str]:
        """Returns the nodes that have sent a heartbeat, the latest first."""
        sql = "select node from nodes where heartbeat_made > 0 order by heartbeat_made desc"
        return [node for (node,) in self._db.query(sql)]

    def last_at(self, node: str) -> float:
        """Returns when the node made its last heartbeat, by the server's clock, or 0 if it has sent none."""
        row = self._db.query_one("select heartbeat_made - clock_offset from nodes where node = ?", node)
        return float(row[0] or 0) if row else 0

    def request_snapshot(self, nodes: Sequence[str], now: float) -> None:
        """Asks these nodes for a snapshot. Nodes accept no connections, so it goes in the reply to their heartbeats."""
        self._db.execute_many("update nodes set snapshot_requested = ? where node = ?", [(now, node) for node in nodes])

    def snapshot_requested_at(self, node: str) -> float:
        row = self._db.query_one("select snapshot_requested from nodes where node = ?", node)
        return float(row[0]) if row else 0

    def written(self, node: str) -> bytes | None:
        """Returns the node's last heartbeat that is in the database."""
        row = self._db.query_one("select data from heartbeats where node = ?", node)
        return row[0] if row else None

    def write(self, bundle: Bundle, data: bytes, now: float | None) -> None:
        ahead = 0 if now is None else bundle.made - now
        self._db.execute("insert into nodes (node, clock_offset) values (?, 0) on conflict do nothing", bundle.node)
        sql = "select clock_offset, heartbeat_ahead from nodes where node = ?"
        offset, was_ahead = self._db.query_one(sql, bundle.node)
        offset = _offset(offset, ahead, was_ahead)
        self._db.execute(
            "update nodes set heard = ?, clock_offset = ?, heartbeat_made = ?, heartbeat_ahead = ? where node = ?",
            now or bundle.made, offset, bundle.made, ahead, bundle.node,
        )  # fmt: skip
        self._db.execute(
            """insert into heartbeats (node, made, data) values (?, ?, ?)
            on conflict (node) do update set made = excluded.made, data = excluded.data""",
            bundle.node, bundle.made, data,
        )  # fmt: skip

    def may_have_events(self, node: str) -> bool:
        """Whether the node's last heartbeat may hold events. It saves decoding one that does not."""
        return not (held := self._held.get(node)) or bool(held.heading.events)

    def latest(self, node: str, since: float) -> Bundle | None:
        """Returns the node's last heartbeat, unless it was made before `since`."""
        if held := self._held.get(node):
            with suppress(BadInput):
                return _decode(held.data) if held.heading.made >= since else None
        row = self._db.query_one("select data from heartbeats where node = ? and made >= ?", node, since)
        return _decode(row[0]) if row else None


def _offset(known: float, ahead: float, was_ahead: float | None) -> float:
    """Returns the offset to assume for a node's clock. If two heartbeats agree on it, it is not a delay on the way."""
    if abs(ahead) < CLOCK_TOLERANCE:
        return 0
    return ahead if was_ahead is not None and abs(ahead - was_ahead) < 1 < abs(ahead - known) else known


def same_recorder(first: Heading | Bundle, other: Heading | Bundle) -> bool:
    return (first.boot, first.recording_since) == (other.boot, other.recording_since)


def overtakes(heading: Heading, other: Heading | Bundle) -> bool:
    """Whether `heading` is from the same recorder as `other`, and at least as new."""
    return same_recorder(heading, other) and 0 <= heading.monotonic - other.monotonic < LATE_BY
