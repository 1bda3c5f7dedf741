"""What `harbor drain` and `harbor resume` ask of the server."""

from typing import Literal

from msgspec import Struct

from harbor_slurm.model.bundle import NodeName
from harbor_slurm.render.display import Display


class NodeQuery(Struct):
    node: NodeName
    display: Display = Display()
    approved: bool = False  # only what the standing approval names


class DrainIntent(Struct):
    node: NodeName
    reason: str
    fleet_size: int
    already_drained: list[str]  # by Harbor, as Slurm has it now
    force: bool = False
    action: Literal["drain", "approved", "resume"] = "drain"
    looked_ago: float = 0  # seconds since Slurm was asked
    dry_run: bool = False


class DrainOutcome(Struct):
    intent: int
    error: str | None = None
    requeued: list[str] = []
