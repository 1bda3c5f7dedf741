"""A diagnosis. Its JSON is public: fields may be added, never removed or changed in meaning."""

from datetime import datetime, timezone
from typing import Literal

from msgspec import Struct

from harbor_slurm.model.case import Job, ServingChange
from harbor_slurm.model.layers import Layer, Owner
from harbor_slurm.model.records import RankLocation, Scalar


def iso(time: float) -> str:
    """Returns the time as the JSON shows it: UTC, in whole seconds."""
    return datetime.fromtimestamp(int(time), timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


def epoch(at: str) -> float:
    """Returns the seconds since 1970 for a time that `iso` wrote."""
    return datetime.fromisoformat(at.replace("Z", "+00:00")).timestamp()


class Evidence(Struct, omit_defaults=True):
    """One reading or log line that a finding rests on."""

    name: str
    value: Scalar | None
    expected: float | None
    source: str
    at: str | None
    before: float | None = None
    expected_from: str | None = None
    peers: int | None = None
    last_as_expected: str | None = None
    rising_since: str | None = None  # the value is a counter's rise from then on
    count: int | None = None
    quote: str | None = None
    file: str | None = None
    line: int | None = None
    context: list[str] = []
    history: list[tuple[str, float]] = []  # of the minutes before


class Finding(Struct):
    """One signature that matched on one part, with its evidence and what to do about it."""

    signature: str
    title: str
    role: str
    effect: str
    layer: Layer
    owner: Owner
    node: str | None
    device: str | None
    pci: str | None
    part: str
    uuid: str | None
    model: str | None
    serial: str | None
    summary: str
    fix: str
    check: str
    drain: bool
    basis: str
    at: str | None
    on_path: bool  # the job used this part, or may have
    evidence: list[Evidence]
    slowed: bool = False  # it came and went with the job's loss of speed
    ranks: list[int] = []  # the global ranks at the root; never those that only waited
    rank_places: list[RankLocation] = []  # of those whose node or GPU is known
    exclude: bool = False  # jobs should keep off its node until it is repaired
    ruled_out: bool = False  # the job's speed was measured, and does not follow this finding


class Hop(Struct):
    """One entry of a chain or a timeline."""

    part: str
    summary: str
    at: str | None = None
    evidence: list[Evidence] = []
    node: str | None = None


class Unseen(Struct):
    """A reading or a source that was not observed on a part, and why."""

    part: str
    node: str | None
    device: str | None
    name: str
    since: str | None
    until: str | None
    reason: str


class SpeedChange(Struct):
    """A job's speed against its baseline."""

    unit: str
    baseline: float
    now: float
    percent: float  # of change
    basis: str  # output, gpus or latency
    against: str  # itself or runs
    runs: list[str]
    since: str | None
    until: str | None
    step: int | None
    excuse: str | None
    serving: ServingChange | None
    since_between: tuple[str, str] | None = None  # the earliest and the latest that `since` can be


class Hang(Struct):
    """The time for which a job made no progress, and the node that stopped first."""

    since: str
    seconds: int
    node: str | None


class Cost(Struct):
    """The GPU-hours that a job lost, and how they were worked out."""

    gpu_hours: float
    how: str
    at_most: bool = False  # the job may have saved some of that work


class IdleGpu(Struct):
    """A GPU that a job held and never used."""

    node: str
    device: str


class Curve(Struct):
    """Points to draw beside a slowdown."""

    name: str  # `speed`, or a reading
    unit: str
    points: list[tuple[float, float]]
    dated: bool  # if not, the points go by step or line
    expected: float | None = None


class IncidentStatus(Struct):
    """The incident that tracks a job's cause. It is added when a report is asked for."""

    id: int
    state: str
    team: str | None


RejectionReason = Literal[
    "off_path", "warning", "before_the_job", "refuted", "no_slowdown", "not_the_machine", "already_there",
    "after_the_end", "wrong_outcome", "outlived", "only_slows", "speed_mismatch", "no_cost", "no_effect", "survived",
    "other_question", "another_time", "next_phase", "cannot_slow", "explained", "outranked",
]  # fmt: skip


class Rejection(Struct, omit_defaults=True):
    """Why the matches of one signature were not named as the cause or as a suspect.

    It holds no evidence, device name or text from a job, so anyone who may see the diagnosis may see it.
    """

    signature: str
    title: str
    reason: RejectionReason
    summary: str  # the reason, as a sentence
    by: str | None = None  # the signature that explains or outranks it
    node: str | None = None  # set if all the matches are on one node
    count: int = 1  # how many matches fell for this reason


class Diagnosis(Struct, kw_only=True):
    """The answer for one job, or for some nodes."""

    schema: int = 1
    job: Job | None
    verdict: Literal["asserted", "unconfirmed", "clean"]
    hardware: Literal["faulty", "suspect", "cleared", "unobserved"]
    slowdown: SpeedChange | None = None
    cause: Finding | None = None
    suspects: list[Finding] = []
    also: list[Finding] = []
    chain: list[Hop] = []
    gaps: list[Unseen] = []
    echoes: int = 0  # how many secondary errors the job's output holds
    timeline: list[Hop] = []  # where no cause is proven
    ruled_out: list[str] = []
    speed: SpeedChange | None = None  # wherever the job's own figures could be assessed, slow or not
    hang: Hang | None = None
    cost: Cost | None = None
    idle_gpus: list[IdleGpu] = []
    differences: list[str] = []  # from the faster runs
    curves: list[Curve] = []
    incident: IncidentStatus | None = None
    rejected: list[Rejection] = []  # the likeliest first; the list is bounded
    more_rejected: int = 0  # entries that did not fit in `rejected`

    @property
    def lead(self) -> Finding | None:
        """The cause, or else the first suspect."""
        return self.cause or next(iter(self.suspects), None)


def in_a_sentence(title: str) -> str:
    """Returns the title with a small first letter, unless it begins with an abbreviation."""
    return title if title[1:2].isupper() else title[0].lower() + title[1:]
