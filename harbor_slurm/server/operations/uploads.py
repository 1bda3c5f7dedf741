"""What nodes send."""

import time

from harbor_slurm.errors import Refused, Unreachable
from harbor_slurm.evidence.bundle import NewerFormat
from harbor_slurm.evidence.orders import Orders
from harbor_slurm.fleet.access import Caller
from harbor_slurm.fleet.snapshots import orders_for
from harbor_slurm.server.operations import parse
from harbor_slurm.server.service import Service
from harbor_slurm.transport.requests import (
    OutputClaim,
)

EPILOG_OVERDUE = 120
CLAIM_LASTS = 30


def bundle(service: Service, caller: Caller, body: bytes) -> dict[str, bool]:
    _from_a_node(service, caller)
    try:
        return {"new": service.store.evidence.add_bundle(body, time.time())}
    except NewerFormat as error:
        raise Unreachable(str(error)) from None  # the node should keep it


def heartbeat(service: Service, caller: Caller, body: bytes) -> Orders:
    _from_a_node(service, caller)
    now = time.time()
    beat = service.store.evidence.add_heartbeat(body, now)
    ended = [job for job in beat.jobs if _long_over(service, beat.node, job, now)]
    return orders_for(service.store, beat.node, ended, now)


def claim_output(service: Service, caller: Caller, body: bytes) -> bool:
    """Of a job's nodes, the first to ask reads its output."""
    _from_a_node(service, caller)
    claim, now = parse(body, OutputClaim), time.monotonic()
    with service.claiming:
        service.claims = {job: held for job, held in service.claims.items() if now - held[1] < CLAIM_LASTS}
        return service.claims.setdefault(claim.job, (claim.node, now))[0] == claim.node


def _from_a_node(service: Service, caller: Caller) -> None:
    if caller.uid != service.node_uid:
        raise Refused(f"evidence is accepted only from node_user ({service.settings.node_user}), not uid {caller.uid}")


def _long_over(service: Service, node: str, job: int, now: float) -> bool:
    """A node that missed an Epilog would hold the job's GPUs open for ever."""
    attempts = service.store.attempts.with_raw_id(job)
    if not attempts or not all(attempt.finished for attempt in attempts):
        return False
    marks = [
        mark.time - service.store.evidence.clock_offset(node) for _, mark in service.store.evidence.marks(node, job)
    ]
    end = max(attempt.end or now for attempt in attempts)
    return end < now - EPILOG_OVERDUE and max(marks, default=0) < end + EPILOG_OVERDUE
