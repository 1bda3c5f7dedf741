"""TRANSITION: use schedulers.backend.job_source."""

from harbor_slurm.schedulers.slurm.job_source import SlurmJobSource

Commands = SlurmJobSource
