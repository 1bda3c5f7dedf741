"""Finds when a run was on each of its nodes, and which bundles the store has of that time. It reads no bundle."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from harbor_slurm.cases import node_allocations
from harbor_slurm.cases.clock_steps import ClockStep, clock_step_within
from harbor_slurm.cases.window import LATE, Window
from harbor_slurm.model.attempt import Attempt, Step
from harbor_slurm.store.bundles import BundleEntry
from harbor_slurm.store.store import Store

AFTERMATH = 900  # a process is found to be unkillable minutes after its job has ended


@dataclass
class NodeWindow:
    """One node's part in a run. Times are by the node's clock."""

    node: str
    offset: float  # of its clock
    allocation: node_allocations.NodeAllocation | None
    window: Window
    reach: tuple[float, float]  # the time in which its bundles matter
    entries: list[BundleEntry]
    clock_step: ClockStep | None  # of its clock, during the job


def node_windows(store: Store, attempt: Attempt, step: Step | None, failed: bool, now: float) -> list[NodeWindow]:
    """Returns the window of each node of an attempt, or of one of its steps."""
    windows = []
    for node, allocation, offset, clock_step in allocations_on(store, attempt, (step or attempt).nodes):
        window = _window(step or attempt, allocation, offset, failed, now)
        since, until = window.reach()
        still_to_come = not step and not window.running and not (allocation and allocation.epilog)
        reach = since, until + (AFTERMATH if still_to_come else LATE)
        reach = clock_step.widen(*reach) if clock_step else reach
        windows.append(
            NodeWindow(node, offset, allocation, window, reach, store.bundles.entries(node, *reach), clock_step)
        )
    return windows


def allocations_on(
    store: Store, attempt: Attempt, nodes: Iterable[str]
) -> Iterator[tuple[str, node_allocations.NodeAllocation | None, float, ClockStep | None]]:
    """Yields each node with the attempt's allocation there, its clock's offset then, and any step of that clock."""
    others = [
        other for other in store.attempts.with_job_id(attempt.job_id) if other.start and other.start != attempt.start
    ]
    namesakes = [(other, set(other.nodes)) for other in sorted([attempt, *others], key=lambda other: other.start or 0)]
    for node in nodes:
        offset = store.evidence.clock_offset(node)
        here = [other for other, own in namesakes if other.start and (other is attempt or node in own)]
        hook_events = store.evidence.hook_events(node, attempt.job_id)
        clock_step = clock_step_within(store, node, hook_events)
        allocation = node_allocations.allocation_of(
            attempt,
            here,
            node_allocations.pair(clock_step.hook_events(hook_events) if clock_step else hook_events),
            offset,
        )
        yield node, allocation, node_allocations.clock_offset_in(allocation, attempt, offset), clock_step


def _window(
    run: Attempt | Step, allocation: node_allocations.NodeAllocation | None, offset: float, failed: bool, now: float
) -> Window:
    running = not run.outcome.finished or not run.end
    end = now if running else (run.end or 0) + failed  # the scheduler drops the fraction of the last second
    window = Window((run.start or 0) + offset, end + offset, running=running, failed=failed)
    whole = isinstance(run, Attempt)
    if allocation and allocation.prolog:
        window.wall_before = allocation.prolog.time
        window.since = allocation.prolog.time if whole else max(window.since, allocation.prolog.time)
    if allocation and allocation.epilog:
        window.wall_after, window.epilog_called = allocation.epilog.time, allocation.epilog.called - 0.001
        if whole or window.until > allocation.epilog.time:
            window.until, window.running = allocation.epilog.time, False
    window.until = max(window.until, window.since)
    return window
