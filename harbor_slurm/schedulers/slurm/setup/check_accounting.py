"""Checks that Slurm keeps the accounts that Harbor reads, and shows them to the server."""

import os
import re
from collections.abc import Iterator

from harbor_slurm.schedulers.setup import HostFacts, SetupProblem
from harbor_slurm.schedulers.slurm import private_data
from harbor_slurm.schedulers.slurm.programs import run, running_config
from harbor_slurm.schedulers.slurm.setup.check_conf import APPLY, TIMEOUT
from harbor_slurm.schedulers.slurm.through_pyslurm import Pyslurm
from harbor_slurm.util.errors import HarborError, Unreachable

ANSWERS = "slurmdbd answers."
CONFIG_TIMEOUT = 5  # so that sacct still gets its time while slurmctld is down
# What the server asks each daemon for.
_OF_SLURMCTLD = {"nodes", "partitions", "reservations"}
_OF_SLURMDBD = {"jobs", "events", "reservations", "usage"}


def problems(host: HostFacts) -> Iterator[SetupProblem]:
    """Yields what is wrong, and last how Harbor reads accounting. Raises Unreachable if slurmdbd does not answer."""
    try:
        in_force = {key: ",".join(values) for key, values in running_config(CONFIG_TIMEOUT).items()}
    except Unreachable:  # the check of slurm.conf reports that
        in_force = {}
    if in_force and "slurmdbd" not in in_force.get("AccountingStorageType", ""):
        fix = f"Set up slurmdbd, and AccountingStorageType=accounting_storage/slurmdbd. {APPLY}"
        yield SetupProblem("fault", "Slurm keeps no accounts, so no job can be reported on.", fix)
        return
    if "gpu" in in_force.get("GresTypes", "") and "gres/gpu" not in in_force.get("AccountingStorageTRES", ""):
        fix = f"Add gres/gpu to AccountingStorageTRES. {APPLY}"
        yield SetupProblem("warning", "Slurm does not record how many GPUs a job had.", fix)
    run(["sacct", "-n", "-X", "-S", "now-60", "-o", "JobID"], TIMEOUT)
    if not (settings := host.settings()):
        return
    sees_all = ("root", "0", *re.findall(r"[^()]+", in_force.get("SlurmUser", "")))
    if settings.server and str(settings.server_user) not in sees_all:
        yield from _hidden_from(host.account_name(settings.server_user), in_force.get("PrivateData", ""))
    yield _which_back_end(settings.slurm_backend)


def _which_back_end(setting: str) -> SetupProblem:
    try:
        pyslurm = Pyslurm(setting)
        if setting == "pyslurm":
            pyslurm.try_out()
    except HarborError as error:
        return SetupProblem("fault", str(error), "Build pyslurm for this Slurm release, or set slurm_backend: auto.")
    through = "pyslurm" if pyslurm.is_used() else f"Slurm's commands ({pyslurm.why_unused})"
    return SetupProblem("ok", f"{ANSWERS} Harbor uses {through}.")


def _hidden_from(user: str, in_slurm_conf: str) -> Iterator[SetupProblem]:
    """Yields what PrivateData hides from this user. Slurm gives no error for that: the lists are just empty."""
    hidden = _OF_SLURMCTLD.intersection(in_slurm_conf.split(","))
    hidden |= _OF_SLURMDBD.intersection(",".join(private_data.in_slurmdbd_conf(TIMEOUT)).split(","))
    if not hidden:
        return
    level = run(["sacctmgr", "-nP", "show", "user", user, "format=AdminLevel"], TIMEOUT).strip()
    if level in ("Operator", "Administrator"):
        return
    if not level and os.geteuid() != 0:  # users may be private too
        yield SetupProblem("unchecked", f"Only root can see whether PrivateData hides anything from {user}.")
        return
    summary = f"PrivateData hides {', '.join(sorted(hidden))} from the server's user, {user}."
    change = f"modify user {user} set" if level else f"add user {user} account=root"
    fix = f"Make that account on slurmctld's and slurmdbd's hosts too. Then: sacctmgr -i {change} adminlevel=operator"
    yield SetupProblem("fault" if "jobs" in hidden else "warning", summary, fix)
