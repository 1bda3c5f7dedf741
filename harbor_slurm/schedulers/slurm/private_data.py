"""What Slurm's `PrivateData` hides from ordinary users. slurm.conf and slurmdbd.conf each have the key."""

import re

from harbor_slurm.schedulers.base import PRIVATE_KINDS, PrivacySetting
from harbor_slurm.schedulers.slurm.programs import run, running_config
from harbor_slurm.util import hostlist
from harbor_slurm.util.errors import Unreachable

TIMEOUT = 3


def of_slurmctld() -> frozenset[str]:
    values = running_config(TIMEOUT).get("PrivateData")
    if not values:
        raise Unreachable("scontrol did not tell PrivateData")
    return _kinds(values)


def of_slurmdbd() -> frozenset[str]:
    # The PrivateData above this heading is slurm.conf's (Slurm's src/sacctmgr/config_functions.c).
    section = run(["sacctmgr", "show", "config"], TIMEOUT).partition("SlurmDBD configuration")[2]
    values = re.findall(r"^PrivateData *= *(\S+)", section, re.M)
    if not values:
        raise Unreachable("sacctmgr did not tell slurmdbd's PrivateData")
    return _kinds(values)


SETTINGS = (
    PrivacySetting(of_slurmctld, PRIVATE_KINDS),
    PrivacySetting(of_slurmdbd, PRIVATE_KINDS - {"nodes", "partitions"}),  # slurmdbd.conf(5) has neither
)


def nodes_held_by(owner: str) -> set[str]:
    """Asked of slurmctld, since accounting may not know yet of a job that has just begun."""
    listed = run(["squeue", "--local", "-a", "-h", "-u", owner, "-t", "RUNNING", "-o", "%N"], TIMEOUT)
    return {node for nodes in listed.split() for node in hostlist.expand(nodes)}


def _kinds(values: list[str]) -> frozenset[str]:
    """`cloud`, in old releases, hides nothing: it shows nodes that are powered down."""
    return frozenset(",".join(values).lower().split(",")) - {"none", "cloud", ""}
