"""What `harbor offenders` asks of the server, and what it gets back."""

from typing import Literal

from msgspec import Struct

from harbor_slurm.client.protocol import Request
from harbor_slurm.model.fields import Epoch


class Offender(Struct):
    """A suspect node, with counts of the jobs since its trouble seems to have begun. Its JSON is public."""

    nodes: list[str]  # several if they ran the same jobs, so that any one of them may be the cause
    since: str
    jobs: int
    failed: int
    failed_at_launch: int
    expected: float
    users: int  # whose jobs failed
    last_failure: str
    check: str


class Survey(Struct):
    """The suspects of one period, the clearest first, and how many jobs and nodes were looked at."""

    offenders: list[Offender]  # one node each
    groups: list[Offender]  # all but one of a group may be healthy, so they are named only on request
    jobs: int
    nodes: int


class MissingPeriod(Struct):
    """A time whose jobs the survey lacks."""

    since: int
    until: int
    why: Literal["not-fetched", "fetch-failed", "past-retention", "not-polled"]
    error: str = ""  # of the fetch that failed


class OffendersReply(Struct):
    """A survey, with the period that it covers."""

    since: int
    until: int
    survey: Survey
    missing: list[MissingPeriod]
    scheduler: str  # its name
    job_days: float  # the server's setting


class OffendersQuery(Request[OffendersReply]):
    """Asks about the jobs that ended in a period. By default that is the last 30 days."""

    operation = "offenders"
    since: Epoch | None = None
    until: Epoch | None = None
