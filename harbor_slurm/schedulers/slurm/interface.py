"""TRANSITION: use schedulers.base and schedulers.backend."""

from typing import Any, Protocol

from harbor_slurm.schedulers.base import JobSource
from harbor_slurm.schedulers.base import NodeState as NodeState
from harbor_slurm.schedulers.base import RunningJob as RunningJob

Accounting = JobSource


class Slurm(Protocol):
    def nodes(self, timeout: float = ...) -> dict[str, NodeState]: ...


def connect(backend: str) -> Any:
    from harbor_slurm.schedulers.slurm.job_source import SlurmJobSource
    from harbor_slurm.schedulers.slurm.through_pyslurm import Pyslurm

    return SlurmJobSource(Pyslurm(backend))
