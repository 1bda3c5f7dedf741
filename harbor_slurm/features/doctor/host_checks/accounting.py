"""Whether Slurm keeps the accounts that Harbor reads, and shows them to the server."""

import os
import re
from collections.abc import Iterator

from harbor_slurm import config
from harbor_slurm.features.doctor.api import Check
from harbor_slurm.features.doctor.host_checks.slurm import APPLY, TIMEOUT, Values
from harbor_slurm.features.doctor.probes import Pending
from harbor_slurm.features.install import account
from harbor_slurm.schedulers.slurm.programs import run

MEND = "Start slurmdbd and its database, and munged here; `sacct` must answer."
# What the server asks each daemon for.
_OF_SLURMCTLD = {"nodes", "partitions", "reservations"}
_OF_SLURMDBD = {"jobs", "events", "reservations", "usage"}


def checks(running: Pending[Values], loading: Pending[config.Settings]) -> Iterator[Check]:
    asked = Pending(lambda: run(["sacct", "-n", "-X", "-S", "now-60", "-o", "JobID"], TIMEOUT), TIMEOUT + 2)
    told = {key: ",".join(values) for key, values in (running.or_none() or {}).items()}
    if told and "slurmdbd" not in told.get("AccountingStorageType", ""):
        fix = f"Set up slurmdbd, and AccountingStorageType=accounting_storage/slurmdbd. {APPLY}"
        yield Check("accounting", "fault", "Slurm keeps no accounts, so no job can be reported on.", fix)
        return
    if "gpu" in told.get("GresTypes", "") and "gres/gpu" not in told.get("AccountingStorageTRES", ""):
        fix = f"Add gres/gpu to AccountingStorageTRES. {APPLY}"
        yield Check("accounting", "warning", "Slurm does not record how many GPUs a job had.", fix)
    asked.result()
    settings = loading.or_none()
    slurms_own = ("root", "0", *re.findall(r"[^()]+", told.get("SlurmUser", "")))
    if settings and settings.server and str(settings.server_user) not in slurms_own:
        yield from _private_data(account.name_of(settings.server_user), told.get("PrivateData", ""))
    yield Check("accounting", "ok", "slurmdbd answers.")


def _private_data(user: str, in_slurm_conf: str) -> Iterator[Check]:
    """Slurm gives no error for what it hides: the lists are just empty."""
    of_slurmdbd = run(["sacctmgr", "show", "config"], TIMEOUT).partition("SlurmDBD configuration")[2]
    in_slurmdbd_conf = ",".join(re.findall(r"^PrivateData *= *(\S+)", of_slurmdbd, re.M))
    hidden = _OF_SLURMCTLD.intersection(in_slurm_conf.split(","))
    hidden |= _OF_SLURMDBD.intersection(in_slurmdbd_conf.split(","))
    if not hidden:
        return
    level = run(["sacctmgr", "-nP", "show", "user", user, "format=AdminLevel"], TIMEOUT).strip()
    if level in ("Operator", "Administrator"):
        return
    if not level and os.geteuid() != 0:  # users may be private too
        yield Check("accounting", "unchecked", f"Only root can see whether PrivateData hides anything from {user}.")
        return
    words = f"PrivateData hides {', '.join(sorted(hidden))} from the server's user, {user}."
    change = f"modify user {user} set" if level else f"add user {user} account=root"
    fix = f"Make that account on slurmctld's and slurmdbd's hosts too. Then: sacctmgr -i {change} adminlevel=operator"
    yield Check("accounting", "fault" if "jobs" in hidden else "warning", words, fix)
