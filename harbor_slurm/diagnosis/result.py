"""A diagnosis. Its JSON is public: fields may be added, never removed or changed in meaning."""

from datetime import datetime, timezone
from typing import Literal

from msgspec import Struct

from harbor_slurm.diagnosis.signature import Layer, Owner
from harbor_slurm.evidence.case import Job
from harbor_slurm.evidence.records import Scalar


def iso(time: float) -> str:
    return datetime.fromtimestamp(int(time), timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


class Evidence(Struct, omit_defaults=True):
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


class Hop(Struct):
    part: str
    summary: str
    at: str | None = None
    evidence: list[Evidence] = []
    node: str | None = None


class Unseen(Struct):
    part: str
    node: str | None
    device: str | None
    name: str
    since: str | None
    until: str | None
    reason: str


class Diagnosis(Struct, kw_only=True):
    schema: int = 1
    job: Job | None
    verdict: Literal["asserted", "unconfirmed", "clean"]
    hardware: Literal["faulty", "suspect", "cleared", "unobserved"]
    slowdown: None = None
    cause: Finding | None = None
    suspects: list[Finding] = []
    also: list[Finding] = []
    chain: list[Hop] = []
    gaps: list[Unseen] = []
    echoes: int = 0
    timeline: list[Hop] = []  # where no cause is proven
    ruled_out: list[str] = []

    @property
    def lead(self) -> Finding | None:
        return self.cause or next(iter(self.suspects), None)
