"""The nodes that the scheduler, when it was last asked, had powered down or did not list."""

from harbor_slurm.store.base import Database
from harbor_slurm.store.facts import FactGroup


class PoweredDown:
    """The nodes whose silence is expected."""

    def __init__(self, db: Database) -> None:
        self._facts = FactGroup(db, "powered_down")

    def nodes(self) -> set[str]:
        return set(self._facts.all())

    def replace(self, nodes: set[str], now: float) -> None:
        self._facts.replace(nodes, now)
