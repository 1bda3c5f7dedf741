"""Matches what a node recorded of a job id to one of the attempts that had that id."""

from dataclasses import dataclass

from harbor_slurm.model.attempt import Attempt
from harbor_slurm.model.bundle import HookEvent
from harbor_slurm.store.heartbeats import CLOCK_TOLERANCE

FURTHEST = 600  # seconds; authentication stops working long before clocks differ by this much
ALIKE = 5  # seconds; the scheduler counts whole ones, and a hook starts a little late


@dataclass
class NodeAllocation:
    """One run of a job on one node, from its Prolog to its Epilog. Either may be missing."""

    boot: str
    prolog: HookEvent | None = None
    epilog: HookEvent | None = None

    @property
    def hook_events(self) -> list[HookEvent]:
        return [hook_event for hook_event in (self.prolog, self.epilog) if hook_event]

    @property
    def deciding_event(self) -> HookEvent:
        """The hook event that knows best which GPUs the job had."""
        return min(self.hook_events, key=lambda hook_event: hook_event.relation == "may_use")


def pair(hook_events: list[tuple[str, HookEvent]]) -> list[NodeAllocation]:
    """Pairs Prologs with Epilogs by their order.

    The restart count is of no use, since Slurm's differs between the Prolog and the Epilog of one attempt.
    """
    allocations: list[NodeAllocation] = []
    for boot, hook_event in hook_events:
        if hook_event.hook == "prolog":
            allocations.append(NodeAllocation(boot, prolog=hook_event))
        elif allocations and allocations[-1].boot == boot and allocations[-1].epilog is None:
            allocations[-1].epilog = hook_event
        else:
            allocations.append(NodeAllocation(boot, epilog=hook_event))
    return allocations


def allocation_of(
    attempt: Attempt, namesakes: list[Attempt], allocations: list[NodeAllocation], clock_offset: float
) -> NodeAllocation | None:
    """Returns the allocation that is this attempt's, if any.

    `namesakes` are all the attempts with this job id that started on this node, in order.
    """

    def overlap(allocation: NodeAllocation, other: Attempt) -> float:
        first, last = allocation.hook_events[0].time - clock_offset, allocation.hook_events[-1].time - clock_offset
        return min(last, (other.end or float("inf")) + 1) - max(first, other.start or 0)

    # Where all are accounted for, order decides, and no clock can mislead.
    if len(allocations) == len(namesakes) and all(
        overlap(*both) > -FURTHEST for both in zip(allocations, namesakes, strict=True)
    ):
        return next(
            allocation for allocation, other in zip(allocations, namesakes, strict=True) if other.start == attempt.start
        )
    matching = [
        allocation
        for allocation in allocations
        if overlap(allocation, attempt) > -FURTHEST
        and max(namesakes, key=lambda other: overlap(allocation, other)).start == attempt.start
    ]
    return max(matching, key=lambda allocation: overlap(allocation, attempt), default=None)


def clock_offset_in(allocation: NodeAllocation | None, attempt: Attempt, by_heartbeats: float) -> float:
    """Returns how far the node's clock was ahead during the attempt.

    Heartbeats show the clock only as it is now. If both hooks are off by the same amount, that shows how it was then.
    """
    if not (
        allocation and allocation.prolog and allocation.epilog and attempt.start and attempt.end and attempt.finished
    ):
        return by_heartbeats
    least, most = sorted((allocation.prolog.called - attempt.start, allocation.epilog.called - attempt.end))
    if most - least > ALIKE or abs(least - by_heartbeats) < CLOCK_TOLERANCE:
        return by_heartbeats
    return least if abs(least) >= CLOCK_TOLERANCE else 0
