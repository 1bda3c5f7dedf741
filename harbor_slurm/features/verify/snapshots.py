"""Requests fresh snapshots of nodes for a command, and waits for them."""

from collections.abc import Sequence

import click

from harbor_slurm.commands.operator import Operator, patiently
from harbor_slurm.features.verify.api import SnapshotQuery, SnapshotStatus
from harbor_slurm.util import hostlist


def await_snapshots(operator: Operator, nodes: Sequence[str], seconds: float, recorders_only: bool) -> SnapshotStatus:
    """Returns who has still not answered. With `recorders_only`, it does not wait for a node that has only hooks."""

    def awaited(status: SnapshotStatus) -> list[str]:
        return status.listening if recorders_only else status.waiting

    status = operator.ask(SnapshotQuery(list(nodes)))
    if not awaited(status):
        return status
    click.echo(f"Waiting for a fresh snapshot of {hostlist.compress(awaited(status))}...", err=True)
    again = SnapshotQuery(status.waiting, status.asked)
    return patiently(lambda: operator.ask(again), lambda status: not awaited(status), seconds)
