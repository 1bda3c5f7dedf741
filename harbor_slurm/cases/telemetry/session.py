"""The site's own telemetry, as one report may use it: for a bounded time in all, with every failure a gap."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial

from harbor_slurm.cases.node_record import NodeRecord
from harbor_slurm.cases.silence import STALE
from harbor_slurm.cases.telemetry import bmcs, exported
from harbor_slurm.cases.telemetry.exported import Exported, Stretch
from harbor_slurm.cases.telemetry.exported_parts import cables
from harbor_slurm.cases.telemetry.redfish_crawler import RedfishCrawler
from harbor_slurm.config import Settings
from harbor_slurm.model import locations
from harbor_slurm.model.records import Gap
from harbor_slurm.parsers.tools.redfish import SOURCE
from harbor_slurm.telemetry import exporters, mapping
from harbor_slurm.telemetry.exporters import Plan, Subject
from harbor_slurm.telemetry.prometheus import Prometheus


class Sources:
    """Keep one for all reports."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.prometheus = Prometheus(settings.prometheus) if settings.prometheus else None
        self.bmcs = bmcs.Bmcs(settings.redfish) if settings.redfish else None
        self.mappings: list[mapping.Mapping] = []
        self._files: object = None
        self.follow_the_sites_files()

    def follow_the_sites_files(self) -> bool:
        """Returns whether the mappings changed. A mistake raises BadInput, and leaves the last good ones."""
        if not self.prometheus or (files := mapping.site_files()) == self._files:
            return False
        self.mappings, self._files = mapping.load(path for path, _ in files), files
        return True

    @property
    def edition(self) -> object:
        """All that bears on what they give."""
        settings = self.settings
        return [settings.prometheus, self.mappings, settings.redfish, settings.ignore_devices]

    reload_mappings = follow_the_sites_files

    @property
    def fingerprint(self) -> object:
        return self.edition


@dataclass
class Host:
    """One node of a run."""

    record: NodeRecord
    run: Stretch
    offset: float
    exported: Exported | None = None
    plan: Plan | None = None
    gap: str = ""


class TelemetrySession:
    def __init__(self, sources: Sources, patience: float = 1) -> None:
        self._sources = sources
        self.prometheus = sources.prometheus and sources.prometheus.for_one_report(patience)
        self._wait_left = sources.bmcs.settings.timeout * patience if sources.bmcs else 0
        self._misses = 0
        self.early = 0  # how often a run was read before its last scrape was due

    @property
    def misses(self) -> int:
        """Rises whenever something was missed that a later try may get."""
        return self._misses + (self.prometheus.failures if self.prometheus else 0)

    def _ignores(self, name: str) -> bool:
        return any(fnmatchcase(name, pattern) for pattern in self._sources.settings.ignore_devices)

    def look_up(self, hosts: Sequence[Host], now: float) -> None:
        """Adds the parts that exporters show. Their readings follow in `add_exported`, once the record is cut."""
        if not (self.prometheus and hosts):
            return
        hosts = sorted(hosts, key=lambda host: (not host.run.node_down, host.run.recorded))  # time may run out
        subjects = [
            Subject(host.record.node, partial(exported.lacks, host.record, host.run), set(cables(host.record)))
            for host in hosts
        ]
        since, until = min(host.run.since for host in hosts), max(host.run.until for host in hosts) + exporters.AFTER
        weight = sum(0.25 if host.run.recorded else 1 for host in hosts)
        plan = Plan.of(since - exporters.BEFORE, min(until, now), max(round(weight), 1))
        exporters.read(self.prometheus, self._sources.mappings, subjects, plan)
        for host, subject in zip(hosts, subjects, strict=True):
            host.exported, host.plan = Exported(host.record, host.run, subject.seen, self._ignores), plan
            host.gap = subject.trouble
            if not (host.exported or host.gap or host.run.hooked or host.run.recorded):
                host.gap = "Prometheus has no samples of this node from that time"
            self._misses += bool(host.gap)
            self.early += bool(host.exported) and now < until

    def add_exported(self, host: Host) -> None:
        if host.exported and host.plan:
            host.exported.add(host.plan, host.offset)
        if host.gap:
            since, until = host.run.since + host.offset, host.run.until + host.offset
            host.record.gaps.append(Gap(locations.NODE, exported.GAP_NAME, since, until, host.gap))

    def add_bmcs(self, hosts: Sequence[Host], now: float) -> None:
        """Of the nodes that went down or did not read their own BMC. Only a failure is worth a visit of its own."""
        hosts = [
            host for host in hosts if host.run.node_down or not (host.run.recorded and bmcs.has_sensors(host.record))
        ]
        wanted = min([now, *(host.run.until - (0 if host.run.failed else bmcs.FRESH) for host in hosts)])
        running = any(host.run.running for host in hosts)  # it is looked at every minute, so the last visit will do
        visits = self._visits([host.record.node for host in hosts], wanted, wait=not running)
        needed = now - STALE if running else wanted
        for host in (host for host in hosts if host.record.node in visits):
            visit = visits[host.record.node]
            visit = visit if visit and (visit.failed or visit.time >= needed) else _not_yet()
            self._misses += visit.failed
            span = host.run.since + host.offset, host.run.until + host.offset
            bmcs.add_visit(host.record, visit, span, host.offset, self._ignores)

    def add_bmcs_now(self, records: Sequence[tuple[NodeRecord, float]], span: tuple[float, float], wait: bool) -> None:
        """Each record comes with its clock's offset. The log is read over `span`, which ends now."""
        since, now = span
        visits = self._visits([record.node for record, _ in records], now - bmcs.FRESH, wait)
        for record, offset in (pair for pair in records if pair[0].node in visits):
            visit = visits[record.node]
            visit = visit if visit and visit.time >= now - STALE else _not_yet()
            bmcs.add_visit(record, visit, (since + offset, now + offset), offset, self._ignores)
            record.sources[SOURCE] = visit.missed[-1] if visit.failed else ""

    def _visits(self, nodes: list[str], newer_than: float, wait: bool) -> dict[str, RedfishCrawler | None]:
        if not (known := self._sources.bmcs):
            return {}
        began, nodes = time.monotonic(), [node for node in nodes if node in known.addresses]
        visits = known.visits(nodes, newer_than, max(self._wait_left, 0) if wait else 0)
        self._wait_left -= time.monotonic() - began
        return visits


def _not_yet() -> RedfishCrawler:
    return RedfishCrawler(missed=[bmcs.NOT_YET], failed=True)
