"""What operators' commands do to nodes, jobs and reservations, with the caller's own rights."""

import re

from harbor_slurm.schedulers.base import Reservation as Reservation
from harbor_slurm.schedulers.slurm import sacct
from harbor_slurm.schedulers.slurm.programs import ProgramFailed, run
from harbor_slurm.util.errors import Refused

TIMEOUT = 30
BURN_IN = "harbor-burn-in-"  # and the node's name


def scontrol(*words: str, doing: str) -> str:
    try:
        return run(["scontrol", *words], TIMEOUT)
    except ProgramFailed as error:
        raise explained(error, doing) from None


def explained(error: ProgramFailed, doing: str) -> Exception:
    if re.search("Invalid user id|permission denied", str(error), re.I):
        return Refused(f"Slurm lets only root, SlurmUser and accounts with AdminLevel=Administrator {doing}")
    return error


def resume(node: str) -> None:
    scontrol("update", f"nodename={node}", "state=resume", doing="resume a node")


def check_requeueable(job: str) -> None:
    """Slurm would requeue even a job that asked not to be, if an admin says so."""
    shown = scontrol("show", "job", job, doing="see the job")
    if not re.search(r"^   Requeue=1 Restarts=\d+ BatchFlag=[1-9]", shown, re.M):
        raise Refused("it is interactive, or was submitted with --no-requeue")


def requeue(job: str) -> None:
    # Slurm requeues a heterogeneous job only as a whole, by its plain id.
    scontrol("requeue", job.partition("+")[0], doing="requeue another user's job")


def job_state(job: str) -> str:
    return run(["squeue", "-a", "-h", "-j", job, "-o", "%T"], TIMEOUT).strip()


def reservations(timeout: float = TIMEOUT) -> list[Reservation]:
    found = []
    for line in run(["scontrol", "-o", "show", "reservation"], timeout).splitlines():
        if head := re.match(r"ReservationName=(.*?) StartTime=(\d+) EndTime=(\d+) ", line):
            fields = dict(re.findall(r" (Nodes|Flags)=(\S*)", line[head.end() - 1 :])[::-1])
            nodes, flags = sacct.node_names(fields.get("Nodes")), fields.get("Flags", "").split(",")
            found.append(
                Reservation(head[1], nodes, int(head[2]), int(head[3]), "MAINT" in flags, head[1].startswith(BURN_IN))
            )
    return found


def delete_reservation(name: str) -> None:
    scontrol("delete", f"reservationname={name}", doing="delete a reservation")
