"""What `harbor doctor` asks of the server, and what it reports."""

from typing import Literal

from msgspec import Struct

from harbor_slurm.model.bundle import NodeName

Status = Literal["ok", "warning", "fault", "unchecked"]


class Check(Struct):
    link: str
    status: Status
    summary: str
    fix: str | None = None


class Source(Struct):
    name: str
    nodes: int  # of those sampled


class Lack(Struct):
    """A source that gives nothing."""

    source: str
    why: str
    nodes: int


class Blind(Struct):
    signature: str
    lacks: list[str]


class Area(Struct):
    area: str
    signatures: int
    sources: list[Source]
    blind: list[Blind]


class Coverage(Struct):
    nodes: int
    sampled: int
    areas: list[Area]
    lacking: list[Lack]


class DoctorQuery(Struct):
    in_service: list[NodeName] | None = None  # None: Slurm could not be asked


class ServerReport(Struct):
    version: str
    began: float  # by the server's clock
    ended: float
    checks: list[Check]
    coverage: Coverage | None


class Report(Struct, kw_only=True):
    schema: int = 1
    host: str
    checks: list[Check]
    coverage: Coverage | None
