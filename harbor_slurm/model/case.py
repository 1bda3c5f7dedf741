"""A case: all that diagnosis sees."""

from typing import Literal

from msgspec import Struct, field

from harbor_slurm.model.job_key import JobKey
from harbor_slurm.model.records import Event, Gap, Link, Part, Series
from harbor_slurm.model.run import Run
from harbor_slurm.model.serving import Figures
from harbor_slurm.model.speed import Speed

UNNAMED = "(unnamed)"  # the node of a file that names none
JOB = "job/this"  # the part that stands for the job; no node can have this name
NO_EVIDENCE = "evidence"  # the gap of a node that has sent none for the time in question
DETAIL = "detail"  # of a job too wide or too long to be read whole
NO_GPUS = "GPUs"  # and of one that has none, which hides no fault
Origin = Literal["configuration", "accepted", "past", "peers", "default"]


class Job(Struct):
    """The job, or the step, that a case is about."""

    id: str
    name: str
    user: str
    state: str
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


class Expected(Struct):
    part: str
    name: str
    value: float
    origin: Origin
    peers: int = 0  # how many like devices reach it
    last_reached: float | None = None  # when this device itself last did


class Stall(Struct):
    began: tuple[float, float]  # between these times
    until: float  # it is known to have lasted this long
    node: str | None  # the one that stopped first
    how: str
    suspended: float = 0  # seconds of it in which Slurm may have held the job

    @property
    def seconds(self) -> float:
        return self.until - self.began[0] - self.suspended


class ServingChange(Struct):
    """The inference server that changed most."""

    node: str
    model: str
    before: Figures
    after: Figures


class Case(Struct):
    job: Job | None = None  # None: the machines themselves are judged
    failed: bool = False
    ended_as: str = ""  # the state that tells how; Slurm calls most ends of a step CANCELLED
    parts: list[Part] = []
    links: list[Link] = []
    series: list[Series] = []
    events: list[Event] = []
    gaps: list[Gap] = []
    expected: list[Expected] = []
    at_its_word: bool = False  # loose files: what the job printed counts as proof
    earlier: list[Event] = []  # from before the job or from another boot; told, and never a cause
    last_words: list[Event] = []  # the end of the job's output, whatever it says
    last_errors: list[Event] = []  # the errors at its end that are no finding of their own
    as_of: float | None = None  # when the case was made
    speed: Speed | None = None
    slowed_nodes: list[str] = []  # where each node's speed is known, and only these lost any
    serving: ServingChange | None = None
    stall: Stall | None = None
    suspended: int = 0  # seconds, in all
    saves: list[float] = []  # when its output says that it saved a checkpoint
    run: Run | None = None  # this one, as later ones will see it
    earlier_runs: list[Run] = []
    trends: list[Series] = []  # counters over the days before
    peer_nodes: list[str] = field(default_factory=list, name="witnesses")  # here only to tell whether they saw the same
    followed: list[str] = []  # nodes that are judged as they are now, whose readings come with the minutes before
    screened: list[str] = []  # the nodes of a wide job that read like the rest, and whose readings are left out
    sources: dict[str, dict[str, str]] = {}  # by node: each collector, with why it has nothing
    clock_offsets: dict[str, float] = {}  # by node: how far its clock is ahead of Slurm's

    def name_each_part_once(self) -> None:
        """Several nodes tell of a part that they share."""
        self.parts = list({part.id: part for part in self.parts}.values())

    def blind_spots(self) -> list[tuple[str, Gap]]:
        """The gaps that keep a node from being called healthy, each with its node."""
        return [(gap.part.partition("/")[0], gap) for gap in self.gaps if gap.blinds and gap.name != NO_GPUS]
