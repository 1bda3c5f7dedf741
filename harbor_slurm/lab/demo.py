"""`harbor demo`: a day on a simulated 12-node fleet."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import msgspec

from harbor_slurm.evidence.attempt import Attempt
from harbor_slurm.lab.fleet import SimulatedFleet
from harbor_slurm.transport.requests import Display, JobQuery, NodeQuery

NODES = [f"node-{number:02}" for number in range(11, 23)]
NOTICE = (
    "The hardware and the jobs in this demo are SIMULATED: 12 nodes of 8 GPUs, and no Slurm.\n"
    "The collectors, the store, the diagnosis and the reports are the real ones."
)
HOUR = 3600
TIMEOUT = "[rank{rank}]:[E{clock}] Watchdog caught collective operation timeout: WorkNCCL(Timeout(ms)=600000)\n"
TRACEBACK = """[rank6]: Traceback (most recent call last):
[rank6]:   File "loader.py", line 88, in __getitem__
[rank6]: FileNotFoundError: [Errno 2] No such file or directory: '/data/shard-0412.tar'
"""


def run(display: Display, as_json: bool, echo: Callable[..., None]) -> None:
    echo(NOTICE, err=as_json)
    with tempfile.TemporaryDirectory(prefix="harbor-demo-") as folder:
        fleet = SimulatedFleet(Path(folder), NODES)
        _live_a_day(fleet)
        everything = JobQuery(ids=[str(job) for job in range(4470, 4477)], display=display, json=as_json)
        if as_json:
            echo(fleet.report(everything), nl=False)
            return
        since = fleet.accounting.attempts[0].submit
        before_the_array = fleet.accounting.attempts[-1].submit - 1
        fleet.service.correlator.poll()
        columns = "JobID,JobName,State,Elapsed,Verdict,Hardware,Cause,Node,Device"
        echo(f"\n$ harbor-job -o {columns}")
        echo(fleet.report(JobQuery(since=since, until=before_the_array, columns=columns, display=display)), nl=False)
        for job in everything.ids[1:]:
            echo(f"\n$ harbor-job {job}\n{fleet.report(JobQuery(ids=[job], display=display))}", nl=False)
        grounds = fleet.service.handle("drain-grounds", 0, msgspec.json.encode(NodeQuery("node-14", display)))
        echo(f"\n$ harbor drain node-14\n{grounds['text']}(Here it would list the running jobs, and ask.)\n\n{NOTICE}")


def _live_a_day(fleet: SimulatedFleet) -> None:
    machines = fleet.machines

    def train(job: int, name: str, nodes: list[str], seconds: float, user: str = "ana") -> Attempt:
        attempt = fleet.start(job, nodes, name=name, user=user)
        fleet.run(seconds, nodes)
        return attempt

    fleet.end(train(4470, "train-run", NODES, 3.5 * HOUR))

    machines["node-14"].gpus[3].width = 4
    fleet.end(train(4471, "train-run", NODES, 5 * HOUR + 120))

    attempt = train(4472, "finetune", NODES[4:8], 1500, "bo")
    machines["node-17"].gpus[5].lost = "error"
    machines["node-17"].xid(5, 79, "GPU has fallen off the bus.")
    machines["node-16"].xid(2, 43, "pid=81422, name=python3, Ch 00000008")
    fleet.run(2, attempt.nodes)
    fleet.run(600, attempt.nodes)
    clock = time.strftime("%m%d %H:%M:%S", time.gmtime(fleet.now))
    timeouts = "".join(TIMEOUT.format(rank=rank, clock=clock) for rank in range(32) if rank != 13)
    fleet.end(attempt, "FAILED", 1, output=timeouts)

    attempt = train(4473, "eval", ["node-19"], 900, "bo")
    for errors in (1, 0):  # the counter is wiped before the job has ended
        machines["node-19"].gpus[0].uncorrectable = errors
        fleet.run(2, attempt.nodes)
    fleet.end(attempt, "FAILED", 1)

    fleet.end(train(4474, "new-loader", NODES[:2], 95), "FAILED", 1, output=TRACEBACK)

    attempt = train(4475, "pretrain", NODES[9:], 2 * HOUR)
    fleet.power_off("node-21")
    fleet.run(300, attempt.nodes)
    fleet.end(attempt, "NODE_FAIL", down="node-21")
    fleet.end(train(4475, "pretrain", NODES[:3], HOUR))

    submit = int(fleet.now)
    for batch in range(4):
        tasks = []
        for gpu in range(8):
            task = 8 * batch + gpu
            node = NODES[2 + batch % 2]
            tasks.append(
                fleet.start(4476 + (task + 1) % 32, [node], [gpu], id=f"4476_{task}", name="sweep", submit=submit)
            )
        fleet.run(600, [node])
        for number, attempt in enumerate(tasks, 8 * batch):
            fleet.end(attempt, *(("FAILED", 2) if number in (5, 6, 22) else ()))
    fleet.now = max(fleet.now, time.time() - 60)
    fleet.run(0, ["node-14"])
