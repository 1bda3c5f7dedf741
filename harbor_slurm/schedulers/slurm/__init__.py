"""The back end for Slurm. Only `schedulers.backend` imports it."""
