"""Works out which signatures could never fire, given what the sources report."""

from collections.abc import Mapping, Sequence

from harbor_slurm.analysis.stragglers import SHARES
from harbor_slurm.model.readings import READINGS
from harbor_slurm.model.signature import Signature
from harbor_slurm.model.signature_conditions import AnyOf, Condition

ANY_PART = ""
# The sources that give each input, by kind of part and by a reading, an event or a family of events such as `kernel.`.
Supply = Mapping[tuple[str, str], set[str]]

# Each derived reading, with the readings that it is computed from.
_DERIVED: dict[str, Sequence[str]] = {
    **{
        name: list(filter(None, (reading.rate.of, reading.rate.per, reading.rate.per_gauge)))
        for name, reading in READINGS.items()
        if reading.rate
    },
    **{fraction: [name, "gpu.utilization"] for name, (fraction, _) in SHARES.items()},
    "gpu.temperature_excess": ["gpu.temperature", "gpu.power", "gpu.utilization"],
    "gpu.clock_set": ["gpu.clock_reasons"],
    "storage.own_load": ["storage.read_latency"],
}
# Inputs that come from another kind of part than the signature's own, with that kind and the name there.
_FROM_ANOTHER_PART = {
    "job.gpu_utilization": ("gpu", "gpu.utilization"),
    "job.far_from_its_gpus": ("allocation", "cpu.count"),
    "gpu.last_xid": ("gpu", "kernel.xid"),
    "history.xid": ("gpu", "kernel.xid"),
}


class Availability:
    """Either the sources that let a condition be evaluated, or the inputs that it lacks."""

    def __init__(self, sources: set[str], lacks: set[str]) -> None:
        self.sources, self.lacks = set() if lacks else sources, lacks


def availability_of(signature: Signature, supply: Supply, library: Sequence[Signature]) -> Availability:
    """Returns what feeds a signature. One on a shared part needs that part to be known, and one of its signs."""
    if signature.when:
        return _any([_of_condition(signature.when, kind, supply) for kind in signature.kinds])
    tags = signature.gathers.tags if signature.gathers else []
    signs = [availability_of(other, supply, library) for other in library if other.when and other.tag in tags]
    shared = [_of_input(kind, kind, supply) for kind in signature.kinds if kind != "room"]  # every node is in it
    return _all([_any(shared), _any(signs) if signs else Availability(set(), set(tags))])


def _of_condition(condition: Condition, kind: str, supply: Supply) -> Availability:
    if isinstance(condition, AnyOf):
        return _any([_of_condition(inner, kind, supply) for inner in condition.children])
    inner_needs = [_of_condition(inner, kind, supply) for inner in condition.children]
    return _all(inner_needs + [_of_input(name, kind, supply) for name in condition.needs])


def _of_input(name: str, kind: str, supply: Supply) -> Availability:
    if name in _FROM_ANOTHER_PART:
        kind, name = _FROM_ANOTHER_PART[name]
    keys = [(kind, name), (ANY_PART, name)]
    if name not in READINGS and (ANY_PART, name) not in supply:
        keys.append((ANY_PART, name.partition(".")[0] + "."))
    if sources := {source for key in keys for source in supply.get(key, ())}:
        return Availability(sources, set())
    if name in _DERIVED:
        return _all([_of_input(other, kind, supply) for other in _DERIVED[name]])
    return Availability(set(), {name})


def _any(parts: list[Availability]) -> Availability:
    """Combines alternatives: those that lack nothing, or if there are none, all that they lack."""
    return _all([part for part in parts if not part.lacks] or parts)


def _all(parts: list[Availability]) -> Availability:
    return Availability(
        {name for part in parts for name in part.sources}, {name for part in parts for name in part.lacks}
    )
