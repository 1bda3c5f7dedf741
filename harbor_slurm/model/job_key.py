"""How jobs are identified. An id is text that only the scheduler's back end may take apart."""

from typing import TYPE_CHECKING, Annotated, NamedTuple

from msgspec import Meta

if TYPE_CHECKING:
    JobId = str
else:
    # Stored formats also hold Slurm's ids as numbers. A struct with such a field makes it text once it is decoded.
    JobId = Annotated[int, Meta(ge=0, lt=2**32)] | Annotated[str, Meta(pattern=r"^[A-Za-z0-9_./:+-]{0,317}\Z")]


class JobKey(NamedTuple):
    """One run of one job. A requeue keeps the id, and schedulers reuse ids, so the start is part of the key."""

    job_id: str
    start: int  # 0 until it has started


def id_order(job_id: str) -> tuple[int, str]:
    """A sort key that puts numeric ids in numeric order."""
    return len(job_id), job_id
