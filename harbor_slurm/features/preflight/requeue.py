"""Sends the job back to the queue, away from some of its nodes, with its owner's rights."""

import os
import re
import select
import signal
import subprocess
import time
from collections.abc import Collection
from contextlib import suppress

from harbor_slurm.agent.output import log_copies
from harbor_slurm.features.loadtests import steps
from harbor_slurm.features.preflight.allocation import TIMEOUT, Allocation
from harbor_slurm.schedulers.slurm import control, programs
from harbor_slurm.util import hostlist
from harbor_slurm.util.errors import HarborError, Refused

AT_MOST = 2
KILLED_WITHIN = 120
_TALLY = re.compile(r" ?harbor-preflight:([0-9]{1,4})")
# Slurm changes the exclusions only of a waiting job, and a requeue kills the script with all its children at once.
# A step of its own has KillWait seconds more, and so this waits in one.
_EXCLUDE_ONCE_WAITING = """trap '' TERM HUP INT PIPE
echo ready
exec >/dev/null 2>&1
tries=0
until "$0" update "job=$1" "ExcNodeList=$2" || [ $((tries += 1)) -ge 50 ]; do sleep 0.2; done"""


def times_requeued(job: Allocation) -> int:
    """Slurm's own count includes preemptions and the job's own requeues."""
    return int("".join(_TALLY.findall(job.comment)[:1]) or 0)


def obstacle(job: Allocation, bad: Collection[str]) -> str | None:
    if job.field("Requeue") != "1" or job.field("BatchFlag") == "0":
        return "it is interactive, or was submitted with --no-requeue"
    if job.field("HetJobId"):
        return "it is a heterogeneous job"
    if times_requeued(job) >= AT_MOST:
        return "it has been sent back twice already"
    if asked := set(bad) & set(hostlist.expand(job.field("ReqNodeList"))):
        return f"it asked for {hostlist.compress(asked)} by name"
    try:
        nodes = set(programs.run(["sinfo", "-h", "-N", "-p", job.field("Partition"), "-o", "%N"], TIMEOUT).split())
    except HarborError as error:  # PrivateData hides the partition, which is no reason to give up
        return None if "Access/permission denied" in str(error) else str(error)
    if len(nodes - {*job.excluded, *bad}) < len(job.gpus):
        return "its partition has too few other nodes"
    return None


def send_back(job: Allocation, bad: Collection[str]) -> None:
    """Does not return before Slurm has ended the script, so that none of it runs on."""
    log_copies.keep_own(job.name)
    excluded = hostlist.compress({*job.excluded, *bad})
    comment = f"{_TALLY.sub('', job.comment)} harbor-preflight:{times_requeued(job) + 1}".strip()
    control.scontrol("update", f"job={job.name}", f"comment={comment}", doing="change this job")
    _leave_a_step_to_exclude(job, excluded, next((node for node in job.gpus if node not in bad), min(bad)))
    control.scontrol("requeue", job.name, doing="requeue this job")
    time.sleep(KILLED_WITHIN)


def _leave_a_step_to_exclude(job: Allocation, excluded: str, node: str) -> None:
    command = job.srun([node], 0, "harbor-requeue", "--mpi=none")
    command += ["/bin/sh", "-c", _EXCLUDE_ONCE_WAITING, programs.find("scontrol"), job.name, excluded]
    with subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=steps.environment(),
        start_new_session=True,
    ) as srun:
        assert srun.stdout
        said, give_up = b"", time.monotonic() + 3 * TIMEOUT
        while b"ready" not in said and select.select([srun.stdout], [], [], max(give_up - time.monotonic(), 0))[0]:
            if not (more := os.read(srun.stdout.fileno(), 4096)):
                break
            said += more
        # Given the chance, srun or its watchdog would kill the step when the script ends.
        for ending in (signal.SIGSTOP, signal.SIGKILL):
            with suppress(ProcessLookupError):
                os.killpg(srun.pid, ending)
    if b"ready" not in said:
        raise Refused(f"no step could be started on {node} to exclude the bad nodes")
