"""Whether each shared file system answers. A probe of a dead mount never returns, so each has a thread of its own."""

import os
import threading
import time
from contextlib import suppress

from harbor_slurm.node.child import Pulse
from harbor_slurm.node.collectors.access import Host
from harbor_slurm.node.collectors.entry import Entry
from harbor_slurm.node.collectors.mount_table import shared_mounts
from harbor_slurm.node.sample import Ask, Sample

SOURCE = "mounts"
HUNG_AFTER = 5.0
_NONE = "no shared file system is mounted"


def why_absent(host: Host) -> str | None:
    return None if os.path.exists(f"{host.root}/proc/self/mountinfo") else _NONE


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
