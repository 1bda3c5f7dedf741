"""Chooses the readings that are worth a chart, and sets each culprit beside its peers."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from harbor_slurm.analysis.derived import with_derived
from harbor_slurm.cases.mount_names import shorten_mounts
from harbor_slurm.model import locations
from harbor_slurm.model.case import JOB, Case
from harbor_slurm.model.dependencies import Dependencies
from harbor_slurm.model.diagnosis import Diagnosis, Evidence, Finding
from harbor_slurm.model.readings import READINGS
from harbor_slurm.model.records import Part, Point, Series
from harbor_slurm.model.trace import Trace
from harbor_slurm.store.store import Store
from harbor_slurm.util import hostlist

MOST_DECIDING, MOST_CULPRITS, MOST_PEERS = 3, 8, 128
_ACTIVITY = ("gpu.utilization", "gpu.power")
_OF_A_NODE = ("gpu.temperature", "gpu.power", "storage.read_latency")
PartEvidence = tuple[str, list[Evidence]]  # a part, and what was read there


def of_case(case: Case, diagnosis: Diagnosis) -> list[Trace]:
    """Returns the charts of a job's report. They show only the parts that the job reached, not other jobs' GPUs."""
    reached, lead = Dependencies(case.links).paths(JOB), diagnosis.lead
    evidence_by_part = [
        *([(lead.part, lead.evidence)] if lead else []),
        *((hop.part, hop.evidence) for hop in diagnosis.chain),
    ]
    tracks = _Tracks(case, {*reached, *(part for part, evidence in evidence_by_part if evidence)})
    # A sound GPU is not drawn as the culprit of a program's error.
    blamed = lead if lead and lead.owner == "provider" else None
    node = blamed.node if blamed else diagnosis.hang.node if diagnosis.hang else None
    gpus = [part.id for part in tracks.parts.values() if part.kind == "gpu" and part.node == node]
    culprits = [blamed.part] if blamed and blamed.part in gpus else gpus
    return tracks.deciding(evidence_by_part) or [trace for name in _ACTIVITY for trace in tracks.trace(name, culprits)]


def of_node(
    store: Store, node: str, findings: Sequence[Finding], since: float, until: float, only_deciding: bool = False
) -> list[Trace]:
    """Returns the charts of a node for a period. With `only_deciding`, the usual ones are only a fall-back."""
    names = {*_OF_A_NODE, *(item.name for finding in findings for item in finding.evidence if item.name in READINGS)}
    rates = [rate for name in names if (rate := READINGS[name].rate)]
    wanted = {*names, *(name for rate in rates for name in (rate.of, rate.per, rate.per_gauge) if name)}
    offset = store.evidence.clock_offset(node)
    parts, columns = dict[str, Part](), defaultdict[tuple[str, str, str, str], dict[float, float]](dict)
    for bundle in store.evidence.bundles(node, since + offset, until + offset):
        parts.update((part.id, part) for part in bundle.parts)
        for table in bundle.tables:
            for name, column in table.columns(wanted):
                within = (point for point in column if since <= point[0] - offset <= until)
                columns[locations.on_node(node, table.part), name, table.source, bundle.boot].update(within)
    case = Case(
        parts=[Part(locations.on_node(node, part.id), part.kind, part.attrs, node) for part in parts.values()],
        series=[Series(*key, sorted(column.items())) for key, column in columns.items() if column],
        clock_offsets={node: offset},
    )
    tracks = _Tracks(case, {part.id for part in case.parts})
    traces = tracks.deciding([(finding.part, finding.evidence) for finding in findings])
    for name in () if traces and only_deciding else _OF_A_NODE:
        if name not in {trace.name for trace in traces}:
            traces += tracks.trace(name, [finding.part for finding in findings])
    mounts = [(part.id, part.device) for part in case.parts]  # anyone may see a node's charts
    return [replace(trace, who=shorten_mounts(trace.who, mounts)) for trace in traces]


class _Tracks:
    """The readings of the parts that may be shown."""

    def __init__(self, case: Case, shown: set[str]) -> None:
        self.parts = {part.id: part for part in case.parts if part.id in shown}
        self._offsets = case.clock_offsets
        self._series: dict[str, list[Series]] = defaultdict(list)
        for series in with_derived(case).series:
            if series.part in self.parts:
                self._series[series.name].append(series)

    def _by_part(self, name: str) -> dict[str, list[Point]]:
        """Returns each part's points of one reading, from the source that has most, by the scheduler's clock."""
        every: dict[tuple[str, str], list[Point]] = defaultdict(list)
        for series in self._series[name]:
            offset = self._offsets.get(self.parts[series.part].node or "", 0)
            every[series.part, series.source] += [(time - offset, value) for time, value in series.points]
        return {
            part: sorted(points) for (part, _), points in sorted(every.items(), key=lambda pair: len(pair[1])) if points
        }

    def deciding(self, evidence_by_part: Sequence[PartEvidence]) -> list[Trace]:
        """Returns charts of the readings that findings rest on.

        A flag says less than the reading beside it, and a reading on which all parts agree says nothing.
        """
        items: dict[str, list[tuple[str, Evidence]]] = defaultdict(list)
        for part, evidence in evidence_by_part:
            for item in evidence:
                items[item.name] += [(part, item)] * (item.name in READINGS)
        traces = []
        for name in sorted(filter(items.get, items), key=lambda name: READINGS[name].unit == "flag"):
            traces += self.trace(name, self._culprits(name, items[name]), items[name][0][1].expected)
        return [trace for trace in traces if trace.culprits and _differs(trace)][:MOST_DECIDING]

    def _culprits(self, name: str, items: list[tuple[str, Evidence]]) -> list[str]:
        """Returns the parts to highlight. For a finding on a whole node, those are its devices that read as it says."""
        by_part = self._by_part(name)
        return [part for part, _ in items if part in by_part] or [
            location
            for part, item in items
            for location, points in by_part.items()
            if self.parts[location].node == part.partition("/")[0] and any(value == item.value for _, value in points)
        ]

    def trace(self, name: str, suspected: Iterable[str], expected: float | None = None) -> list[Trace]:
        """Returns one chart of this reading, or none if no part read it twice."""
        by_part = self._by_part(name)
        if not any(len(points) > 1 for points in by_part.values()):
            return []
        culprits = [self.parts[location] for location in dict.fromkeys(suspected) if location in by_part]
        others = [part for location in by_part if (part := self.parts[location]) not in culprits]
        like = [part for part in others if not culprits or _peer_group(part) == _peer_group(culprits[0])]
        return [
            Trace(
                name,
                [by_part[part.id] for part in culprits[:MOST_CULPRITS]],
                _named(culprits[:MOST_CULPRITS]),
                [by_part[part.id] for part in like[:MOST_PEERS]],
                (culprits or others)[0].kind,
                expected,
            )
        ]


def _peer_group(part: Part) -> tuple[object, ...]:
    return part.kind, part.attrs.get("model"), part.device if part.kind == "mount" else None


def _differs(trace: Trace) -> bool:
    values = {value for points in (*trace.culprits, *trace.peers) for _, value in points}
    return len(values if trace.expected is None else {*values, trace.expected}) > 1


def _named(parts: list[Part]) -> str:
    devices = hostlist.compress(part.device for part in parts if part.device)
    return " on ".join(filter(None, (devices, hostlist.compress(part.node for part in parts if part.node))))
