"""What `harbor maintenance` asks of the server."""

from msgspec import Struct

from harbor_slurm.model.bundle import NodeName
from harbor_slurm.model.fields import Epoch, Words
from harbor_slurm.render.display import Display


class MaintenanceRequest(Struct):
    """With neither `until` nor `end`, it asks for a list."""

    nodes: list[NodeName] = []
    until: Epoch | None = None
    end: bool = False
    reason: Words = ""
    display: Display = Display()
    ids: list[int] = []
