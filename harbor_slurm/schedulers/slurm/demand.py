"""Reads from accounting how long jobs waited, and what was reserved."""

from harbor_slurm.schedulers.base import Booking, QueuedJob
from harbor_slurm.schedulers.slurm import sacct
from harbor_slurm.schedulers.slurm.control import BURN_IN
from harbor_slurm.schedulers.slurm.programs import run, running_config

TIMEOUT = 60
_FIELDS = ("Partition", "Reservation", "NodeList", "State", "Start", "End", "Eligible")


def requests(since: int, until: int) -> list[QueuedJob]:
    """Returns the period's jobs that started or still wait."""
    records = []
    for row in sacct.query(_FIELDS, ["-X", *sacct.window(since, until + 1)], TIMEOUT):
        ran = row["NodeList"] not in ("", "None assigned")
        start, end = sacct.epoch(row["Start"]) if ran else None, sacct.epoch(row["End"])
        if (eligible := sacct.epoch(row["Eligible"]) or start) and (start or row["State"] == "PENDING"):
            nodes = sacct.node_names(row["NodeList"]) if row["Reservation"] else []
            records.append(QueuedJob(row["Partition"], eligible, start, end, row["Reservation"], tuple(nodes)))
    return records


def bookings(since: int, until: int) -> list[Booking]:
    """Returns the period's reservations, without those that are meant to stay empty."""
    query = ["show", "reservation", f"start=uts{since}", f"end=uts{until}", "format=Start,End,Flags,NodeName,Name"]
    # Unlike events and jobs, reservations are by default those of every cluster that shares the slurmdbd.
    query += [f"cluster={name}" for name in running_config(TIMEOUT).get("ClusterName", ())]
    lines, records = run(["sacctmgr", "-P", "-n", *query], TIMEOUT).splitlines(), []
    for start, end, flags, nodes, name in (line.split("|", 4) for line in lines if line.count("|") >= 4):
        if {"MAINT", "TIME_FLOAT"}.isdisjoint(flags.split(",")) and not name.startswith(BURN_IN):
            records.append(
                Booking(name, sacct.epoch(start) or until, sacct.epoch(end) or until, sacct.node_names(nodes))
            )
    return records
