"""Which job a cgroup belongs to. Slurm 26.05 names it by the job's SLUID, where earlier releases have `job_ID`."""

import re
from glob import glob

from harbor_slurm.collectors.files import read_text, read_whole

SLUID = r"s[0-9A-HJKMNP-TV-Z]{13}"  # src/common/sluid.c
JOBS_CGROUP = re.compile(rf".*?(?:/job_(\d+)|slurmstepd\.scope/{SLUID})(?=/|$)")


def job_of(root: str, group: str) -> str | None:
    """`group` is a job's own folder. Each step's slurmstepd sits in it, with `[JOB.STEP]` as its title."""
    if numbered := re.search(r"/job_(\d+)$", group):
        return numbered[1]
    for path in glob(f"{group}/step_*/slurm/cgroup.procs"):
        for pid in (read_whole(path) or "").split():
            if title := re.match(r"slurmstepd: \[(\d+)\.", read_text(f"{root}/proc/{pid}/cmdline") or ""):
                return title[1]
    return None
