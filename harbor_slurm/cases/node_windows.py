"""A node's share in a run: when it was, and what the store holds of that time. No bundle is opened for it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from harbor_slurm.cases import node_allocations
from harbor_slurm.cases.clock_steps import ClockStep, setback_within
from harbor_slurm.cases.window import LATE, Window
from harbor_slurm.model.attempt import UNFINISHED, Attempt, Step
from harbor_slurm.store.bundles import BundleEntry
from harbor_slurm.store.store import Store

AFTERMATH = 900  # a process is found to be unkillable minutes after its job has ended


@dataclass
class NodeWindow:
    node: str
    offset: float  # of its clock
    stay: node_allocations.NodeAllocation | None
    window: Window
    reach: tuple[float, float]  # the time in which its bundles matter
    entries: list[BundleEntry]
    setback: ClockStep | None  # of its clock, during the job


def shares_of(store: Store, attempt: Attempt, step: Step | None, failed: bool, now: float) -> list[NodeWindow]:
    found = []
    for node, stay, offset, setback in stays_on(store, attempt, (step or attempt).nodes):
        window = _window(step or attempt, stay, offset, failed, now)
        since, until = window.reach()
        still_to_come = not step and not window.running and not (stay and stay.epilog)
        reach = since, until + (AFTERMATH if still_to_come else LATE)
        reach = setback.widen(*reach) if setback else reach
        found.append(NodeWindow(node, offset, stay, window, reach, store.bundles.entries(node, *reach), setback))
    return found


def stays_on(
    store: Store, attempt: Attempt, nodes: Iterable[str]
) -> Iterator[tuple[str, node_allocations.NodeAllocation | None, float, ClockStep | None]]:
    """With the offset that each node's clock had then."""
    others = [
        other for other in store.attempts.with_job_id(attempt.job_id) if other.start and other.start != attempt.start
    ]
    namesakes = [(other, set(other.nodes)) for other in sorted([attempt, *others], key=lambda other: other.start or 0)]
    for node in nodes:
        offset = store.evidence.clock_offset(node)
        here = [other for other, own in namesakes if other.start and (other is attempt or node in own)]
        marks = store.evidence.hook_events(node, attempt.job_id)
        setback = setback_within(store, node, marks)
        stay = node_allocations.stay_of(
            attempt, here, node_allocations.pair(setback.marks(marks) if setback else marks), offset
        )
        yield node, stay, node_allocations.clock_offset_in(stay, attempt, offset), setback


def _window(
    run: Attempt | Step, stay: node_allocations.NodeAllocation | None, offset: float, failed: bool, now: float
) -> Window:
    running = run.state in UNFINISHED or not run.end
    end = now if running else (run.end or 0) + failed  # Slurm drops the fraction of the last second
    window = Window((run.start or 0) + offset, end + offset, running=running, failed=failed)
    whole = isinstance(run, Attempt)
    if stay and stay.prolog:
        window.wall_before = stay.prolog.time
        window.since = stay.prolog.time if whole else max(window.since, stay.prolog.time)
    if stay and stay.epilog:
        window.wall_after, window.epilog_called = stay.epilog.time, stay.epilog.called - 0.001
        if whole or window.until > stay.epilog.time:
            window.until, window.running = stay.epilog.time, False
    window.until = max(window.until, window.since)
    return window
