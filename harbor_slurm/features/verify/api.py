"""What `harbor verify` asks of the server."""

from typing import Annotated

from msgspec import Meta, Struct

from harbor_slurm.model.bundle import NodeName
from harbor_slurm.model.fields import IncidentId
from harbor_slurm.model.load import Measurement
from harbor_slurm.render.display import Display


class SnapshotQuery(Struct):
    nodes: list[NodeName]
    asked: float | None = None  # None: it is being made; else how it stands


class VerifyRequest(Struct):
    nodes: Annotated[list[NodeName], Meta(min_length=1)]
    shared: IncidentId | None = None  # the incident, where it is not a node's own
    asked: float = 0  # for the snapshots
    last_try: bool = False
    load_follows: bool = False  # then only a failure is recorded
    burn_in: list[Measurement] = []
    load_began: float = 0
    display: Display = Display()
