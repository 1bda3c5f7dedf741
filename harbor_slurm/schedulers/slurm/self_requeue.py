"""Lets a running job requeue itself away from some nodes, with no more than its owner's rights.

Slurm changes the exclusions only of a waiting job, and a requeue kills the script with all its children at once. A step
of its own has KillWait seconds more, so the change is left to a step.
"""

import os
import select
import signal
import subprocess
import time
from collections.abc import Collection
from contextlib import suppress

from harbor_slurm.schedulers.slurm import control, programs, srun
from harbor_slurm.util import hostlist
from harbor_slurm.util.errors import Refused

STEP_STARTS_WITHIN = 30
KILLED_WITHIN = 120
_EXCLUDE_ONCE_WAITING = """trap '' TERM HUP INT PIPE
echo ready
exec >/dev/null 2>&1
tries=0
until "$0" update "job=$1" "ExcNodeList=$2" || [ $((tries += 1)) -ge 50 ]; do sleep 0.2; done"""


def requeue(job: str, excluded: Collection[str], launcher: list[str], node: str) -> None:
    """Requeues the job, and waits to be killed. `launcher` is an srun that starts one task of the job on `node`."""
    task = ["/bin/sh", "-c", _EXCLUDE_ONCE_WAITING, programs.find("scontrol"), job, hostlist.compress(excluded)]
    if not _start_detached_step(launcher + task):
        raise Refused(f"no step could be started on {node} to exclude the bad nodes")
    control.scontrol("requeue", job, doing="requeue this job")
    time.sleep(KILLED_WITHIN)


def _start_detached_step(command: list[str]) -> bool:
    """Starts a step that outlives its srun. Returns whether the step said that it is ready."""
    with subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=srun.environment(),
        start_new_session=True,
    ) as launcher:
        assert launcher.stdout
        pipe, output, give_up = launcher.stdout.fileno(), b"", time.monotonic() + STEP_STARTS_WITHIN
        while b"ready" not in output and select.select([pipe], [], [], max(give_up - time.monotonic(), 0))[0]:
            if not (more := os.read(pipe, 4096)):
                break
            output += more
        # Given the chance, srun or its watchdog would kill the step when the script ends.
        for ending in (signal.SIGSTOP, signal.SIGKILL):
            with suppress(ProcessLookupError):
                os.killpg(launcher.pid, ending)
    return b"ready" in output
