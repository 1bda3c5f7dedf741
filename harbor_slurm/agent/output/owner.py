"""Turns a forked child into a job's owner, for good."""

import os

from harbor_slurm.collectors.forked import become_user
from harbor_slurm.schedulers.runtime import JobEvent
from harbor_slurm.schedulers.runtime_backend import job_runtime


def become_owner(call: JobEvent) -> str:
    """Takes the rights of the job's owner, with what is needed to call the scheduler. Returns the owner's home."""
    assert call.uid is not None and call.gid is not None
    home = become_user(call.uid, call.gid)
    os.environ.update(job_runtime().client_environment(call))
    return home
