"""The drains and resumes that commands have announced, and how each came out."""

from typing import NamedTuple

from harbor_slurm.store.base import Database

LASTS = 120  # seconds for which an intent without an outcome is taken to be under way


class Intent(NamedTuple):
    """A drain or a resume that a command is about to carry out."""

    node: str
    reason: str
    forced: bool
    action: str


class Intents:
    """Keeps intents. `by` is the id of the principal who runs the command."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, intent: Intent, by: str, now: float) -> int:
        """Notes an intent, and returns its number."""
        sql = "insert into intents (node, reason, forced, action, principal, at) values (?, ?, ?, ?, ?, ?)"
        return self._db.insert(sql, *intent, by, now)

    def under_way(self, number: int, by: str) -> Intent | None:
        """Returns the intent if it is this principal's and has no outcome yet."""
        sql = "select node, reason, forced, action from intents where id = ? and principal = ? and outcome is null"
        return Intent(*row) if (row := self._db.query_one(sql, number, by)) else None

    def conclude(self, number: int, outcome: str, now: float) -> None:
        self._db.execute("update intents set outcome = ?, at = ? where id = ?", outcome, now, number)

    def draining(self, done_since: float, now: float) -> set[str]:
        """Returns the nodes that are being drained, or have been since that time."""
        sql = """select node from intents
            where action != 'resume' and (outcome is null and at > ? or outcome = 'drained' and at > ?)"""
        return set(self._db.query_bulk(str, sql, now - LASTS, done_since))

    def touched_since(self, since: float, now: float) -> set[str]:
        """Returns the nodes on which one of Harbor's commands has been at work since that time."""
        sql = "select node from intents where at >= ? or (outcome is null and at > ?)"
        return set(self._db.query_bulk(str, sql, since, now - LASTS))
