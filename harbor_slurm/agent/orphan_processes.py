"""Processes on a GPU that belong to no running job."""

from harbor_slurm.collectors.files import read_text
from harbor_slurm.collectors.job_cgroups import JOBS_CGROUP, job_of
from harbor_slurm.collectors.sample import Sample

_SERVICES = ("nvidia-cuda-mps", "nv-hostengine", "nvvs", "Xorg")  # as the kernel cuts their names


def count_leftovers(sample: Sample, running: dict[str, list[str]], root: str) -> None:
    held = {place for gpus in running.values() for place in gpus}

    def is_left_over(pid: int, place: str) -> bool:
        for line in (read_text(f"{root}/proc/{pid}/cgroup") or "").splitlines():
            if group := JOBS_CGROUP.match(line.split(":", 2)[-1]):
                return job_of(root, f"{root}/sys/fs/cgroup{group[0]}") not in running  # no slurmstepd: it has ended
        # One with no name has exited since NVML listed it.
        return place not in held and read_text(f"{root}/proc/{pid}/comm") not in (None, *_SERVICES)

    for place, pids in sample.processes.items():
        sample.values[place]["gpu.leftover_processes"] = sum(is_left_over(pid, place) for pid in pids)
