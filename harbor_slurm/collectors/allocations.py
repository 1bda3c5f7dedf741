"""The CPUs that Slurm gave each running job, where they sit, and how much of them it uses. From its cgroup."""

import re
import time
from glob import glob

from harbor_slurm.collectors.access import Host
from harbor_slurm.collectors.child import Watchdog
from harbor_slurm.collectors.entry import Entry
from harbor_slurm.collectors.files import listing, read_number, read_text
from harbor_slurm.collectors.job_cgroups import JOBS_CGROUP, job_of
from harbor_slurm.collectors.sample import ReadRequest, Sample
from harbor_slurm.model import locations

SOURCE = "cgroups"
MOST_JOBS = 32
_UNIFIED = "sys/fs/cgroup/system.slice/*slurmstepd.scope"
_CPUSET = "sys/fs/cgroup/cpuset/slurm*"  # cgroup v1


def why_absent(host: Host) -> str | None:
    return None if glob(f"{host.root}/{_UNIFIED}") or glob(f"{host.root}/{_CPUSET}") else "Slurm keeps no cgroups here"


class AllocationsCollector:
    def __init__(self, host: Host) -> None:
        self._root = host.root
        folder = f"{host.root}/sys/devices/system/node"
        names = [name for name in listing(folder) if name.removeprefix("node").isdecimal()]
        self._numa = {name.removeprefix("node"): _cpus(read_text(f"{folder}/{name}/cpulist")) for name in names}

    def read(self, request: ReadRequest, watchdog: Watchdog) -> Sample:
        sample = Sample(SOURCE, time.time())
        sample.whole = True
        groups = glob(f"{self._root}/{_UNIFIED}/*") + glob(f"{self._root}/{_CPUSET}/uid_*/job_*")
        for group in [group for group in groups if JOBS_CGROUP.fullmatch(group)][:MOST_JOBS]:
            job = job_of(self._root, group)
            if job is None and _used(group):
                sample.gap(locations.NODE, "cpu.used_ms", "a cgroup of Slurm's does not tell whose it is")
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
