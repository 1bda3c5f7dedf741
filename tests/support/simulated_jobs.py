"""Runs whole jobs on a simulated fleet, and returns their diagnoses."""

import random

from harbor_slurm.features.jobs.api import JobQuery
from tests.support.faults import json_diagnosis, load, nothing

PAIR = ("n1", "n2")


def train(fleet, job, rates, fault=nothing, at=0, nodes=PAIR, state="COMPLETED", first="", **fields):
    """Runs a minute for each rate, with the fault from minute `at`.

    A rate of None prints nothing, and a `state` of None leaves the job running.
    """
    attempt, noise = fleet.start(job, nodes, **{"name": "train-run"} | fields), random.Random(job)
    load(fleet, nodes)
    fleet.run(2, nodes)
    for minute, rate in enumerate(rates):
        if minute >= at:
            fault(fleet.machines["n2"])
        fleet.work(60, nodes)
        lines = [f"step {6 * minute + i} | {rate * noise.gauss(1, 0.004):.0f} samples/s\n" for i in range(6) if rate]
        fleet.prints(attempt, first * (minute == 0) + "".join(lines))
    if state:
        fleet.end(attempt, state)
        for name in nodes:
            fleet.machines[name].repair()
    return json_diagnosis(fleet, job)


def text(fleet, job, **query):
    """Returns the job's report on one line."""
    return " ".join(fleet.report(JobQuery(ids=[str(job)], **query)).split())


def job_with_xids(fleet, xids, state="FAILED", gpus=range(8), then=10):
    """Runs a job on n1. Each Xid is given as the seconds since the last one, the GPU and the code."""
    attempt = fleet.start(1, ["n1"], gpus)
    for seconds, gpu, code in xids:
        fleet.run(seconds - 0.01, ["n1"])
        fleet.machines["n1"].xid(gpu, code, "pid=5, name=secret, text")
        fleet.run(0.01, ["n1"])
    fleet.run(then, ["n1"])
    fleet.end(attempt, state, int(state == "FAILED"))
    return json_diagnosis(fleet)
