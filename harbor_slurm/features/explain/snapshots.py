"""Turns the devices in tools' output into readings, with the values that their peers lead one to expect."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from harbor_slurm.analysis.peers import usual_among
from harbor_slurm.cases.output.job_text import FOREVER
from harbor_slurm.model import locations
from harbor_slurm.model.case import Case, Expected
from harbor_slurm.model.readings import reading
from harbor_slurm.model.records import Event, Scalar, Series
from harbor_slurm.parsers.devices import Device

DAY = 86_400


class Snapshot(NamedTuple):
    """One device, as one file shows it."""

    node: str
    file: str
    device: Device


class _Peers:
    """The values of like devices, tallied once, since a fabric's listing has tens of thousands of devices."""

    def __init__(self, snapshots: Sequence[Snapshot]) -> None:
        self._tallies: dict[tuple[str | None, ...], Counter[float]] = defaultdict(Counter)
        for node, _, device in snapshots:
            for name, value in (*device.values.items(), (None, 0)):
                for where in ((None, None), (node, None), (None, device.location), (node, device.location)):
                    self._tallies[(device.source, device.peer_group, name, *where)][value] += 1

    def values(
        self, of: Snapshot, name: str | None, same_node: bool = False, same_slot: bool = False
    ) -> Counter[float]:
        """Counts the device's peers that show each value. With no name, every peer shows 0."""
        node, location, like = of.node, of.device.location, (of.device.source, of.device.peer_group, name)
        among = self._tallies[(*like, node if same_node else None, location if same_slot else None)]
        return among - self._tallies[(*like, node, location)]


def add_snapshots(case: Case, snapshots: Sequence[Snapshot], at: float, completed: bool) -> None:
    """Adds the devices' readings to the case, as taken at the time `at`."""
    peers = _Peers(snapshots)
    for snapshot in {
        repr(shown): shown for shown in snapshots
    }.values():  # a tool that ran in a loop says the same many times
        part = locations.on_node(snapshot.node, snapshot.device.location)
        for name, value in snapshot.device.values.items():
            # Such a counter runs from the last reset, which a snapshot does not date.
            from_zero = [(at - DAY, 0.0)] if reading(name).volatile and not completed else []
            case.series.append(Series(part, name, snapshot.device.source, snapshot.file, [*from_zero, (at, value)]))
            if reading(name).rated:
                same_slot, same_node = (
                    peers.values(snapshot, name, same_slot=True),
                    peers.values(snapshot, name, same_node=True),
                )
                if (usual := usual_among(value, same_slot, same_node)) > value:
                    agree = sum(count for other, count in peers.values(snapshot, name).items() if other >= usual)
                    case.expected.append(Expected(part, name, usual, "peers", agree))
        for name, fields in _doubts(snapshot, peers).items():
            case.events.append(Event(part, name, at, fields, file=snapshot.file, between=(0, FOREVER)))


def _doubts(snapshot: Snapshot, peers: _Peers) -> dict[str, dict[str, Scalar]]:
    """Returns events for what looks wrong, where there are too few peers to prove it."""
    doubts: dict[str, dict[str, Scalar]] = {}
    values = snapshot.device.values
    width, most = values.get("pcie.width", 0), values.get("pcie.width_max", 0)
    awake = values.get("pcie.speed", 0) >= values.get("pcie.speed_max", 99) or values.get("gpu.utilization", 0) > 50
    if snapshot.device.kind == "gpu" and 0 < width < most and awake and not values.get("gpu.c2c"):
        others = peers.values(snapshot, None).total()
        if (
            others == 1 and max(peers.values(snapshot, "pcie.width"), default=0) > width
            if others
            else 4 * width <= most
        ):
            doubts["pcie.far_below_maximum"] = {"width": int(width), "maximum": int(most)}
    if values.get("ib.down") and not values.get("ib.addressed"):
        if (
            2
            < peers.values(snapshot, None, same_node=True).total()
            == peers.values(snapshot, "ib.down", same_node=True)[0]
        ):
            doubts["ib.down_unlike_peers"] = {}
    return doubts
