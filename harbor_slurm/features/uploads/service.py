"""What nodes send."""

import time

from harbor_slurm.auth.access import Caller
from harbor_slurm.diagnosis.snapshots import orders_for
from harbor_slurm.features.context import Service
from harbor_slurm.features.operations import parse
from harbor_slurm.model.bundle import NewerFormat
from harbor_slurm.model.heartbeat import Orders
from harbor_slurm.model.output_claim import OutputClaim
from harbor_slurm.util.errors import Refused, Unreachable

EPILOG_OVERDUE = 120
PROGRESS_A_SECOND = 8  # reports, from the whole fleet


def bundle(service: Service, caller: Caller, body: bytes) -> dict[str, bool]:
    _from_a_node(service, caller)
    try:
        return {"new": service.store.intake.add_bundle(body, time.time())}
    except NewerFormat as error:
        raise Unreachable(str(error)) from None  # the node should keep it


def heartbeat(service: Service, caller: Caller, body: bytes) -> Orders:
    _from_a_node(service, caller)
    now = time.time()
    beat = service.store.intake.hear(body, caller.came)
    ended = [job for job in beat.jobs if _long_over(service, beat.node, job, now)]
    orders = orders_for(service.store, beat.node, ended, now)
    orders.progress_every = service.watchman.running_jobs // PROGRESS_A_SECOND
    return orders


def claim_output(service: Service, caller: Caller, body: bytes) -> bool | None:
    _from_a_node(service, caller)
    return service.claims.answer(parse(body, OutputClaim))


def _from_a_node(service: Service, caller: Caller) -> None:
    if caller.uid != service.node_uid:
        raise Refused(f"evidence is accepted only from node_user ({service.settings.node_user}), not uid {caller.uid}")


def _long_over(service: Service, node: str, job: int, now: float) -> bool:
    """A node that missed an Epilog would hold the job's GPUs open for ever."""
    evidence, end = service.store.evidence, service.store.attempts.end_of(job)
    if end >= now - EPILOG_OVERDUE:
        return False
    offset = evidence.clock_offset(node)
    return all(mark.time - offset < end + EPILOG_OVERDUE for _, mark in evidence.marks(node, job))
