"""Finds which node failed under a job, and why, in slurmdbd's node events."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from harbor_slurm.model.attempt import Attempt, NodeDown
from harbor_slurm.model.job_outcome import Outcome
from harbor_slurm.schedulers.slurm import sacct
from harbor_slurm.schedulers.slurm.programs import run

SLACK = 10  # seconds between a node's going down and the end of its job


class NodeEvent(NamedTuple):
    """A change of a node's state, as `sacctmgr show event` prints it."""

    node: str
    time: str
    state: str
    reason: str


def name_failed_nodes(attempts: Sequence[Attempt], timeout: float) -> None:
    """Fills in `down` for attempts that a node's failure ended. Old sacct has no FailedNode, and none has a reason."""
    failed = [attempt for attempt in attempts if attempt.outcome is Outcome.NODE_FAILURE and attempt.end]
    if not failed:
        return
    since = min(attempt.end or 0 for attempt in failed) - SLACK
    start = time.strftime("%Y-%m-%dT%H:%M:%S", time.localtime(since - 3600))  # an hour for changing clocks
    query = ["show", "event", "event=node", f"start={start}", "format=NodeName,TimeStart,State,Reason"]
    lines = run(["sacctmgr", "-P", "-n", *query], timeout).splitlines()
    events = [NodeEvent(*line.split("|", 3)) for line in lines if line.count("|") >= 3]
    for attempt in failed:
        attempt.down = nodes_down(attempt, events)


def nodes_down(attempt: Attempt, events: Sequence[NodeEvent]) -> list[NodeDown]:
    """Returns the nodes that sacct named, or else those that went down nearest to the attempt's end, with reasons."""
    named = {down.node for down in attempt.down}
    near = sorted(
        # A node that was already draining keeps that state and reason when it dies, and gains a star.
        (distance, node, "Not responding" if "*" in state else reason)
        for node, at, state, reason in events
        if (distance := abs(_epoch(at) - (attempt.end or 0))) <= SLACK
        and _epoch(at) >= (attempt.start or 0)
        and (node in named if named else node in attempt.nodes and ("DOWN" in state or "*" in state))
    )
    reasons = dict.fromkeys(named, "")
    reasons.update((node, reason) for distance, node, reason in reversed(near) if named or distance == near[0][0])
    return [NodeDown(node, reason) for node, reason in sorted(reasons.items())]


def _epoch(text: str) -> float:
    try:
        return sacct.epoch(text) or time.mktime(time.strptime(text, "%Y-%m-%dT%H:%M:%S"))
    except ValueError:
        return 0
