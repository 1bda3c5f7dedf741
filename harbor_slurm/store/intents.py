"""The drains and resumes that commands have announced, and how each came out."""

from typing import NamedTuple

from harbor_slurm.store.database import Database

LASTS = 120  # seconds for which one without an outcome is taken to be under way


class Intent(NamedTuple):
    node: str
    reason: str
    forced: bool
    action: str


class Intents:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, intent: Intent, by: str, now: float) -> int:
        sql = "insert into drains (node, reason, forced, action, uid, at) values (?, ?, ?, ?, ?, ?)"
        return self._db.change(sql, *intent, by, now).lastrowid or 0

    def under_way(self, number: int, by: str) -> Intent | None:
        sql = "select node, reason, forced, action from drains where id = ? and uid = ? and outcome is null"
        return Intent(*row) if (row := self._db.one(sql, number, by)) else None

    def conclude(self, number: int, outcome: str, now: float) -> None:
        self._db.change("update drains set outcome = ?, at = ? where id = ?", outcome, now, number)

    def draining(self, done_since: float, now: float) -> set[str]:
        source = "drains where action != 'resume' and (outcome is null and at > ? or outcome = 'drained' and at > ?)"
        return self._db.at_once(set[str], "node", source, now - LASTS, done_since)

    def touched_since(self, since: float, now: float) -> set[str]:
        """The nodes on which one of Harbor's commands has been at work."""
        return self._db.at_once(
            set[str], "node", "drains where at >= ? or (outcome is null and at > ?)", since, now - LASTS
        )
