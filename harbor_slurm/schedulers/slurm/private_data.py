"""Reads what Slurm's `PrivateData` hides from ordinary users. slurm.conf and slurmdbd.conf each have that key."""

import re

from harbor_slurm.schedulers.base import PRIVATE_KINDS, PrivacySetting
from harbor_slurm.schedulers.slurm.programs import run, running_config
from harbor_slurm.util import hostlist
from harbor_slurm.util.errors import Unreachable

TIMEOUT = 3


def in_slurmdbd_conf(timeout: float) -> list[str]:
    """Returns the values of slurmdbd's PrivateData, or none if sacctmgr does not show it."""
    # The PrivateData above this heading is slurm.conf's (Slurm's src/sacctmgr/config_functions.c).
    section = run(["sacctmgr", "show", "config"], timeout).partition("SlurmDBD configuration")[2]
    return re.findall(r"^PrivateData *= *(\S+)", section, re.M)


def _of_slurmctld() -> frozenset[str]:
    if not (values := running_config(TIMEOUT).get("PrivateData")):
        raise Unreachable("scontrol did not tell PrivateData")
    return _kinds(values)


def _of_slurmdbd() -> frozenset[str]:
    if not (values := in_slurmdbd_conf(TIMEOUT)):
        raise Unreachable("sacctmgr did not tell slurmdbd's PrivateData")
    return _kinds(values)


def _kinds(values: list[str]) -> frozenset[str]:
    # `cloud`, in old releases, hides nothing: it shows nodes that are powered down.
    return frozenset(",".join(values).lower().split(",")) - {"none", "cloud", ""}


SETTINGS = (
    PrivacySetting(_of_slurmctld, PRIVATE_KINDS),
    PrivacySetting(_of_slurmdbd, PRIVATE_KINDS - {"nodes", "partitions"}),  # slurmdbd.conf(5) has neither
)


def nodes_held_by(owner: str) -> set[str]:
    """Asks slurmctld for the nodes of this uid's jobs, since accounting may not know yet of one that has just begun."""
    listed = run(["squeue", "--local", "-a", "-h", "-u", owner, "-t", "RUNNING", "-o", "%N"], TIMEOUT)
    return {node for nodes in listed.split() for node in hostlist.expand(nodes)}
