"""No job, node or question can stop the server's work on the others."""

import copy
import random

from harbor_slurm.cases import node_case
from harbor_slurm.config import Settings
from harbor_slurm.diagnosis import service
from harbor_slurm.features.jobs.api import JobQuery
from harbor_slurm.simulator.fleet import SimulatedFleet
from tests.support.commands import harbor
from tests.support.operator_client import OperatorClient


def test_a_rate_that_falls_to_almost_nothing_is_diagnosed(tmp_path, caplog):
    fleet, noise = SimulatedFleet(tmp_path, ["n1"]), random.Random(1)
    job = fleet.start(7, ["n1"], name="train")
    for rate in ["1000000000000"] * 10 + ["0.000001"] * 10:
        for gpu in fleet.machines["n1"].gpus:
            gpu.utilization, gpu.power = 97, noise.randint(590, 620)
        fleet.run(60)
        fleet.prints(job, f"{rate} samples/s\n" * 6)
    fleet.end(job)
    assert "-100%" in fleet.report(JobQuery(ids=["7"])) and not caplog.text


def test_a_job_or_a_node_that_trips_harbor_up_stands_in_no_others_way(tmp_path, monkeypatch, caplog):
    def failing(module, name, unlucky):
        real = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *given: 1 / 0 if unlucky(*given) else real(*given))

    operator = OperatorClient(fleet := SimulatedFleet(tmp_path, ["n1", "n2"], ago=3600))
    failing(service, "job_case", lambda store, rules, attempt, *_: attempt.id == "1")
    failing(node_case, "as_of_now", lambda node, *_: node == "n1")
    operator.job(1, ["n1"], "FAILED")
    operator.job(2, ["n2"], during=lambda: setattr(fleet.machines["n2"].gpus[3], "width", 4))
    assert operator.outlines() == ["open pcie-width-below-rated n2 gpu3"]
    assert "Harbor failed on its evidence" in " ".join(fleet.report(JobQuery(ids=["1"])).split())
    assert "job 1 could not be diagnosed" in caplog.text and "n1 could not be evaluated" in caplog.text


def test_a_list_from_long_ago_is_fetched_once_and_within_job_days(tmp_path):
    fleet, days = SimulatedFleet(tmp_path, [], Settings(job_days=10), ago=0), []
    fleet.context.correlator.poll()
    fleet.scheduler.attempts_between = lambda since, until, *_, **__: days.append((until - since) / 86_400) or []
    for _ in range(3):
        fleet.report(JobQuery(since=1), uid=61001)
    assert max(days) == 1 and 9 <= sum(days) <= 10


def test_a_bundle_from_a_clock_far_ahead_wipes_no_trends(tmp_path):
    fleet = SimulatedFleet(tmp_path, ["n1"])
    for _ in range(3):
        fleet.machines["n1"].gpus[0].correctable += 60
        fleet.run(600)
    wrong = copy.deepcopy(fleet.store.evidence.bundles("n1", 0, fleet.now)[-1])
    wrong.boot, wrong.made = "another", fleet.now + 400 * 86_400
    for table in wrong.tables:
        table.rows = [(wrong.made, table.rows[-1][1])]
    fleet.deliver(wrong)
    fleet.run(60)
    assert "ecc-correctable-rising" in harbor(fleet, "nodes n1 --json").out
