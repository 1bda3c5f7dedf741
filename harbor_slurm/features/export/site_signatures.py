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
    shipped = {one.id: one for one in library.as_shipped()}
    own, disabled = [one for one in in_force if one != shipped.get(one.id)], shipped.keys() - {s.id for s in in_force}
    matched: set[str] = set()
    for case in cases if own or disabled else ():
        for signatures in (in_force, list(shipped.values())):
            matches = examine(case, signatures)
            matched.update(one.signature.id for one in (*matches.found, *match_all(matches.case, signatures)))
    return SiteSignatures([replace(one, tests=[]) for one in own if one.id in matched], sorted(disabled & matched))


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
