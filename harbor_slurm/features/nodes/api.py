"""What `harbor nodes` and `harbor accept` ask of the server."""

from typing import Annotated

from msgspec import Meta, Struct

from harbor_slurm.model.bundle import NodeName
from harbor_slurm.model.fields import Words
from harbor_slurm.render.display import Display


class FleetQuery(Struct):
    nodes: list[str] = []  # empty: all
    in_slurm: list[NodeName] = []
    exclude_list: bool = False
    json: bool = False
    display: Display = Display()
    at_once: bool = False  # without first filing what has just arrived, which writes to the store


class AcceptRequest(Struct):
    node: str
    device: Annotated[str, Meta(max_length=200)] | None
    reason: Words
    undo: bool = False
