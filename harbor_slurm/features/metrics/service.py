"""Collects the metrics from the store. A scrape only reads: the totals are kept in memory."""

import threading
from collections import Counter
from collections.abc import Iterator

from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import Metric
from prometheus_client.registry import Collector

from harbor_slurm.delivery.failures import delivery_failures
from harbor_slurm.features.context import Context
from harbor_slurm.features.metrics import render
from harbor_slurm.features.metrics.counters import Counters
from harbor_slurm.features.metrics.gauges import Gauges

CACHE_FOR = 5  # seconds for which one answer serves every scraper, so that they cannot keep the store busy
DIAGNOSIS_DUE = 60  # seconds after a job's end


class Exporter(Collector):
    """Makes the text of `/metrics`, with the usual `process_*` metrics of the server."""

    def __init__(self, context: Context, cache_for: float = CACHE_FOR) -> None:
        self._context, self._counters = context, Counters(context.store, context.clock())
        self._cache_for, self._lock, self._text, self._made = cache_for, threading.Lock(), b"", 0.0
        self._registry = CollectorRegistry(auto_describe=False)
        self._registry.register(self)
        ProcessCollector(registry=self._registry)

    def text(self) -> bytes:
        with self._lock:
            if not 0 <= self._context.clock() - self._made < self._cache_for:
                self._text, self._made = generate_latest(self._registry), self._context.clock()
            return self._text

    def collect(self) -> Iterator[Metric]:
        store, now = self._context.store, self._context.clock()
        gauges, scrape = Gauges(store, now), store.scrape
        self._counters.update(now)
        yield from render.nodes(gauges)
        yield from render.incidents(gauges.incidents)
        yield from render.totals(self._counters)
        yield from render.harbor_itself(
            self._failing_destinations(),
            store.attempts.polled_until(),
            scrape.undiagnosed(now - DIAGNOSIS_DUE),
            scrape.size(),
        )

    def _failing_destinations(self) -> Counter[str]:
        """Counts, by channel, the configured destinations with a message that is being retried or was given up."""
        failures = delivery_failures(self._context.settings, self._context.store.outbox.failing())
        return Counter(failure.destination.channel for failure in failures if failure.retrying or failure.given_up)
