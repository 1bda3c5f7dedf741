"""Builds the case of nodes as they are now: their latest readings, and what has happened lately."""

from bisect import bisect_left
from collections.abc import Sequence

from harbor_slurm.cases.expected import Expectations
from harbor_slurm.cases.gpu_error_history import gpu_error_history
from harbor_slurm.cases.node_record import NodeRecord
from harbor_slurm.cases.silence import STALE, silence_limit
from harbor_slurm.cases.suppressions import apply_suppressions, suppressions_of
from harbor_slurm.cases.telemetry.bmcs import has_sensors
from harbor_slurm.cases.telemetry.session import TelemetrySession
from harbor_slurm.config import ExpectedRule
from harbor_slurm.gpus.backend import BACKENDS
from harbor_slurm.model import locations
from harbor_slurm.model.bundle import Bundle
from harbor_slurm.model.case import NO_EVIDENCE, NO_GPUS, Case
from harbor_slurm.model.readings import VITAL, reading
from harbor_slurm.model.records import Gap, Point, Series
from harbor_slurm.store.store import Store

LATELY = 86_400  # seconds for which an error counts; a GPU's driver logs no reset, so nothing else ends it


def node_case(
    store: Store,
    rules: Sequence[ExpectedRule],
    nodes: Sequence[str],
    now: float,
    telemetry: TelemetrySession | None = None,
) -> Case:
    """Returns the case of these nodes as they are now."""
    case, expectations, records = Case(), Expectations(store, rules), []
    for node in nodes:
        offset = case.clock_offsets[node] = store.evidence.clock_offset(node)
        bundles = store.evidence.latest(node, now + offset - LATELY, now + offset + STALE, STALE)
        bundles = [bundle for bundle in bundles if bundle.boot == bundles[-1].boot]
        case.followed += [node] if bundles and bundles[-1].recording_since else []
        records.append((as_of_now(node, bundles, now + offset), offset))
    if telemetry:
        _add_bmcs(records, telemetry, now)
    for record, offset in records:
        node = record.node
        record.trends = store.trends.of(node, record.parts, record.series, now + offset + STALE)
        suppressions = suppressions_of(store, node, now)
        record.events += gpu_error_history(store, record, now + offset, suppressions)
        apply_suppressions(record, suppressions)
        reduce_to_latest(record, lead_up=node in case.followed)
        record.events += expectations.odd_versions(record, now + offset)
        if (ahead := store.evidence.clock_ahead(node)) is not None:
            record.series.append(
                Series(locations.NODE, "host.clock_offset", "server", "", [(now + offset, round(ahead, 1))])
            )
        case.expected += expectations.of(record, now + offset + STALE)
        record.add_to(case)
        case.sources[node] = record.sources
    case.name_each_part_once()
    return case


def _add_bmcs(records: list[tuple[NodeRecord, float]], telemetry: TelemetrySession, now: float) -> None:
    """Adds the BMCs' readings for the nodes that are silent or have no sensors of their own.

    Only a question about one silent node waits for its BMC. The others get the last result, and start the next crawl.
    """
    silent = {record.node for record, _ in records if any(gap.name == NO_EVIDENCE for gap in record.gaps)}
    wanting = [pair for pair in records if pair[0].node in silent or not has_sensors(pair[0], now + pair[1] - STALE)]
    telemetry.add_bmcs_now(wanting, (now - LATELY, now), wait=len(records) == 1 and bool(silent))
    for record, offset in wanting:
        _forget_what_is_over(record, now + offset)


def _forget_what_is_over(record: NodeRecord, now: float) -> None:
    """Drops the events that are old, or from which the part has recovered."""
    record.events = [
        event
        for event in record.events
        if (event.last or event.time) >= now - LATELY and "recovered" not in event.fields
    ]
    sound = {
        series.part: series.points[-1][0]
        for series in record.series
        if series.name == "sensor.failed" and not series.points[-1][1]
    }
    # Not every BMC logs a recovery, so a sensor's later reading outranks its log.
    record.events = [
        event for event in record.events if event.name != "bmc.logged" or sound.get(event.part, 0) < event.time
    ]


def as_of_now(node: str, bundles: list[Bundle], now: float) -> NodeRecord:
    """Merges a node's latest bundles, keeps only the parts and gaps that it still has, and notes what is unread."""
    record = NodeRecord(node, bundles)
    _forget_what_is_over(record, now)
    if bundles:  # what has been unmounted or unplugged since is no longer this node's
        record.keep_only(
            {part.id for part in bundles[-1].parts if part.kind != "allocation"}
            | {event.part for event in record.events}
        )
    newest = _newest(record)
    heard = bundles[-1].made if bundles else 0
    record.gaps = [gap for gap in record.gaps if gap.until >= max(heard - STALE, newest.get((gap.part, gap.name), 0))]
    working = {name for bundle in bundles[-1:] for name, trouble in bundle.sources.items() if not trouble}
    record.gaps = [gap for gap in record.gaps if gap.part or gap.name not in working or gap.until >= heard - 60]
    waived = {(gap.part, gap.name) for gap in record.gaps if gap.unsupported}
    for part in record.parts.values():
        unread = [
            name for name in VITAL if newest.get((part.id, name), 0) < heard - STALE and (part.id, name) not in waived
        ]
        if part.kind == "gpu" and unread:
            record.gaps.append(Gap(part.id, "readings", heard, heard, "it could not be read in full", blinds=True))
    if heard < now - silence_limit(bool(bundles and bundles[-1].recording_since)):
        record.gaps.append(Gap(locations.NODE, NO_EVIDENCE, heard, now, "this node has sent none lately", blinds=True))
    elif not any(part.kind == "gpu" for part in record.parts.values()):
        vendors = " or ".join(backend.vendor for backend in BACKENDS)
        record.gaps.append(Gap(locations.NODE, NO_GPUS, heard, heard, f"it shows none from {vendors}", blinds=True))
    return record


def reduce_to_latest(record: NodeRecord, lead_up: bool = False) -> None:
    """Keeps the last value of states and gauges, and the last minutes of counters. An alarm counter keeps its day.

    With `lead_up`, states and gauges keep their last minutes too, which tell how long a condition has lasted.
    """
    newest = _newest(record)
    recent: dict[object, tuple[list[Point], list[Point]]] = {}  # a list is held, so that its id stays its own
    for series in record.series:
        kind, points = reading(series.name), series.points
        last = points[-1]
        if kind.volatile and kind.alarm:  # it counts from the last reset, whenever that was
            series.points = [(last[0] - 0.001, 0), last]
        elif kind.kind != "counter" and last[0] < newest[series.part, series.name] - 60:
            series.points = []
        elif kind.kind != "counter" and not lead_up:
            series.points = [last]
        elif kind.kind != "counter" or not kind.alarm:
            first = bisect_left(points, (last[0] - STALE,))
            first = first if kind.kind == "counter" else max(first - 1, 0)
            series.points = recent.setdefault((id(points), first), (points, points[first:]))[1] if first else points


def _newest(record: NodeRecord) -> dict[tuple[str, str], float]:
    newest: dict[tuple[str, str], float] = {}
    for series in record.series:
        if (time := series.points[-1][0]) >= newest.get(key := (series.part, series.name), 0):
            newest[key] = time
    return newest
