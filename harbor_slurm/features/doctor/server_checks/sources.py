"""Finds out what each source really gives, on a sample of the nodes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from harbor_slurm.cases.node_record import NodeRecord
from harbor_slurm.cases.silence import STALE
from harbor_slurm.cases.telemetry.bmcs import FRESH, Bmcs
from harbor_slurm.cases.telemetry.exported_parts import cables
from harbor_slurm.config import Settings
from harbor_slurm.features.doctor.api import Check
from harbor_slurm.features.doctor.blind_spots import ANY_PART
from harbor_slurm.model.bundle import Bundle
from harbor_slurm.model.readings import GPU_SOURCES
from harbor_slurm.parsers.tools import redfish
from harbor_slurm.store.store import Store
from harbor_slurm.telemetry import exporters
from harbor_slurm.telemetry.inference.names import BY_MARKER
from harbor_slurm.telemetry.mapping import Mapping
from harbor_slurm.telemetry.prometheus import Prometheus
from harbor_slurm.telemetry.selectors import NodeMap, selector
from harbor_slurm.util import hostlist
from harbor_slurm.util.errors import NoAnswer

SERVED_WITHIN = 86_400
LATENCY = "inference latency"  # not a reading: it stands for what shows an inference job's slowdown
_OF_THE_OUTPUT = ("job.", "job.slowdown", "job.stalled")
_OF_ACCOUNTING = ("slurm.", "job.fewer_cpus")
_OF_THE_HOOKS = ("slurm.unkillable", "job.neighbours")


class FleetSupply:
    """Which sources give which inputs of signatures, on which nodes, and why others give nothing."""

    def __init__(self) -> None:
        # A key that is here with no source does not fall back on its family.
        self.given: dict[tuple[str, str], set[str]] = {(ANY_PART, name): set() for name in _OF_THE_HOOKS}
        self.nodes: dict[str, set[str]] = defaultdict(set)  # by source
        self.lacking: dict[tuple[str, str], set[str]] = defaultdict(set)  # by source and reason

    def add(self, source: str, node: str, kind: str, *names: str) -> None:
        """Records that a source gives these readings or events, for a kind of part, on a node."""
        self.nodes[source].add(node)
        for name in names:
            self.given.setdefault((kind, name), set()).add(source)

    def include(self, other: "FleetSupply") -> None:
        for key, sources in other.given.items():
            self.given.setdefault(key, set()).update(sources)
        self.nodes |= other.nodes
        self.lacking |= other.lacking


def recent(store: Store, node: str, now: float) -> NodeRecord:
    """Returns a node's last minutes of evidence, and from its last job the readings that only a job has."""
    now += store.evidence.clock_offset(node)
    bundles = store.evidence.latest(node, now - STALE, now + STALE, STALE)
    record = NodeRecord(node, bundles)
    ended = store.evidence.last_hook_at(node, "epilog")
    then: list[Bundle] = store.evidence.bundles(node, ended - 60, ended) if bundles and ended else []
    under_a_job = NodeRecord(node, then)
    record.parts |= {location: part for location, part in under_a_job.parts.items() if part.kind == "allocation"}
    record.series += under_a_job.series
    return record


def add_own(
    supply: FleetSupply, store: Store, settings: Settings, records: Sequence[NodeRecord], is_polling: bool
) -> None:
    """Adds what Harbor itself gathers: by its collectors and hooks, and from accounting."""
    for record in records:
        node, troubles = record.node, record.sources
        if is_polling:
            supply.add("accounting", node, ANY_PART, *_OF_ACCOUNTING)
        if not troubles:
            supply.lacking["collectors", "the node has sent nothing lately"].add(node)
            continue
        for series in record.series:
            if (part := record.parts.get(series.part)) and not troubles.get(series.source):
                supply.add(series.source, node, part.kind, series.name)
        for source, trouble in troubles.items():
            if trouble:
                supply.lacking[source, trouble].add(node)
        _add_events(supply, record)
        if not (store.evidence.last_hook_at(node, "prolog") or store.evidence.last_hook_at(node, "epilog")):
            supply.lacking["hooks", "no job has run there under them yet"].add(node)
        else:
            supply.add("hooks", node, ANY_PART, *_OF_THE_HOOKS)
            if settings.read_job_output:
                supply.add("job output", node, ANY_PART, *_OF_THE_OUTPUT)
            else:
                supply.lacking["job output", "read_job_output is false"].add(node)
        if store.evidence.clock_ahead(node) is not None:
            supply.add("recorder", node, "node", "host.clock_offset")


def _add_events(supply: FleetSupply, record: NodeRecord) -> None:
    """Adds a family of events if its source is being read, and a shared part if it is known who depends on it."""
    node, kinds = record.node, {part.kind for part in record.parts.values()}
    working = {source for source, trouble in record.sources.items() if not trouble}
    for source, kind, name in (
        ("kernel", ANY_PART, "kernel."),
        ("ipmi", ANY_PART, "bmc."),
        *((source, ANY_PART, "peers.") for source in GPU_SOURCES),
        ("rdma", ANY_PART, "job.fabric_unused"),
        *((source, "switch", "switch") for source in ("switch", "lldp") if "switch" in kinds),
        *((source, "fs", "fs") for source in ("mounts", "nfs", "lustre", "gpfs") if "mount" in kinds),
    ):
        if source in working:
            supply.add(source, node, kind, name)


def add_exported(
    supply: FleetSupply, prometheus: Prometheus, mappings: Sequence[Mapping], records: Sequence[NodeRecord], now: float
) -> Iterator[Check]:
    """Adds what Prometheus has of these nodes, and yields the check of that link."""
    subjects = [exporters.Subject(record.node, lambda _: True, set(cables(record))) for record in records]
    try:
        prometheus.probe()
        exporters.read(prometheus, mappings, subjects, exporters.Plan(now - exporters.BEFORE, now))
        for subject in subjects:
            for device in subject.devices:
                supply.add(device.source, subject.node, device.kind, *device.readings)
                if device.kind == "switch-port":
                    supply.add(device.source, subject.node, "nic", *device.far_end)
                    supply.add(device.source, subject.node, "switch", "switch")
                if "server" in device.labels:
                    supply.add(device.source, subject.node, "fs", "fs")
                if "last-xid" in device.signals:
                    supply.add(device.source, subject.node, "gpu", "kernel.xid")
        if trouble := next((subject.trouble for subject in subjects if subject.trouble), None):
            raise NoAnswer(trouble)
        nodes = NodeMap(prometheus.settings, [record.node for record in records])
        for labels in prometheus.labels(
            selector(BY_MARKER, nodes.matcher), now - SERVED_WITHIN, now, prometheus.deadline()
        ):
            if (node := nodes.node_of(labels)) and (dialect := BY_MARKER.get(labels.get("__name__", ""))):
                supply.add(dialect.kind, node, ANY_PART, LATENCY)
    except NoAnswer as error:
        yield Check("prometheus", "fault", str(error), "Start it, or correct `prometheus` in harbor.yaml.")
        return
    if (ANY_PART, LATENCY) not in supply.given:
        why = "Prometheus has seen no server on these nodes in the last day"
        supply.lacking["inference", why] = {record.node for record in records}
    if supply.nodes or not records:
        yield Check("prometheus", "ok", f"{prometheus.settings.url} answers.")
    else:
        fix = "Set prometheus.node_label and node_format to how its series name a node."
        yield Check("prometheus", "warning", "It answers, and has no series of these nodes that Harbor knows.", fix)


def add_bmcs(supply: FleetSupply, bmcs: Bmcs, nodes: Sequence[str], now: float, seconds: float) -> Iterator[Check]:
    """Adds what these nodes' BMCs give, and yields the check of that link."""
    failed: dict[str, list[str]] = defaultdict(list)
    results = bmcs.results([node for node in nodes if node in bmcs.addresses], now - FRESH, seconds)
    for node, result in results.items():
        if result and not result.failed:
            supply.add(redfish.SOURCE, node, ANY_PART, "bmc.")
            for sensor in result.sensors:
                supply.add(redfish.SOURCE, node, sensor.kind, *sensor.values)
        else:
            failed[result.missed[-1] if result else ""].append(node)
    if slow := failed.pop("", None):
        yield Check("redfish", "unchecked", f"The BMC of {hostlist.compress(slow)} is still being read; ask again.")
    if failed:
        which = hostlist.compress(node for group in failed.values() for node in group)
        fix = "Check the address, the login and the certificate under `redfish` in harbor.yaml."
        yield Check("redfish", "fault", f"The BMC of {which} cannot be read: {next(iter(failed))}", fix)
    elif not results:
        yield Check("redfish", "unchecked", "redfish.bmcs names none of the sampled nodes.")
    elif not slow:
        yield Check("redfish", "ok", f"The BMC of {hostlist.compress(results)} answers.")
