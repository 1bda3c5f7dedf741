"""Reads from each running job's cgroup which CPUs it has, where they sit, and how much of them it uses."""

import re
import time

from harbor_slurm.collectors.access import Host
from harbor_slurm.collectors.child import Watchdog
from harbor_slurm.collectors.entry import Entry
from harbor_slurm.collectors.files import listing, read_number, read_text
from harbor_slurm.collectors.sample import ReadRequest, Sample
from harbor_slurm.model import locations

SOURCE = "cgroups"
MOST_JOBS = 32


def why_absent(host: Host) -> str | None:
    assert host.jobs
    return f"{host.jobs.name} keeps no cgroups here" if host.jobs.cgroups(host.root) is None else None


class AllocationsCollector:
    def __init__(self, host: Host) -> None:
        assert host.jobs
        self._root, self._jobs = host.root, host.jobs
        folder = f"{host.root}/sys/devices/system/node"
        names = [name for name in listing(folder) if name.removeprefix("node").isdecimal()]
        self._numa = {name.removeprefix("node"): _cpus(read_text(f"{folder}/{name}/cpulist")) for name in names}

    def read(self, request: ReadRequest, watchdog: Watchdog) -> Sample:
        sample = Sample(SOURCE, time.time())
        sample.whole = True
        for group in (self._jobs.cgroups(self._root) or [])[:MOST_JOBS]:
            job = self._jobs.job_of_cgroup(self._root, group)
            if job is None and _used(group):
                sample.gap(locations.NODE, "cpu.used_ms", f"a cgroup of {self._jobs.name}'s does not tell whose it is")
            cpus = _cpus(read_text(f"{group}/cpuset.cpus.effective") or read_text(f"{group}/cpuset.cpus"))
            if job is not None and cpus:
                numa = ",".join(name for name, own in self._numa.items() if own & cpus)
                sample.parts[location := locations.allocation(job)] = ("allocation", {"numa": numa} if numa else {})
                sample.values[location] = {"cpu.count": len(cpus), **_used(group)}
        return sample


def _used(group: str) -> dict[str, float]:
    if usage := re.search(r"^usage_usec (\d+)", read_text(f"{group}/cpu.stat") or "", re.M):
        return {"cpu.used_ms": int(usage[1]) // 1000}
    nanoseconds = read_number(f"{group.replace('/cgroup/cpuset/', '/cgroup/cpuacct/')}/cpuacct.usage")
    return {} if nanoseconds is None else {"cpu.used_ms": nanoseconds // 1_000_000}


def _cpus(text: str | None) -> set[int]:
    spans = re.findall(r"(\d{1,5})(?:-(\d{1,5}))?", text or "")
    return {cpu for first, last in spans for cpu in range(int(first), int(last or first) + 1)}


ENTRY = Entry(SOURCE, why_absent, AllocationsCollector, every=30)
