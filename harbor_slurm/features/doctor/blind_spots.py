"""Which signatures could never fire, given what is reported."""

from collections.abc import Mapping, Sequence

from harbor_slurm.analysis.stragglers import SHARES
from harbor_slurm.model.readings import READINGS
from harbor_slurm.model.signature import EXPECTED, Condition, Signature

ANY_PART = ""
# By kind of part, and by a reading, an event or a family of events such as `kernel.`: the sources that give it.
Supply = Mapping[tuple[str, str], set[str]]

_WORKED_OUT: dict[str, Sequence[str]] = {
    **{
        name: list(filter(None, (reading.rate.of, reading.rate.per, reading.rate.per_gauge)))
        for name, reading in READINGS.items()
        if reading.rate
    },
    **{share: [name, "gpu.utilization"] for name, (share, _) in SHARES.items()},
    "gpu.temperature_excess": ["gpu.temperature", "gpu.power", "gpu.utilization"],
    "gpu.clock_set": ["gpu.clock_reasons"],
    "storage.own_load": ["storage.read_latency"],
}
_FROM_ANOTHER_PART = {
    "job.gpu_utilization": ("gpu", "gpu.utilization"),
    "job.far_from_its_gpus": ("allocation", "cpu.count"),
    "gpu.last_xid": ("gpu", "kernel.xid"),
    "history.xid": ("gpu", "kernel.xid"),
}


class Sight:
    """The sources that let a condition be judged; or, where it cannot be, what it lacks."""

    def __init__(self, sources: set[str], lacks: set[str]) -> None:
        self.sources, self.lacks = set() if lacks else sources, lacks


def sight_of(signature: Signature, supply: Supply, library: Sequence[Signature]) -> Sight:
    if signature.when:
        return _any([_of_condition(signature.when, kind, supply) for kind in signature.kinds])
    tags = signature.gathers.tags if signature.gathers else []
    signs = [sight_of(other, supply, library) for other in library if other.when and other.tag in tags]
    shared = [_of_input(kind, kind, supply) for kind in signature.kinds if kind != "room"]  # every node is in it
    return _all([_any(shared), _any(signs) if signs else Sight(set(), set(tags))])


def _of_condition(condition: Condition, kind: str, supply: Supply) -> Sight:
    if condition.any:
        return _any([_of_condition(inner, kind, supply) for inner in condition.any])
    inner = filter(None, (*(condition.all or ()), condition.not_, condition.while_, condition.lasted))
    names = (condition.reading, condition.event, condition.limit)
    return _all(
        [_of_condition(one, kind, supply) for one in inner]
        + [_of_input(name, kind, supply) for name in names if isinstance(name, str) and name != EXPECTED]
    )


def _of_input(name: str, kind: str, supply: Supply) -> Sight:
    if name in _FROM_ANOTHER_PART:
        kind, name = _FROM_ANOTHER_PART[name]
    keys = [(kind, name), (ANY_PART, name)]
    if name not in READINGS and (ANY_PART, name) not in supply:
        keys.append((ANY_PART, name.partition(".")[0] + "."))
    if sources := {source for key in keys for source in supply.get(key, ())}:
        return Sight(sources, set())
    if name in _WORKED_OUT:
        return _all([_of_input(other, kind, supply) for other in _WORKED_OUT[name]])
    return Sight(set(), {name})


def _any(sights: list[Sight]) -> Sight:
    return _all([sight for sight in sights if not sight.lacks] or sights)


def _all(sights: list[Sight]) -> Sight:
    return Sight(
        {name for sight in sights for name in sight.sources}, {name for sight in sights for name in sight.lacks}
    )
