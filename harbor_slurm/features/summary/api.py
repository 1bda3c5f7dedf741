"""What `harbor summary` asks of the server, and what it gets back.

`Summary` and its parts are the command's JSON, which is public: fields may be added, never removed or changed.
"""

from typing import Literal

from msgspec import Struct

from harbor_slurm.client.protocol import Request
from harbor_slurm.features.offenders.api import Offender
from harbor_slurm.model.diagnosis import Finding
from harbor_slurm.model.fields import Epoch
from harbor_slurm.model.incident import Incident, WatchItem

# Below these limits, users' own mistakes and the queue leave a night quiet.
NOTABLE_GPU_HOURS = 8
NOTABLE_WAIT = 4 * 3600
NOTABLE_NODE_HOURS = 1


class Loss(Struct):
    """The GPU-hours that one cause cost."""

    signature: str | None  # this and the owner are None for the jobs with no proven cause
    title: str
    owner: str | None
    jobs: int = 0
    gpu_hours: float = 0
    at_most: bool = False  # a job may have saved some of that work


class JobHours(Struct):
    """A job, with the GPU-hours that it lost or left idle."""

    id: str
    name: str
    user: str
    state: str
    gpus: int
    gpu_hours: float


class CostlyJob(JobHours):
    """A job that lost work."""

    cause: str | None  # the finding's title
    owner: str | None
    node: str | None
    at_most: bool = False


class IdleJob(JobHours):
    """A job that held GPUs and never used them."""

    idle_gpus: int


class Jobs(Struct):
    """Totals over the period's jobs. Of the costly and the idle ones, only the worst are listed."""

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
    """How long a reservation held its nodes in the period, and for how much of that they ran none of its jobs."""

    name: str
    nodes: list[str]
    node_hours: float
    unused_node_hours: float

    @property
    def is_wasted(self) -> bool:
        return self.unused_node_hours >= max(NOTABLE_NODE_HOURS, self.node_hours / 2)


class Queue(Struct):
    """How long one partition's jobs waited to start, in seconds."""

    partition: str
    started: int
    median_wait: int | None
    longest_wait: int | None
    waiting: int
    waiting_for: int | None  # the longest wait among the jobs that still wait

    @property
    def worst(self) -> int:
        return max(self.longest_wait or 0, self.waiting_for or 0)


class SilentNode(Struct):
    """A node that used to report and has stopped."""

    node: str
    heard: str
    drained: bool


class Summary(Struct, kw_only=True):
    """Everything that the summary says about one period."""

    schema: int = 1
    cluster: str | None
    since: str
    until: str
    quiet: bool = False
    nodes: int  # how many have ever reported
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
    gaps: list[str] = []  # the command fills it in, from the reply's `gaps`

    def has_news(self) -> bool:
        """Returns whether anything here, apart from the gaps, deserves more than the three lines of a quiet night."""
        jobs = self.jobs
        return bool(
            self.awaiting_drain
            or self.new_incidents
            or self.verified_incidents
            or self.trending
            or self.offenders
            or self.watched
            or any(incident.state == "verified" for incident in self.older_incidents)
            or any(not silent_node.drained or silent_node.heard >= self.since for silent_node in self.silent)
            or any(loss.owner == "provider" for loss in jobs.losses)
            or jobs.lost_gpu_hours + jobs.idle_gpu_hours >= NOTABLE_GPU_HOURS
            or any(reservation_use.is_wasted for reservation_use in self.reservations)
            or any(queue.worst >= NOTABLE_WAIT for queue in self.queues)
        )


class Gap(Struct):
    """Something that the summary could not include, or a message that was not delivered."""

    kind: Literal[
        "not-polled",  # accounting last answered at `at`, or never
        "history-not-fetched",  # repeat offenders lack the jobs from before `at`
        "history-failed",
        "queue-stats-failed",
        "nodes-failed",
        "alerts-failing",
        "mail-failed",  # the summary of `at` did not reach everyone
        "undiagnosed-jobs",
        "no-nodes",
    ]
    at: float = 0
    count: int = 0
    error: str = ""


class SummaryReply(Struct):
    """A summary, with what the command needs to word it and to mail it."""

    summary: Summary
    gaps: list[Gap]
    since: int
    until: int
    scheduler: str  # its name
    panel_url: str | None


class SummaryQuery(Request[SummaryReply]):
    """Asks for the last day. For a mail, the period goes back to the end of the last one that was delivered."""

    operation = "summary"
    for_mail: bool = False


class Receipt(Request[None]):
    """Reports what became of a mailed summary. Both flags are set if only some recipients took it."""

    operation = "summary-receipt"
    since: Epoch
    until: Epoch
    delivered: bool
    failed: bool
