"""TRANSITION: use schedulers.base and schedulers.backend."""

from collections.abc import Sequence
from typing import Any, Protocol

from harbor_slurm.model.attempt import Attempt
from harbor_slurm.schedulers.base import NodeState as NodeState
from harbor_slurm.schedulers.base import RunningJob as RunningJob


class Accounting(Protocol):
    @property
    def private_data(self) -> Any: ...

    def attempts_between(self, since: int, until: int, timeout: float) -> list[Attempt]: ...

    def allocations_between(self, since: int, until: int, timeout: float) -> list[Attempt]: ...

    def attempts_of(self, ids: Sequence[str], timeout: float) -> list[Attempt]: ...

    def scheduler_user(self) -> str | None: ...


class Slurm(Protocol):
    def nodes(self, timeout: float = ...) -> dict[str, NodeState]: ...


def connect(backend: str) -> Any:
    from harbor_slurm.schedulers.slurm.job_source import SlurmJobSource
    from harbor_slurm.schedulers.slurm.through_pyslurm import Pyslurm

    return SlurmJobSource(Pyslurm(backend))
