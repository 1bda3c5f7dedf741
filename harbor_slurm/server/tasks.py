"""What the server does with nobody asking. The server repeats each in a thread; one machine does them in passing."""

import time

from harbor_slurm.features.context import Context
from harbor_slurm.features.incidents import scheduler_watch
from harbor_slurm.features.maintenance import windows
from harbor_slurm.schedulers.slurm import control
from harbor_slurm.schedulers.slurm.interface import NodeState, Slurm
from harbor_slurm.store.troubles import limit_of

SLICE = 5  # seconds for each kind of work, so that none starves the others
SLURM_TIMEOUT = 10
PRUNE_EVERY = 3600


def prune(context: Context) -> None:
    store, settings, now = context.store, context.settings, time.time()
    limit = limit_of(store, settings)
    try:
        if abs(now - (store.db.fact("pruned") or 0)) > PRUNE_EVERY:
            context.correlator.diagnose_ended(2 * SLICE)  # while their evidence is still there
            store.db.set_fact("pruned", now)
            store.retention.prune(now, settings.evidence_days, settings.job_days)
    finally:  # all the more if that failed for lack of room
        store.retention.keep_within(now, limit)


def watch(context: Context) -> None:
    context.monitor.evaluate_pending(SLICE)
    context.monitor.evaluate_running_jobs(SLICE / 5)
    context.tend()


def follow_slurm(context: Context, slurm: Slurm) -> set[str]:
    """Returns the nodes that Slurm has."""
    nodes: dict[str, NodeState] = {}

    def look() -> tuple[dict[str, NodeState], list[control.Reservation]]:
        nodes.update(listed := slurm.nodes(SLURM_TIMEOUT))
        return listed, control.reservations(SLURM_TIMEOUT)

    reservations = scheduler_watch.notice(context.store, look, context.clock, context.settings.probation_jobs)
    windows.follow_reservations(context.store, context.diagnoser, reservations, context.clock())
    return set(nodes)
