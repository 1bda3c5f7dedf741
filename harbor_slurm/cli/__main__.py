"""`python -m harbor_slurm.cli` is `harbor`."""

from harbor_slurm.cli import harbor

harbor()
