"""The host's memory errors, processor throttling, pressure and kills for want of memory."""

import os
import re
import time

from harbor_slurm.collectors.access import Host
from harbor_slurm.collectors.child import Watchdog
from harbor_slurm.collectors.entry import Entry
from harbor_slurm.collectors.files import listing, read_number, read_text, read_whole
from harbor_slurm.collectors.sample import ReadRequest, Sample
from harbor_slurm.model import locations

SOURCE = "host"
_EDAC = {"host.memory_corrected": "ce", "host.memory_uncorrected": "ue"}
_NONE = "this kernel has neither EDAC, pressure nor throttle counters"


def why_absent(host: Host) -> str | None:
    sources = ("proc/vmstat", "proc/pressure", "sys/devices/system/edac", "sys/devices/system/cpu")
    return None if any(os.path.exists(f"{host.root}/{path}") for path in sources) else _NONE


class HostCollector:
    def __init__(self, host: Host) -> None:
        self._root = host.root
        self._packages = self._one_cpu_a_package()
        self._labels: dict[str, str | int | float] = {
            key: text
            for key, path in (("chassis", "sys/class/dmi/id/product_name"), ("kernel", "proc/sys/kernel/osrelease"))
            if (text := read_text(f"{host.root}/{path}"))
        }

    def read(self, request: ReadRequest, watchdog: Watchdog) -> Sample:
        sample = Sample(SOURCE, time.time())
        values = sample.values[locations.NODE] = self._memory_errors() | self._throttling()
        sample.parts[locations.NODE] = ("node", self._labels)
        for resource in ("io", "cpu", "memory"):
            if stalled := re.search(r"^some .*total=(\d+)", read_text(f"{self._root}/proc/pressure/{resource}") or ""):
                values[f"host.{resource}_stalled_ms"] = int(stalled[1]) // 1000
        if kills := re.search(r"^oom_kill (\d+)", read_whole(f"{self._root}/proc/vmstat") or "", re.M):
            values["host.oom_kills"] = int(kills[1])
        if "host.memory_uncorrected" not in values:
            sample.gap(locations.NODE, "host.memory_uncorrected", "this kernel has no EDAC driver", unsupported=True)
        return sample

    def _memory_errors(self) -> dict[str, float]:
        folder = f"{self._root}/sys/devices/system/edac/mc"
        controllers = [f"{folder}/{name}" for name in listing(folder) if name.removeprefix("mc").isdecimal()]
        values = {}
        for name, prefix in _EDAC.items():
            counts = [read_number(f"{path}/{prefix}_count") for path in controllers]
            if counts and None not in counts:  # a sum with a part missing would fall, and then seem to rise
                values[name] = sum(filter(None, counts))  # each includes its `_noinfo_count`
        return values

    def _one_cpu_a_package(self) -> list[str]:
        """Returns a throttle folder for each package.

        Each CPU repeats its package's count, which can tell them apart.
        """
        folder, packages = f"{self._root}/sys/devices/system/cpu", dict[str | None, str]()
        for name in listing(folder):
            if os.path.isdir(path := f"{folder}/{name}/thermal_throttle"):
                package = read_text(f"{folder}/{name}/topology/physical_package_id")
                packages.setdefault(package or read_text(f"{path}/package_throttle_count"), path)
        return list(packages.values())

    def _throttling(self) -> dict[str, float]:
        values = {}
        for name, file in (("host.package_throttles", "count"), ("host.throttled_ms", "total_time_ms")):
            counts = [read_number(f"{path}/package_throttle_{file}") for path in self._packages]
            if counts and None not in counts:
                values[name] = sum(filter(None, counts))
        return values


ENTRY = Entry(SOURCE, why_absent, HostCollector, every=30, resident=True)
