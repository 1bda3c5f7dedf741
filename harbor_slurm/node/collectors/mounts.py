"""Whether each shared file system answers. A probe of a dead mount never returns, so each has a thread of its own."""

import os
import threading
import time
from contextlib import suppress
from typing import NamedTuple

from harbor_slurm.node.child import Pulse
from harbor_slurm.node.collectors.access import Host
from harbor_slurm.node.collectors.entry import Entry
from harbor_slurm.node.collectors.files import read_whole, unescape
from harbor_slurm.node.sample import Ask, Sample

SOURCE = "mounts"
HUNG_AFTER = 5.0
MOST_MOUNTS = 64
SHARED_TYPES = ("nfs", "nfs4", "lustre", "gpfs", "beegfs", "ceph", "cifs", "wekafs", "panfs", "fuse.glusterfs")
_NONE = "no shared file system is mounted"


class Mount(NamedTuple):
    source: str
    path: str
    type: str

    @property
    def server(self) -> str:
        """As the kernel log names it: an NFS server, or a parallel file system."""
        if self.type.startswith("nfs"):
            return self.source.partition(":/")[0]
        return (
            self.source.rpartition(":/")[2].partition("/")[0]
            if self.type == "lustre"
            else self.source.removeprefix("/dev/")
        )

    @property
    def place(self) -> str:
        return f"mount/{self.source if self.type.startswith('nfs') else self.server}"

    def describe(self, sample: Sample) -> None:
        sample.parts[self.place] = ("mount", {"name": self.path, "server": self.server, "model": self.type.rstrip("4")})


def why_absent(host: Host) -> str | None:
    return None if os.path.exists(f"{host.root}/proc/self/mountinfo") else _NONE


def shared_mounts(host: Host, automounted: bool = True) -> list[Mount]:
    """Each once, however often it is mounted."""
    mounts: dict[str, Mount] = {}
    automounts = []
    for line in (read_whole(f"{host.root}/proc/self/mountinfo") or "").splitlines():
        before, after = (part.split() for part in line.partition(" - ")[::2])
        if len(before) > 4 and len(after) > 1:
            mount = Mount(unescape(after[1]), unescape(before[4]), after[0])
            if mount.type == "autofs":
                automounts.append(f"{mount.path}/")
            elif mount.type in SHARED_TYPES and not host.ignores(mount.path):
                mounts.setdefault(mount.place, mount)
    return [one for one in mounts.values() if automounted or not f"{one.path}/".startswith(tuple(automounts))][
        :MOST_MOUNTS
    ]


class MountsCollector:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._probes: dict[str, tuple[threading.Thread, float]] = {}

    def read(self, ask: Ask, pulse: Pulse) -> Sample:
        sample = Sample(SOURCE, time.time())
        sample.whole = True
        mounts = shared_mounts(self._host, automounted=ask.jobs != [])  # a probe would keep it from ever expiring
        self._probes = {place: probe for place, probe in self._probes.items() if probe[0].is_alive()}
        for mount in mounts:
            if mount.place not in self._probes:
                thread = threading.Thread(target=_probe, args=(self._host.root + mount.path,), daemon=True)
                self._probes[mount.place] = thread, time.monotonic()
                thread.start()
        for mount in mounts:
            pulse.beat()
            thread, started = self._probes[mount.place]
            thread.join(max(started + HUNG_AFTER - time.monotonic(), 0))
            mount.describe(sample)
            sample.values[mount.place] = {"storage.hung": int(thread.is_alive())}
        sample.absent = None if mounts else _NONE
        return sample


def _probe(path: str) -> None:
    with suppress(OSError):  # a refusal is an answer too
        os.statvfs(path)


ENTRY = Entry(SOURCE, why_absent, MountsCollector, every=20, stays=True)
