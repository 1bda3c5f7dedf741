"""What `harbor export` asks of the server."""

from typing import Annotated

from msgspec import Meta, Struct

from harbor_slurm.model.fields import Epoch


class ExportRequest(Struct):
    """Names one of a job, an incident and a node."""

    job: str | None = None
    incident: Annotated[int, Meta(ge=1, lt=2**62)] | None = None
    node: str | None = None
    since: Epoch | None = None
    until: Epoch | None = None
    redact: bool | None = None  # None: unless it is a job's
