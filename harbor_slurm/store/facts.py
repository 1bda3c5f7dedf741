"""Single numbers that the server must remember across restarts, such as how far accounting has been read."""

from harbor_slurm.store.database import Database


class Fact:
    """One stored number, most often a time."""

    def __init__(self, db: Database, key: str) -> None:
        self._db, self._key = db, key

    def get(self) -> float | None:
        """Returns None if it has never been set."""
        return self._db.fact(self._key)

    def set(self, value: float) -> None:
        self._db.set_fact(self._key, value)


class Facts:
    """Names every fact. The keys are stored, so they never change."""

    def __init__(self, db: Database) -> None:
        self._db = db
        # Accounting was polled from `polled_since` to `polled_until`. History was fetched back to `history_since`.
        self.polled_since, self.polled_until = Fact(db, "polled_since"), Fact(db, "polled_until")
        self.history_since, self.history_failed = Fact(db, "history_since"), Fact(db, "history_failed")
        self.pruned = Fact(db, "pruned")  # when retention last ran
        self.alerts_cursor = Fact(db, "alerts_cursor")  # the last line of the audit log that alerting has read
        self.alerts_changed = Fact(db, "alerts_changed")  # when alerting last saw an incident change
        self.alerts_pruned = Fact(db, "alerts_pruned")  # when old messages were last removed from the outbox
        self.summary_mailed_until = Fact(db, "summary_mailed_until")  # the end of the last summary that was sent
        self.summary_failed = Fact(db, "summary_failed")  # the end of the last summary, if a recipient missed it

    def last_digest(self, topic: str) -> Fact:
        """Returns the time at which a digest of alerts on this topic was last sent."""
        return Fact(self._db, f"alerts_digest {topic}")
