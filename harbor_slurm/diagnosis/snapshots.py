"""Asks nodes for a fresh snapshot. They accept no connections, so the request goes in the reply to a heartbeat."""

from harbor_slurm.cases.silence import MISSED_HEARTBEATS
from harbor_slurm.model.bundle import Bundle
from harbor_slurm.model.heartbeat import RELEASED, HeartbeatResponse
from harbor_slurm.model.readings import GPU_SOURCES
from harbor_slurm.store.heartbeats import CLOCK_TOLERANCE
from harbor_slurm.store.store import Store

REQUEST_LASTS = 600  # seconds
FAST_HEARTBEAT_FOR = 120  # seconds after a request, since another is likely


def _by_its_clock(store: Store, node: str, time: float) -> float:
    """Converts a time to the node's clock. It errs on the late side, so that no old reading passes for new."""
    offset = store.evidence.clock_offset(node)
    return time + (offset + 1 if offset else max(store.evidence.clock_ahead(node) or 0, 0))


def has_answered(store: Store, node: str, asked: float) -> bool:
    """Returns whether the node has sent a snapshot that was taken after the request."""
    since = _by_its_clock(store, node, asked)
    return any(_is_a_snapshot(bundle, since) for bundle in store.evidence.uploaded_since(node, since))


def _is_a_snapshot(bundle: Bundle, since: float) -> bool:
    """Returns whether the bundle tried to read the GPUs since then. A routine one has no reading of an idle GPU."""
    read = {table.source for table in bundle.tables if table.rows and table.rows[-1][0] > since}
    tried = {gap.name for gap in bundle.gaps if gap.until > since and gap.reason != RELEASED}
    if any(part.kind == "gpu" for part in bundle.parts):
        return not (read | tried).isdisjoint(GPU_SOURCES)
    return bool(bundle.parts or read or tried or bundle.sources)


def has_a_recorder(store: Store, node: str, now: float) -> bool:
    """Returns whether the node's heartbeats are arriving."""
    return now - store.heartbeats.last_at(node) < MISSED_HEARTBEATS


def may_hold_gpus(store: Store, node: str, now: float) -> bool:
    """Returns whether a recorder under maintenance has yet to say that it has released the GPUs."""
    began = min((since for since, until in store.maintenance.times_of(node) if until > now), default=now)
    bundles = store.evidence.uploaded_since(node, began + store.evidence.clock_offset(node) - CLOCK_TOLERANCE)
    return has_a_recorder(store, node, now) and not any(
        gap.reason == RELEASED for bundle in bundles for gap in bundle.gaps
    )


def heartbeat_response(store: Store, node: str, ended: list[str], now: float) -> HeartbeatResponse:
    """Returns the reply to a node's heartbeat. `ended` are the jobs that the node should forget."""
    waited = now - (requested := store.heartbeats.snapshot_requested_at(node))
    release_for = max(store.maintenance.under_way_until(node, now) - now, 0)
    return HeartbeatResponse(
        ended=ended,
        snapshot=waited < REQUEST_LASTS and not has_answered(store, node, requested),
        fast_heartbeat=waited < FAST_HEARTBEAT_FOR or store.incidents.has_live(node),
        release_gpus_for=release_for,
        until_a_job=bool(release_for) and not store.maintenance.ordered_until(node, now),
    )
