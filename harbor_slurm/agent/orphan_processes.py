"""Processes on a GPU that belong to no running job."""

from harbor_slurm.collectors.files import read_text
from harbor_slurm.collectors.job_cgroups import JOBS_CGROUP, job_of
from harbor_slurm.collectors.sample import Sample

_SERVICES = ("nvidia-cuda-mps", "nv-hostengine", "nvvs", "Xorg")  # as the kernel cuts their names


def count_orphans(sample: Sample, running: dict[str, list[str]], root: str) -> None:
    held = {location for gpus in running.values() for location in gpus}

    def is_orphan(pid: int, location: str) -> bool:
        for line in (read_text(f"{root}/proc/{pid}/cgroup") or "").splitlines():
            if group := JOBS_CGROUP.match(line.split(":", 2)[-1]):
                return job_of(root, f"{root}/sys/fs/cgroup{group[0]}") not in running  # no slurmstepd: it has ended
        # One with no name has exited since NVML listed it.
        return location not in held and read_text(f"{root}/proc/{pid}/comm") not in (None, *_SERVICES)

    for location, pids in sample.processes.items():
        sample.values[location]["gpu.leftover_processes"] = sum(is_orphan(pid, location) for pid in pids)
