"""What the commands ask of the server."""

from typing import Annotated

from msgspec import Meta, Struct

from harbor_slurm.evidence.bundle import NodeName

Epoch = Annotated[int, Meta(ge=0, lt=10**11)]


class Display(Struct, frozen=True):
    """The caller's terminal, since the server does the rendering."""

    width: Annotated[int, Meta(ge=40, le=1000)] = 100
    zone: str | None = None
    utc_offset: Annotated[int, Meta(gt=-86_400, lt=86_400)] = 0
    unicode: bool = True


class JobQuery(Struct):
    ids: list[str] = []
    users: list[str] = []
    all_users: bool = False
    accounts: list[str] = []
    partitions: list[str] = []
    nodes: str | None = None
    states: list[str] = []
    since: Epoch | None = None
    until: Epoch | None = None
    today: Epoch = 0  # the caller's last midnight: where a list starts unless it is told otherwise
    columns: str | None = None
    parsable: bool = False
    header: bool = True
    json: bool = False
    display: Display = Display()
    baseline: list[str] = []


class NodeQuery(Struct):
    node: NodeName
    display: Display = Display()


class OutputClaim(Struct):
    node: NodeName
    job: int


class DrainIntent(Struct):
    node: NodeName
    reason: str
    fleet_size: int
    already_drained: list[str]  # by Harbor, as Slurm has it now
    force: bool = False


class DrainOutcome(Struct):
    intent: int
    error: str | None = None


class FleetQuery(Struct):
    nodes: list[str] = []  # empty: all
    in_slurm: list[NodeName] = []
    exclude_list: bool = False
    json: bool = False
    display: Display = Display()


class AcceptRequest(Struct):
    node: str
    device: Annotated[str, Meta(max_length=200)] | None
    reason: Annotated[str, Meta(max_length=500)]
    undo: bool = False
