"""What Harbor needs of Slurm, whichever back end provides it."""

import importlib.util
from collections.abc import Sequence
from typing import Protocol

from msgspec import Struct

from harbor_slurm.model.attempt import Attempt
from harbor_slurm.util.errors import BadInput


class NodeState(Struct):
    name: str
    drained: bool
    reason: str
    by: str = ""  # who gave the reason, and when
    since: int | None = None
    down: bool = False
    powered_down: bool = False  # by power saving, or on its way down or up


class RunningJob(Struct):
    id: str
    user: str
    name: str
    since: int | None


class PrivateData(Protocol):
    """The module `private_data`, or a simulated cluster."""

    def of_slurmctld(self) -> frozenset[str]: ...

    def of_slurmdbd(self) -> frozenset[str]: ...

    def nodes_held_by(self, owner: str) -> set[str]: ...


class Accounting(Protocol):
    @property
    def private_data(self) -> PrivateData: ...

    def attempts_between(self, since: int, until: int, timeout: float) -> list[Attempt]:
        """Every attempt that was pending or running at some time in the window."""

    def allocations_between(self, since: int, until: int, timeout: float) -> list[Attempt]:
        """Likewise without their steps, which spares slurmdbd most of the work of a long history."""

    def attempts_of(self, ids: Sequence[str], timeout: float) -> list[Attempt]:
        """Every attempt that ever had one of these ids, with an array's tasks and a job's components."""

    def scheduler_user(self) -> str | None: ...


class Slurm(Accounting, Protocol):
    def nodes(self, timeout: float = ...) -> dict[str, NodeState]: ...

    def running_on(self, node: str) -> list[RunningJob]: ...

    def drain(self, node: str, reason: str) -> None: ...


def connect(backend: str) -> Slurm:
    from harbor_slurm.schedulers.slurm.commands import Commands
    from harbor_slurm.schedulers.slurm.through_pyslurm import Pyslurm

    # Looked for, never imported here: importing pyslurm can end the process.
    installed = backend != "commands" and importlib.util.find_spec("pyslurm") is not None
    if backend == "pyslurm" and not installed:
        raise BadInput("slurm_backend is pyslurm, but pyslurm is not installed")
    return Pyslurm(fall_back=backend == "auto") if installed else Commands()
