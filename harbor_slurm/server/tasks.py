"""Work that nobody asks for. A server repeats each piece in a thread; one machine does it as it ingests its spool."""

import time

from harbor_slurm.features.context import Context
from harbor_slurm.features.incidents import scheduler_watch
from harbor_slurm.features.maintenance import windows
from harbor_slurm.schedulers.base import NodeState, Reservation
from harbor_slurm.store.troubles import limit_of

SCHEDULER_TIMEOUT = 10
PRUNE_EVERY, DIAGNOSE_BEFORE_PRUNING = 3600, 10  # seconds


def prune(context: Context) -> None:
    """Drops old evidence and jobs once an hour, and keeps the store within its size limit at every call."""
    store, settings, now = context.store, context.settings, time.time()
    limit = limit_of(store, settings)
    try:
        if abs(now - (store.facts.pruned.get() or 0)) > PRUNE_EVERY:
            context.job_monitor.diagnose_ended(DIAGNOSE_BEFORE_PRUNING)  # while their evidence is still there
            store.facts.pruned.set(now)
            store.retention.prune(now, settings.evidence_days, settings.job_days)
    finally:  # all the more if that failed for lack of room
        store.retention.keep_within(now, limit)


def follow_scheduler(context: Context) -> set[str]:
    """Records the drains, resumes and maintenance reservations made in the scheduler. Returns the nodes that it has."""
    nodes: dict[str, NodeState] = {}

    def read() -> tuple[dict[str, NodeState], list[Reservation]]:
        nodes.update(listed := context.scheduler.nodes(SCHEDULER_TIMEOUT))
        return listed, context.scheduler.reservations(SCHEDULER_TIMEOUT)

    reservations = scheduler_watch.notice(context.store, read, context.clock, context.settings.probation_jobs)
    windows.follow_reservations(context.store, context.diagnoser, reservations, context.clock())
    return set(nodes)
