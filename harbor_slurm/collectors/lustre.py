"""Lustre latency, volume and connections, from the client's statistics, which any write would clear."""

import re
import time
from collections import Counter

from harbor_slurm.collectors.access import Host
from harbor_slurm.collectors.child import Watchdog
from harbor_slurm.collectors.entry import Entry
from harbor_slurm.collectors.files import listing, read_text, read_whole
from harbor_slurm.collectors.mount_table import Mount, shared_mounts
from harbor_slurm.collectors.sample import ReadRequest, Sample

SOURCE = "lustre"
FOLDERS = ("proc/fs/lustre", "sys/kernel/debug/lustre", "sys/fs/lustre")  # files move between releases
OUT_OF_REACH = ("DISCONN", "EVICTED", "RECOVER", "REPLAY")  # an IDLE target is healthy, and CONNECTING wakes it
_LINE = re.compile(r"^(\w+) +(\d+) samples \[\w+\](?: \d+ \d+ (\d+))?", re.M)
# Line of `stats`: the readings for its count and its sum. The mean of all requests would be mostly pings.
_LINES: dict[str, dict[str, tuple[str | None, str | None]]] = {
    "osc": {"ost_read": ("storage.reads", "storage.read_ms"), "ost_write": ("storage.writes", "storage.write_ms")},
    "llite": {
        "read_bytes": (None, "storage.read_bytes"),
        "write_bytes": (None, "storage.write_bytes"),
        "open": ("storage.lookups", None),
        "getattr": ("storage.lookups", None),
    },
}


def why_absent(host: Host) -> str | None:
    present = any(listing(f"{host.root}/{folder}/{layer}") for folder in FOLDERS for layer in _LINES)
    return None if present else "no Lustre file system is mounted"


class LustreCollector:
    def __init__(self, host: Host) -> None:
        self._host = host

    def read(self, request: ReadRequest, watchdog: Watchdog) -> Sample:
        sample = Sample(SOURCE, time.time())
        sample.whole = True
        totals: dict[str, Counter[str]] = {}
        for layer in ("osc", "mdc", "llite"):
            folders = [f"{self._host.root}/{folder}/{layer}" for folder in FOLDERS]
            for target in {name for folder in folders for name in listing(folder) if "-" in name}:
                watchdog.beat()
                name = re.split(r"-(?:OST|MDT)[0-9a-f]{4}|-[0-9a-f]+$", target)[0]
                self._add(totals.setdefault(name, Counter()), layer, [f"{folder}/{target}" for folder in folders])
        mounts = {mount.server: mount for mount in shared_mounts(self._host) if mount.type == "lustre"}
        for name, counts in totals.items():
            mount = mounts.get(name) or Mount(name, name, "lustre")
            if not self._host.ignores(mount.path):
                mount.describe(sample)
                sample.values[mount.location] = {
                    k: n / 1000 if k.endswith("_ms") else n % 2**63 for k, n in counts.items()
                }
        return sample

    def _add(self, totals: Counter[str], layer: str, paths: list[str]) -> None:
        if layer in _LINES and (stats := next(filter(None, (read_whole(f"{path}/stats") for path in paths)), None)):
            lines = {name: (int(count), int(total or 0)) for name, count, total in _LINE.findall(stats)}
            for line, names in _LINES[layer].items():
                for name, value in zip(names, lines.get(line, (0, 0)), strict=True):
                    totals.update({name: value} if name else {})
        if layer != "llite" and (connection := next(filter(None, (read_text(f"{path}/import") for path in paths)), "")):
            state = connection.partition(" state: ")[2]
            deactivated = any(read_text(f"{path}/active") == "0" for path in paths) and not state.startswith("EVICTED")
            totals["storage.disconnected"] += state.startswith(OUT_OF_REACH) and not deactivated


ENTRY = Entry(SOURCE, why_absent, LustreCollector, every=30)
