"""What a node knows of itself."""

import os

from harbor_slurm.node.collectors.files import read_text
from harbor_slurm.node.disk import recall
from harbor_slurm.node.state import NodeDir


def boot_id(host_root: str) -> str:
    path = "proc/sys/kernel/random/boot_id"
    return read_text(os.path.join(host_root, path)) or read_text(f"/{path}") or "unknown"


def node_name(node_dir: NodeDir) -> str:
    """Slurm's name for this node, which need not be its host name. The hooks tell it."""
    return os.environ.get("SLURMD_NODENAME") or recall(node_dir.name, str) or os.uname().nodename.split(".")[0]


def confined_to_a_job() -> bool:
    """In a job's cgroup NVML shows only that job's GPUs, so a missing one proves nothing."""
    groups = read_text("/proc/self/cgroup") or ""
    return "/job_" in groups or "slurmstepd.scope/" in groups.replace("slurmstepd.scope/system", "")
