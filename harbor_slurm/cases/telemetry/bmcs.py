"""Reads BMCs in the background for the reports that want them, and adds the results to a node's record."""

import logging
import math
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import closing

from msgspec.structs import replace

from harbor_slurm.cases.node_record import NodeRecord
from harbor_slurm.cases.telemetry import redfish_crawler
from harbor_slurm.cases.telemetry.redfish_crawler import CrawlResult
from harbor_slurm.config.redfish import RedfishSettings
from harbor_slurm.model import locations, parts
from harbor_slurm.model.records import Gap, Part, Series
from harbor_slurm.parsers.tools import redfish_log
from harbor_slurm.parsers.tools.redfish import SOURCE
from harbor_slurm.telemetry.redfish import Redfish
from harbor_slurm.util.errors import NoAnswer

AT_ONCE = 16
FRESH = 300  # seconds for which a reading of the sensors is current
REST, REST_IF_REFUSED = 60, 900  # seconds; a BMC locks an account that keeps failing
NOT_YET = "the BMC has not answered yet"


class Bmcs:
    """Crawls the nodes' BMCs. Keep one, since it remembers each BMC's last result. It goes by the real clock."""

    def __init__(self, settings: RedfishSettings) -> None:
        self.settings, self.addresses = settings, settings.addresses()
        self._results: dict[str, tuple[float, CrawlResult]] = {}  # with the time until which the BMC is left alone
        self._queue: list[str] = []
        self._pending: dict[str, float] = {}  # queued or being read, and since when
        self._workers, self._changed = 0, threading.Condition()

    def results(self, nodes: Sequence[str], newer_than: float, seconds: float) -> dict[str, CrawlResult | None]:
        """Returns each node's last result.

        Where that is too old it starts a crawl, and waits at most `seconds` for it.
        """
        with self._changed:
            now = time.time()
            for node in nodes:
                resting_until, last = self._results.get(node, (0, None))
                if (not last or last.failed or last.time < newer_than) and now >= resting_until:
                    self._ask(node)
            # One that is slow is waited for once, not by every report.
            left = max((self._pending[node] + seconds - now for node in nodes if node in self._pending), default=0)
            self._changed.wait_for(lambda: self._pending.keys().isdisjoint(nodes), min(left, seconds))
            return {node: self._results.get(node, (0, None))[1] for node in nodes}

    def _ask(self, node: str) -> None:
        if node not in self._pending:
            self._pending[node] = time.time()
            self._queue.append(node)
            if self._workers < AT_ONCE:
                self._workers += 1
                threading.Thread(target=self._work, daemon=True).start()

    def _work(self) -> None:
        while True:
            with self._changed:
                if not self._queue:
                    self._workers -= 1
                    return
                node = self._queue.pop()  # the newest first, for a report may be waiting for it
            result = self._crawl(node)
            rest = REST_IF_REFUSED if result.refused else REST if result.failed else 0
            with self._changed:
                self._results[node] = time.time() + rest, result
                del self._pending[node]
                self._changed.notify_all()

    def _crawl(self, node: str) -> CrawlResult:
        try:
            with closing(Redfish(self.settings, self.addresses[node])) as bmc:
                return redfish_crawler.crawl(bmc)
        except NoAnswer as error:
            return CrawlResult(time.time(), missed=[str(error)], failed=True)
        except Exception:  # the node would stay pending for ever
            logging.getLogger(__name__).exception("reading the BMC of %s", node)
            return CrawlResult(time.time(), missed=["the BMC's replies could not be understood"], failed=True)


def has_sensors(record: NodeRecord, since: float = -math.inf) -> bool:
    return any(
        series.name.startswith("sensor.") and series.points and series.points[-1][0] >= since
        for series in record.series
    )


def add_result(
    record: NodeRecord, result: CrawlResult, span: tuple[float, float], offset: float, ignores: Callable[[str], bool]
) -> None:
    """Adds a BMC's events and sensors to a record. `span` is by the node's clock.

    A BMC keeps no past readings, so its sensors count only if they were read in or near the span.
    """
    since, until = span
    read_at = result.time + offset
    missed = list(result.missed)
    events = [
        replace(event, time=event.time + offset, last=event.last and event.last + offset) for event in result.events
    ]
    events = [
        event for event in events if since - 1 <= event.time <= until + 1 and not ignores(str(event.fields.get("name")))
    ]
    events = [event for event in events if not redfish_log.is_among(event, record.events)]
    record.events += events
    timely = since - FRESH <= read_at <= until + FRESH
    for sensor in result.sensors:
        if not ignores(str(sensor.attrs["name"])) and (
            timely or any(event.part == sensor.location for event in events)
        ):
            record.parts.setdefault(sensor.location, Part(sensor.location, sensor.kind, dict(sensor.attrs)))
            values = sensor.values.items() if timely else ()
            record.series += [Series(sensor.location, name, SOURCE, "", [(read_at, value)]) for name, value in values]
    parts.add_from_events(record.parts, events)
    if result.sensors and not has_sensors(record):
        missed.append("the BMC keeps no past readings, so only its event log was read")
    if result.log_since + offset > since:
        missed.append("the BMC's event log no longer reaches back that far")
    record.gaps += [Gap(locations.NODE, SOURCE, since, until, reason) for reason in missed]
