"""The little of an attempt that statistics over many of them need."""

from msgspec import Struct

from harbor_slurm.model.attempt import NodeDown


class Outcome(Struct, gc=False):
    """Its fields are named as an `Attempt`'s, so it can be decoded from one."""

    uid: int | str
    state: str
    start: int = 0
    end: int = 0
    nodes: tuple[str, ...] = ()
    partition: str = ""
    down: tuple[NodeDown, ...] = ()

    @property
    def owner(self) -> str:
        return str(self.uid)
