"""Slurm's `JobRuntime`. Each part is in a module of its own beside this one."""

import os
from collections.abc import Iterator, Mapping

from harbor_slurm.schedulers.runtime import (
    EventSource,
    FindLogs,
    GpuAssignments,
    JobEvent,
    JobProcess,
    JobRuntime,
    LogPaths,
)
from harbor_slurm.schedulers.slurm.runtime import cgroups, gres, hook_socket, output_names


class SlurmRuntime(JobRuntime):
    """Hears of jobs from Slurm's Prolog and Epilog."""

    name = "Slurm"
    supervisor = b"slurmstepd"
    forwarders = (b"srun", b"slurmstepd")
    failed_step_text = b"srun: error: "

    def node_name(self) -> str:
        return os.environ.get("SLURMD_NODENAME", "")

    def started_for_a_job(self) -> bool:
        return "SLURM_JOB_ID" in os.environ

    def confined_to_a_job(self) -> bool:
        return cgroups.confined_to_a_job()

    def events(self, endpoint_file: str) -> EventSource:
        return hook_socket.HookSocket(endpoint_file)

    def parse_event(self, words: list[str]) -> JobEvent | None:
        return hook_socket.parse(words)

    def gpu_assignments(self, seconds: float | None) -> GpuAssignments:
        return gres.GresAssignments(seconds)

    def cgroups(self, root: str) -> list[str] | None:
        return cgroups.of_jobs(root)

    def cgroup_of_process(self, root: str, pid: int) -> str | None:
        return cgroups.of_process(root, pid)

    def job_of_cgroup(self, root: str, folder: str) -> str | None:
        return cgroups.job_of(root, folder)

    def supervised_by(self, command_line: bytes) -> JobProcess | None:
        return cgroups.step_in_title(command_line.decode(errors="replace"))

    def client_environment(self, event: JobEvent) -> dict[str, str]:
        return {"SLURM_CONF": event.config} if os.path.isfile(event.config) else {}

    def locate_logs(self, job: str) -> LogPaths:
        return output_names.locate(job)

    def log_finder(self) -> FindLogs:
        from harbor_slurm.schedulers.slurm.runtime.job_script import find_logs

        return find_logs

    def logs_that_may_exist(self, event: JobEvent) -> list[str]:
        return output_names.that_may_exist(event)

    def files_fitting(self, pattern: str, values: Mapping[str, str]) -> Iterator[str]:
        return output_names.fitting(pattern, values)
