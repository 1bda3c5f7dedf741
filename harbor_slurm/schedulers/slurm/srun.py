"""What every srun that Harbor starts has in common."""

import os
from collections.abc import Collection, Sequence

from harbor_slurm.schedulers.base import NODE_VARIABLE

PLAIN_TASKS = ("--export=ALL", "--cpu-bind=none", "--kill-on-bad-exit=0", "--wait=0", "--quiet")


def task(command: Sequence[str]) -> list[str]:
    """Wraps a command so that it finds its node's name where the seam promises."""
    return ["/bin/sh", "-c", f'export {NODE_VARIABLE}="$SLURMD_NODENAME"; exec "$@"', "sh", *command]


def environment(keeping: Collection[str] = ()) -> dict[str, str]:
    """Returns this process's environment without the options that a job has left there for its own srun."""
    kept = {"SLURM_CONF", "SLURM_CONF_SERVER", *keeping}
    return {key: value for key, value in os.environ.items() if key in kept or not key.startswith(("SLURM_", "SRUN_"))}
