"""Reads jobs and nodes with sacct, sacctmgr, sinfo, squeue and scontrol."""

import re
from collections.abc import Sequence

from harbor_slurm.model.attempt import Attempt
from harbor_slurm.schedulers.base import TIMEOUT, NodeState, PrivacySetting, QueueStats, Reservation, RunningJob
from harbor_slurm.schedulers.slurm import control, demand, node_events, private_data, sacct
from harbor_slurm.schedulers.slurm.notation import SlurmNotation
from harbor_slurm.schedulers.slurm.programs import new_delimiter, run, running_config
from harbor_slurm.schedulers.slurm.through_pyslurm import Pyslurm
from harbor_slurm.util.errors import Unreachable

IDS_PER_CALL = 2000
_NOT_POWERED = {"powered_down", "powering_down", "powering_up", "future"}  # Slurm's src/common/slurm_protocol_defs.c


class SlurmJobSource:
    """Slurm's `JobSource`."""

    name = "Slurm"
    notation = SlurmNotation()

    def __init__(self, pyslurm: Pyslurm | None = None) -> None:
        self._pyslurm = pyslurm or Pyslurm("commands")
        self._fields: list[str] = []
        self._slurm_uid: str | None = None

    def attempts_between(self, since: int, until: int, timeout: float, with_steps: bool = True) -> list[Attempt]:
        return self._attempts([sacct.window(since, until)], timeout, with_steps)

    def attempts_of(self, ids: Sequence[str], timeout: float) -> list[Attempt]:
        return self._attempts(_by_id(ids), timeout, with_steps=True)

    def _attempts(self, selections: list[list[str]], timeout: float, with_steps: bool) -> list[Attempt]:
        if with_steps and self._pyslurm.is_used():
            attempts = self._add_steps(self._sacct(selections, timeout, "-X"), timeout)
        else:
            attempts = self._sacct(selections, timeout, *(() if with_steps else ["-X"]))
        node_events.name_failed_nodes(attempts, timeout)
        return attempts

    def _sacct(self, selections: list[list[str]], timeout: float, *options: str) -> list[Attempt]:
        """Runs sacct once for each selection of jobs."""
        if selections and not self._fields:  # one unknown field fails the whole call
            offered = run(["sacct", "--helpformat"], timeout).split()
            self._fields = [name for name in sacct.FIELDS if name in offered]
        return [
            attempt
            for selection in selections
            for attempt in sacct.attempts(sacct.query(self._fields, [*options, *selection], timeout))
        ]

    def _add_steps(self, attempts: list[Attempt], timeout: float) -> list[Attempt]:
        """Gives attempts their steps through pyslurm. It shows only a job's last attempt, so sacct gives the rest."""
        started = [attempt for attempt in attempts if attempt.start]
        steps = self._pyslurm.steps_of({attempt.job_id for attempt in started}, timeout)
        requeued = sorted({attempt.job_id for attempt in started if attempt.key not in steps})
        steps = {attempt.key: attempt.steps for attempt in self._sacct(_by_id(requeued), timeout)} | steps
        for attempt in started:
            attempt.steps = steps.get(attempt.key, [])
        return attempts

    def nodes(self, timeout: float = TIMEOUT) -> dict[str, NodeState]:
        # The short state hides a drain behind a reboot, so the complete one is read.
        fields, delimiter = ("NodeList", "Reason", "User", "TimeStamp", "StateComplete"), new_delimiter()
        layout = f":0{delimiter},".join(fields) + ":0"
        nodes = {}
        for row in sacct.rows(run(["sinfo", "-a", "-N", "-h", "-O", layout], timeout), fields, delimiter):
            flags, reason = re.findall("[a-z_]+", row["StateComplete"].lower()), row["Reason"]
            nodes[row["NodeList"]] = NodeState(
                name=row["NodeList"],
                drained="drain" in flags,
                reason="" if reason == "none" else reason,
                by="" if reason == "none" else row["User"].partition("(")[0],
                since=sacct.epoch(row["TimeStamp"]),
                down="down" in flags,
                powered_down=not _NOT_POWERED.isdisjoint(flags),
            )
        return nodes

    def running_on(self, node: str) -> list[RunningJob]:
        columns, delimiter = {"id": "%i", "name": "%j", "user": "%u", "since": "%S"}, new_delimiter()
        listing = run(["squeue", "-a", "-w", node, "-h", "-o", delimiter.join(columns.values())], TIMEOUT)
        return [
            RunningJob(row["id"], row["user"], row["name"], sacct.epoch(row["since"]))
            for row in sacct.rows(listing, list(columns), delimiter)
        ]

    def reservations(self, timeout: float = TIMEOUT) -> list[Reservation]:
        return control.reservations(timeout)

    def queue_stats(self, since: int, until: int) -> QueueStats:
        return QueueStats(demand.requests(since, until), demand.bookings(since, until))

    def privacy_settings(self) -> Sequence[PrivacySetting]:
        return private_data.SETTINGS

    def nodes_held_by(self, owner: str) -> set[str]:
        return private_data.nodes_held_by(owner)

    def scheduler_user(self) -> str | None:
        if self._slurm_uid is None:
            try:
                match = re.search(r"\((\d+)\)$", "".join(running_config(5).get("SlurmUser", ())))
            except Unreachable:
                return None
            self._slurm_uid = match[1] if match else None
        return self._slurm_uid


def _by_id(ids: Sequence[str]) -> list[list[str]]:
    """Returns sacct's options for these jobs, in batches that fit a command line."""
    return [["-j", ",".join(ids[first : first + IDS_PER_CALL])] for first in range(0, len(ids), IDS_PER_CALL)]
