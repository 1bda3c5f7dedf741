"""Small scontrol and squeue calls on nodes, jobs and reservations, with the caller's own rights."""

import re

from harbor_slurm.model.job_outcome import Outcome
from harbor_slurm.schedulers.base import Reservation
from harbor_slurm.schedulers.slurm import sacct
from harbor_slurm.schedulers.slurm.programs import ProgramFailed, run
from harbor_slurm.util.errors import Refused

TIMEOUT = 30
BURN_IN = "harbor-burn-in-"  # and the node's name


def scontrol(*words: str, doing: str) -> str:
    """Runs scontrol and returns its output. `doing` ends the sentence that explains a refusal."""
    try:
        return run(["scontrol", *words], TIMEOUT)
    except ProgramFailed as error:
        raise explained(error, doing) from None


def explained(error: ProgramFailed, doing: str) -> Exception:
    """Returns Refused if the program failed for lack of rights, and else the error itself."""
    if re.search("Invalid user id|permission denied", str(error), re.I):
        return Refused(f"Slurm lets only root, SlurmUser and accounts with AdminLevel=Administrator {doing}")
    return error


def resume(node: str) -> None:
    """Returns a drained or down node to service."""
    scontrol("update", f"nodename={node}", "state=resume", doing="resume a node")


def check_requeueable(job: str) -> None:
    """Raises Refused for a job that asked not to be requeued, since Slurm would let an admin override that."""
    shown = scontrol("show", "job", job, doing="see the job")
    if not re.search(r"^   Requeue=1 Restarts=\d+ BatchFlag=[1-9]", shown, re.M):
        raise Refused("it is interactive, or was submitted with --no-requeue")


def requeue(job: str) -> None:
    # Slurm requeues a heterogeneous job only as a whole, by its plain id.
    scontrol("requeue", job.partition("+")[0], doing="requeue another user's job")


def job_state(job: str) -> Outcome:
    """Returns the job's state as slurmctld has it, which is ahead of accounting."""
    return Outcome.of(run(["squeue", "-a", "-h", "-j", job, "-o", "%T"], TIMEOUT).strip())


def reservations(timeout: float = TIMEOUT) -> list[Reservation]:
    """Returns the reservations that slurmctld has."""
    listed = []
    for line in run(["scontrol", "-o", "show", "reservation"], timeout).splitlines():
        if head := re.match(r"ReservationName=(.*?) StartTime=(\d+) EndTime=(\d+) ", line):
            fields = dict(re.findall(r" (Nodes|Flags)=(\S*)", line[head.end() - 1 :])[::-1])
            nodes, flags = sacct.node_names(fields.get("Nodes")), fields.get("Flags", "").split(",")
            listed.append(
                Reservation(head[1], nodes, int(head[2]), int(head[3]), "MAINT" in flags, head[1].startswith(BURN_IN))
            )
    return listed


def delete_reservation(name: str) -> None:
    scontrol("delete", f"reservationname={name}", doing="delete a reservation")
