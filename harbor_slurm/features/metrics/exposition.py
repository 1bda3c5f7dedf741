"""`/metrics`. It may be open to anyone, so a label is a word of Harbor's or the name of hardware."""

import logging
import threading
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import product
from typing import get_args

import flask
from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from harbor_slurm import __version__
from harbor_slurm.config.alerts import CHANNELS
from harbor_slurm.delivery.destinations import Destinations
from harbor_slurm.features.context import Context
from harbor_slurm.features.metrics import scrapers
from harbor_slurm.features.metrics.counters import OPENINGS, Counters
from harbor_slurm.features.metrics.gauges import Gauges, NodeState
from harbor_slurm.model.incident import LIVE
from harbor_slurm.model.signature import Layer, Owner
from harbor_slurm.store.attempts import Attempts
from harbor_slurm.store.outbox import Outbox
from harbor_slurm.store.scrape import LiveIncident, Scrape
from harbor_slurm.util.errors import Unreachable

log = logging.getLogger(__name__)
CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
FRESH_FOR = 5  # seconds in which one answer serves all who ask, so that they cannot keep the store busy
MOST_LISTED = 500  # incidents with a series of their own
OVERDUE = 60  # for a diagnosis
LAYERS: tuple[str, ...] = get_args(Layer)
VERDICTS, HARDWARE = ("asserted", "unconfirmed", "clean"), ("faulty", "suspect", "cleared", "unobserved")
_AREAS = {"gpu": "gpu", "driver": "gpu", "nvlink": "gpu", "network": "fabric", "storage": "storage"}


def register(app: flask.Flask, context: Context) -> None:
    exporter = Exporter(context)

    @app.get("/metrics")
    def metrics() -> flask.Response:
        if refusal := scrapers.refusal(context, flask.request):
            return refusal
        try:
            return flask.Response(exporter.text(), content_type=CONTENT_TYPE)
        except Unreachable as error:
            log.warning("metrics: %s", error)
            return flask.Response("the store cannot be read; see the server's log\n", 503, mimetype="text/plain")


def area_of(layer: str, owner: str = "provider") -> str:
    """Where to look first."""
    return _AREAS.get(layer, "node") if owner == "provider" else "job"


class Exporter(Collector):
    def __init__(self, context: Context) -> None:
        self._context, self._counters = context, Counters(context.store, context.clock())
        self._lock, self._text, self._made = threading.Lock(), b"", 0.0
        self._registry = CollectorRegistry(auto_describe=False)
        self._registry.register(self)
        ProcessCollector(registry=self._registry)

    def text(self) -> bytes:
        with self._lock:
            if not 0 <= self._context.clock() - self._made < FRESH_FOR:
                self._text, self._made = generate_latest(self._registry), self._context.clock()
            return self._text

    def collect(self) -> Iterator[Metric]:
        now = self._context.clock()
        gauges = Gauges(self._context.store, now)
        self._counters.catch_up(now)
        yield from _of_nodes(gauges)
        yield from _of_incidents(gauges.incidents)
        yield from _totals(self._counters)
        yield from _of_harbor(self._context, now)


def _family(name: str, meaning: str, labels: str, values: Mapping[tuple[str, ...], float]) -> Metric:
    kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
    family = kind(f"harbor_{name}", meaning, labels=labels.split())
    for key, value in values.items():
        family.add_metric(key, value)
    return family


def _of_nodes(gauges: Gauges) -> Iterator[Metric]:
    states, waiting = Counter[str](gauges.nodes.values()), gauges.waiting()
    yield _family(
        "nodes", "Nodes that have sent evidence.", "state", {(one,): states[one] for one in get_args(NodeState)}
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


def _of_incidents(incidents: list[LiveIncident]) -> Iterator[Metric]:
    live = Counter[tuple[str, str]]((live_incident.finding.layer, live_incident.state) for live_incident in incidents)
    yield _family(
        "incidents",
        "Live incidents.",
        "area layer state",
        {(area_of(layer), layer, state): live[layer, state] for layer, state in product(LAYERS, LIVE)},
    )
    # The id is the value: as a label it would make new series for ever.
    listed: dict[tuple[str, ...], float] = {}
    for live_incident in sorted(
        incidents,
        key=lambda live_incident: (
            bool(live_incident.finding.node),
            LIVE.index(live_incident.state),
            -live_incident.id,
        ),
    ):
        fault = live_incident.finding
        # A mount's name, for one, can be a user's.
        device = fault.device if fault.pci or fault.layer == "network" else None
        labels = (
            area_of(fault.layer),
            fault.layer,
            live_incident.state,
            fault.signature,
            fault.node or "",
            device or "",
        )
        listed.setdefault(labels, live_incident.id)
        if len(listed) == MOST_LISTED:
            break
    yield _family("incident_id", "The id of a live incident.", "area layer state signature node device", listed)


def _totals(counters: Counters) -> Iterator[Metric]:
    """Every series is there from the start, or `increase` would miss its first rise."""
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


def _of_harbor(context: Context, now: float) -> Iterator[Metric]:
    db, scrape = context.store.db, Scrape(context.store.db)
    configured = Destinations(context.settings.mail, context.settings.teams).all
    failing = Counter(
        channel
        for team, channel, waiting, lost, _ in Outbox(db).failing()
        if (waiting or lost) and (team, channel) in configured
    )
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
        {(): Attempts(db).polled_until()},
    )
    yield _family(
        "jobs_undiagnosed",
        "Attempts that ended over a minute ago and have no diagnosis.",
        "",
        {(): scrape.undiagnosed(now - OVERDUE)},
    )
    yield _family("store_bytes", "The size of the store.", "", {(): scrape.size()})
    yield _family("build_info", "Harbor's release.", "version", {(__version__,): 1})
