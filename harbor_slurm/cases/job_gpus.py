"""Works out which of a node's GPUs a job had, from its hooks, its accounting record and its neighbours."""

from harbor_slurm.cases.node_record import NodeRecord
from harbor_slurm.cases.window import NEAR, Window
from harbor_slurm.model import locations
from harbor_slurm.model.attempt import Attempt
from harbor_slurm.model.bundle import HookEvent
from harbor_slurm.store.store import Store


def gpus_of(
    store: Store, attempt: Attempt, hook_event: HookEvent, record: NodeRecord, window: Window
) -> tuple[list[str], str]:
    """Returns the locations of the job's GPUs, and whether it `uses`, `shares` or only `may_use` them."""
    present = [part.id for part in record.parts.values() if part.kind == "gpu"]
    if hook_event.gpus and hook_event.relation != "may_use":
        split = any(record.parts[location].attrs.get("mig") for location in hook_event.gpus if location in record.parts)
        if split or attempt.shares_gpus:
            return hook_event.gpus, "shares"
        if attempt.gpus:  # accounting counts whole GPUs only
            return hook_event.gpus, "uses"
        return hook_event.gpus, hook_event.relation if _held_by_others(store, attempt, record.node).isdisjoint(
            hook_event.gpus
        ) else "shares"
    if not present or not (hook_event.relation == "may_use" or attempt.gpus):
        return hook_event.gpus, hook_event.relation
    if attempt.gpus == len(present) and len(attempt.nodes) == 1 and not hook_event.gpus:
        return present, "uses"
    # With none from the scheduler it could still open the free ones, and may have if they were busy.
    gpus = hook_event.gpus or (present if attempt.gpus else _active(record, present, window))
    held = _held_by_others(store, attempt, record.node) if gpus else set()
    if free := [location for location in gpus if location not in held]:
        return free, "may_use"
    return (gpus, "may_use") if attempt.gpus else ([], "uses")


def needs(record: NodeRecord, attempt: Attempt, gpus: list[str], relation: str) -> dict[str, str]:
    """Returns the job's links to the driver and to the node's set of GPUs, which it needed whichever GPUs it had."""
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
    return {location: how for location, how in needed.items() if location in record.parts}


def _active(record: NodeRecord, gpus: list[str], window: Window) -> list[str]:
    """Returns those of the GPUs that had load or an event in the window."""
    logged = {event.part for event in record.events if window.since <= event.time <= window.until}
    busy = {
        series.part
        for series in record.series
        if series.name == "gpu.utilization"
        and any(value and window.since + NEAR < time <= window.until for time, value in series.points)
    }
    return [location for location in gpus if location in logged | busy]


def _held_by_others(store: Store, attempt: Attempt, node: str) -> set[str]:
    """Returns the GPUs of the jobs that ran beside this one."""
    start, end = attempt.start or 0, attempt.end or float("inf")
    if store.attempts.count_on_node(node, start + 1, min(end - 1, 1e11)) < 2:
        return set()
    held: set[str] = set()
    for other in (stored.attempt for stored in store.attempts.on_node(node, start + 1)):
        if other.job_id != attempt.job_id and other.start and other.start < end:
            hook_events = [
                hook_event
                for _, hook_event in store.evidence.hook_events(node, other.job_id)
                if hook_event.relation != "may_use"
            ]
            held.update(hook_events[-1].gpus if hook_events else ())
    return held
