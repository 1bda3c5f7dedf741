"""What the MailProg wrapper and `harbor annotate` ask of the server, and what they get back."""

from typing import Annotated

from msgspec import Meta, Struct

from harbor_slurm.client.protocol import Request
from harbor_slurm.features.jobs.api import JobsReply
from harbor_slurm.model.fields import Epoch


class Outline(Struct, frozen=True):
    """A diagnosis that anyone may see: Harbor's own words and the names of parts, and nothing that the job chose."""

    verdict: str
    hardware: str
    signature: str | None = None  # of the cause, or else of the first suspect
    owner: str | None = None  # only of a cause
    parts: tuple[str, ...] = ()  # the node and the device, if the fault is the provider's


class Verdict(Struct, frozen=True):
    """The verdict on one finished attempt."""

    id: str  # as sacct shows it: an array's raw id would stand for all its tasks
    revision: int  # rises with each new piece of evidence, so a verdict that returns differs from its first time
    job_id: str
    start: int
    outline: Outline
    before_requeues: tuple[Outline, ...]  # the earlier attempts that were not clean


class Verdicts(Struct):
    verdicts: list[Verdict]
    next: tuple[int, int] | None  # None on the last page


class VerdictsQuery(Request[Verdicts]):
    """Asks for one page of the verdicts on finished jobs."""

    operation = "verdicts"
    after: tuple[Epoch, Annotated[int, Meta(ge=0, lt=2**62)]]  # an end time and 0, or a page's `next`


class MailQuery(Request[JobsReply | None]):
    """Asks for what a job's owner may see of it, for Slurm's mail. The reply is None while more is expected."""

    operation = "failure-mail"
    job: str
    owner: str  # the id of a principal
    requeued: bool
    last_try: bool = False  # answer with what there is, even if evidence is still on its way
    tasks: int = 0  # of the array that the mail sums up
