"""Notices that the series which fit a node's name come from two hosts, as where clusters share a Prometheus."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping
from itertools import combinations

from harbor_slurm.telemetry.prometheus import Prometheus, RawSeries
from harbor_slurm.telemetry.selectors import NodeMap, selector

_CLUSTER_LABELS = (
    "cluster", "cluster_name", "slurm_cluster", "k8s_cluster", "site", "datacenter", "dc", "region", "env",
    "environment",
)  # fmt: skip
_ON_MOST_NODES = ("node_boot_time_seconds", "DCGM_FI_DEV_GPU_UTIL")


class Origins:
    """Collects where one node's series say that they come from."""

    def __init__(self) -> None:
        self._domains: dict[tuple[str, bool], set[str]] = defaultdict(set)  # by source, and whether it is the host's
        self._spans: dict[Hashable, dict[str, tuple[float, float]]] = defaultdict(dict)

    def add_domain(self, source: str, domain: str, of_the_host: bool = True) -> None:
        """Notes a series' domain. A BMC or a switch may be in another than its host."""
        if domain:
            self._domains[source, of_the_host].add(domain.lower())

    def add_sole(self, what: Hashable, value: str, series: RawSeries) -> None:
        """Notes something of which one host has a single value at a time, as a slot has one GPU."""
        if series.points:
            first, last = series.points[0][0], series.points[-1][0]
            since, until = self._spans[what].get(value, (first, last))
            self._spans[what][value] = min(since, first), max(until, last)

    def add_cluster(self, source: str, series: RawSeries, other_uses: Collection[str] = ()) -> None:
        """Notes the labels that usually name a cluster, except those that the mapping has another use for."""
        for label in _CLUSTER_LABELS:
            if label not in other_uses and (value := series.labels.get(label)):
                self.add_sole((source, label), f"{label}={value}", series)

    def trouble(self, node: str) -> str:
        """Returns the reason of a gap if two hosts fit the node, or else an empty text."""
        if not (rivals := self._rival_domains() or self._rival_values()):
            return ""
        first, second = ("".join(filter(str.isprintable, text[:100])) for text in sorted(rivals))
        return f"two hosts in Prometheus fit {node} ({first} and {second}), so neither was read: set prometheus.match"

    def _rival_domains(self) -> tuple[str, str] | None:
        for domains in self._domains.values():
            if len(domains) > 1:
                return min(domains), max(domains)
        hosts = sorted((min(domains) for (_, of_the_host), domains in self._domains.items() if of_the_host), key=len)
        # One exporter may be scraped over another network, such as ib.example.org.
        return next((pair for pair in combinations(hosts, 2) if not f".{pair[1]}".endswith(f".{pair[0]}")), None)

    def _rival_values(self) -> tuple[str, str] | None:
        for spans in self._spans.values():
            for (first_name, first_span), (second_name, theirs) in combinations(spans.items(), 2):
                if max(first_span[0], theirs[0]) < min(first_span[1], theirs[1]):
                    return first_name, second_name
        return None


def of_one_host(
    prometheus: Prometheus, nodes: NodeMap, every: list[RawSeries], deadline: float
) -> tuple[list[RawSeries], list[str]]:
    """Returns a program's series without those of any node that two hosts fit, and the gaps that this leaves.

    The program may run on the other host alone, so the usual exporters are asked which hosts there are.
    """
    origins: Mapping[str | None, Origins] = defaultdict(Origins)
    times = [series.points[end][0] for series in every for end in (0, -1)]
    if not times:
        return every, []
    since, until = min(times), max(times)
    hosts = prometheus.labels(selector(_ON_MOST_NODES, nodes.matcher), since, until, deadline)
    for series in [*every, *(RawSeries(labels, [(since, 0), (until, 0)]) for labels in hosts)]:
        theirs = origins[nodes.node_of(series.labels)]
        theirs.add_domain(series.name, nodes.domain_of(series.labels))
        theirs.add_cluster("", series)
    troubles = {node: origins[node].trouble(node) for series in every if (node := nodes.node_of(series.labels))}
    kept = [series for series in every if not troubles.get(nodes.node_of(series.labels) or "")]
    return kept, [words for words in troubles.values() if words]
