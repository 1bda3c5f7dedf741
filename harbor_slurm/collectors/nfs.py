"""NFS latency and volume, from /proc/self/mountstats."""

import os
import re
import time

from harbor_slurm.collectors.access import Host
from harbor_slurm.collectors.child import Watchdog
from harbor_slurm.collectors.entry import Entry
from harbor_slurm.collectors.files import read_whole
from harbor_slurm.collectors.mount_table import MOST_MOUNTS, Mount
from harbor_slurm.collectors.sample import ReadRequest, Sample
from harbor_slurm.util.disk import unescape

SOURCE = "nfs"
OPERATIONS, TIMEOUTS, SENT, RECEIVED, ROUND_TRIP = 0, 2, 3, 4, 6
_NONE = "no NFS export is mounted"
_HEADER = re.compile(r"(\S+) mounted on (\S+) with fstype (nfs4?) ")
_OPERATION = re.compile(r"^\s*([A-Z_]+): +([1-9]\d*(?: \d+){7})", re.M)  # those that have been used


def why_absent(host: Host) -> str | None:
    return None if os.path.exists(f"{host.root}/proc/self/mountstats") else _NONE


class NfsCollector:
    def __init__(self, host: Host) -> None:
        self._host = host

    def read(self, request: ReadRequest, watchdog: Watchdog) -> Sample:
        sample = Sample(SOURCE, time.time())
        sample.whole = True
        for section in f"\n{read_whole(f'{self._host.root}/proc/self/mountstats') or ''}".split("\ndevice "):
            if header := _HEADER.match(section):
                mount = Mount(unescape(header[1]), unescape(header[2]), header[3])
                fresh = mount.location not in sample.parts  # an export that is mounted twice repeats its counters
                if fresh and len(sample.parts) < MOST_MOUNTS and not self._host.ignores(mount.path):
                    mount.describe(sample)
                    sample.values[mount.location] = _counters(section)
        sample.absent = None if sample.parts else _NONE
        return sample


def _counters(section: str) -> dict[str, float]:
    rows = {name: list(map(int, numbers.split())) for name, numbers in _OPERATION.findall(section)}

    def total(column: int, *operations: str) -> int:
        return sum(rows[name][column] for name in operations if name in rows) % 2**63

    return {
        "storage.reads": total(OPERATIONS, "READ", "READ_PLUS"),
        "storage.read_ms": total(ROUND_TRIP, "READ", "READ_PLUS"),  # server and network, not this client's queue
        "storage.read_bytes": total(RECEIVED, "READ", "READ_PLUS"),
        "storage.writes": total(OPERATIONS, "WRITE"),
        "storage.write_ms": total(ROUND_TRIP, "WRITE"),
        "storage.write_bytes": total(SENT, "WRITE"),
        "storage.lookups": total(OPERATIONS, "LOOKUP", "OPEN", "OPEN_NOATTR", "GETATTR", "ACCESS"),
        "storage.timeouts": total(TIMEOUTS, *rows),
    }


ENTRY = Entry(SOURCE, why_absent, NfsCollector, every=10, resident=True)
