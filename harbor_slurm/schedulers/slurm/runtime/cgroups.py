"""Finds the cgroups of Slurm's jobs. Slurm 26.05 names each by the job's SLUID, and earlier releases `job_ID`."""

import re
from glob import glob

from harbor_slurm.collectors.files import read_text, read_whole
from harbor_slurm.schedulers.runtime import JobProcess

_SLUID = r"s[0-9A-HJKMNP-TV-Z]{13}"  # src/common/sluid.c
_JOBS_CGROUP = re.compile(rf".*?(?:/job_(\d+)|slurmstepd\.scope/{_SLUID})(?=/|$)")
_TITLE = re.compile(r"slurmstepd: \[(\d+)\.(\w+)")  # slurmstepd.c, 22.05 to 26.05
_UNIFIED = "sys/fs/cgroup/system.slice/*slurmstepd.scope"
_CPUSET = "sys/fs/cgroup/cpuset/slurm*"  # cgroup v1


def of_jobs(root: str) -> list[str] | None:
    """Returns each job's folder, or None if Slurm has no tree of cgroups here."""
    if not (glob(f"{root}/{_UNIFIED}") or glob(f"{root}/{_CPUSET}")):
        return None
    return list(filter(_JOBS_CGROUP.fullmatch, glob(f"{root}/{_UNIFIED}/*") + glob(f"{root}/{_CPUSET}/uid_*/job_*")))


def of_process(root: str, pid: int) -> str | None:
    """Returns the folder of the job that a process is in."""
    for line in (read_text(f"{root}/proc/{pid}/cgroup") or "").splitlines():
        if group := _JOBS_CGROUP.match(line.split(":", 2)[-1]):
            return f"{root}/sys/fs/cgroup{group[0]}"
    return None


def job_of(root: str, folder: str) -> str | None:
    """Returns the job's id from the folder's name, or else from the title of a slurmstepd that sits in it."""
    if numbered := re.search(r"/job_(\d+)$", folder):
        return numbered[1]
    for path in glob(f"{folder}/step_*/slurm/cgroup.procs"):
        for pid in (read_whole(path) or "").split():
            if step := step_in_title(read_text(f"{root}/proc/{pid}/cmdline") or ""):
                return step.job
    return None


def step_in_title(command_line: str) -> JobProcess | None:
    """Parses a title such as `slurmstepd: [7.batch]`."""
    title = _TITLE.match(command_line)
    return JobProcess(title[1], title[2]) if title else None


def confined_to_a_job() -> bool:
    groups = read_text("/proc/self/cgroup") or ""
    return "/job_" in groups or "slurmstepd.scope/" in groups.replace("slurmstepd.scope/system", "")
