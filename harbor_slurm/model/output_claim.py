"""A node's request to be the one that reads a job's output."""

from typing import Annotated

from msgspec import Meta, Struct

from harbor_slurm.model.bundle import NodeName
from harbor_slurm.model.job_key import JobId

SLURM_CALLS_A_MINUTE = 300  # that all nodes together may make, each under an `OutputClaim`


class OutputClaim(Struct):
    """The server answers true, false if another node has the job, or null for "not now"."""

    node: NodeName
    job: JobId
    following: bool = False  # the job is running, and no other node wants it
    located: bool = False  # so the scheduler need not be asked
    waited: Annotated[float, Meta(ge=0)] = 0  # seconds since the hook

    def __post_init__(self) -> None:
        self.job = str(self.job)
