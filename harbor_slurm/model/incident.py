"""Incidents, their history and their verification. The JSON is public: fields may be added, never removed."""

from typing import Literal

from msgspec import Struct

from harbor_slurm.model.diagnosis import Finding, Hop
from harbor_slurm.model.load import Measurement
from harbor_slurm.model.records import Scalar

State = Literal["open", "drained", "verified", "closed", "dismissed"]
LIVE = ("open", "drained", "verified")
Outcome = Literal["passed", "failed", "unproven"]
Action = Literal[
    "opened", "job-hit", "revised", "moved", "replaced", "reopened", "withdrawn", "dismissed", "alerted",
    "alert-failed", "drained", "drain-failed", "requeued", "burn-in", "verified", "verification-failed", "resumed",
    "resumed-unverified", "closed", "probation-passed", "maintenance-began", "maintenance-ended", "accepted",
]  # fmt: skip
HARBOR = "harbor"  # who acted, where no person did
STANDING_APPROVAL = "standing approval"


class Entry(Struct, kw_only=True):
    """One line of the audit log."""

    id: int = 0
    at: str
    who: str
    action: Action
    incident: int | None = None
    node: str | None = None
    words: str = ""
    evidence: list[Finding] = []
    changes: list[str] = []  # after maintenance: what came back worse


class Retest(Struct):
    """A reading that failed, before and after the repair."""

    name: str
    before: Scalar | None
    after: Scalar | None
    expected: float | None


class Check(Struct):
    """The outcome of a verification for one incident."""

    incident: int
    finding: Finding
    outcome: Outcome
    why: str
    readings: list[Retest] = []
    replaced_by: str | None = None


class Verification(Struct, kw_only=True):
    """The result of `harbor verify`. `node` is a node's name, or the id of a shared part."""

    schema: int = 1
    node: str
    at: str
    by: str
    outcome: Outcome
    checks: list[Check] = []
    burn_in: list[Measurement] = []
    trouble: list[str] = []  # whatever else stands in the way


class Incident(Struct, kw_only=True):
    """One fault in one part, followed from its first sign to the end of its probation."""

    schema: int = 1
    id: int = 0
    state: State = "open"
    finding: Finding
    jobs: list[str] = []
    gpu_hours: float = 0
    gpu_hours_at_most: bool = False  # a job may have saved some of that work
    nodes: list[str] = []  # its own; of a shared part, those that showed it
    opened: str
    last_seen: str
    fix: str  # the finding's, or after a recurrence the next one
    next: str | None = None  # the command
    recurrences: int = 0
    probation: int = 0  # jobs still to go
    chain: list[Hop] = []
    history: list[Entry] = []  # only where one incident is asked for


class WatchItem(Struct, kw_only=True):
    """Unconfirmed failures that share a suspect."""

    schema: int = 1
    finding: Finding
    count: int
    jobs: list[str]
    last_seen: str
