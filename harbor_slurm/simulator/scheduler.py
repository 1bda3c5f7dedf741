"""A scheduler that keeps its jobs and nodes in memory, for the simulated fleet."""

import time
from collections.abc import Callable, Iterable, Sequence

from msgspec.structs import replace

from harbor_slurm.model.attempt import Attempt
from harbor_slurm.model.job_outcome import Outcome
from harbor_slurm.schedulers import backend
from harbor_slurm.schedulers.base import (
    PRIVATE_KINDS,
    TIMEOUT,
    Annotated,
    JobNote,
    NodeState,
    PrivacySetting,
    QueuedJob,
    QueueStats,
    Reservation,
    RunningJob,
)


class SimulatedScheduler:
    """A `JobSource` and a `NodeControl`. It starts no job by itself: its user adds attempts and changes them."""

    name = "Slurm"  # which it stands in for, in messages and in how jobs are named
    automatic_reasons = ("Not responding",)

    def __init__(self, nodes: Iterable[str] = (), clock: Callable[[], float] = time.time) -> None:
        self.notation = backend.job_notation()
        self.attempts: list[Attempt] = []
        self.node_states = {node: NodeState(node, False, "") for node in nodes}
        self.reserved: list[Reservation] = []
        self.hidden: frozenset[str] = frozenset()  # from ordinary users: any of PRIVATE_KINDS
        self.user: str | None = None  # that the scheduler runs as
        self.notes: dict[str, str] = {}  # by job id
        self._clock = clock
        self.private_data = self  # TRANSITION

    def allocations_between(self, since: int, until: int, timeout: float) -> list[Attempt]:  # TRANSITION
        return self.attempts_between(since, until, timeout)

    def attempts_between(self, since: int, until: int, timeout: float, with_steps: bool = True) -> list[Attempt]:
        attempts = [attempt for attempt in self.attempts if attempt.submit <= until and (attempt.end or until) >= since]
        return attempts if with_steps else [replace(attempt, steps=[]) for attempt in attempts]

    def attempts_of(self, ids: Sequence[str], timeout: float) -> list[Attempt]:
        return [attempt for attempt in self.attempts if attempt.job_id in ids or attempt.family in ids]

    def nodes(self, timeout: float = TIMEOUT) -> dict[str, NodeState]:
        return dict(self.node_states)

    def running_on(self, node: str) -> list[RunningJob]:
        return [
            RunningJob(attempt.id, attempt.user, attempt.name, attempt.start)
            for attempt in self.attempts
            if node in attempt.nodes and not attempt.finished
        ]

    def reservations(self, timeout: float = TIMEOUT) -> list[Reservation]:
        return [reservation for reservation in self.reserved if reservation.end > self._clock()]

    def queue_stats(self, since: int, until: int) -> QueueStats:
        attempts = self.attempts_between(since, until, TIMEOUT)
        return QueueStats(
            [QueuedJob(attempt.partition, attempt.submit, attempt.start, attempt.end) for attempt in attempts], []
        )

    def privacy_settings(self) -> Sequence[PrivacySetting]:
        return [PrivacySetting(lambda: self.hidden, PRIVATE_KINDS)]

    def nodes_held_by(self, owner: str) -> set[str]:
        running = (attempt for attempt in self.attempts if attempt.outcome is Outcome.RUNNING)
        return {node for attempt in running if attempt.owner == owner for node in attempt.nodes}

    def scheduler_user(self) -> str | None:
        return self.user

    def cordon(self, node: str, reason: str) -> None:
        state = self.node_states[node]
        self.node_states[node] = replace(state, drained=True, reason=reason, by="root", since=int(self._clock()))

    def uncordon(self, node: str) -> None:
        self.node_states[node] = NodeState(node, False, "")

    def annotate(self, notes: Sequence[JobNote]) -> Annotated:
        last = {attempt.job_id: attempt for attempt in self.attempts}
        written = []
        for note in notes:
            attempt = last.get(note.job_id)
            if attempt and attempt.finished and attempt.start == note.start and self.notes.get(note.id) != note.line:
                self.notes[note.id] = note.line
                written.append(note.id)
        return Annotated(written, [])
