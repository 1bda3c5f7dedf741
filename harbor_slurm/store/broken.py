"""TRANSITION."""

from harbor_slurm.store.errors import Broken as Broken
