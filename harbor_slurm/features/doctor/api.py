"""What `harbor doctor` asks of the server, and what it reports.

`Report` and its parts are the command's JSON, which is public: fields may be added, never removed.
"""

from typing import Literal

from msgspec import Struct

from harbor_slurm.client.protocol import Request
from harbor_slurm.model.bundle import NodeName

Status = Literal["ok", "warning", "fault", "unchecked"]


class Check(Struct):
    """One finding about one link of the install, such as `hooks` or `mail`."""

    link: str
    status: Status
    summary: str
    fix: str | None = None


class Source(Struct):
    """A collector, exporter or other source that feeds an area's signatures."""

    name: str
    nodes: int  # how many of the sampled nodes have it


class Lack(Struct):
    """A source that gives nothing on some nodes, and why."""

    source: str
    why: str
    nodes: int


class Blind(Struct):
    """A signature that can never fire, with the readings and events that no source gives."""

    signature: str
    lacks: list[str]


class Area(Struct):
    """A group of layers, with how many signatures it has and which of them are blind."""

    area: str
    signatures: int
    sources: list[Source]
    blind: list[Blind]


class Coverage(Struct):
    """What Harbor can see, worked out from a sample of the nodes."""

    nodes: int
    sampled: int
    areas: list[Area]
    lacking: list[Lack]


class ServerReport(Struct):
    """The server's checks. `coverage` is None if the caller may not see the nodes."""

    version: str
    began: float  # this and `ended` are by the server's clock, for comparing it with the caller's
    ended: float
    checks: list[Check]
    coverage: Coverage | None


class DoctorQuery(Request[ServerReport]):
    """Asks the server to make its checks."""

    operation = "doctor"
    in_service: list[NodeName] | None = None  # the nodes that should be reporting; None if the scheduler did not say


class Report(Struct, kw_only=True):
    """Every check, in the order of the links."""

    schema: int = 1
    host: str
    checks: list[Check]
    coverage: Coverage | None
