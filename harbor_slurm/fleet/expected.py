"""What a device should reach: by the configuration, else its own past, else its like peers."""

from collections.abc import Sequence
from functools import cache

from harbor_slurm import hostlist
from harbor_slurm.config import ExpectedRule
from harbor_slurm.diagnosis.peers import usual_among
from harbor_slurm.evidence import places
from harbor_slurm.evidence.case import Expected
from harbor_slurm.evidence.readings import reading
from harbor_slurm.evidence.records import Part
from harbor_slurm.fleet.node_record import NodeRecord
from harbor_slurm.store.baselines import Baselines


class Expectations:
    """Lives for one case, so that the fleet is read once however many nodes the job had."""

    def __init__(self, baselines: Baselines, rules: Sequence[ExpectedRule]) -> None:
        self._baselines, self._rules = baselines, rules
        self._alike = cache(baselines.alike)

    def of(self, record: NodeRecord, until: float) -> list[Expected]:
        seen: dict[tuple[str, str], list[float]] = {}
        for series in record.series:
            seen.setdefault((series.part, series.name), []).extend(value for _, value in series.points)
        found = []
        for (place, name), values in seen.items():
            if values and reading(name).rated and (part := record.parts.get(place)):
                cap = max(seen.get((place, reading(name).capped_by or "")) or [float("inf")])
                found.append(self._expect(record.node, part, name, max(values), min(values) >= cap, until))
        return found

    def _expect(self, node: str, part: Part, name: str, reached: float, at_cap: bool, until: float) -> Expected:
        expected = Expected(places.on_node(node, part.id), name, reached, "past")
        for rule in reversed(self._rules):
            on_node = rule.nodes is None or node in _names(rule.nodes)
            if rule.reading == name and on_node and (rule.model or "") in str(part.attrs.get("model", "")):
                expected.value, expected.origin = rule.value, "configuration"
                return expected
        own = self._baselines.of(node, part, name)
        if own is None:
            return expected
        if own.first_reached <= until and own.best >= reached:
            expected.value, expected.last_reached = own.best, own.last_reached
        if at_cap and expected.value == reached:
            return expected
        peers = [
            (other_node, place, best)
            for other_node, place, occupant, best in self._alike(name, own.likeness)
            if (other_node, place) != (node, part.id) and not (occupant and occupant == part.occupant)
        ]
        same_slot = [best for _, place, best in peers if place == part.id]
        same_node = [best for other_node, _, best in peers if other_node == node]
        if (usual := usual_among(expected.value, same_slot, same_node)) > expected.value:
            expected.value, expected.origin, expected.last_reached = usual, "peers", None
        expected.peers = sum(best >= expected.value for _, _, best in peers)
        return expected


@cache
def _names(nodes: str) -> frozenset[str]:
    return frozenset(hostlist.expand(nodes))
