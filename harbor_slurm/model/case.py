"""A case: all the evidence that one diagnosis sees. Packs and incidents store cases, so the stored keys are fixed."""

from typing import Literal

from msgspec import Struct, field

from harbor_slurm.model.job_key import JobKey
from harbor_slurm.model.job_outcome import Outcome
from harbor_slurm.model.records import Event, Gap, Link, Part, Series
from harbor_slurm.model.run import Run
from harbor_slurm.model.serving import Figures
from harbor_slurm.model.speed import Speed

UNNAMED = "(unnamed)"  # the node of a file that names none
JOB = "job/this"  # the part that stands for the job; no node can have this name

# The names of gaps that are not about one reading.
NO_EVIDENCE = "evidence"  # the node has sent nothing for the time in question
NO_HISTORY = "history"  # the node has the hooks' readings, and none in between
NO_HOOKS = "hooks"  # a hook did not run, or its readings have not arrived
KERNEL_LOG = "kernel"  # the kernel log was not read; also the source of its events
DETAIL = "detail"  # the job is too wide or too long to be read whole
NO_GPUS = "GPUs"  # the job has no GPUs, which hides no fault

Origin = Literal["configuration", "accepted", "past", "peers", "default"]


class Job(Struct):
    """The job, or the step, that a case is about."""

    id: str
    name: str
    user: str
    state: str  # the scheduler's own word, for showing
    nodes: list[str]
    raw_id: int | str = 0
    start: int | None = None
    end: int | None = None
    gpus: int = 0
    exit_code: int = 0
    signal: int = 0
    failed_step: str | None = None  # such as `2` or `batch`

    @property
    def key(self) -> JobKey:
        return JobKey(str(self.raw_id), self.start or 0)

    @property
    def outcome(self) -> Outcome:
        return Outcome.of(self.state)


class Expected(Struct):
    """The value that a reading should have on one part, and where that value came from."""

    part: str
    name: str
    value: float
    origin: Origin
    peers: int = 0  # how many like devices reach it
    last_reached: float | None = None  # when this device itself last did


class Stall(Struct):
    """A job that holds its GPUs and has stopped making progress."""

    began: tuple[float, float]  # between these times
    until: float  # it is known to have lasted until this time
    node: str | None  # the node that stopped first
    how: str  # what that node did, in words
    suspended: float = 0  # seconds of it in which the scheduler may have held the job

    @property
    def seconds(self) -> float:
        return self.until - self.began[0] - self.suspended


class ServingChange(Struct):
    """The inference server whose latency changed most."""

    node: str
    model: str
    before: Figures
    after: Figures


class Case(Struct):
    """The evidence about one job, or about some nodes."""

    job: Job | None = None  # None: the nodes themselves are diagnosed
    failed: bool = False
    ended_as: str = ""  # an `Outcome`'s value; it can differ from the job's state, as for a step that crashed
    parts: list[Part] = []
    links: list[Link] = []
    series: list[Series] = []
    events: list[Event] = []
    gaps: list[Gap] = []
    expected: list[Expected] = []
    trust_job_logs: bool = field(default=False, name="at_its_word")  # what the job printed counts as proof
    earlier: list[Event] = []  # from before the job or from another boot; they are mentioned, and never a cause
    output_tail: list[Event] = field(default_factory=list, name="last_words")  # the end of the job's output
    last_errors: list[Event] = []  # the errors at the end of the output that are no finding of their own
    as_of: float | None = None  # when the case was made
    speed: Speed | None = None
    slowed_nodes: list[str] = []  # set where each node's speed is known, and only these nodes lost any
    serving: ServingChange | None = None
    stall: Stall | None = None
    suspended: int = 0  # seconds, in all
    saves: list[float] = []  # when the output says that the job saved a checkpoint
    run: Run | None = None  # this run, as later ones will see it
    earlier_runs: list[Run] = []
    trends: list[Series] = []  # counters over the days before
    # Other nodes, which are here only to tell whether they saw the same.
    peer_nodes: list[str] = field(default_factory=list, name="witnesses")
    followed: list[str] = []  # nodes that are diagnosed as they are now, whose readings come with the minutes before
    # The nodes of a wide job that read like the rest, and whose readings are left out.
    screened: list[str] = []
    sources: dict[str, dict[str, str]] = {}  # by node: each collector, with why it has nothing
    clock_offsets: dict[str, float] = {}  # by node: how far its clock is ahead of the scheduler's

    @property
    def outcome(self) -> Outcome:
        """How the job ended."""
        return Outcome.of(self.ended_as)

    @property
    def slowdown(self) -> Speed | None:
        """The job's speed, if the job was slow."""
        return self.speed if self.speed and self.speed.slow else None

    def baseline_runs(self) -> list[Run]:
        """Returns the earlier runs that the job's speed was compared with."""
        return [run for run in self.earlier_runs if self.speed and run.id in self.speed.runs]

    def name_each_part_once(self) -> None:
        """Drops repeated parts. Each node reports the parts that it shares with others."""
        self.parts = list({part.id: part for part in self.parts}.values())

    def blind_spots(self) -> list[tuple[str, Gap]]:
        """Returns the gaps that keep a node from being called healthy, each with its node."""
        return [(gap.part.partition("/")[0], gap) for gap in self.gaps if gap.blinds and gap.name != NO_GPUS]
