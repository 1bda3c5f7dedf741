"""Asking nodes for a fresh snapshot. They open no port, so the wish waits for a heartbeat."""

from harbor_slurm.cases.silence import MISSED_HEARTBEATS
from harbor_slurm.model.bundle import Bundle
from harbor_slurm.model.heartbeat import RELEASED, HeartbeatResponse
from harbor_slurm.store.heartbeats import CLOCK_TOLERANCE
from harbor_slurm.store.store import Store

WISH_LASTS = 600
ATTENTIVE_FOR = 120  # after a wish, as another is likely


def by_its_clock(store: Store, node: str, time: float) -> float:
    """Erring on the late side, so that no older reading passes for a newer one."""
    offset = store.evidence.clock_offset(node)
    return time + (offset + 1 if offset else max(store.evidence.clock_ahead(node) or 0, 0))


def has_answered(store: Store, node: str, asked: float) -> bool:
    since = by_its_clock(store, node, asked)
    return any(_is_a_snapshot(bundle, since) for bundle in store.evidence.uploaded_since(node, since))


def _is_a_snapshot(bundle: Bundle, since: float) -> bool:
    """A routine bundle holds no reading of an idle GPU."""
    read = {table.source for table in bundle.tables if table.rows and table.rows[-1][0] > since}
    tried = {gap.name for gap in bundle.gaps if gap.until > since and gap.reason != RELEASED}
    if any(part.kind == "gpu" for part in bundle.parts):
        return "nvml" in read | tried
    return bool(bundle.parts or read or tried or bundle.sources)


def has_a_recorder(store: Store, node: str, now: float) -> bool:
    return now - store.heartbeats.last_at(node) < MISSED_HEARTBEATS


def may_hold_gpus(store: Store, node: str, now: float) -> bool:
    """Whether a recorder under maintenance has yet to say that it has let go."""
    began = min((since for since, until in store.maintenance.times_of(node) if until > now), default=now)
    bundles = store.evidence.uploaded_since(node, began + store.evidence.clock_offset(node) - CLOCK_TOLERANCE)
    return has_a_recorder(store, node, now) and not any(
        gap.reason == RELEASED for bundle in bundles for gap in bundle.gaps
    )


def orders_for(store: Store, node: str, ended: list[str], now: float) -> HeartbeatResponse:
    waited = now - (wished := store.heartbeats.snapshot_requested_at(node))
    hands_off = max(store.maintenance.under_way_until(node, now) - now, 0)
    return HeartbeatResponse(
        ended=ended,
        snapshot=waited < WISH_LASTS and not has_answered(store, node, wished),
        attentive=waited < ATTENTIVE_FOR or store.incidents.has_live(node),
        hands_off=hands_off,
        until_a_job=bool(hands_off) and not store.maintenance.ordered_until(node, now),
    )
