"""TRANSITION: use schedulers.base."""

from harbor_slurm.schedulers.base import NodeState as NodeState
