"""Counts the processes on each GPU that belong to no running job."""

from harbor_slurm.collectors.files import read_text
from harbor_slurm.collectors.sample import Sample
from harbor_slurm.gpus.backend import BACKENDS
from harbor_slurm.schedulers.runtime_backend import job_runtime

_DAEMONS = ("Xorg", *(name for backend in BACKENDS for name in backend.daemons))


def count_orphans(sample: Sample, running: dict[str, list[str]], root: str) -> None:
    """Adds the count to the sample. `running` has the GPUs of each running job."""
    held, runtime = {location for gpus in running.values() for location in gpus}, job_runtime()

    def is_orphan(pid: int, location: str) -> bool:
        if cgroup := runtime.cgroup_of_process(root, pid):
            return runtime.job_of_cgroup(root, cgroup) not in running
        # A process with no name has exited since the driver listed it.
        return location not in held and read_text(f"{root}/proc/{pid}/comm") not in (None, *_DAEMONS)

    for location, pids in sample.processes.items():
        sample.values[location]["gpu.leftover_processes"] = sum(is_orphan(pid, location) for pid in pids)
