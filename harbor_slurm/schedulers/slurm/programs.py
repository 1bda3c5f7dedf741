"""Runs Slurm's client programs, with a deadline and a predictable environment."""

import os
import re
import shutil
import subprocess
from collections.abc import Sequence

from harbor_slurm.util.errors import Unreachable

# Hooks and services have little or no PATH.
_USUAL_PLACES = "/usr/bin:/usr/local/bin:/opt/slurm/bin"
_USER_DEFAULTS = ("SACCT_", "SQUEUE_", "SINFO_", "SCONTROL_", "SLURM_CLUSTERS", "SLURM_JSON", "SLURM_YAML")
# As --local. With FederationParameters=fed_display these programs also list the other clusters' jobs and nodes.
_THIS_CLUSTER_ONLY = dict.fromkeys(("SACCT_LOCAL", "SQUEUE_LOCAL", "SINFO_LOCAL", "SCONTROL_LOCAL"), "1")


class ProgramFailed(Unreachable):
    """A program ran, and exited with an error."""


def find(program: str) -> str:
    """Returns the path of one of Slurm's programs."""
    path = shutil.which(program) or shutil.which(program, path=_USUAL_PLACES)
    if not path:
        raise Unreachable(f"Slurm's {program} is not on the PATH")
    return path


def run(command: Sequence[str], timeout: float, label: str = "", stdin: bytes = b"") -> str:
    """Runs a program, whatever defaults the user has set for it, and returns its output. `label` names it in errors."""
    label = label or command[0]
    environment = {key: value for key, value in os.environ.items() if not key.startswith(_USER_DEFAULTS)}
    environment |= _THIS_CLUSTER_ONLY
    environment["SLURM_BITSTR_LEN"] = "0"  # or a long list of waiting array tasks is cut short
    environment["SLURM_TIME_FORMAT"] = "%s"  # local times are ambiguous when the clocks go back
    try:
        done = subprocess.run(
            [find(command[0]), *command[1:]],
            input=stdin,
            capture_output=True,
            timeout=timeout,
            env=environment,
        )
    except subprocess.TimeoutExpired:
        raise Unreachable(f"{label} did not answer within {timeout:g} s") from None
    except OSError as error:
        raise Unreachable(f"{label} could not be run: {error.strerror}") from None
    if done.returncode:
        complaint = (done.stderr or done.stdout).decode(errors="replace").strip().splitlines()
        raise ProgramFailed(f"{label} failed: {complaint[-1] if complaint else f'exit status {done.returncode}'}")
    return done.stdout.decode(errors="replace")


def submit_dir() -> str:
    """Returns the folder from which this process's job was submitted, or an empty text outside a job."""
    return os.environ.get("SLURM_SUBMIT_DIR", "")


def version(program: str, timeout: float) -> tuple[int, int]:
    """Returns a program's release, such as (24, 11), or (0, 0) if it does not say."""
    match = re.search(r"(\d+)\.(\d+)", run([program, "-V"], timeout))
    return (int(match[1]), int(match[2])) if match else (0, 0)


def new_delimiter() -> str:
    """Returns a separator of fields that no user can have put into a job's name."""
    return f"|{os.urandom(8).hex()}|"


def record_of(job: int | str, shown: str) -> str:
    """Picks one job's record from `scontrol show job`, which lists every task when asked for an array's own id."""
    records = re.split(r"^(?=JobId=)", shown, flags=re.M)
    return next((record for record in records if record.startswith(f"JobId={job} ")), "")


def running_config(timeout: float) -> dict[str, list[str]]:
    """Returns the settings that slurmctld runs with, by slurm.conf key. A key that is not set has no values."""
    values: dict[str, list[str]] = {}
    for key, value in re.findall(
        r"^(\w+)(?:\[\d+\])? *= *(.*?) *$", run(["scontrol", "show", "config"], timeout), re.M
    ):
        values.setdefault(key, []).extend([] if value == "(null)" else [value])
    return values
