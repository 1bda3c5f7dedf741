"""The scheduler seam as a job sees it from inside: its own nodes, with its owner's rights."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from harbor_slurm.util.process import Output


@dataclass
class StepOutput(Output):
    """What a command printed on all its nodes."""

    unreached: list[str] = field(default_factory=list)  # the nodes on which the scheduler timed out starting it


class Allocation(Protocol):
    """The running job that this process is part of."""

    @property
    def name(self) -> str:
        """The job's id, as its owner would type it."""

    @property
    def gpus(self) -> dict[str, list[str]]:
        """The scheduler's ids of the job's GPUs, for each of its nodes in order."""

    @property
    def excluded(self) -> list[str]:
        """The nodes that the job has asked to be kept off."""

    @property
    def times_requeued(self) -> int:
        """How often `requeue` has sent this job back. Preemptions and the job's own requeues do not count."""

    def other_components(self) -> Iterator["Allocation"]:
        """Yields the other parts of a heterogeneous job."""

    def run(
        self, name: str, command: Sequence[str], nodes: Sequence[str], gpus: int, limit: float, mpi: bool = False
    ) -> StepOutput:
        """Runs a command once on each of these nodes, with that many of the job's GPUs, for at most `limit` seconds.

        Each copy finds its node's name in the variable `base.NODE_VARIABLE`.
        """

    def requeue_obstacle(self, avoid: Collection[str]) -> str | None:
        """Returns why the job could not run again without these nodes, or None if it could."""

    def requeue(self, avoid: Collection[str]) -> None:
        """Sends the job back to the queue, to run on other nodes, and keeps its logs.

        It does not return before the scheduler has ended the job, so that none of the job's script runs on.
        """
