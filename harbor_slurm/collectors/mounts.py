"""Checks that each shared file system is there and answers. A probe can hang for good, so each has a thread."""

import os
import threading
import time
from contextlib import suppress

import msgspec

from harbor_slurm.collectors.access import Host
from harbor_slurm.collectors.child import Watchdog
from harbor_slurm.collectors.entry import Entry
from harbor_slurm.collectors.identity import is_booting
from harbor_slurm.collectors.kept_mounts import KeptMounts
from harbor_slurm.collectors.mount_table import Mount, mount_table, shared_mounts
from harbor_slurm.collectors.sample import ReadRequest, Sample

SOURCE = "mounts"
REMOUNT_TAKES = 2.0  # seconds for which a mount may be gone before that is reported
_NONE = "no shared file system is mounted"


def why_absent(host: Host) -> str | None:
    return None if os.path.exists(f"{host.root}/proc/self/mountinfo") else _NONE


class MountsCollector:
    def __init__(self, host: Host, hung_after: float = 5) -> None:
        self._host, self._hung_after = host, hung_after
        self._probes: dict[str, tuple[threading.Thread, float]] = {}

    def read(self, request: ReadRequest, watchdog: Watchdog) -> Sample:
        sample = Sample(SOURCE, time.time())
        sample.whole = True
        table, kept = mount_table(self._host), KeptMounts.recall(request.memo)
        kept.learn(self._host, table, sample.time, idle=request.jobs == [])
        if kept.note_missed(gone := kept.gone(self._host, table)):
            self._host.wait(REMOUNT_TAKES)
            kept.note_missed(gone := kept.gone(self._host, table := mount_table(self._host)))
        sample.memo = msgspec.to_builtins(kept)
        mounts = shared_mounts(
            self._host, request.jobs != [], table
        )  # a probe would keep an automount from ever expiring
        self._probes = {location: probe for location, probe in self._probes.items() if probe[0].is_alive()}
        for mount in mounts:
            if mount.location not in self._probes:
                thread = threading.Thread(target=_probe, args=(self._host.root + mount.path,), daemon=True)
                self._probes[mount.location] = thread, time.monotonic()
                thread.start()
        for mount in mounts:
            watchdog.beat()
            thread, started = self._probes[mount.location]
            thread.join(max(started + self._hung_after - time.monotonic(), 0))
            mount.describe(sample)
            sample.values[mount.location] = {"storage.hung": int(thread.is_alive())}
        self._add_presence(sample, shared_mounts(self._host, False, table), gone)
        sample.absent = None if sample.parts else _NONE
        return sample

    def _add_presence(self, sample: Sample, lasting: list[Mount], gone: list[Mount]) -> None:
        """Adds whether each lasting mount is there. On a booting node, a missing one is only awaited."""
        for location in {mount.location for mount in lasting} & sample.values.keys():
            sample.values[location] |= {"storage.mounted": 1, "storage.awaited": 0}
        for mount in gone:
            mount.describe(sample)
            sample.parts[mount.location][1]["path"] = (
                mount.path
            )  # another folder of its file system may still be mounted
            values = sample.values.setdefault(mount.location, {"storage.hung": 0})
            values.pop("storage.mounted", None)
            values["storage.awaited"] = int(is_booting(self._host.root))
            values |= {} if values["storage.awaited"] else {"storage.mounted": 0}


def _probe(path: str) -> None:
    with suppress(OSError):  # a refusal is an answer too
        os.statvfs(path)


ENTRY = Entry(SOURCE, why_absent, MountsCollector, every=20, resident=True)
