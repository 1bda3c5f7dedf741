"""The site's own signatures that a replay elsewhere needs."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from harbor_slurm.diagnosis.pipeline import examine
from harbor_slurm.engine.matching import match_all
from harbor_slurm.model.case import Case
from harbor_slurm.model.pack import SiteSignatures, StoredSignatures
from harbor_slurm.model.signature import Signature
from harbor_slurm.signatures import forms, library


def that_bear_on(cases: Iterable[Case], in_force: Sequence[Signature]) -> SiteSignatures:
    """Returns the site's changes to signatures that match in one of the cases, or whose shipped form would have."""
    shipped = {signature.id: signature for signature in library.as_shipped()}
    own, disabled = (
        [signature for signature in in_force if signature != shipped.get(signature.id)],
        shipped.keys() - {signature.id for signature in in_force},
    )
    matched: set[str] = set()
    for case in cases if own or disabled else ():
        for signatures in (in_force, list(shipped.values())):
            matches = examine(case, signatures)
            matched.update(
                candidate.signature.id for candidate in (*matches.candidates, *match_all(matches.case, signatures))
            )
    return SiteSignatures(
        [replace(signature, tests=[]) for signature in own if signature.id in matched], sorted(disabled & matched)
    )


def as_written(site: SiteSignatures) -> StoredSignatures:
    """Returns the signatures in the form that every release reads."""
    return StoredSignatures(list(map(forms.long_form, site.own)), site.disabled)
