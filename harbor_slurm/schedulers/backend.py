"""Chooses the scheduler's back end. No other module outside a back end's folder imports one.

Each function imports what it returns, so that a command or a hook loads only the part that it uses.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from harbor_slurm.config import Settings
    from harbor_slurm.schedulers.allocation import Allocation
    from harbor_slurm.schedulers.base import JobNotation, JobSource, NodeControl
    from harbor_slurm.schedulers.mail import JobMail
    from harbor_slurm.schedulers.setup import SchedulerSetup


def job_source(settings: "Settings") -> "JobSource":
    """Returns read-only access to the site's scheduler."""
    from harbor_slurm.schedulers.slurm.job_source import SlurmJobSource
    from harbor_slurm.schedulers.slurm.through_pyslurm import Pyslurm

    return SlurmJobSource(Pyslurm(settings.slurm_backend))


def node_control(settings: "Settings") -> "NodeControl":
    """Returns control of the site's nodes and jobs, with this process's own rights."""
    from harbor_slurm.schedulers.slurm.node_control import SlurmNodeControl
    from harbor_slurm.schedulers.slurm.through_pyslurm import Pyslurm

    return SlurmNodeControl(Pyslurm(settings.slurm_backend), settings.load.srun_options)


def setup() -> "SchedulerSetup":
    """Returns what `harbor init` and `harbor doctor` need of the scheduler."""
    from harbor_slurm.schedulers.slurm.setup.slurm_setup import SlurmSetup

    return SlurmSetup()


def job_notation() -> "JobNotation":
    """Returns how users name jobs, for a simulated cluster that has no scheduler to connect to."""
    from harbor_slurm.schedulers.slurm.notation import SlurmNotation

    return SlurmNotation()


def own_job_id() -> str | None:
    """Returns the id of the job that this process runs in, or None outside a job."""
    from harbor_slurm.schedulers.slurm import allocation

    return allocation.own_job_id()


def allocation(job_id: str) -> "Allocation":
    """Returns the running job with this id, which comes from `own_job_id`."""
    from harbor_slurm.schedulers.slurm import allocation

    return allocation.look_up(job_id)


def submit_dir() -> str:
    """Returns the folder from which this process's job was submitted, or an empty text outside a job."""
    from harbor_slurm.schedulers.slurm import programs

    return programs.submit_dir()


def job_mail(subject: str, address: str) -> "JobMail":
    """Returns what the mail is about, in a program that the scheduler has started to send one."""
    from harbor_slurm.schedulers.slurm.mail import read_job_mail

    return read_job_mail(subject, address)
