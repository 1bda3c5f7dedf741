"""Chooses the scheduler's side of a node. It is apart from `backend.py`, so that a node imports no server code."""

from functools import cache

from harbor_slurm.schedulers.runtime import JobRuntime
from harbor_slurm.schedulers.slurm.runtime.job_runtime import SlurmRuntime


@cache
def job_runtime() -> JobRuntime:
    """Returns the runtime of the scheduler that starts this node's jobs."""
    return SlurmRuntime()
