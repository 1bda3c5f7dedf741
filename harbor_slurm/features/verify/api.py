"""The requests and replies of `harbor verify`."""

from typing import Annotated

from msgspec import Meta, Struct

from harbor_slurm.client.protocol import Request
from harbor_slurm.model.bundle import NodeName
from harbor_slurm.model.fields import IncidentId
from harbor_slurm.model.incident import Verification
from harbor_slurm.model.load import Measurement


class SnapshotStatus(Struct):
    """Says which nodes have yet to answer a request for snapshots."""

    asked: float  # when the request was made, by the server's clock
    waiting: list[str]
    listening: list[str]  # those of `waiting` that have a recorder, and so should answer within seconds


class SnapshotQuery(Request[SnapshotStatus]):
    """Requests a fresh snapshot of each node or, with `asked`, asks how that earlier request is going."""

    operation = "snapshots"
    nodes: list[NodeName]
    asked: float | None = None


class VerifyReply(Struct):
    verification: Verification
    settled: bool  # if not, later readings may change the outcome, and nothing was recorded
    resting: bool  # a GPU was not read because a job has just used it
    drained: bool


class VerifyRequest(Request[VerifyReply]):
    """Verifies one node, or a shared part through the nodes that use it."""

    operation = "verify"
    nodes: Annotated[list[NodeName], Meta(min_length=1)]
    shared: IncidentId | None = None  # the incident of the shared part
    asked: float = 0  # when the snapshots were requested
    last_try: bool = False  # settles it with the readings that there are
    load_follows: bool = False  # a burn-in comes next, so only a failure is recorded
    burn_in: list[Measurement] = []
    load_began: float = 0
