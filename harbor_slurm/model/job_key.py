"""How jobs are identified. An id is text, and other code gets its parts from `id_parts`."""

import re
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


class IdParts(NamedTuple):
    """What an id, as records and reports show it, says of a run's place among its siblings."""

    family: str  # the id that the tasks of an array, or the components of a heterogeneous job, share
    task: str = ""  # of an array: `7`, or `[4-99]` for those that still wait
    component: str = ""  # of a heterogeneous job
    step: str = ""


_COMPOUND_ID = re.compile(r"([0-9]+)(?:_([^.]*)|\+([^.]*))?(?:\.(.*))?", re.S)


def id_parts(shown_id: str) -> IdParts:
    """Splits an id such as `4471_7`, `4471+1` or `4471.2`. An id that is not built on a number has no parts.

    Stored diagnoses and packs hold only the id, and are read where there is no scheduler, so the notation is kept here.
    """
    match = _COMPOUND_ID.fullmatch(shown_id)
    return IdParts(*match.groups("")) if match else IdParts(shown_id)
