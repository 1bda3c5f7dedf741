"""`harbor demo`: a day on a simulated 12-node fleet."""

import random
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from harbor_slurm.features.drain import render as drain_reports
from harbor_slurm.features.drain.api import DrainQuery
from harbor_slurm.features.incidents import render as incident_reports
from harbor_slurm.features.incidents.api import IncidentQuery
from harbor_slurm.features.jobs.api import JobQuery
from harbor_slurm.features.nodes import render as node_reports
from harbor_slurm.features.nodes.api import HealthQuery
from harbor_slurm.model.attempt import Attempt
from harbor_slurm.render.display import Display
from harbor_slurm.simulator.fleet import SimulatedFleet

NODES = [f"node-{number:02}" for number in range(11, 23)]
NOTICE = (
    "The hardware and the jobs in this demo are SIMULATED: 12 nodes of 8 GPUs and 8 adapters, and no Slurm.\n"
    "The collectors, the store, the diagnosis and the reports are the real ones."
)
HOUR = 3600
SLOW_AND_HUNG = range(4510, 4514)
TIMEOUT = "[rank{rank}]:[E{clock}] Watchdog caught collective operation timeout: WorkNCCL(Timeout(ms)=600000)\n"
TRACEBACK = """[rank6]: Traceback (most recent call last):
[rank6]:   File "loader.py", line 88, in __getitem__
[rank6]: FileNotFoundError: [Errno 2] No such file or directory: '/data/shard-0412.tar'
"""


def run(display: Display, as_json: bool, echo: Callable[..., None]) -> None:
    """Simulates the day, and prints what the commands report about it."""
    echo(NOTICE, err=as_json)
    with _after_a_day() as fleet:
        fleet.context.correlator.poll()
        everything = JobQuery(ids=[str(job) for job in (*range(4470, 4477), *SLOW_AND_HUNG)])
        if as_json:
            echo(fleet.report(everything, json=True), nl=False)
            return
        since = fleet.scheduler.attempts[2].end
        before_the_array = fleet.scheduler.attempts[-1].submit - 1
        columns = "JobID,JobName,State,Verdict,Hardware,Slowdown,Cause,Node,Device"
        echo(f"\n$ harbor-job -o {columns}")
        echo(fleet.report(JobQuery(since=since, until=before_the_array), columns=columns, display=display), nl=False)
        for job in everything.ids[1:]:
            echo(f"\n$ harbor-job {job}\n{fleet.report(JobQuery(ids=[job]), display=display)}", nl=False)
        health = node_reports.fleet(fleet.ask(HealthQuery(fold_healthy=True)), display)
        echo(f"\n$ harbor nodes\n{health}", nl=False)
        incidents = incident_reports.report(IncidentQuery(), fleet.ask(IncidentQuery()), display)
        echo(f"\n$ harbor incidents\n{incidents}", nl=False)
        evidence = drain_reports.drain_evidence(fleet.ask(DrainQuery("node-14")), display)
        echo(f"\n$ harbor drain node-14\n{evidence}(Here it would list the running jobs, and ask.)\n\n{NOTICE}")


def serve(as_json: bool, echo: Callable[..., None]) -> None:
    """Simulates the day, and serves its panel until interrupted."""
    from harbor_slurm.simulator import demo_panel

    echo(NOTICE, err=as_json)
    with _after_a_day() as fleet:
        demo_panel.serve(fleet, as_json, echo)


@contextmanager
def _after_a_day() -> Iterator[SimulatedFleet]:
    with tempfile.TemporaryDirectory(prefix="harbor-demo-") as folder:
        fleet = SimulatedFleet(Path(folder), NODES, fitted_out=True)
        _simulate_a_day(fleet)
        yield fleet


def _simulate_a_day(fleet: SimulatedFleet) -> None:
    """Runs three healthy jobs as a baseline, and then one job for each kind of trouble."""
    machines, noise = fleet.machines, random.Random(1)

    def load(nodes: list[str], **values: int) -> None:
        for gpu in (gpu for node in nodes for gpu in machines[node].gpus):
            vars(gpu).update({"utilization": 97, "temperature": 61} | values)

    def work(attempt: Attempt, seconds: float, samples: int, rate: float | None = None) -> None:
        for _ in range(samples):
            fleet.work(seconds / samples, attempt.nodes, every=seconds / samples)
            if rate:
                fleet.prints(attempt, "".join(f"{rate * noise.gauss(1, 0.003):.0f} samples/s\n" for _ in range(12)))

    def train(
        job: int,
        name: str,
        nodes: list[str],
        seconds: float,
        user: str = "ana",
        rate: float | None = None,
        samples: int = 1,
    ) -> Attempt:
        attempt = fleet.start(job, nodes, name=name, user=user)
        load(nodes)
        work(attempt, seconds, samples, rate)
        return attempt

    for job in (4468, 4469, 4470):
        fleet.end(train(job, "train-run", NODES, 1.2 * HOUR, rate=1840))

    machines["node-14"].gpus[3].width = 4
    fleet.end(train(4471, "train-run", NODES, 1.75 * HOUR, rate=1270, samples=2))

    attempt = train(4472, "finetune", NODES[4:8], 1500, "bo")
    machines["node-17"].gpus[5].lost = "error"
    machines["node-17"].xid(5, 79, "GPU has fallen off the bus.")
    machines["node-16"].xid(2, 43, "pid=81422, name=python3, Ch 00000008")
    fleet.run(2, attempt.nodes)
    fleet.run(600, attempt.nodes)
    fleet.end(attempt, "FAILED", 1, output=_timeouts(fleet.now, 32))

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

    quartet = NODES[:3] + NODES[4:5]
    attempt = train(4510, "vision", quartet, 1200, "bo", rate=5200, samples=4)
    for node in quartet[:2]:
        machines[node].mounts[0].latency *= 4
    load(quartet[:2], utilization=35)
    work(attempt, 900, 3, rate=3100)
    fleet.end(attempt)
    for node in quartet[:2]:
        machines[node].repair()

    attempt = train(4511, "new-augment", NODES[:2], 1200, rate=1840, samples=4)
    work(attempt, 900, 3, rate=1270)
    fleet.end(attempt)

    attempt = train(4512, "pretrain", NODES[7:9], 600, rate=410, samples=2)
    hot = machines["node-18"].gpus[6]
    for temperature in (68, 75, 82, 88, 93):
        hot.temperature, hot.clock_reasons = temperature, 0x40 * (temperature > 90)
        fleet.work(60, attempt.nodes)
    fleet.run(600, attempt.nodes)
    hot.temperature, hot.clock_reasons = 40, 0  # by the time that anyone looks, it reads healthy
    fleet.end(attempt, "FAILED", 1, output=_timeouts(fleet.now, 16))

    attempt = train(4513, "rl-loop", NODES[:3], 600, "bo", rate=96, samples=3)
    load(NODES[:3], utilization=100, power=130)
    load(NODES[1:2], utilization=0, power=72)
    fleet.run(20, attempt.nodes)
    fleet.run(880, attempt.nodes)
    fleet.prints(attempt)
    fleet.end(attempt, "CANCELLED")
    for node in attempt.nodes:
        machines[node].repair()

    submit = int(fleet.now)
    for batch in range(2):
        tasks = []
        for gpu in range(8):
            task = 8 * batch + gpu
            node = NODES[2 + batch]
            tasks.append(
                fleet.start(4476 + (task + 1) % 16, [node], [gpu], id=f"4476_{task}", name="sweep", submit=submit)
            )
        load([node])
        fleet.run(600, [node])
        for number, attempt in enumerate(tasks, 8 * batch):
            fleet.end(attempt, *(("FAILED", 2) if number in (5, 6, 14) else ()))
    fleet.now = max(fleet.now, time.time() - 60)
    fleet.run(0)


def _timeouts(now: float, ranks: int) -> str:
    clock = time.strftime("%m%d %H:%M:%S", time.gmtime(now))
    return "".join(TIMEOUT.format(rank=rank, clock=clock) for rank in range(ranks) if rank != 14)
