"""The coverage table: for each area, which sources feed its signatures, and which signatures have none."""

from collections.abc import Sequence

from harbor_slurm.features.doctor.api import Area, Blind, Coverage, Lack, Source
from harbor_slurm.features.doctor.blind_spots import ANY_PART, Supply, availability_of
from harbor_slurm.features.doctor.server_checks.sources import LATENCY, FleetSupply
from harbor_slurm.model.signature import Signature

SAMPLE = 32
AREAS = {
    "platform": ("platform", "host"),
    "gpu": ("gpu", "driver", "pcie", "nvlink"),
    "fabric": ("network",),
    "storage": ("storage",),
    "scheduling": ("scheduler", "workload", "framework"),
}
_SLOWDOWN = "job.slowdown"
# Only a load test or `harbor explain` gives these, so no install lacks them.
_ON_REQUEST = ("test.", "service.", "ib.down_unlike_peers", "pcie.far_below_maximum")


def sample(reporting: Sequence[str], others: Sequence[str]) -> list[str]:
    """Picks up to SAMPLE nodes, spread evenly over the sorted names, since like nodes are named alike.

    Some are `others`, which do not report, because exporters may cover those."""
    own = _spread(reporting, SAMPLE - min(len(others), SAMPLE // 4))
    return own + _spread(others, SAMPLE - len(own))


def _spread(nodes: Sequence[str], most: int) -> list[str]:
    ordered, number = sorted(nodes), min(len(nodes), most)
    return [ordered[i * len(ordered) // number] for i in range(number)]


def coverage(supply: FleetSupply, signatures: Sequence[Signature], nodes: int, sampled: int) -> Coverage:
    """Builds the table from what the sampled nodes supply."""
    watching = [
        signature
        for signature in signatures
        if signature.gathers or any(not name.startswith(_ON_REQUEST) for name in signature.inputs)
    ]
    areas = [
        _area(
            name, [signature for signature in watching if signature.layer in layers], supply.given, supply, signatures
        )
        for name, layers in AREAS.items()
    ]
    # An inference job's slowdown shows in its server's latency, and not in its output.
    of_speed = [signature for signature in watching if _SLOWDOWN in signature.inputs]
    servers = supply.given.get((ANY_PART, LATENCY), set())
    areas.append(_area("inference", of_speed, supply.given | {(ANY_PART, _SLOWDOWN): servers}, supply, signatures))
    lacking = [Lack(source, why, len(where)) for (source, why), where in sorted(supply.lacking.items())]
    return Coverage(nodes, sampled, areas, lacking)


def _area(name: str, own: list[Signature], given: Supply, supply: FleetSupply, library: Sequence[Signature]) -> Area:
    availabilities = {signature.id: availability_of(signature, given, library) for signature in own}
    sources = sorted({source for availability in availabilities.values() for source in availability.sources})
    return Area(
        name,
        len(own),
        [Source(source, len(supply.nodes[source])) for source in sources],
        [
            Blind(signature, sorted(lack for lack in availability.lacks if not lack.startswith(_ON_REQUEST)))
            for signature, availability in availabilities.items()
            if availability.lacks
        ],
    )
