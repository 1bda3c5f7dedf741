"""An evidence pack's manifest and layout. Format 1 must be read for ever: fields may only be added, with defaults."""

from typing import Any, Literal

from msgspec import Struct

from harbor_slurm.model.diagnosis import Diagnosis
from harbor_slurm.model.signature import Signature

FORMAT = "harbor-pack"
VERSION = 1
CASE, SIGNATURES = "case.json", "signatures.json"
Kind = Literal["job", "incident", "node"]


class Conclusion(Struct, frozen=True):
    """The verdict that a pack records for a case, which a replay is compared with."""

    verdict: str
    hardware: str
    signature: str | None  # of the cause, or the first suspect
    part: str | None

    @classmethod
    def of(cls, diagnosis: Diagnosis) -> "Conclusion":
        lead = diagnosis.lead
        return cls(diagnosis.verdict, diagnosis.hardware, lead.signature if lead else None, lead.part if lead else None)

    def __str__(self) -> str:
        return self.verdict + (f" {self.signature} on {self.part}" if self.part else "") + f", hardware {self.hardware}"


class Listed(Struct):
    """One case of a pack."""

    folder: str
    title: str
    recorded: Conclusion


class Manifest(Struct, kw_only=True):
    """The table of contents of a pack."""

    format: str = FORMAT  # first, as that is how a manifest is recognised
    version: int = VERSION
    harbor: str  # the release that wrote it
    made: str
    kind: Kind
    subject: str
    redacted: bool
    cases: list[Listed]  # the main one first
    notes: list[str] = []


class StoredSignatures(Struct):
    """`SiteSignatures` as a pack holds them, each in the long form of a signature file."""

    own: list[dict[str, Any]] = []
    disabled: list[str] = []


class SiteSignatures(Struct):
    """How the site's library differed from the shipped one, where that bore on a case."""

    own: list[Signature] = []
    disabled: list[str] = []

    def over(self, library: list[Signature]) -> list[Signature]:
        """Returns the library as the site had changed it."""
        by_id = {signature.id: signature for signature in (*library, *self.own)}
        return [signature for signature in by_id.values() if signature.id not in self.disabled]
