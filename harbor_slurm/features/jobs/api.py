"""What `harbor-job` asks of the server, and what it gets back."""

from typing import Annotated, Literal

from msgspec import Meta, Raw, Struct

from harbor_slurm.client.protocol import Request
from harbor_slurm.model.diagnosis import Diagnosis
from harbor_slurm.model.digest import Output
from harbor_slurm.model.fields import Epoch

MOST_COLUMNS = 100
Value = str | int | float | None


class Note(Struct, frozen=True):
    """A reason why the answer may be incomplete, or not the one that was meant. `render.note` puts it into words."""

    kind: Literal["stale-record", "reused-id", "own-jobs-only", "no-history", "accounting-late"]
    detail: str = ""  # the scheduler's error, or the id that was reused


class Report(Struct):
    """The attempts that one id of the query stands for."""

    asked: str
    is_an_array: bool
    attempts: list[int]  # indexes into the reply's `diagnoses`; empty if the filters leave none


class JobsReply(Struct):
    diagnoses: list[Diagnosis]  # oldest first, and only what the caller may see of each
    reports: list[Report]
    notes: list[Note]
    awaits_output: bool  # a job has only just ended, and its output is expected within seconds


class UndecodedJobsReply(Struct):
    """A `JobsReply` as `--json` reads it. Its diagnoses are printed just as the server wrote them."""

    diagnoses: Raw
    notes: list[Note]
    awaits_output: bool


class JobQuery(Request[JobsReply]):
    """Chooses jobs as sacct's options do, and asks for their diagnoses."""

    operation = "jobs"
    ids: list[str] = []
    users: list[str] = []
    all_users: bool = False
    accounts: list[str] = []
    partitions: list[str] = []
    nodes: str | None = None
    states: list[str] = []
    since: Epoch | None = None
    until: Epoch | None = None
    today: Epoch = 0  # the caller's last midnight, where a list starts if `since` is not given
    baseline: list[str] = []
    logs: Output | None = None  # further logs of the job, which the caller has read


class Row(Struct, array_like=True, gc=False):
    """One attempt in a table."""

    values: list[Value]  # one for each column of the query
    has_cause: bool  # if not, the columns about a finding describe the first suspect


class TableReply(Struct):
    rows: list[Row]
    notes: list[Note]
    awaits_output: bool


class TableQuery(Request[TableReply]):
    """Asks for only some values of each job, so that a list of 200,000 stays small."""

    operation = "job-table"
    jobs: JobQuery
    columns: Annotated[list[str], Meta(min_length=1, max_length=MOST_COLUMNS)]  # keys of `columns.COLUMNS`
