"""Adds the other nodes that share a switch, a file server or the room, to see whether they saw the same."""

from bisect import bisect
from collections.abc import Sequence

from harbor_slurm.cases.expected import Expectations
from harbor_slurm.cases.node_record import NodeRecord
from harbor_slurm.config import ExpectedRule
from harbor_slurm.model import locations
from harbor_slurm.model.case import Case
from harbor_slurm.store.store import Store

MOST = 48  # nodes for each shared part
AROUND = 300  # seconds on each side of a sign
LONGEST = 3600  # seconds of a sign that are read


def add_peer_nodes(
    store: Store, rules: Sequence[ExpectedRule], case: Case, signs: dict[str, tuple[str, float, float]]
) -> bool:
    """Adds nodes that use the same shared parts, and returns whether the case has any.

    `signs` gives, for each shared part, the node that showed trouble with it, and from when until when.
    """
    present = {part.node for part in case.parts} - set(case.screened)  # or only a job's odd nodes would be compared
    wanted: dict[str, tuple[float, float]] = {}
    for location, (node, since, until) in signs.items():
        others = store.layout.nodes() if location == locations.ROOM else store.layout.sharing(location)
        others = [other for other in others if other not in present]
        first = max(min(bisect(others, node) - MOST // 2, len(others) - MOST), 0)  # neighbours by name stand near
        wanted |= dict.fromkeys(others[first : first + MOST], (since - AROUND, min(until, since + LONGEST) + AROUND))
    expectations = Expectations(store, rules)
    for node, (since, until) in wanted.items():
        if any(began <= until and since <= ended for began, ended in store.maintenance.times_of(node)):
            continue  # what it shows may be the work that is done on it
        offset = store.evidence.clock_offset(node)
        since, until = since + offset, until + offset
        if bundles := store.evidence.bundles(node, since, until):
            record = NodeRecord(node, bundles)
            for series in record.series:
                series.points = [point for point in series.points if since <= point[0] <= until]
            record.events = [
                event for event in record.events if since <= event.time <= until and "job" not in event.fields
            ]
            record.keep_only({location for location, part in record.parts.items() if part.kind != "allocation"})
            record.gaps, record.trends = [], store.trends.of(node, record.parts, record.series, until)
            record.add_to(case)
            case.expected += expectations.of(record, until)
            case.clock_offsets[node] = offset
            case.peer_nodes.append(node)
    case.name_each_part_once()
    return bool(case.peer_nodes)
