"""The scheduler's record of one run of a job."""

import re

from msgspec import Struct, field

from harbor_slurm.model.job_key import JobKey, id_parts
from harbor_slurm.model.job_outcome import Outcome

SCRIPT_STEP = "batch"  # the id of the step that runs the job's script
_IMPLICIT_STEPS = (SCRIPT_STEP, "extern", "interactive")
_PART_OF_A_GPU = re.compile(r"(?:^|,)gres/(?:shard|mps)[:=]")


class Step(Struct, omit_defaults=True):
    """One program that a job ran, or the job's script."""

    id: str  # 0, batch, extern
    name: str
    state: str  # the scheduler's own word, for showing
    start: int | None = None
    end: int | None = None
    nodes: list[str] = []
    exit_code: int = 0
    signal: int = 0
    given_outcome: Outcome | None = field(default=None, name="outcome")  # as on an Attempt

    @property
    def outcome(self) -> Outcome:
        """How the step stands or ended."""
        return self.given_outcome or Outcome.of(self.state)

    @property
    def is_script(self) -> bool:
        """Whether this step ran the job's script."""
        return self.id == SCRIPT_STEP

    @property
    def is_launched(self) -> bool:
        """Whether the job launched this step itself, unlike those that the scheduler adds to every job."""
        return self.id not in _IMPLICIT_STEPS


class NodeDown(Struct):
    """One of an attempt's nodes, which the scheduler marked as down."""

    node: str
    reason: str  # empty where accounting has none


class Attempt(Struct, omit_defaults=True):
    """One run of a job. Its cluster, raw id and start identify it, since a requeue keeps the id and ids are reused."""

    cluster: str
    id: str  # 4471, 4471_3, 4471+1, 4471_[4-99]
    raw_id: int | str  # as the scheduler gives it, for showing; `job_id` is the one to compare
    name: str
    user: str
    uid: int | str  # likewise, and `owner`
    state: str  # the scheduler's own word, for showing; `outcome` is the one to compare
    submit: int
    start: int | None = None
    end: int | None = None
    nodes: list[str] = []
    gpus: int = 0
    cpus: int = 0
    exit_code: int = 0
    signal: int = 0
    cancelled_by: int | None = None
    account: str = ""
    partition: str = ""
    qos: str = ""
    tres: str = ""
    time_limit: str = ""
    workdir: str = ""
    steps: list[Step] = []
    down: list[NodeDown] = []
    suspended: int = 0  # seconds, in all
    named_after_file: bool = False  # nobody gave it a name, so it has that of its script or program
    given_outcome: Outcome | None = field(default=None, name="outcome")  # only where `state` is not an Outcome's word

    @property
    def outcome(self) -> Outcome:
        """How the run stands or ended."""
        return self.given_outcome or Outcome.of(self.state)

    @property
    def job_id(self) -> str:
        """The id that the job's nodes know it by. Each task of an array has its own."""
        return str(self.raw_id)

    @property
    def key(self) -> JobKey:
        """What identifies this run within its cluster."""
        return JobKey(self.job_id, self.start or 0)

    @property
    def owner(self) -> str:
        """The `id` of the principal whose job it is."""
        return str(self.uid)

    @property
    def family(self) -> str:
        """The id that the tasks of an array, or the components of a heterogeneous job, share."""
        return id_parts(self.id).family

    @property
    def task(self) -> str:
        """Its index in an array, or the range of an array's waiting tasks. Empty for any other job."""
        return id_parts(self.id).task

    @property
    def component(self) -> str:
        """Its index in a heterogeneous job. Empty for any other job."""
        return id_parts(self.id).component

    @property
    def shares_gpus(self) -> bool:
        """Whether the job was given slices of GPUs, on which other jobs may run too."""
        return bool(_PART_OF_A_GPU.search(self.tres))

    @property
    def provisional(self) -> bool:
        """Whether the record is a stand-in that the scheduler will replace.

        For some seconds Slurm 22.05 knows a short job only by its first step, so it has no name and that step's nodes.
        """
        return self.name == "allocation" and not self.time_limit

    @property
    def finished(self) -> bool:
        return self.outcome.finished

    def id_of(self, step: Step) -> str:
        """Returns the id by which users name one of this attempt's steps."""
        return f"{self.id}.{step.id}"


class AttemptSummary(Struct, gc=False):
    """The few fields that statistics over a year of jobs need. It can be decoded from a stored `Attempt`."""

    uid: int | str
    state: str
    start: int = 0
    end: int = 0
    nodes: tuple[str, ...] = ()
    partition: str = ""
    down: tuple[NodeDown, ...] = ()
    given_outcome: Outcome | None = field(default=None, name="outcome")

    @property
    def owner(self) -> str:
        return str(self.uid)

    @property
    def outcome(self) -> Outcome:
        return self.given_outcome or Outcome.of(self.state)
