"""Finds the node and the GPU of each rank that a hit is about, as far as the job's output tells."""

import re
from collections.abc import Callable, Sequence

from harbor_slurm.cases.output.host_resolver import HostResolver
from harbor_slurm.model.digest import Digest, Hit
from harbor_slurm.model.records import RankLocation
from harbor_slurm.parsers.numbers import whole


class RankLocator:
    """Learns each rank's GPU from the lines that NCCL and launchers print at the start."""

    def __init__(
        self, digests: Sequence[Digest], resolver: HostResolver, node_of: Callable[[str | None], str | None]
    ) -> None:
        self._resolver, self._node_of = resolver, node_of
        self._gpus: dict[int, tuple[int | None, str | None]] = {}
        hits = [hit for digest in digests for hit in digest.hits if hit.name == "job.whereabouts"]
        # NCCL numbers ranks within each communicator; only in the largest are they the job's.
        world = max((whole(hit.fields.get("size")) or 0 for hit in hits), default=0)
        for hit in hits:
            rank, fields = hit.rank, hit.fields
            if rank is None and whole(fields.get("size")) == world:
                rank = whole(fields.get("comm_rank"))
            if rank is not None and ("device" in fields or "bus" in fields):
                device, pci = self._gpus.get(rank, (None, None))
                device = whole(fields.get("device")) if device is None else device
                self._gpus[rank] = device, pci or _pci(str(fields.get("bus", "")))

    def of(self, hit: Hit, file: str) -> list[RankLocation]:
        if hit.ranks:
            return [self._locate(Hit(hit.name, "context", "rank", 0, "", rank=rank), file) for rank in hit.ranks]
        return [] if hit.rank is None else [self._locate(hit, file)]

    def _locate(self, hit: Hit, file: str) -> RankLocation:
        rank = hit.rank or 0
        return RankLocation(rank, self._node_of(self._resolver.of(hit, file)), *self._gpus.get(rank, (None, None)))


def _pci(bus: str) -> str | None:
    """Returns the PCI address that NCCL prints as one hexadecimal number: 9d000 is 0000:9d:00.0."""
    if not re.fullmatch("(?:0x)?[0-9a-f]{1,13}", bus):
        return None
    number = int(bus, 16)
    return f"{number >> 20:04x}:{number >> 12 & 0xFF:02x}:{number >> 4 & 0xFF:02x}.{number & 0xF:x}"
