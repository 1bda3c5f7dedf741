"""Names and labels the metrics. `/metrics` may be open to anyone, so a label is Harbor's own word or names hardware."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import product
from typing import get_args

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from harbor_slurm import __version__
from harbor_slurm.config.alerts import CHANNELS
from harbor_slurm.features.metrics.counters import OPENINGS, Counters
from harbor_slurm.features.metrics.gauges import Gauges, NodeState
from harbor_slurm.model.incident import LIVE
from harbor_slurm.model.layers import Layer, Owner
from harbor_slurm.store.scrape import LiveIncident

MOST_LISTED = 500  # incidents with a series of their own
LAYERS: tuple[str, ...] = get_args(Layer)
VERDICTS, HARDWARE = ("asserted", "unconfirmed", "clean"), ("faulty", "suspect", "cleared", "unobserved")
_AREAS = {"gpu": "gpu", "driver": "gpu", "nvlink": "gpu", "network": "fabric", "storage": "storage"}


def area_of(layer: str, owner: str = "provider") -> str:
    """Returns where to look first: the `area` label, which groups the layers for the dashboard."""
    return _AREAS.get(layer, "node") if owner == "provider" else "job"


def _family(name: str, meaning: str, labels: str, values: Mapping[tuple[str, ...], float]) -> Metric:
    """Returns a counter if the name ends in `_total`, and otherwise a gauge. `labels` are separated by spaces."""
    kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
    family = kind(f"harbor_{name}", meaning, labels=labels.split())
    for key, value in values.items():
        family.add_metric(key, value)
    return family


def nodes(gauges: Gauges) -> Iterator[Metric]:
    states, waiting = Counter[str](gauges.nodes.values()), gauges.waiting()
    yield _family(
        "nodes", "Nodes that have sent evidence.", "state", {(state,): states[state] for state in get_args(NodeState)}
    )
    yield _family(
        "node_state",
        "1 for each node whose state is not reporting.",
        "node state",
        {(node, state): 1 for node, state in gauges.nodes.items() if state != "reporting"},
    )
    yield _family(
        "nodes_waiting",
        "Nodes that wait for an operator to drain or resume them.",
        "step",
        {(step,): len(since) for step, since in waiting.items()},
    )
    yield _family(
        "nodes_waiting_since_timestamp_seconds",
        "When the longest of those waits began.",
        "step",
        {(step,): min(since) for step, since in waiting.items() if since},
    )


def incidents(live: list[LiveIncident]) -> Iterator[Metric]:
    counts = Counter[tuple[str, str]]((incident.finding.layer, incident.state) for incident in live)
    yield _family(
        "incidents",
        "Live incidents.",
        "area layer state",
        {(area_of(layer), layer, state): counts[layer, state] for layer, state in product(LAYERS, LIVE)},
    )
    # The id is the value: as a label it would make new series for ever.
    listed: dict[tuple[str, ...], float] = {}
    for incident in sorted(live, key=_listing_order):
        fault = incident.finding
        # Only PCI and network devices are named, since a mount's name can be a user's.
        device = fault.device if fault.pci or fault.layer == "network" else None
        labels = (area_of(fault.layer), fault.layer, incident.state, fault.signature, fault.node or "", device or "")
        listed.setdefault(labels, incident.id)
        if len(listed) == MOST_LISTED:
            break
    yield _family("incident_id", "The id of a live incident.", "area layer state signature node device", listed)


def _listing_order(incident: LiveIncident) -> tuple[bool, int, int]:
    """Puts shared parts first, then orders by state, then newest first."""
    return bool(incident.finding.node), LIVE.index(incident.state), -incident.id


def totals(counters: Counters) -> Iterator[Metric]:
    """Yields the counters. Every series is there from the start, or PromQL's `increase` would miss its first rise."""
    for action in OPENINGS:
        yield _family(
            f"incidents_{action}_total",
            f"Incidents {action}.",
            "area layer",
            {(area_of(layer), layer): counters.incidents[action, layer] for layer in LAYERS},
        )
    yield _family(
        "jobs_total",
        "Attempts diagnosed, by verdict and by what the readings said of their hardware.",
        "verdict hardware",
        {key: counters.jobs[key] for key in product(VERDICTS, HARDWARE)},
    )
    causes = {(area_of(layer, owner), layer): (owner, layer) for owner, layer in product(get_args(Owner), LAYERS)}
    yield _family(
        "job_causes_total",
        "Attempts with an asserted cause.",
        "area layer",
        {labels: counters.causes[key] for labels, key in causes.items()},
    )
    yield _family(
        "lost_gpu_seconds_total",
        "GPU time that those attempts lost, at most.",
        "area layer",
        {labels: counters.gpu_hours[key] * 3600 for labels, key in causes.items()},
    )
    yield _family(
        "lost_gpu_seconds_unconfirmed_total",
        "The part of that time which a checkpoint that Harbor did not see may have saved.",
        "area layer",
        {labels: counters.gpu_hours_at_most[key] * 3600 for labels, key in causes.items()},
    )


def harbor_itself(failing: Counter[str], polled_until: float, undiagnosed: int, store_bytes: int) -> Iterator[Metric]:
    """Yields the metrics of Harbor's own health. `failing` counts alert destinations by channel."""
    yield _family(
        "alert_destinations_failing",
        "Destinations with a message that is being retried, or was given up.",
        "channel",
        {(channel,): failing[channel] for channel in CHANNELS},
    )
    yield _family(
        "accounting_polled_timestamp_seconds",
        "Up to when Slurm's accounting has been read; 0 if never.",
        "",
        {(): polled_until},
    )
    yield _family(
        "jobs_undiagnosed",
        "Attempts that ended over a minute ago and have no diagnosis.",
        "",
        {(): undiagnosed},
    )
    yield _family("store_bytes", "The size of the store.", "", {(): store_bytes})
    yield _family("build_info", "Harbor's release.", "version", {(__version__,): 1})
