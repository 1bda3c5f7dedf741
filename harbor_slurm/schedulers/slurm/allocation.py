"""The job that this process runs in, as `scontrol show job` describes it, and steps on its nodes."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from harbor_slurm.schedulers.allocation import StepOutput
from harbor_slurm.schedulers.slurm import control, log_copies, programs, self_requeue, srun
from harbor_slurm.util import hostlist, process
from harbor_slurm.util.errors import HarborError, Unreachable

TIMEOUT = 10
_NOT_LAUNCHED = re.compile(r"Task launch for \S+ failed on node (\S+): .*timed out")  # src/api/step_launch.c
_COUNTER = re.compile(r" ?harbor-preflight:([0-9]{1,4})")  # of requeues, kept in the job's comment


@dataclass
class SlurmAllocation:
    """Slurm's `Allocation`."""

    id: str  # the raw one
    record: str  # as scontrol shows it
    gpus: dict[str, list[str]]

    def field(self, key: str) -> str:
        """Returns the value of one of the record's keys, or an empty text."""
        # The job's name, on the first line, is free text.
        text = self.record.partition("\n")[2] + "\n" + self.record.partition(" JobName=")[0]
        value = "".join(re.findall(rf"(?:^|\s){key}=(\S*)", text)[:1])
        return "" if value == "(null)" else value

    @property
    def name(self) -> str:
        # An array's last task has the array's own id, which to scontrol means all its tasks.
        return f"{self.field('ArrayJobId')}_{self.field('ArrayTaskId')}" if self.field("ArrayJobId") else self.id

    @property
    def excluded(self) -> list[str]:
        return hostlist.expand(self.field("ExcNodeList"))

    @property
    def times_requeued(self) -> int:
        return int("".join(_COUNTER.findall(self._comment)[:1]) or 0)

    @property
    def _comment(self) -> str:
        return "".join(re.findall(r"^   Comment=(.*?) ?(?=\n   \w+=|\s*\Z)", self.record, re.M | re.S)[:1])

    def other_components(self) -> Iterator["SlurmAllocation"]:
        ids = self.field("HetJobIdSet")
        return (look_up(job) for job in (hostlist.expand(f"[{ids}]") if ids else ()) if job != self.id)

    def run(
        self, name: str, command: Sequence[str], nodes: Sequence[str], gpus: int, limit: float, mpi: bool = False
    ) -> StepOutput:
        environment = srun.environment(["SLURM_MPI_TYPE", "SLURM_NETWORK"])
        output = process.run(self.srun(name, nodes, gpus, mpi) + srun.task(command), limit, None, environment)
        return StepOutput(output.text, output.status, _NOT_LAUNCHED.findall(output.text))

    def srun(self, name: str, nodes: Sequence[str], gpus: int | None, mpi: bool = False) -> list[str]:
        """Returns the srun that starts one task on each node, however the job spreads its own tasks.

        With None for `gpus`, each task gets all that the job has on its node.
        """
        count, job = len(nodes), [f"--jobid={self.id}"]
        if leader := self.field("HetJobId"):  # srun refuses any id but the first component's
            job = [f"--jobid={leader}", f"--het-group={self.field('HetJobOffset')}"]
        return [
            *(programs.find("srun"), *job, f"--job-name={name}", "--overlap", "--whole", "--mem=0"),
            *(f"--nodelist={hostlist.compress(nodes)}", f"--nodes={count}", f"--ntasks={count}", "--ntasks-per-node=1"),
            *([] if gpus is None else [f"--gres=gpu:{gpus}" if gpus else "--gres=none"]),
            *srun.PLAIN_TASKS,
            *([] if mpi else ["--mpi=none"]),
        ]

    def requeue_obstacle(self, avoid: Collection[str]) -> str | None:
        if self.field("Requeue") != "1" or self.field("BatchFlag") == "0":
            return "it is interactive, or was submitted with --no-requeue"
        if self.field("HetJobId"):
            return "it is a heterogeneous job"
        if requested := set(avoid) & set(hostlist.expand(self.field("ReqNodeList"))):
            return f"it asked for {hostlist.compress(requested)} by name"
        try:
            listing = programs.run(["sinfo", "-h", "-N", "-p", self.field("Partition"), "-o", "%N"], TIMEOUT)
        except HarborError as error:  # PrivateData hides the partition, which is no reason to give up
            return None if "Access/permission denied" in str(error) else str(error)
        if len(set(listing.split()) - {*self.excluded, *avoid}) < len(self.gpus):
            return "its partition has too few other nodes"
        return None

    def requeue(self, avoid: Collection[str]) -> None:
        log_copies.keep_own(self.name)
        comment = f"{_COUNTER.sub('', self._comment)} harbor-preflight:{self.times_requeued + 1}".strip()
        control.scontrol("update", f"job={self.name}", f"comment={comment}", doing="change this job")
        node = next((node for node in self.gpus if node not in avoid), min(avoid))
        self_requeue.requeue(self.name, {*self.excluded, *avoid}, self.srun("harbor-requeue", [node], 0), node)


def own_job_id() -> str | None:
    """Returns the raw id of the job that this process runs in, if it does."""
    job = os.environ.get("SLURM_JOB_ID", "")
    return job if re.fullmatch("[0-9]+", job) else None


def look_up(job: str) -> SlurmAllocation:
    """Asks slurmctld about a running job, by its raw id."""
    try:
        return parse(job, programs.run(["scontrol", "-d", "show", "job", job], TIMEOUT))
    except programs.ProgramFailed:  # under PrivateData=nodes, -d makes Slurm 22.05 crash and 24.11 exit with 1
        allocation = parse(job, programs.run(["scontrol", "show", "job", job], TIMEOUT))
    if "gres/gpu" in allocation.record:
        allocation.gpus |= _ask_nodes_for_gpus(allocation)
    return allocation


def _ask_nodes_for_gpus(job: SlurmAllocation) -> dict[str, list[str]]:
    command = job.srun("harbor-preflight", list(job.gpus), None)
    command += ["/bin/sh", "-c", 'echo "harbor-gpus $SLURMD_NODENAME $SLURM_STEP_GPUS"']
    output = process.run(command, TIMEOUT, None, srun.environment())
    answers = re.findall(r"^harbor-gpus (\S+) ([0-9,]+)$", output.text, re.M)
    return {node: ids.split(",") for node, ids in answers if node in job.gpus}


def parse(job: str, shown: str) -> SlurmAllocation:
    """Reads the output of `scontrol show job`. Only with -d does that name the job's GPUs."""
    record = programs.record_of(job, shown)
    allocation = SlurmAllocation(job, record, {})
    allocation.gpus = {node: [] for node in hostlist.expand(allocation.field("NodeList"))}
    for nodes, gres in re.findall(r"^ +Nodes=(\S+) CPU_IDs=\S* Mem=\S* GRES=(\S*)", record, re.M):
        spans = re.findall(r"(?:^|,)gpu(?::[^(,]*)?\(IDX:([0-9,-]+)\)", gres)
        ids = hostlist.expand(f"[{','.join(spans)}]") if spans else []
        allocation.gpus |= dict.fromkeys(hostlist.expand(nodes), ids)
    if not allocation.gpus:
        raise Unreachable(f"Slurm shows no nodes for job {job}")
    return allocation
