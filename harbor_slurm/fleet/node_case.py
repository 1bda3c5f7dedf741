"""Builds the case of a node as it is now: its latest readings, and what has happened lately."""

from collections.abc import Sequence

from harbor_slurm.config import ExpectedRule
from harbor_slurm.evidence import places
from harbor_slurm.evidence.case import Case
from harbor_slurm.evidence.readings import READINGS, reading
from harbor_slurm.evidence.records import Gap
from harbor_slurm.fleet.expected import Expectations
from harbor_slurm.fleet.node_record import NodeRecord
from harbor_slurm.store.store import Store

LATELY = 86_400  # the driver logs no reset, so nothing tells that an Xid has been dealt with
STALE = 900


def node_case(store: Store, rules: Sequence[ExpectedRule], node: str, now: float) -> Case:
    offset = store.evidence.clock_offset(node)
    now += offset
    bundles = store.evidence.bundles(node, now - LATELY, now + STALE)
    bundles = [bundle for bundle in bundles if bundle.boot == bundles[-1].boot]
    record = NodeRecord(node, bundles)
    record.events = [event for event in record.events if (event.last or event.time) >= now - LATELY]

    newest: dict[tuple[str, str], float] = {}
    for series in record.series:
        newest[series.part, series.name] = max(newest.get((series.part, series.name), 0), series.points[-1][0])
    for series in record.series:
        kind, last = reading(series.name), series.points[-1]
        if kind.volatile:  # it counts from the last reset, whenever that was
            series.points = [(last[0] - 0.001, 0), last]
        elif kind.kind != "counter":
            series.points = [last] if last[0] >= newest[series.part, series.name] - 60 else []

    heard = bundles[-1].made if bundles else 0
    record.gaps = [gap for gap in record.gaps if gap.until >= max(heard - STALE, newest.get((gap.part, gap.name), 0))]
    waived = {(gap.part, gap.name) for gap in record.gaps if gap.unsupported}
    for part in record.parts.values():
        unread = [
            name
            for name, kind in READINGS.items()
            if kind.vital and newest.get((part.id, name), 0) < heard - STALE and (part.id, name) not in waived
        ]
        if part.kind == "gpu" and unread:
            record.gaps.append(Gap(part.id, "readings", heard, heard, "it could not be read in full", blinds=True))
    if heard < now - STALE:
        record.gaps.append(Gap(places.NODE, "evidence", heard, now, "this node has sent none lately", blinds=True))
    elif not any(part.kind == "gpu" for part in record.parts.values()):
        record.gaps.append(Gap(places.NODE, "GPUs", heard, heard, "it shows none from NVIDIA", blinds=True))

    case = Case(clock_offsets={node: offset}, expected=Expectations(store.baselines, rules).of(record, now + STALE))
    record.add_to(case)
    return case
