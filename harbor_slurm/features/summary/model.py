"""The fleet's summary. Its JSON is public: fields may be added, never removed or changed in meaning."""

from msgspec import Struct

from harbor_slurm.features.offenders.statistics import Offender
from harbor_slurm.model.diagnosis import Finding
from harbor_slurm.model.incident import Incident, WatchItem

# Below these, users' own mistakes and the queue leave a night quiet.
NOTABLE_GPU_HOURS = 8
NOTABLE_WAIT = 4 * 3600
NOTABLE_NODE_HOURS = 1


class Loss(Struct):
    signature: str | None  # None, with the owner: no cause is proven
    title: str
    owner: str | None
    jobs: int = 0
    gpu_hours: float = 0
    at_most: bool = False  # a job may have saved some of that work


class JobHours(Struct):
    id: str
    name: str
    user: str
    state: str
    gpus: int
    gpu_hours: float


class CostlyJob(JobHours):
    cause: str | None  # a title
    owner: str | None
    node: str | None
    at_most: bool = False


class IdleJob(JobHours):
    idle_gpus: int


class Jobs(Struct):
    """Those that ended. Of the costly and the idle, only the worst are listed."""

    ended: int = 0
    failed: int = 0
    lost_gpu_hours: float = 0
    lost_at_most: bool = False
    losses: list[Loss] = []
    costly: list[CostlyJob] = []
    idle_jobs: int = 0
    idle_gpu_hours: float = 0
    idle: list[IdleJob] = []


class ReservationUse(Struct):
    name: str
    nodes: list[str]
    node_hours: float
    unused_node_hours: float

    @property
    def is_wasted(self) -> bool:
        return self.unused_node_hours >= max(NOTABLE_NODE_HOURS, self.node_hours / 2)


class Queue(Struct):
    """Waits are in seconds."""

    partition: str
    started: int
    median_wait: int | None
    longest_wait: int | None
    waiting: int
    waiting_for: int | None  # the one that has waited longest

    @property
    def worst(self) -> int:
        return max(self.longest_wait or 0, self.waiting_for or 0)


class SilentNode(Struct):
    node: str
    heard: str
    drained: bool


class Summary(Struct, kw_only=True):
    schema: int = 1
    cluster: str | None
    since: str
    until: str
    quiet: bool = False
    nodes: int  # that have ever reported
    awaiting_drain: list[Incident]
    new_incidents: list[Incident]
    verified_incidents: list[Incident]
    older_incidents: list[Incident]  # live, and in none of those lists
    jobs: Jobs
    trending: list[Finding]
    other_warnings: int
    offenders: list[Offender]
    watched: list[WatchItem]
    reservations: list[ReservationUse]
    queues: list[Queue]
    silent: list[SilentNode]
    gaps: list[str]

    def has_news(self) -> bool:
        jobs = self.jobs
        return bool(
            self.awaiting_drain
            or self.new_incidents
            or self.verified_incidents
            or self.trending
            or self.offenders
            or self.watched
            or self.gaps
            or any(incident.state == "verified" for incident in self.older_incidents)
            or any(not silent_node.drained or silent_node.heard >= self.since for silent_node in self.silent)
            or any(loss.owner == "provider" for loss in jobs.losses)
            or jobs.lost_gpu_hours + jobs.idle_gpu_hours >= NOTABLE_GPU_HOURS
            or any(reservation_use.is_wasted for reservation_use in self.reservations)
            or any(queue.worst >= NOTABLE_WAIT for queue in self.queues)
        )
