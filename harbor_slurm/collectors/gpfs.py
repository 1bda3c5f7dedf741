"""GPFS volume and health, from its own tools."""

import time

from harbor_slurm.collectors.access import Host, ToolFailed
from harbor_slurm.collectors.child import Watchdog
from harbor_slurm.collectors.entry import Entry
from harbor_slurm.collectors.mount_table import Mount, shared_mounts
from harbor_slurm.collectors.sample import ReadRequest, Sample
from harbor_slurm.parsers.tools import gpfs

SOURCE = "gpfs"


def why_absent(host: Host) -> str | None:
    return host.lacks("mmhealth") and host.lacks("mmpmon") and "GPFS is not installed"


class GpfsCollector:
    def __init__(self, host: Host) -> None:
        self._host = host

    def read(self, request: ReadRequest, watchdog: Watchdog) -> Sample:
        sample = Sample(SOURCE, time.time())
        mounts = {mount.server: mount for mount in shared_mounts(self._host) if mount.type == "gpfs"}
        for read, words, feed in (
            (gpfs.read_volumes, ("mmpmon", "-s", "-p"), "fs_io_s\n"),
            (gpfs.read_health, ("mmhealth", "node", "show", "-Y"), ""),
        ):
            try:
                by_file_system = read(self._host.run(watchdog, *words, feed=feed))
            except ToolFailed as error:
                sample.gap("", SOURCE, str(error))
                continue
            for name, values in by_file_system.items():
                mount = mounts.get(name) or Mount(name, name, "gpfs")
                if not self._host.ignores(mount.path):
                    mount.describe(sample)
                    sample.values.setdefault(mount.location, {}).update(values)
        sample.whole = not sample.gaps
        for location in sample.parts:
            sample.gap(location, "storage.read_latency", "GPFS reports none", unsupported=True)
        return sample


ENTRY = Entry(SOURCE, why_absent, GpfsCollector, every=120, tools=("mmhealth", "mmpmon"))
