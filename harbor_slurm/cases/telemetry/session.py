"""Gives one report access to the site's own telemetry, for a bounded time in all. Every failure becomes a gap."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial

from harbor_slurm.cases.node_record import NodeRecord
from harbor_slurm.cases.silence import STALE
from harbor_slurm.cases.telemetry import bmcs, exported
from harbor_slurm.cases.telemetry.exported import Exported, RunOnNode
from harbor_slurm.cases.telemetry.exported_parts import cables
from harbor_slurm.cases.telemetry.redfish_crawler import CrawlResult
from harbor_slurm.config import Settings
from harbor_slurm.model import locations
from harbor_slurm.model.records import Gap
from harbor_slurm.parsers.tools.redfish import SOURCE
from harbor_slurm.telemetry import exporters, mapping
from harbor_slurm.telemetry.exporters import Plan, Subject
from harbor_slurm.telemetry.prometheus import Prometheus


class Sources:
    """The site's Prometheus and BMCs. Keep one for all reports, since it remembers what is down."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.prometheus = Prometheus(settings.prometheus) if settings.prometheus else None
        self.bmcs = bmcs.Bmcs(settings.redfish) if settings.redfish else None
        self.mappings: list[mapping.Mapping] = []
        self._files: object = None
        self.reload_mappings()

    def reload_mappings(self) -> bool:
        """Reads the site's mappings if their files have changed, and returns whether they had.

        A mistake in one raises BadInput, and leaves the last good mappings in force.
        """
        if not self.prometheus or (files := mapping.site_files()) == self._files:
            return False
        self.mappings, self._files = mapping.load(path for path, _ in files), files
        return True

    @property
    def fingerprint(self) -> object:
        """Everything that bears on what these sources give. Cached diagnoses are out of date when it changes."""
        settings = self.settings
        return [settings.prometheus, self.mappings, settings.redfish, settings.ignore_devices]


@dataclass
class Host:
    """One node of a run, with what exporters show of it."""

    record: NodeRecord
    run: RunOnNode
    offset: float
    exported: Exported | None = None
    plan: Plan | None = None
    gap: str = ""


class TelemetrySession:
    """One report's queries. It waits for each source for at most `timeout_factor` times its timeout, in all."""

    def __init__(self, sources: Sources, timeout_factor: float = 1) -> None:
        self._sources = sources
        self.prometheus = sources.prometheus and sources.prometheus.for_one_report(timeout_factor)
        self._wait_left = sources.bmcs.settings.timeout * timeout_factor if sources.bmcs else 0
        self._misses = 0
        self.early = 0  # how often a run was read before its last scrape was due

    @property
    def misses(self) -> int:
        """A count that rises whenever something was missed that a later try may get."""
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
            host.exported, host.plan = Exported(host.record, host.run, subject.devices, self._ignores), plan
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
        """Adds the BMCs' readings for the nodes that went down or did not read their own BMC.

        Only a failed run is worth a new crawl; for any other a recent one will do.
        """
        hosts = [
            host for host in hosts if host.run.node_down or not (host.run.recorded and bmcs.has_sensors(host.record))
        ]
        wanted = min([now, *(host.run.until - (0 if host.run.failed else bmcs.FRESH) for host in hosts)])
        running = any(host.run.running for host in hosts)  # it is looked at every minute, so the last crawl will do
        results = self._bmc_results([host.record.node for host in hosts], wanted, wait=not running)
        needed = now - STALE if running else wanted
        for host in (host for host in hosts if host.record.node in results):
            result = results[host.record.node]
            result = result if result and (result.failed or result.time >= needed) else _not_yet()
            self._misses += result.failed
            span = host.run.since + host.offset, host.run.until + host.offset
            bmcs.add_result(host.record, result, span, host.offset, self._ignores)

    def add_bmcs_now(self, records: Sequence[tuple[NodeRecord, float]], span: tuple[float, float], wait: bool) -> None:
        """Adds the BMCs' present readings, and their logs over `span`. Each record comes with its clock's offset."""
        since, now = span
        results = self._bmc_results([record.node for record, _ in records], now - bmcs.FRESH, wait)
        for record, offset in (pair for pair in records if pair[0].node in results):
            result = results[record.node]
            result = result if result and result.time >= now - STALE else _not_yet()
            bmcs.add_result(record, result, (since + offset, now + offset), offset, self._ignores)
            record.sources[SOURCE] = result.missed[-1] if result.failed else ""

    def _bmc_results(self, nodes: list[str], newer_than: float, wait: bool) -> dict[str, CrawlResult | None]:
        if not (known := self._sources.bmcs):
            return {}
        began, nodes = time.monotonic(), [node for node in nodes if node in known.addresses]
        results = known.results(nodes, newer_than, max(self._wait_left, 0) if wait else 0)
        self._wait_left -= time.monotonic() - began
        return results


def _not_yet() -> CrawlResult:
    return CrawlResult(missed=[bmcs.NOT_YET], failed=True)
