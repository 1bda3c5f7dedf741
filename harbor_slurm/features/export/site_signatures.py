"""The site's own signatures that a replay elsewhere needs."""

from collections.abc import Iterable, Sequence

import msgspec
from msgspec.structs import replace

from harbor_slurm.engine.matches import examine
from harbor_slurm.engine.matching import match_all
from harbor_slurm.model.case import Case
from harbor_slurm.model.pack import SiteSignatures
from harbor_slurm.model.signature import Signature
from harbor_slurm.signatures import library


def that_bear_on(cases: Iterable[Case], in_force: Sequence[Signature]) -> SiteSignatures:
    """Those that match in one of the cases, or whose shipped form would have."""
    shipped = {signature.id: signature for signature in library.as_shipped()}
    own, disabled = (
        [signature for signature in in_force if signature != shipped.get(signature.id)],
        shipped.keys() - {s.id for s in in_force},
    )
    matched: set[str] = set()
    for case in cases if own or disabled else ():
        for signatures in (in_force, list(shipped.values())):
            matches = examine(case, signatures)
            matched.update(
                candidate.signature.id for candidate in (*matches.found, *match_all(matches.case, signatures))
            )
    return SiteSignatures(
        [replace(signature, tests=[]) for signature in own if signature.id in matched], sorted(disabled & matched)
    )


def as_written(value: object) -> object:
    """Without defaults, as a site would write it. An older release refuses a key that it does not know."""
    if isinstance(value, list):
        return list(map(as_written, value))
    if not isinstance(value, msgspec.Struct):
        return value
    return {
        field.encode_name: as_written(inner)
        for field in msgspec.structs.fields(value)
        if (inner := getattr(value, field.name))
        != (field.default if field.default_factory is msgspec.NODEFAULT else field.default_factory())
    }
