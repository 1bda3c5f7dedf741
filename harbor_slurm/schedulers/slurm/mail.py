"""Reads what slurmctld passes to its MailProg: the subject, the address and the job's variables."""

import os

from harbor_slurm.schedulers.mail import JobMail
from harbor_slurm.schedulers.slurm.programs import running_config
from harbor_slurm.util.errors import Unreachable

TIMEOUT = 3


def read_job_mail(subject: str, address: str) -> JobMail:
    """Returns the job that the mail is about. Only the subject tells an array's summary from the mail of one task."""
    variables = os.environ
    job = variables.get("SLURM_ARRAY_JOB_ID", variables["SLURM_JOB_ID"])
    if subject.startswith("Slurm Array Task"):
        job = f"{job}_{variables.get('SLURM_ARRAY_TASK_ID')}"
    return JobMail(
        job=job,
        owner=str(int(variables["SLURM_JOB_UID"])),
        requeued=variables["SLURM_JOB_MAIL_TYPE"] == "Requeued",
        to_its_owner=_is_default_address(address, variables["SLURM_JOB_USER"]),
        tasks=int(variables.get("SLURM_ARRAY_TASK_COUNT", 0)) if subject.startswith("Slurm Array Summary") else 0,
    )


def _is_default_address(address: str, user: str) -> bool:
    """Whether this is the address that Slurm gives the user: the login name, with MailDomain if there is one."""
    name, at, domain = address.partition("@")
    if name != user or not at:
        return address == user
    try:
        mail_domain = running_config(TIMEOUT).get("MailDomain")
    except Unreachable:
        return False
    return bool(domain and mail_domain and mail_domain[0].lower() == domain.lower())
