"""The job that `harbor preflight` runs in, and steps on its nodes."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass

from harbor_slurm.features.loadtests import steps, tools
from harbor_slurm.schedulers.slurm import programs
from harbor_slurm.util import hostlist
from harbor_slurm.util.errors import Unreachable

TIMEOUT = 10


@dataclass
class Allocation:
    id: str  # the raw one
    shown: str  # by scontrol
    gpus: dict[str, list[str]]  # by node, in order: Slurm's ids

    def field(self, key: str) -> str:
        # The job's name, on the first line, is free text.
        text = self.shown.partition("\n")[2] + "\n" + self.shown.partition(" JobName=")[0]
        value = "".join(re.findall(rf"(?:^|\s){key}=(\S*)", text)[:1])
        return "" if value == "(null)" else value

    @property
    def name(self) -> str:
        """An array's last task has the array's own id, which to scontrol means all its tasks."""
        return f"{self.field('ArrayJobId')}_{self.field('ArrayTaskId')}" if self.field("ArrayJobId") else self.id

    @property
    def other_components(self) -> list[str]:
        """Of a heterogeneous job: their raw ids."""
        ids = self.field("HetJobIdSet")
        return [one for one in hostlist.expand(f"[{ids}]") if one != self.id] if ids else []

    @property
    def excluded(self) -> list[str]:
        return hostlist.expand(self.field("ExcNodeList"))

    @property
    def comment(self) -> str:
        return "".join(re.findall(r"^   Comment=(.*?) ?(?=\n   \w+=|\s*\Z)", self.shown, re.M | re.S)[:1])

    def srun(self, nodes: Sequence[str], gpus: int, name: str, *options: str) -> list[str]:
        """One task on each node, with these GPUs, however the job spreads its own tasks."""
        count, which = len(nodes), [f"--jobid={self.id}"]
        if leader := self.field("HetJobId"):  # srun refuses any id but the first component's
            which = [f"--jobid={leader}", f"--het-group={self.field('HetJobOffset')}"]
        return [
            *(programs.find("srun"), *which, f"--job-name={name}", "--overlap", "--whole", "--mem=0"),
            *(f"--nodelist={hostlist.compress(nodes)}", f"--nodes={count}", f"--ntasks={count}", "--ntasks-per-node=1"),
            *(f"--gres=gpu:{gpus}" if gpus else "--gres=none", *steps.PLAIN_TASKS, *options),
        ]


def own_id() -> str | None:
    job = os.environ.get("SLURM_JOB_ID", "")
    return job if re.fullmatch("[0-9]+", job) else None


def look_up(job: str) -> Allocation:
    try:
        return parse(job, programs.run(["scontrol", "-d", "show", "job", job], TIMEOUT))
    except programs.ProgramFailed:  # under PrivateData=nodes, -d makes Slurm 22.05 crash and 24.11 exit with 1
        allocation = parse(job, programs.run(["scontrol", "show", "job", job], TIMEOUT))
    if "gres/gpu" in allocation.shown:
        allocation.gpus |= _gpus_as_each_node_tells(allocation)
    return allocation


def _gpus_as_each_node_tells(job: Allocation) -> dict[str, list[str]]:
    """A step that asks for no number of GPUs gets all of the job's."""
    srun = [word for word in job.srun(list(job.gpus), 0, "harbor-preflight", "--mpi=none") if word != "--gres=none"]
    tell = ["/bin/sh", "-c", 'echo "harbor-gpus $SLURMD_NODENAME $SLURM_STEP_GPUS"']
    told = re.findall(
        r"^harbor-gpus (\S+) ([0-9,]+)$", tools.run(srun + tell, TIMEOUT, None, steps.environment()).text, re.M
    )
    return {node: ids.split(",") for node, ids in told if node in job.gpus}


def parse(job: str, shown: str) -> Allocation:
    own = programs.record_of(job, shown)
    allocation = Allocation(job, own, {})
    allocation.gpus = {node: [] for node in hostlist.expand(allocation.field("NodeList"))}
    for nodes, gres in re.findall(r"^ +Nodes=(\S+) CPU_IDs=\S* Mem=\S* GRES=(\S*)", own, re.M):
        spans = re.findall(r"(?:^|,)gpu(?::[^(,]*)?\(IDX:([0-9,-]+)\)", gres)
        ids = hostlist.expand(f"[{','.join(spans)}]") if spans else []
        allocation.gpus |= dict.fromkeys(hostlist.expand(nodes), ids)
    if not allocation.gpus:
        raise Unreachable(f"Slurm shows no nodes for job {job}")
    return allocation
