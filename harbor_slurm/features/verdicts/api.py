"""What the MailProg wrapper and `harbor annotate` ask of the server."""

from typing import Annotated

from msgspec import Meta, Struct

from harbor_slurm.model.fields import Epoch
from harbor_slurm.render.display import Display


class MailQuery(Struct, tag=True):
    """Answered with the mail's body, or with null while more is expected."""

    job: str
    uid: int
    requeued: bool
    to_its_owner: bool
    last_try: bool
    tasks: int = 0  # of the array that the mail sums up
    display: Display = Display()


class VerdictsQuery(Struct, tag=True):
    after: tuple[Epoch, Annotated[int, Meta(ge=0, lt=2**62)]]  # an end time and 0, or a page's `next`


class Verdict(Struct, frozen=True):
    id: str  # as sacct shows it: an array's raw id would stand for all its tasks
    revision: int  # rises with each new piece of evidence, so a verdict that returns differs from its first time
    job_id: str
    start: int
    line: str


class Verdicts(Struct):
    verdicts: list[Verdict]
    next: tuple[int, int] | None
