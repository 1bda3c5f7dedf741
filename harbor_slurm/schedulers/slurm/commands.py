"""The back end that runs sacct, sacctmgr, sinfo, squeue and scontrol."""

import re
import secrets
import time
from collections.abc import Sequence

from harbor_slurm.model.attempt import Attempt, NodeDown
from harbor_slurm.schedulers.slurm import control, private_data, sacct
from harbor_slurm.schedulers.slurm.interface import NodeState, RunningJob
from harbor_slurm.schedulers.slurm.programs import run, running_config
from harbor_slurm.util.errors import Unreachable

TIMEOUT = 30
IDS_PER_CALL = 2000
DOWN_EVENT_SLACK = 10
_NOT_POWERED = {"powered_down", "powering_down", "powering_up", "future"}  # Slurm's src/common/slurm_protocol_defs.c


class Commands:
    def __init__(self) -> None:
        self._fields: list[str] = []
        self._slurm_uid: str | None = None
        self.private_data = private_data

    def attempts_between(self, since: int, until: int, timeout: float) -> list[Attempt]:
        return self._name_dead_nodes(self._sacct(sacct.window(since, until), timeout), timeout)

    def allocations_between(self, since: int, until: int, timeout: float) -> list[Attempt]:
        return self._name_dead_nodes(self._sacct(["-X", *sacct.window(since, until)], timeout), timeout)

    def attempts_of(self, ids: Sequence[str], timeout: float) -> list[Attempt]:
        return self._name_dead_nodes(self._sacct_by_id(ids, timeout), timeout)

    def _sacct_by_id(self, ids: Sequence[str], timeout: float, *options: str) -> list[Attempt]:
        batches = (ids[i : i + IDS_PER_CALL] for i in range(0, len(ids), IDS_PER_CALL))
        return [attempt for batch in batches for attempt in self._sacct(["-j", ",".join(batch), *options], timeout)]

    def _sacct(self, options: Sequence[str], timeout: float) -> list[Attempt]:
        if not self._fields:  # one unknown field fails the whole call
            offered = run(["sacct", "--helpformat"], timeout).split()
            self._fields = [name for name in sacct.FIELDS if name in offered]
        return sacct.attempts(sacct.query(self._fields, options, timeout))

    def _name_dead_nodes(self, attempts: list[Attempt], timeout: float) -> list[Attempt]:
        """Old Slurm has no FailedNode, and none says why the node went down. The node events do."""
        failed = [attempt for attempt in attempts if attempt.state == "NODE_FAIL" and attempt.end]
        if not failed:
            return attempts
        since = min(attempt.end or 0 for attempt in failed) - DOWN_EVENT_SLACK
        start = time.strftime("%Y-%m-%dT%H:%M:%S", time.localtime(since - 3600))  # an hour for changing clocks
        query = ["show", "event", "event=node", f"start={start}", "format=NodeName,TimeStart,State,Reason"]
        lines = run(["sacctmgr", "-P", "-n", *query], timeout).splitlines()
        events = [line.split("|", 3) for line in lines if line.count("|") >= 3]
        for attempt in failed:
            attempt.down = _nodes_down(attempt, events)
        return attempts

    def scheduler_user(self) -> str | None:
        if self._slurm_uid is None:
            try:
                match = re.search(r"\((\d+)\)$", "".join(running_config(5).get("SlurmUser", ())))
            except Unreachable:
                return None
            self._slurm_uid = match[1] if match else None
        return self._slurm_uid

    def nodes(self, timeout: float = TIMEOUT) -> dict[str, NodeState]:
        """The short state hides a drain behind a reboot, so the complete one is read."""
        fields, delimiter = ("NodeList", "Reason", "User", "TimeStamp", "StateComplete"), f"|{secrets.token_hex(8)}|"
        layout = f":0{delimiter},".join(fields) + ":0"
        nodes = {}
        for row in sacct.rows(run(["sinfo", "-a", "-N", "-h", "-O", layout], timeout), fields, delimiter):
            flags, reason = re.findall("[a-z_]+", row["StateComplete"].lower()), row["Reason"]
            nodes[row["NodeList"]] = NodeState(
                row["NodeList"],
                "drain" in flags,
                "" if reason == "none" else reason,
                "" if reason == "none" else row["User"].partition("(")[0],
                sacct.epoch(row["TimeStamp"]),
                "down" in flags,
                powered_down=not _NOT_POWERED.isdisjoint(flags),
            )
        return nodes

    def running_on(self, node: str) -> list[RunningJob]:
        rows = self._listing(["squeue", "-a", "-w", node], TIMEOUT, id="%i", name="%j", user="%u", since="%S")
        return [RunningJob(row["id"], row["user"], row["name"], sacct.epoch(row["since"])) for row in rows]

    def _listing(self, command: list[str], timeout: float, **columns: str) -> list[dict[str, str]]:
        delimiter = f"|{secrets.token_hex(8)}|"
        output = run([*command, "-h", "-o", delimiter.join(columns.values())], timeout)
        return list(sacct.rows(output, list(columns), delimiter))

    def drain(self, node: str, reason: str) -> None:
        control.scontrol("update", f"nodename={node}", "state=drain", f"reason={reason}", doing="drain a node")


def _nodes_down(attempt: Attempt, events: list[list[str]]) -> list[NodeDown]:
    """The nodes that Slurm names, else those whose going down is nearest to the attempt's end."""
    named = {down.node for down in attempt.down}
    near = sorted(
        # A node that was already draining keeps that state and reason when it dies, and gains a star.
        (distance, node, "Not responding" if "*" in state else reason)
        for node, at, state, reason in events
        if (distance := abs(_event_time(at) - (attempt.end or 0))) <= DOWN_EVENT_SLACK
        and _event_time(at) >= (attempt.start or 0)
        and (node in named if named else node in attempt.nodes and ("DOWN" in state or "*" in state))
    )
    reasons = dict.fromkeys(named, "")
    reasons.update((node, reason) for distance, node, reason in reversed(near) if named or distance == near[0][0])
    return [NodeDown(node, reason) for node, reason in sorted(reasons.items())]


def _event_time(text: str) -> float:
    try:
        return sacct.epoch(text) or time.mktime(time.strptime(text, "%Y-%m-%dT%H:%M:%S"))
    except ValueError:
        return 0
