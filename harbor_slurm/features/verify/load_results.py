"""Compares a burn-in's speeds with those of like devices. No figure is expected of a model in advance."""

from collections.abc import Sequence
from statistics import median

from msgspec.structs import replace

from harbor_slurm.analysis.peers import enough
from harbor_slurm.model.load import Measurement

FEWEST_PEERS = 3
# The fraction of its peers' speed that a sound part reaches. A copy's depends on the socket of the host's memory.
_FLOORS = {"gemm": 0.85, "gpu-burn": 0.85, "host-to-device": 0.6}
_OTHER_FLOOR = 0.75


def compare_with_peers(measurements: Sequence[Measurement], peers: Sequence[Measurement]) -> list[Measurement]:
    """Adds to each measurement its peers' speed, and a problem if it is clearly slower.

    `peers` are the results of other nodes, one run of each.
    """
    return [
        _compare(measurement, [other for other in measurements if other is not measurement], peers)
        for measurement in measurements
    ]


def _compare(measurement: Measurement, same_node: Sequence[Measurement], peers: Sequence[Measurement]) -> Measurement:
    if measurement.value is None or not measurement.model or not measurement.loads_gpus:
        return measurement
    same_slot = _speeds_like(measurement, [other for other in peers if other.device == measurement.device])
    speeds = same_slot if len(same_slot) >= FEWEST_PEERS else _speeds_like(measurement, [*same_node, *peers])
    if len(speeds) < FEWEST_PEERS:
        return replace(measurement, expected=None, peers=len(speeds))
    clearly_faster = measurement.value / _FLOORS.get(measurement.test, _OTHER_FLOOR)
    if same_slot and max(same_slot) <= clearly_faster:  # slots can differ by design
        speeds = same_slot if median(speeds) > clearly_faster else speeds
    expected, problem = median(speeds), measurement.problem
    if not problem and enough(sum(speed > clearly_faster for speed in speeds), len(speeds)):
        problem = f"{1 - measurement.value / expected:.0%} slower than its {len(speeds)} peers"
    return replace(measurement, expected=expected, peers=len(speeds), problem=problem)


def _speeds_like(measurement: Measurement, others: Sequence[Measurement]) -> list[float]:
    kind = measurement.test, measurement.model, measurement.unit
    return [
        other.value
        for other in others
        if other.value and other.loads_gpus and not other.problem and (other.test, other.model, other.unit) == kind
    ]
