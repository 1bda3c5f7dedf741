"""A case: all that diagnosis sees."""

from typing import Literal

from msgspec import Struct

from harbor_slurm.evidence.records import Event, Gap, Link, Part, Series

JOB = "job/this"  # the part that stands for the job; no node can have this name


class Job(Struct):
    """The job, or the step, that a case is about."""

    id: str
    name: str
    user: str
    state: str
    nodes: list[str]
    raw_id: int = 0
    start: int | None = None
    end: int | None = None
    gpus: int = 0
    exit_code: int = 0
    signal: int = 0


class Expected(Struct):
    part: str
    name: str
    value: float
    origin: Literal["configuration", "past", "peers"]
    peers: int = 0  # how many like devices reach it
    last_reached: float | None = None  # when this device itself last did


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
    clock_offsets: dict[str, float] = {}  # by node: how far its clock is ahead of Slurm's
