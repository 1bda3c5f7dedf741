"""Matches what a node recorded of a job id to one of the attempts that had that id."""

from dataclasses import dataclass

from harbor_slurm.model.attempt import Attempt
from harbor_slurm.model.bundle import HookEvent
from harbor_slurm.store.heartbeats import CLOCK_TOLERANCE

FURTHEST = 600  # MUNGE stops working long before clocks differ by this much
ALIKE = 5  # seconds; Slurm counts whole ones, and a hook starts a little late


@dataclass
class NodeAllocation:
    boot: str
    prolog: HookEvent | None = None
    epilog: HookEvent | None = None

    @property
    def marks(self) -> list[HookEvent]:
        return [mark for mark in (self.prolog, self.epilog) if mark]

    @property
    def allocation(self) -> HookEvent:
        """The mark that knows best which GPUs the job had."""
        return min(self.marks, key=lambda mark: mark.relation == "may_use")


def pair(marks: list[tuple[str, HookEvent]]) -> list[NodeAllocation]:
    """By order: Slurm's restart count differs between the Prolog and the Epilog of one attempt."""
    stays: list[NodeAllocation] = []
    for boot, mark in marks:
        if mark.hook == "prolog":
            stays.append(NodeAllocation(boot, prolog=mark))
        elif stays and stays[-1].boot == boot and stays[-1].epilog is None:
            stays[-1].epilog = mark
        else:
            stays.append(NodeAllocation(boot, epilog=mark))
    return stays


def stay_of(
    attempt: Attempt, namesakes: list[Attempt], stays: list[NodeAllocation], clock_offset: float
) -> NodeAllocation | None:
    """`namesakes` are all the attempts with this raw id that started on this node, in order."""

    def overlap(stay: NodeAllocation, other: Attempt) -> float:
        first, last = stay.marks[0].time - clock_offset, stay.marks[-1].time - clock_offset
        return min(last, (other.end or float("inf")) + 1) - max(first, other.start or 0)

    # Where all are accounted for, order decides, and no clock can mislead.
    if len(stays) == len(namesakes) and all(overlap(*two) > -FURTHEST for two in zip(stays, namesakes, strict=True)):
        return next(stay for stay, other in zip(stays, namesakes, strict=True) if other.start == attempt.start)
    ours = [
        stay
        for stay in stays
        if overlap(stay, attempt) > -FURTHEST
        and max(namesakes, key=lambda other: overlap(stay, other)).start == attempt.start
    ]
    return max(ours, key=lambda stay: overlap(stay, attempt), default=None)


def clock_offset_in(stay: NodeAllocation | None, attempt: Attempt, by_heartbeats: float) -> float:
    """Heartbeats tell of the clock as it is now, and only with a recorder. Hooks that are off alike tell of then."""
    if not (stay and stay.prolog and stay.epilog and attempt.start and attempt.end and attempt.finished):
        return by_heartbeats
    least, most = sorted((stay.prolog.called - attempt.start, stay.epilog.called - attempt.end))
    if most - least > ALIKE or abs(least - by_heartbeats) < CLOCK_TOLERANCE:
        return by_heartbeats
    return least if abs(least) >= CLOCK_TOLERANCE else 0


allocation_of = stay_of
