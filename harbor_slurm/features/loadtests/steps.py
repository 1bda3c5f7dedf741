"""TRANSITION: use remote."""

from harbor_slurm.features.loadtests.remote import answer, this_node

__all__ = ["answer", "this_node"]
