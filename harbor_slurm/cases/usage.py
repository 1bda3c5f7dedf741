"""Works out from traffic which of a node's adapters, drives, mounts and fans a job used, since none is allocated."""

from collections import defaultdict
from itertools import pairwise

from harbor_slurm.cases.node_record import NodeRecord
from harbor_slurm.model.case import Case
from harbor_slurm.model.dependencies import Dependencies
from harbor_slurm.model.records import Part, Series

CARRIED = 10e6  # bytes; an idle port passes a little management traffic
READS = 200
_TRAFFIC = ("net.sent_bytes", "net.received_bytes", "storage.read_bytes", "storage.write_bytes")
_UP = ("ib.up", "net.up")
_STORAGE = ("drive", "mount")  # one that hangs looks idle, so a job may have used any
_NEVER_CERTAIN = ("fan", "supply", "inlet", "sensor")  # their effect on the job must bear it out


def used(record: NodeRecord, gpus: list[str], spans_nodes: bool, alone: bool) -> dict[str, str]:
    """Returns the job's relation to each such part, by location.

    `alone` says that no other job was on the node, so that all its traffic is this job's.
    """
    moved: dict[str, float] = defaultdict(float)
    read: dict[str, float] = defaultdict(float)
    began_down, was_down = set(), set()
    for series in record.series:
        if series.name in _TRAFFIC:
            moved[series.part] += _moved(series)
        elif series.name in ("storage.reads", "storage.lookups") and series.points:
            read[series.part] += series.points[-1][1] - series.points[0][1]
        elif series.name in _UP and series.points:
            began_down |= set() if series.points[0][1] else {series.part}
            was_down |= set() if all(value for _, value in series.points) else {series.part}

    relations = {location: "may_use" for location, part in record.parts.items() if part.kind in _NEVER_CERTAIN}
    for location in (location for location, part in record.parts.items() if part.kind in _STORAGE):
        relations[location] = "uses" if alone and (moved[location] >= CARRIED or read[location] >= READS) else "may_use"
    ports = [part for part in record.parts.values() if part.kind == "nic"]
    fabric = [port for port in ports if is_fabric(port)]
    # A live port is never quite silent, so where none moved at all, the counters tell nothing.
    counted = any(moved[port.id] for port in fabric)
    carriers = [port.id for port in fabric if (moved[port.id] >= CARRIED if counted else port.id not in began_down)]
    for port in ports:
        if port.id in carriers:
            is_the_jobs = alone or (counted and (len(carriers) == 1 or _shares_a_switch(record, port.id, gpus)))
            relations[port.id] = "uses" if spans_nodes and is_the_jobs else "may_use"
        elif port.id in was_down or not (counted and carriers and port in fabric):
            relations[port.id] = "may_use"
    return relations


def fabric_rate(case: Case) -> float | None:
    """Returns the bytes a second that the job's nodes sent by RDMA.

    It is None unless the job spans nodes, each with a live port that has counters.
    """
    ports = {part.id: part.node for part in case.parts if part.kind == "nic" and is_fabric(part)}
    live = {
        series.part for series in case.series if series.name == "ib.up" and all(value for _, value in series.points)
    }
    rates = {
        series.part: _moved(series) / (series.points[-1][0] - series.points[0][0])
        for series in case.series
        if series.name == "net.sent_bytes" and series.part in ports and series.points[-1][0] > series.points[0][0]
    }
    nodes = set(case.job.nodes if case.job else ())
    return sum(rates.values()) if len(nodes) > 1 and nodes <= {ports[port] for port in live & rates.keys()} else None


def _moved(series: Series) -> float:
    return sum(max(after[1] - before[1], 0) for before, after in pairwise(series.points))


def is_fabric(port: Part) -> bool:
    return port.attrs.get("layer") not in (None, "Ethernet")


def _shares_a_switch(record: NodeRecord, port: str, gpus: list[str]) -> bool:
    """Whether the port is behind the same PCIe switch as one of the GPUs."""
    wiring = Dependencies([link for link in record.links if link.relation == "via"])
    return any(wiring.paths(port).keys() & wiring.paths(gpu).keys() for gpu in gpus)
