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
    NodeTask,
    PrivacySetting,
    QueuedJob,
    QueueStats,
    Requeued,
    Reservation,
    RunningJob,
    TaskResult,
)
from harbor_slurm.util.errors import Refused
from harbor_slurm.util.process import Output


class SimulatedScheduler:
    """A `JobSource` and a `NodeControl`. It starts no job by itself: its user adds attempts and changes them."""

    name = "Slurm"  # which it stands in for, in messages and in how jobs are named
    automatic_reasons = ("Not responding",)
    gpus_per_node = 8

    def __init__(self, nodes: Iterable[str] = (), clock: Callable[[], float] = time.time) -> None:
        self.notation = backend.job_notation()
        self.attempts: list[Attempt] = []
        self.node_states = {node: NodeState(node, False, "") for node in nodes}
        self.reserved: list[Reservation] = []
        self.hidden: frozenset[str] = frozenset()  # from ordinary users: any of PRIVATE_KINDS
        self.user: str | None = None  # that the scheduler runs as
        self.notes: dict[str, str] = {}  # by job id
        self.run_task: Callable[[str, NodeTask], TaskResult] = lambda node, task: TaskResult(Output("", 0))
        self._clock = clock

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

    def requeue(self, jobs: Sequence[str], say: Callable[[str], None], warn: Callable[[str], None]) -> Requeued:
        running = {attempt.id: attempt for attempt in self.attempts if attempt.outcome is Outcome.RUNNING}
        now = int(self._clock())
        for job in jobs:
            if attempt := running.get(job):
                waiting = replace(attempt, state=Outcome.PENDING.value, submit=now, start=None, nodes=[], steps=[])
                attempt.state, attempt.end = Outcome.REQUEUED.value, now
                self.attempts.append(waiting)
                say(f"Job {job} is back in the queue.")
            else:
                warn(f"job {job} was not requeued: it has ended")
        return Requeued([job for job in jobs if job in running], lambda: None)

    def run_on_cordoned(
        self, node: str, task_for: Callable[[int], NodeTask], on_start: Callable[[], None]
    ) -> TaskResult:
        if not self.node_states[node].drained:
            raise Refused(f"{node} is in service. Drain it before a burn-in")
        if jobs := self.running_on(node):
            raise Refused(f"{node} still runs job {jobs[0].id}. A burn-in needs the whole node")
        on_start()
        return self.run_task(node, task_for(self.gpus_per_node))

    def recover(self, node: str) -> bool:
        return False

    def annotate(self, notes: Sequence[JobNote]) -> Annotated:
        last = {attempt.job_id: attempt for attempt in self.attempts}
        written = []
        for note in notes:
            attempt = last.get(note.job_id)
            if attempt and attempt.finished and attempt.start == note.start and self.notes.get(note.id) != note.line:
                self.notes[note.id] = note.line
                written.append(note.id)
        return Annotated(written, [])
