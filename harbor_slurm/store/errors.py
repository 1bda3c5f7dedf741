"""The errors that say why the store cannot be used."""

from harbor_slurm.util.errors import Code, Unreachable

_REPAIR = "Stop the server (on one machine, the recorder), run `harbor restore {}`, and start it again"
_WITHOUT_A_BACKUP = "; with no backup, `harbor restore --empty` begins a new store"


class Broken(Unreachable):
    """The store is lost or damaged, and only a restore helps. Nodes keep their evidence meanwhile."""

    code = Code.STORE_BROKEN

    def __init__(self, what: str, is_lost: bool, surviving_copy: str | None = None) -> None:
        self.what, self.is_lost, self._surviving_copy = what, is_lost, surviving_copy
        self.fix = _REPAIR.format(surviving_copy or "BACKUP") + ("" if surviving_copy else _WITHOUT_A_BACKUP)
        super().__init__(f"{what}. {self.fix}")

    def fresh(self) -> "Broken":
        """Returns an equal error to raise, because one exception that is raised many times grows its traceback."""
        return Broken(self.what, self.is_lost, self._surviving_copy)


class NoRoom(Unreachable):
    """The store's disk is nearly full. Nodes keep the evidence that is refused."""


def lost(location: str, how: str = "is gone", surviving_copy: str | None = None) -> Broken:
    return Broken(f"the store is lost: {location} {how}", True, surviving_copy)


def damaged(location: str, why: object) -> Broken:
    return Broken(f"the store cannot be read: {location} is damaged ({why})", False)
