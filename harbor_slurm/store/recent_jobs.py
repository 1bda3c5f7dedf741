"""The latest attempts with their cached diagnoses, for lists. Nothing is diagnosed for them."""

from harbor_slurm.model.attempt import Attempt
from harbor_slurm.model.diagnosis import Diagnosis
from harbor_slurm.store.attempts import IN_TROUBLE, LOOK_BACK, Attempts
from harbor_slurm.store.database import Database

Listed = tuple[Attempt, Diagnosis | None]


class RecentJobs:
    def __init__(self, db: Database) -> None:
        self._db = db

    def on_node(self, node: str, owner: str | None, limit: int) -> list[Listed]:
        return on_node(self._db, node, owner, limit)

    def in_trouble(self, since: float, owner: str | None, limit: int) -> list[Listed]:
        return in_trouble(self._db, since, owner, limit)


def on_node(db: Database, node: str, owner: str | None, limit: int) -> list[Listed]:
    """`owner`: the only user whose jobs are listed."""
    there = "select attempt from attempt_nodes where node = ? order by finish desc limit ?"
    return _latest(db, f"key in ({there})", [node, limit if owner is None else LOOK_BACK], owner, limit)


def in_trouble(db: Database, since: float, owner: str | None, limit: int) -> list[Listed]:
    return _latest(db, f"finish >= ? and {IN_TROUBLE}", [since], owner, limit)


def _latest(db: Database, where: str, values: list[object], owner: str | None, limit: int) -> list[Listed]:
    return [(stored.attempt, stored.told()) for stored in Attempts(db).latest(where, values, owner, limit)]
