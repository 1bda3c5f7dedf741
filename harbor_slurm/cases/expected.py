"""Works out what each device should reach: an accepted value, else a configured one, else from its past or peers."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from functools import cache
from operator import itemgetter

from harbor_slurm.analysis.peers import enough, usual_among
from harbor_slurm.cases.node_record import NodeRecord
from harbor_slurm.config import ExpectedRule
from harbor_slurm.model import locations
from harbor_slurm.model.case import Case, Expected
from harbor_slurm.model.plausible import LASTS, believed
from harbor_slurm.model.readings import RATED, READINGS, reading
from harbor_slurm.model.records import Event, Part, Point
from harbor_slurm.store.baselines import Baseline, BaselineKey, Peer
from harbor_slurm.store.layout import versions
from harbor_slurm.store.store import Store
from harbor_slurm.util import hostlist

_CONSULTED = RATED | {name for kind in READINGS.values() for name in (kind.capped_by, kind.nominal) if name}
MANY = 200  # devices; where more than this all agree, no single peer is looked up
VERSION = "version"  # the name under which an admin accepts a version


class _Peers:
    """How many devices of one peer group have each best value."""

    def __init__(self, peer_counts: Iterable[tuple[str, float, int]]) -> None:
        self.every = Counter[float]()
        self._by_slot: dict[str, Counter[float]] = defaultdict(Counter)
        for location, best, number in peer_counts:
            self.every[best] += number
            self._by_slot[location][best] += number

    def of(self, node: str, part: Part, near: list[Peer]) -> tuple[Counter[float], Counter[float], Counter[float]]:
        """Counts the peers in the same slot, on the same node, and anywhere, leaving out the device itself."""
        own = {row for row in near if row[:2] == (node, part.id)}
        moved = {row for row in near if part.device_id and row[2] == part.device_id} - own
        own |= moved if len(moved) == 1 else set()  # an id that many devices have is a placeholder
        return (
            self._by_slot[part.id] - Counter(best for _, location, _, best in own if location == part.id),
            Counter(row[3] for row in near if row[0] == node and row not in own),
            self.every - Counter(row[3] for row in own),
        )


class Expectations:
    """Gives expected values. Make one for each case, so that the fleet is read once however many nodes it has."""

    def __init__(self, store: Store, rules: Sequence[ExpectedRule]) -> None:
        self._store, self._rules = store, rules
        self._peers = cache(lambda name, peer_group: _Peers(store.baselines.peer_counts(name, peer_group)))

    def of(
        self, record: NodeRecord, until: float, unstored: dict[BaselineKey, Baseline] | None = None
    ) -> list[Expected]:
        """Returns the expected value of each of the node's rated readings.

        A best that was first reached after `until` does not count. `unstored` has the bests of a snapshot that is not
        in the store.
        """
        seen: dict[tuple[str, str], list[float]] = {}
        for series in record.series:
            if series.name in _CONSULTED:
                seen.setdefault((series.part, series.name), []).extend(map(itemgetter(1), series.points))
        node, baselines = record.node, self._store.baselines
        past = (unstored or {}) | baselines.of(node)
        accepted = {(acceptance.location, acceptance.name): acceptance.value for acceptance in baselines.accepted(node)}
        expectations = []
        for (location, name), values in seen.items():
            if not (values and name in RATED and (part := record.parts.get(location))):
                continue
            expected = Expected(locations.on_node(node, location), name, max(values), "past")
            if (location, name) in accepted:
                expected.value, expected.origin = float(accepted[location, name]), "accepted"
            elif rule := next((rule for rule in reversed(self._rules) if _applies(rule, node, part, name)), None):
                expected.value, expected.origin = rule.value, "configuration"
            elif own := past.get((location, name, part.device_id)):
                if expected.value > own.best:
                    expected.value = _believed_best(record, location, name, own.best)
                cap = max(seen.get((location, reading(name).capped_by or "")) or [float("inf")])
                self._apply_past_and_peers(expected, node, part, own, min(values), cap, until)
                nominal = max(seen.get((location, reading(name).nominal or "")) or [0])
                if nominal > expected.value == min(values) and not self._is_usual_elsewhere(expected, node, own):
                    expected.value, expected.origin, expected.peers, expected.last_reached = nominal, "default", 0, None
            expectations.append(expected)
        return expectations

    def _apply_past_and_peers(
        self, expected: Expected, node: str, part: Part, own: Baseline, lowest: float, cap: float, until: float
    ) -> None:
        """Raises `expected` to the device's own best or its peers' usual value, or lowers a misread best."""
        reached = expected.value
        if own.first_reached <= until and own.best >= reached:
            expected.value, expected.last_reached = own.best, own.last_reached
        if lowest >= cap and expected.value == reached:
            return
        peers = self._peers(expected.name, own.peer_group)
        if peers.every.total() == (alike := peers.every[expected.value]) > MANY:  # so no neighbour need be looked up
            expected.peers = alike - 1
            return
        near = self._store.baselines.nearby_peers(expected.name, own.peer_group, node, part.device_id)
        same_slot, same_node, every = peers.of(node, part, near)
        brief = own.last_reached is not None and own.last_reached - own.first_reached < LASTS
        if brief and lowest < own.best == expected.value:
            others = same_slot if same_slot.total() > 1 else every
            if others.total() > 1 and max(others) < own.best:  # no peer has ever read so, so it was misread
                expected.value, expected.last_reached = max(others), None
        if (usual := usual_among(expected.value, same_slot, same_node)) > expected.value:
            expected.value, expected.origin, expected.last_reached = usual, "peers", None
        expected.peers = sum(number for best, number in every.items() if best >= expected.value)

    def _is_usual_elsewhere(self, expected: Expected, node: str, own: Baseline) -> bool:
        """Whether other nodes have the same value, which makes it the site's choice."""
        here = [best for _, _, _, best in self._store.baselines.nearby_peers(expected.name, own.peer_group, node, "")]
        return self._peers(expected.name, own.peer_group).every[expected.value] > here.count(expected.value)

    def odd_versions(self, record: NodeRecord, now: float) -> list[Event]:
        """Returns an event for each version that differs from the peers'. The record must be of the present."""
        accepted = {
            acceptance.location: acceptance.value
            for acceptance in self._store.baselines.accepted(record.node)
            if acceptance.name == VERSION
        }
        own_versions, events = versions(list(record.parts.values())), []
        elsewhere = cache(self._store.layout.versions_elsewhere)
        for location, peer_group, version in own_versions:
            here = Counter(
                other for at, other_group, other in own_versions if other_group == peer_group and at != location
            )
            others = elsewhere(peer_group, record.node) + here
            for usual, agreeing in others.most_common(1):
                if usual != version != accepted.get(location) and enough(agreeing, others.total()):
                    words = f"{version}, where {agreeing} like peers run {usual}"
                    fields = {"version": version, "usual": usual, "peers": agreeing}
                    events.append(Event(location, "peers.other_version", now, fields, quote=words))  # type: ignore[arg-type]
        return events


def _believed_best(record: NodeRecord, location: str, name: str, best: float) -> float:
    def points(of: str | None) -> list[Point]:
        return [
            point for series in record.series if (series.part, series.name) == (location, of) for point in series.points
        ]

    cap = min((value for _, value in points(reading(name).capped_by)), default=None)
    return max((value for _, value in believed(name, points(name), best, cap)), default=best)


def compare_within(case: Case, nodes: set[str]) -> None:
    """Compares these nodes' devices with each other, since the store has no peers for what only exporters show."""
    parts = {part.id: part for part in case.parts if part.node in nodes and "model" in part.attrs}
    if not parts:
        return
    caps = {(series.part, series.name): series.points[-1][1] for series in case.series if series.part in parts}
    alike: dict[tuple[object, ...], list[Expected]] = defaultdict(list)
    for expected in case.expected:
        if (part := parts.get(expected.part)) and expected.origin == "past":
            alike[
                expected.name,
                part.kind,
                part.attrs["model"],
                caps.get((part.id, reading(expected.name).capped_by or "")),
            ] += [expected]
    for (_, kind, _, _), group in alike.items():
        slots = [Part(expected.part.partition("/")[2], "") for expected in group]
        homes = [parts[expected.part].node or "" for expected in group]
        peers = _Peers((slot.id, expected.value, 1) for slot, expected in zip(slots, group, strict=True))
        near: dict[str, list[Peer]] = defaultdict(list)
        for home, slot, expected in zip(homes, slots, group, strict=True):
            near[home].append((home, slot.id, "", expected.value))
        for home, slot, expected in zip(homes, slots, group, strict=True):
            same_slot, same_node, every = peers.of(home, slot, near[home])
            # One node's adapters serve different networks, and no label tells which.
            if (
                usual := usual_among(expected.value, same_slot, same_node if kind == "gpu" else Counter())
            ) > expected.value:
                expected.value, expected.origin, expected.last_reached = usual, "peers", None
                expected.peers = sum(number for best, number in every.items() if best >= usual)


def _applies(rule: ExpectedRule, node: str, part: Part, name: str) -> bool:
    """Whether a configured rule is for this reading of this part.

    Other PCIe devices are narrower than GPUs by design, so a rule reaches them only by name.
    """
    if rule.reading != name or (rule.nodes is not None and node not in _names(rule.nodes)):
        return False
    if rule.device is not None:
        named = any(fnmatchcase(str(label), rule.device) for label in (part.device, part.attrs.get("pci")))
    else:
        named = part.kind == "gpu" or not name.startswith("pcie.")
    return named and (rule.model or "") in str(part.attrs.get("model", ""))


@cache
def _names(nodes: str) -> frozenset[str]:
    return frozenset(hostlist.expand(nodes))
