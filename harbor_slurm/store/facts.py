"""Single numbers that the server must remember across restarts, such as how far accounting has been read."""

from harbor_slurm.store.base import Database

POLLED_UNTIL = "polled_until"


class Fact:
    """One stored number, most often a time."""

    def __init__(self, db: Database, key: str) -> None:
        self._db, self._key = db, key

    def get(self) -> float | None:
        """Returns the number, or None if it has never been set."""
        row = self._db.query_one("select value from facts where key = ?", self._key)
        return float(row[0]) if row else None

    def set(self, value: float) -> None:
        sql = "insert into facts (key, value) values (?, ?) on conflict (key) do update set value = excluded.value"
        self._db.execute(sql, self._key, value)


class FactGroup:
    """The facts whose keys are a prefix, a space and a name."""

    def __init__(self, db: Database, prefix: str) -> None:
        self._db, self._prefix = db, prefix

    def all(self) -> dict[str, float]:
        """Returns each fact's value by its name."""
        first, after_last = f"{self._prefix} ", f"{self._prefix}!"  # "!" is the character after the space
        rows = self._db.query("select key, value from facts where key >= ? and key < ?", first, after_last)
        return {key.removeprefix(first): value for key, value in rows}

    def replace(self, names: set[str], now: float) -> set[str]:
        """Leaves exactly these names, each with the time at which it was added. Returns the previous names."""
        previous = set(self.all())
        self._db.execute_many(
            "delete from facts where key = ?", [(f"{self._prefix} {name}",) for name in previous - names]
        )
        for name in names - previous:
            Fact(self._db, f"{self._prefix} {name}").set(now)
        return previous


class Facts:
    """Names every fact. The keys are stored, so they never change."""

    def __init__(self, db: Database) -> None:
        self._db = db
        # Accounting was polled from `polled_since` to `polled_until`. History was fetched back to `history_since`.
        self.polled_since, self.polled_until = Fact(db, "polled_since"), Fact(db, POLLED_UNTIL)
        self.history_since, self.history_failed = Fact(db, "history_since"), Fact(db, "history_failed")
        self.pruned = Fact(db, "pruned")  # when retention last ran
        self.evidence_since = Fact(db, "evidence_since")  # older evidence has been dropped
        self.thinned_until = Fact(db, "thinned_until")  # older quiet bundles have been thinned
        self.was_full = Fact(db, "was_full")  # when the store last reached its limit
        self.alerts_cursor = Fact(db, "alerts_cursor")  # the last line of the audit log that alerting has read
        self.alerts_changed = Fact(db, "alerts_changed")  # when alerting last saw an incident change
        self.alerts_pruned = Fact(db, "alerts_pruned")  # when old messages were last removed from the outbox
        self.summary_mailed_until = Fact(db, "summary_mailed_until")  # the end of the last summary that was sent
        self.summary_failed = Fact(db, "summary_failed")  # the end of the last summary, if a recipient missed it

    def last_digest(self, topic: str) -> Fact:
        """Returns the time at which a digest of alerts on this topic was last sent."""
        return Fact(self._db, f"alerts_digest {topic}")
