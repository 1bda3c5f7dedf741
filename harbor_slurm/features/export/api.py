"""What `harbor export` asks of the server, and the contents of the pack that it gets back.

`History` and its parts are a pack's history.json, which is public: fields may be added, never removed.
"""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from harbor_slurm.client.protocol import Request
from harbor_slurm.model.diagnosis import Diagnosis
from harbor_slurm.model.fields import Epoch
from harbor_slurm.model.incident import Entry, Incident, Verification
from harbor_slurm.model.pack import Manifest


class Downtime(Struct):
    """A time for which the node was out of service, cut to the pack's period."""

    why: Literal["drained", "maintenance"]
    since: str
    until: str
    seconds: int
    ongoing: bool  # at the period's end


class Replacement(Struct):
    """A part that was swapped for another."""

    at: str
    incident: int
    part: str
    device: str | None
    old: str | None  # a UUID or GUID, as is `new`
    old_serial: str | None
    new: str


class History(Struct, kw_only=True):
    """What happened to a node, or to one incident, over a period."""

    schema: int = 1
    node: str | None
    since: str
    until: str
    seconds_down: int  # a drain during maintenance counts once
    downtime: list[Downtime]
    incidents: list[Incident]
    replacements: list[Replacement]
    verifications: list[Verification]
    history: list[Entry]


class PackedCase(Struct):
    """One case with its diagnosis.

    The case travels as the bytes of its file, so that a command of another release drops no evidence from it. They are
    compressed with zlib, since a wide job's case can be hundreds of megabytes."""

    compressed_json: bytes
    diagnosis: Diagnosis


class SiteLibrary(Struct):
    """The site's own signatures that bear on a pack, and the shipped ones that it has disabled, by id."""

    own: list[str]
    disabled: list[str]
    definitions: Any  # the contents of signatures.json


class PackContents(Struct):
    """All that a pack holds, already cut down to what the caller may see."""

    manifest: Manifest
    cases: list[PackedCase]  # in the manifest's order
    history: History | None  # of an incident or a node
    site_library: SiteLibrary | None
    notes: list[str]  # on how the job was found; those on the pack itself are in the manifest


class ExportRequest(Request[PackContents]):
    """Asks for the pack of one job, one incident or one node."""

    operation = "export"
    job: str | None = None
    incident: Annotated[int, Meta(ge=1, lt=2**62)] | None = None
    node: str | None = None
    since: Epoch | None = None
    until: Epoch | None = None
    redact: bool | None = None  # by default, an incident's or a node's pack is redacted and a job's is not
