"""Which of a node's GPUs a job had: what its hooks were told, checked against accounting and its neighbours."""

import re

from harbor_slurm.cases.node_record import NodeRecord
from harbor_slurm.cases.window import NEAR, Window
from harbor_slurm.model import locations
from harbor_slurm.model.attempt import Attempt
from harbor_slurm.model.bundle import HookEvent
from harbor_slurm.store.store import Store

_A_SHARE = re.compile(r"(?:^|,)gres/(?:shard|mps)[:=]")


def gpus_of(
    store: Store, attempt: Attempt, mark: HookEvent, record: NodeRecord, window: Window
) -> tuple[list[str], str]:
    present = [part.id for part in record.parts.values() if part.kind == "gpu"]
    if mark.gpus and mark.relation != "may_use":
        split = any(record.parts[place].attrs.get("mig") for place in mark.gpus if place in record.parts)
        if split or _A_SHARE.search(attempt.tres):
            return mark.gpus, "shares"
        if attempt.gpus:  # accounting counts whole GPUs only
            return mark.gpus, "uses"
        return mark.gpus, mark.relation if _held_by_others(store, attempt, record.node).isdisjoint(
            mark.gpus
        ) else "shares"
    if not present or not (mark.relation == "may_use" or attempt.gpus):
        return mark.gpus, mark.relation
    if attempt.gpus == len(present) and len(attempt.nodes) == 1 and not mark.gpus:
        return present, "uses"
    # With none from Slurm it could still open the free ones, and may have if they were busy.
    gpus = mark.gpus or (present if attempt.gpus else _stirred(record, present, window))
    held = _held_by_others(store, attempt, record.node) if gpus else set()
    if free := [place for place in gpus if place not in held]:
        return free, "may_use"
    return (gpus, "may_use") if attempt.gpus else ([], "uses")


def needs(record: NodeRecord, attempt: Attempt, gpus: list[str], relation: str) -> dict[str, str]:
    """Whichever GPUs a job had, it needed the driver, and that Slurm's GPUs exist."""
    if not (gpus or attempt.gpus or relation == "may_use"):
        return {}
    needed = {locations.DRIVER: "uses" if attempt.gpus or relation != "may_use" else "may_use"}
    counts = {
        series.name: series.points for series in record.series if series.part == locations.GPU_SET and series.points
    }
    if any(value for _, value in counts.get("gpu.short", ())):
        usable, configured = (counts.get(name, [(0, float("inf"))])[0][1] for name in ("gpu.usable", "gpu.configured"))
        too_many = attempt.gpus > usable + configured * (len(attempt.nodes) - 1)  # even if its other nodes gave all
        needed[locations.GPU_SET] = "uses" if too_many else "may_use"
    return {place: how for place, how in needed.items() if place in record.parts}


def _stirred(record: NodeRecord, gpus: list[str], window: Window) -> list[str]:
    logged = {event.part for event in record.events if window.since <= event.time <= window.until}
    busy = {
        series.part
        for series in record.series
        if series.name == "gpu.utilization"
        and any(value and window.since + NEAR < time <= window.until for time, value in series.points)
    }
    return [place for place in gpus if place in logged | busy]


def _held_by_others(store: Store, attempt: Attempt, node: str) -> set[str]:
    """By the jobs that ran beside it."""
    start, end = attempt.start or 0, attempt.end or float("inf")
    if store.attempts.count_on_node(node, start + 1, min(end - 1, 1e11)) < 2:
        return set()
    held: set[str] = set()
    for other in (stored.attempt for stored in store.attempts.on_node(node, start + 1)):
        if other.job_id != attempt.job_id and other.start and other.start < end:
            marks = [mark for _, mark in store.evidence.hook_events(node, other.job_id) if mark.relation != "may_use"]
            held.update(marks[-1].gpus if marks else ())
    return held
