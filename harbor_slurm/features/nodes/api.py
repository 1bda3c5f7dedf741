"""What `harbor nodes` and `harbor accept` ask of the server, and what they get back."""

from typing import Annotated

from msgspec import Meta, Struct

from harbor_slurm.client.protocol import Request
from harbor_slurm.model.bundle import NodeName
from harbor_slurm.model.fields import Words
from harbor_slurm.model.health import NodeHealth
from harbor_slurm.model.records import Scalar


class HealthQuery(Request[list[NodeHealth]]):
    """Asks for the health of some nodes, each with its findings, devices and incidents."""

    operation = "node-health"
    nodes: list[str] = []  # empty: all
    in_scheduler: list[NodeName] = []  # so that a node which has never been heard from is listed as unknown
    fold_healthy: bool = False  # in a large fleet, give only the name and state of a node that is known to be healthy
    at_once: bool = False  # do not wait until what has just arrived has been evaluated


class ExcludeQuery(Request[list[str]]):
    """Asks which nodes jobs should keep off."""

    operation = "exclude-list"
    nodes: list[str] = []  # empty: all


class Deviation(Struct):
    """A reading that is not as expected."""

    device: str
    name: str
    value: Scalar


class AcceptRequest(Request[list[Deviation]]):
    """Accepts the deviations of a node or of one device, or withdraws that. The reply lists what changed."""

    operation = "accept"
    node: str
    device: Annotated[str, Meta(max_length=200)] | None
    reason: Words
    undo: bool = False
