"""TRANSITION: use schedulers.reasons."""

from harbor_slurm.schedulers import reasons
from harbor_slurm.schedulers.reasons import EARLIER, LONGEST, PREFIX, keeping, ours

__all__ = ["EARLIER", "LONGEST", "PREFIX", "keeping", "ours"]


def someone_elses(present: str) -> str:
    return reasons.someone_elses(present, ("Not responding", "Node unexpectedly rebooted"))
