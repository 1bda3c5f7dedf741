"""Reads BMCs behind the reports that want them, and adds what they tell to a node's record."""

import logging
import math
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import closing

from msgspec.structs import replace

from harbor_slurm.cases.node_record import NodeRecord
from harbor_slurm.cases.telemetry import redfish_crawler
from harbor_slurm.cases.telemetry.redfish_crawler import RedfishCrawler
from harbor_slurm.config.redfish import RedfishSettings
from harbor_slurm.model import locations, parts
from harbor_slurm.model.records import Gap, Part, Series
from harbor_slurm.parsers.tools import redfish_log
from harbor_slurm.parsers.tools.redfish import SOURCE
from harbor_slurm.telemetry.redfish import Redfish
from harbor_slurm.util.errors import NoAnswer

AT_ONCE = 16
FRESH = 300  # seconds for which a reading of the sensors stands
REST, REST_IF_REFUSED = 60, 900  # a BMC locks an account that keeps failing
NOT_YET = "the BMC has not answered yet"


class Bmcs:
    """Keep one: it remembers each BMC's last visit. Visits go by the real clock."""

    def __init__(self, settings: RedfishSettings) -> None:
        self.settings, self.addresses = settings, settings.addresses()
        self._visits: dict[str, tuple[float, RedfishCrawler]] = {}  # with the time until which the BMC is left alone
        self._queue: list[str] = []
        self._pending: dict[str, float] = {}  # queued or being read, and since when
        self._workers, self._changed = 0, threading.Condition()

    def visits(self, nodes: Sequence[str], newer_than: float, seconds: float) -> dict[str, RedfishCrawler | None]:
        """The last visit to each, after a wait of at most that long for those that are too old."""
        with self._changed:
            now = time.time()
            for node in nodes:
                resting_until, last = self._visits.get(node, (0, None))
                if (not last or last.failed or last.time < newer_than) and now >= resting_until:
                    self._ask(node)
            # One that is slow is waited for once, not by every report.
            left = max((self._pending[node] + seconds - now for node in nodes if node in self._pending), default=0)
            self._changed.wait_for(lambda: self._pending.keys().isdisjoint(nodes), min(left, seconds))
            return {node: self._visits.get(node, (0, None))[1] for node in nodes}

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
            visit = self._visit(node)
            rest = REST_IF_REFUSED if visit.refused else REST if visit.failed else 0
            with self._changed:
                self._visits[node] = time.time() + rest, visit
                del self._pending[node]
                self._changed.notify_all()

    def _visit(self, node: str) -> RedfishCrawler:
        try:
            with closing(Redfish(self.settings, self.addresses[node])) as bmc:
                return redfish_crawler.visit(bmc)
        except NoAnswer as error:
            return RedfishCrawler(time.time(), missed=[str(error)], failed=True)
        except Exception:  # the node would stay pending for ever
            logging.getLogger(__name__).exception("reading the BMC of %s", node)
            return RedfishCrawler(time.time(), missed=["the BMC's replies could not be understood"], failed=True)

    results = visits


def has_sensors(record: NodeRecord, since: float = -math.inf) -> bool:
    return any(
        series.name.startswith("sensor.") and series.points and series.points[-1][0] >= since
        for series in record.series
    )


def add_visit(
    record: NodeRecord, visit: RedfishCrawler, span: tuple[float, float], offset: float, ignores: Callable[[str], bool]
) -> None:
    """`span` is by the node's clock. A BMC keeps no past readings, so its sensors count only if read in it or near."""
    since, until = span
    read_at = visit.time + offset
    missed = list(visit.missed)
    events = [
        replace(event, time=event.time + offset, last=event.last and event.last + offset) for event in visit.events
    ]
    events = [
        event for event in events if since - 1 <= event.time <= until + 1 and not ignores(str(event.fields.get("name")))
    ]
    events = [event for event in events if not redfish_log.is_among(event, record.events)]
    record.events += events
    timely = since - FRESH <= read_at <= until + FRESH
    for sensor in visit.sensors:
        if not ignores(str(sensor.attrs["name"])) and (timely or any(event.part == sensor.place for event in events)):
            record.parts.setdefault(sensor.place, Part(sensor.place, sensor.kind, dict(sensor.attrs)))
            values = sensor.values.items() if timely else ()
            record.series += [Series(sensor.place, name, SOURCE, "", [(read_at, value)]) for name, value in values]
    parts.add_from_events(record.parts, events)
    if visit.sensors and not has_sensors(record):
        missed.append("the BMC keeps no past readings, so only its event log was read")
    if visit.log_since + offset > since:
        missed.append("the BMC's event log no longer reaches back that far")
    record.gaps += [Gap(locations.NODE, SOURCE, since, until, reason) for reason in missed]
