"""Slurm's record of one run of a job."""

import re

from msgspec import Struct

from harbor_slurm.model.job_key import JobKey

STATES = {
    "BF": "BOOT_FAIL", "CA": "CANCELLED", "CD": "COMPLETED", "DL": "DEADLINE", "F": "FAILED", "NF": "NODE_FAIL",
    "OOM": "OUT_OF_MEMORY", "PD": "PENDING", "PR": "PREEMPTED", "R": "RUNNING", "RQ": "REQUEUED", "RS": "RESIZING",
    "RV": "REVOKED", "S": "SUSPENDED", "TO": "TIMEOUT",
}  # fmt: skip
UNFINISHED = frozenset({"PENDING", "RUNNING", "SUSPENDED", "CONFIGURING", "COMPLETING"})


class Step(Struct, omit_defaults=True):
    id: str  # 0, batch, extern
    name: str
    state: str
    start: int | None = None
    end: int | None = None
    nodes: list[str] = []
    exit_code: int = 0
    signal: int = 0


class NodeDown(Struct):
    """Slurm took one of the attempt's nodes for down."""

    node: str
    reason: str  # empty where accounting has none


class Attempt(Struct, omit_defaults=True):
    """Identified by cluster, raw id and start: a requeue keeps the id, and ids are reused."""

    cluster: str
    id: str  # 4471, 4471_3, 4471+1, 4471_[4-99]
    raw_id: int | str  # as the scheduler gives it, for showing; `job_id` is the one to compare
    name: str
    user: str
    uid: int | str  # likewise, and `owner`
    state: str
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
    named_after_file: bool = False  # its script or program, as nobody gave it a name

    @property
    def job_id(self) -> str:
        """The id that the job's nodes know it by. Each task of an array has its own."""
        return str(self.raw_id)

    @property
    def key(self) -> JobKey:
        return JobKey(self.job_id, self.start or 0)

    @property
    def owner(self) -> str:
        """The `id` of the principal whose job it is."""
        return str(self.uid)

    @property
    def family(self) -> str:
        """The id that the tasks of an array, or the components of a heterogeneous job, share."""
        return re.split("[_+]", self.id)[0]

    @property
    def provisional(self) -> bool:
        """For seconds, Slurm 22.05 knows a short job only by its first step: no name, and that step's nodes."""
        return self.name == "allocation" and not self.time_limit

    @property
    def finished(self) -> bool:
        return self.state not in UNFINISHED
