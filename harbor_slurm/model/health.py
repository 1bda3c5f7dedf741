"""The health of nodes and their devices. Its JSON is public: fields may be added, never removed or changed."""

from typing import Literal

from msgspec import Struct

from harbor_slurm.model.diagnosis import Finding, Unseen
from harbor_slurm.model.incident import Incident
from harbor_slurm.model.records import Scalar

State = Literal["faulty", "unknown", "affected", "suspect", "warning", "healthy"]  # the worst first


class DeviceHealth(Struct):
    """One device of a node, with its latest readings."""

    part: str
    kind: str
    name: str
    state: State
    labels: dict[str, Scalar]
    readings: dict[str, float]  # the latest; a counter's is its total
    expected: dict[str, float]
    risen: dict[str, float]  # error counters, in the last day
    cabled_to: str | None = None
    via: str | None = None  # the part that is its PCIe link, or the next hop up


class Accepted(Struct):
    """A deviation that an admin has accepted with `harbor accept`."""

    device: str
    name: str
    value: Scalar
    by: str
    at: str
    reason: str


class NodeHealth(Struct, kw_only=True):
    """One entry of `harbor nodes --json`."""

    schema: int = 1
    node: str
    state: State
    heard: str | None
    findings: list[Finding] = []  # its own, and those on the parts that it shares
    lately: list[Finding] = []  # proven under a job in the last day, and not in its latest readings
    gaps: list[Unseen] = []
    devices: list[DeviceHealth] = []
    sources: dict[str, str] = {}  # each collector, with why it has nothing; empty if it works
    accepted: list[Accepted] = []
    incidents: list[Incident] = []  # live or on probation, and earlier ones of the parts that it now holds
    maintenance_until: str | None = None


class Maintenance(Struct, kw_only=True):
    """A planned maintenance window."""

    schema: int = 1
    id: int = 0
    state: Literal["active", "ending", "ended"] = "active"
    nodes: list[str]
    since: str
    until: str
    by: str
    reason: str = ""
    reservation: str | None = None  # the name of the scheduler's reservation, if the window comes from one
    ended_by: str | None = None
    worse: list[str] = []  # what read worse after the window than before


def state_of(role: str, effect: str) -> State:
    """Returns the state of a part that has a finding with this role and effect."""
    if effect == "warns" or role == "echo":
        return "warning"
    return "faulty" if role == "fault" else "suspect"
