"""TRANSITION."""

from harbor_slurm.store.errors import NoRoom as NoRoom
