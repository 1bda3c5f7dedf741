"""The request and reply of `harbor maintenance`."""

from msgspec import Struct

from harbor_slurm.client.protocol import Request
from harbor_slurm.model.bundle import NodeName
from harbor_slurm.model.fields import Epoch, Words
from harbor_slurm.model.health import Maintenance


class MaintenanceReply(Struct):
    windows: list[Maintenance]
    holding: list[str]  # nodes whose recorder has not yet said that it released the GPUs


class MaintenanceRequest(Request[MaintenanceReply]):
    """Begins maintenance with `until`, or ends it with `end`. With neither, it lists the windows of the last week."""

    operation = "maintenance"
    nodes: list[NodeName] = []
    until: Epoch | None = None
    end: bool = False
    reason: Words = ""
    ids: list[int] = []  # limits the list to these windows
