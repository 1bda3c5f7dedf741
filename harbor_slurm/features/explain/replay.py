"""Diagnoses an evidence pack's cases again. Everything in a pack is untrusted data."""

import logging
from collections.abc import Sequence
from typing import TypeVar

import msgspec

from harbor_slurm.diagnosis.pipeline import diagnose
from harbor_slurm.model.case import Case
from harbor_slurm.model.diagnosis import Diagnosis
from harbor_slurm.model.pack import (
    CASE,
    SIGNATURES,
    VERSION,
    Conclusion,
    Listed,
    Manifest,
    SiteSignatures,
    StoredSignatures,
)
from harbor_slurm.model.signature import Signature
from harbor_slurm.parsers.files.packs import MANIFEST, Packed
from harbor_slurm.signatures.library import build
from harbor_slurm.util.errors import BadInput
from harbor_slurm.util.printable import printable

T = TypeVar("T")
MOST_SIGNATURES = 1000
# The engine trusts that a case hangs together, as one that Harbor built does.
_INCONSISTENT = (ArithmeticError, AssertionError, LookupError, OSError, RecursionError, TypeError, ValueError)


class _Versioned(msgspec.Struct):
    version: int = 0


def replay(packed: Packed, signatures: Sequence[Signature]) -> Diagnosis:
    """Returns the diagnosis of the main case, or of the one that was named. Notes go to standard error."""
    manifest = _verified(packed)
    shown = next((listed for listed in manifest.cases if packed.wanted in (None, listed.folder)), None)
    if shown is None:
        raise packed.refusal(f"lists no case{f' in {packed.wanted}' if packed.wanted else ''}")
    site = _site_signatures(packed)
    library = site.over(list(signatures))
    diagnosis = _diagnose_case(packed, shown, library)

    redacted = ", redacted" * manifest.redacted
    _note(f"evidence pack of {manifest.kind} {manifest.subject}, made {manifest.made}{redacted}; its checksums hold")
    if changed := [signature.id for signature in site.own] + [f"{name} disabled" for name in site.disabled]:
        _note(f"diagnosed with its site's own signatures: {', '.join(changed)}")
    if len(manifest.cases) > 1:
        others = "for another, unpack it and name that case's folder"
        _note(f"it holds {len(manifest.cases)} cases, and this is {shown.folder}, {shown.title}; {others}")
    for listed in [shown] if packed.wanted else {listed.folder: listed for listed in manifest.cases}.values():
        today = Conclusion.of(diagnosis if listed is shown else _diagnose_case(packed, listed, library))
        if today != listed.recorded:
            recorded = f"Harbor {manifest.harbor} recorded: {listed.recorded}"
            _note(f"today's signatures give another verdict for {listed.title}: {today}. {recorded}")
    return diagnosis


def _verified(packed: Packed) -> Manifest:
    try:  # first, since a later format may keep its checksums in another way
        version = msgspec.json.decode(packed.file(MANIFEST), type=_Versioned).version
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        version = 0
    if version > VERSION:
        raise packed.refusal(f"is of format {version}, and this release reads up to {VERSION}: upgrade Harbor")
    packed.verify()
    return _decoded(packed, MANIFEST, Manifest)


def _site_signatures(packed: Packed) -> SiteSignatures:
    stored = _decoded(packed, SIGNATURES, StoredSignatures) if SIGNATURES in packed.files else StoredSignatures()
    if len(stored.own) + len(stored.disabled) > MOST_SIGNATURES:
        raise packed.refusal(f"has more than {MOST_SIGNATURES:,} signatures")
    try:
        own = [build(fields, SIGNATURES) for fields in stored.own]
    except (BadInput, RecursionError) as error:
        raise packed.refusal(f"is malformed, or needs a later release of Harbor: {error}") from None
    for signature in own:
        signature.title = printable(signature.title)  # a report's headline is printed as it stands
    return SiteSignatures(own, stored.disabled)


def _diagnose_case(packed: Packed, listed: Listed, library: list[Signature]) -> Diagnosis:
    case = _decoded(packed, f"{listed.folder}/{CASE}", Case)
    try:
        return diagnose(case, library)
    except _INCONSISTENT as error:
        raise packed.refusal(f"cannot be diagnosed: {listed.folder}/{CASE} does not hang together ({error})") from None


def _decoded(packed: Packed, name: str, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(packed.file(name), type=shape)
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise packed.refusal(f"is malformed, or needs a later release of Harbor: {name}: {error}") from None


def _note(note: str) -> None:
    logging.getLogger(__name__).warning("harbor: %s", printable(note))
