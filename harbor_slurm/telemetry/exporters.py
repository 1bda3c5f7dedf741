"""Asks Prometheus what the exporters saw of some nodes, and of the switch ports that they are cabled to."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from harbor_slurm.telemetry.exported_devices import ExportedDevice, described, devices_in
from harbor_slurm.telemetry.mapping import Mapping, PartRules, listed
from harbor_slurm.telemetry.origins import Origins
from harbor_slurm.telemetry.prometheus import STANDS_FOR, Prometheus, RawSeries, joined
from harbor_slurm.telemetry.selectors import (
    DOMAIN_AND_PORT,
    NodeMap,
    alternatives,
    domain_in,
    matching,
    one_of,
    selector,
)
from harbor_slurm.util.errors import NoAnswer

BEFORE, AFTER = 300, 110  # seconds read around a run; the scrape that shows what killed it comes after its end
NODES_AT_ONCE = 16
RAW_NODE_SECONDS, LEAST_RAW = 20_000, 900  # a node has some 300 series, so this is about 400,000 samples
NODE_STEPS, LEAST_STEPS = 1200, 8
_READ_ON_THE_HOST = ("node", "gpu", "nic", "drive")


@dataclass
class Subject:
    """A node to ask about, and then the answer."""

    node: str
    lacks: Callable[[PartRules], bool]  # whether these rules could add to what Harbor recorded
    cables: set[tuple[str, str]] = field(default_factory=set)  # switch, as `switch_key` has it, and port
    devices: list[ExportedDevice] = field(default_factory=list)
    trouble: str = ""


@dataclass
class Plan:
    """Says which samples to fetch: all near the two ends, and one a step in between if all would be too many."""

    since: float
    until: float
    thinned: tuple[float, float] | None = None
    step: int = 0

    @classmethod
    def of(cls, since: float, until: float, nodes: int) -> "Plan":
        raw = max(RAW_NODE_SECONDS / nodes, LEAST_RAW)
        first, last = since + raw * 0.4, until - raw * 0.6
        if last - first < 2 * STANDS_FOR:
            return cls(since, until)
        step = math.ceil(max((last - first) / max(NODE_STEPS / nodes, LEAST_STEPS), STANDS_FOR))
        return cls(since, until, (first, last), step)


def switch_key(name: str) -> str:
    """Returns one spelling for a GUID, or for a host's name or address."""
    if guid := re.fullmatch(r"(?:0x)?([0-9a-f]{12,16})", name.lower()):
        return f"0x{guid[1]:0>16}"
    return re.sub(r"\.[A-Za-z].*", "", name if name.count(":") > 1 else name.partition(":")[0])


def read(prometheus: Prometheus, mappings: Sequence[Mapping], subjects: Sequence[Subject], plan: Plan) -> None:
    """Fills in each subject's `devices`, and its `trouble` if some of them are missing."""
    reader = _Reader(prometheus, plan)
    for first in range(0, len(subjects), NODES_AT_ONCE):
        for mapping in mappings:
            for rules in mapping.parts:
                if batch := [subject for subject in subjects[first : first + NODES_AT_ONCE] if subject.lacks(rules)]:
                    reader.add(mapping, rules, batch)
    for subject in subjects:
        if trouble := reader.origins[subject.node].trouble(subject.node):
            subject.devices, subject.trouble = [], trouble


class _Reader:
    def __init__(self, prometheus: Prometheus, plan: Plan) -> None:
        self._prometheus, self._plan, self._deadline = prometheus, plan, prometheus.deadline()
        self.origins = defaultdict[str, Origins](Origins)

    def add(self, mapping: Mapping, rules: PartRules, batch: list[Subject]) -> None:
        self._prometheus.warning = ""
        try:
            self._prometheus.probe()
            by_node = (self._of_switches if rules.on == "switch-port" else self._of_nodes)(mapping, rules, batch)
            trouble = self._prometheus.warning
        except NoAnswer as error:
            by_node, trouble = {}, str(error)
        for subject in batch:
            subject.devices += devices_in(mapping, rules, by_node.get(subject.node, []))
            subject.trouble = subject.trouble or trouble

    def _of_nodes(self, mapping: Mapping, rules: PartRules, batch: list[Subject]) -> dict[str, list[RawSeries]]:
        settings, by_node = self._prometheus.settings, defaultdict[str, list[RawSeries]](list)
        for label in dict.fromkeys([settings.node_label, *mapping.node_labels]):
            if not (left := [subject.node for subject in batch if subject.node not in by_node]):
                break
            usual = settings.node_format if label == settings.node_label else "{node}"
            nodes = NodeMap(replace(settings, node_label=label, node_format=mapping.node_format or usual), left)
            is_text = label in rules.match and label in mapping.node_labels
            for series in self._fetch(rules, nodes.mentioned_in(label) if is_text else nodes.matcher):
                if node := nodes.node_in(series.labels.get(label, "")) if is_text else nodes.node_of(series.labels):
                    by_node[node].append(series)
                    self._note_origin(node, mapping, rules, series, None if is_text else nodes)
                    if label == "instance" and not is_text and (host := nodes.host_of(series.labels)):
                        self.origins[node].add_sole(mapping.id, host, series)
        return by_node

    def _note_origin(
        self, node: str, mapping: Mapping, rules: PartRules, series: RawSeries, nodes: NodeMap | None
    ) -> None:
        origins, description = self.origins[node], described(rules, series.labels)
        origins.add_cluster(mapping.id, series, [name for names in rules.labels.values() for name in listed(names)])
        if nodes:
            origins.add_domain(mapping.id, nodes.domain_of(series.labels), rules.on in _READ_ON_THE_HOST)
        if switch := description.get("switch"):
            origins.add_domain(f"{mapping.id} {switch_key(switch)}", domain_in(switch), of_the_host=False)
        if (
            "uuid" in description
            and "mig" not in description
            and (slot := description.get("pci") or description.get("index"))
        ):
            origins.add_sole((mapping.id, "gpu", slot), description["uuid"], series)

    def _of_switches(self, mapping: Mapping, rules: PartRules, batch: list[Subject]) -> dict[str, list[RawSeries]]:
        """Returns the series of each node's switch ports.

        They are found by the cables that Harbor has seen, or else by a label that names the node.
        """
        by_node: dict[str, list[RawSeries]] = defaultdict(list)
        ends = {cable: subject.node for subject in batch for cable in subject.cables}
        spellings = [rf"(?:0x)?0*{key[2:].lstrip('0')}" if key[:2] == "0x" else alternatives([key]) for key, _ in ends]
        pattern = f"(?i:{'|'.join(sorted(set(spellings)))}){DOMAIN_AND_PORT}"
        port_label, *others = listed(rules.labels["port"])
        ports = [one_of(port_label, [*(port for _, port in ends), *([""] if others else [])])]
        for label in listed(rules.labels["switch"]) if ends else ():
            for series in self._fetch(rules, matching(label, pattern), *ports):
                description = described(rules, series.labels)
                if node := ends.get((switch_key(description.get("switch", "")), description.get("port", ""))):
                    by_node[node].append(series)
        uncabled = [subject.node for subject in batch if subject.node not in by_node]
        nodes = NodeMap(replace(self._prometheus.settings, node_format=mapping.node_format or "{node}"), uncabled)
        for label in listed(rules.labels.get("peer", ())) if uncabled else ():
            for series in self._fetch(rules, nodes.mentioned_in(label)):
                if node := nodes.node_in(described(rules, series.labels).get("peer", "")):
                    by_node[node].append(series)
        for node, every in by_node.items():
            for series in every:
                self._note_origin(node, mapping, rules, series, None)
        return by_node

    def _fetch(self, rules: PartRules, *matchers: str) -> list[RawSeries]:
        metrics = [name for rule in rules.readings for name in listed(rule.metric)]
        wanted = selector(metrics, *matchers, *(matching(label, text) for label, text in rules.match.items()))
        prometheus, plan, deadline = self._prometheus, self._plan, self._deadline
        if not plan.thinned:
            return prometheus.samples(wanted, plan.since, plan.until, deadline)
        first, last = plan.thinned
        return joined(
            prometheus.samples(wanted, plan.since, first, deadline)
            + prometheus.thinned(wanted, first + 1, last - 1, plan.step, deadline)
            + prometheus.samples(wanted, last, plan.until, deadline)
        )
