"""Whether the store can still be used."""

from harbor_slurm.store import broken
from harbor_slurm.store.database import Database


class Health:
    def __init__(self, db: Database) -> None:
        self._db = db

    @property
    def failure(self) -> broken.Broken | None:
        """The loss or damage that has been noticed, if any."""
        return self._db.broken

    def check(self) -> None:
        """Raises Broken if the store is lost or damaged."""
        self._db.check()

    def look_for_damage(self, seconds: float) -> None:
        """Reads as much of the store as it can in that time. Damage shows in `failure` and `check`."""
        if self._db.path and not self._db.broken:
            self._db.broken = broken.find_damage(self._db.path, seconds)

    def rescue(self) -> None:
        """Saves a copy of a store that was deleted while it was open."""
        self._db.rescue()
