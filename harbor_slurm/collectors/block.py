"""Latency and volume of local drives, from /proc/diskstats."""

import os
import re
import time

from harbor_slurm.collectors.access import Host
from harbor_slurm.collectors.child import Watchdog
from harbor_slurm.collectors.entry import Entry
from harbor_slurm.collectors.files import read_whole
from harbor_slurm.collectors.sample import ReadRequest, Sample
from harbor_slurm.model import locations

SOURCE = "block"
SECTOR = 512
_DISK = re.compile(r"(nvme\d+)n\d+|(?:sd|vd|xvd)[a-z]+")  # partitions, RAID and multipath repeat their disks' counts
_COLUMNS = {
    "storage.reads": (3, 1),
    "storage.read_bytes": (5, SECTOR),
    "storage.read_ms": (6, 1),
    "storage.writes": (7, 1),
    "storage.write_bytes": (9, SECTOR),
    "storage.write_ms": (10, 1),
}
_NONE = "this node has no drive"


def why_absent(host: Host) -> str | None:
    return None if os.path.exists(f"{host.root}/proc/diskstats") else _NONE


class BlockCollector:
    def __init__(self, host: Host) -> None:
        self._host = host

    def read(self, request: ReadRequest, watchdog: Watchdog) -> Sample:
        sample = Sample(SOURCE, time.time())
        sample.whole = True
        for cells in map(str.split, (read_whole(f"{self._host.root}/proc/diskstats") or "").splitlines()):
            disk = _DISK.fullmatch(cells[2]) if len(cells) >= 14 and "".join(cells[3:14]).isdecimal() else None
            if disk and not self._host.ignores(name := disk[1] or disk[0]):
                sample.parts[locations.drive(name)] = ("drive", {"name": name})
                values = sample.values.setdefault(locations.drive(name), {})
                for reading, (column, unit) in _COLUMNS.items():
                    values[reading] = (values.get(reading, 0) + int(cells[column]) * unit) % 2**63
        sample.absent = None if sample.parts else _NONE
        return sample


ENTRY = Entry(SOURCE, why_absent, BlockCollector, every=60)
