"""Slow and hung jobs on real Slurm. The hardware is simulated, and the jobs only print."""

import json
import time

import pytest

from tests.e2e.conftest import NEWER, only_on
from tests.support.site import outline
from tests.support.waiting import until

pytestmark = [pytest.mark.slurm, only_on(NEWER)]
TRAIN = ("-N2", "-w", "node[1-2]", "--gres=gpu:8")


def printing(rate, lines=12):
    return f'for step in $(seq {lines}); do echo "step $step | {rate:,} samples/s"; sleep 0.1; done'


def load(site, nodes, **values):
    for node in nodes:
        for gpu in site.machines[node].gpus:
            vars(gpu).update({"utilization": 97} | values)
        site.machines[node].save()


def test_a_run_at_1270_after_three_at_1840(site):
    def run(rate):
        """It is over before its output, and its name in slurmdbd, reach the server. The next must find both."""
        job = site.submit("-J", "train-run", *TRAIN, script=printing(rate)).wait()
        until(
            lambda: any(
                diagnosis["speed"] and diagnosis["job"]["name"] == "train-run" for diagnosis in job.diagnoses()
            ),
            60,
            0.5,
        )
        return job

    load(site, site.nodes)
    fast = [run(1840) for _ in range(3)]
    unexplained = run(1270)
    site.machines["node2"].gpus[3].width = 4
    site.machines["node2"].save()
    narrow = run(1270)
    until(lambda: narrow.diagnoses()[0]["slowdown"], 30, 0.5)
    (found,) = narrow.expect("COMPLETED asserted faulty pcie-width-below-rated node2 gpu3")
    assert [found["slowdown"][key] for key in ("unit", "baseline", "now")] == ["samples/s", 1840, 1270]
    assert "1,840 -> 1,270 samples/s (-31%), against its 3 earlier runs" in narrow.text()
    unexplained.expect("COMPLETED unconfirmed cleared slowdown")
    named = site.run("harbor-job", fast[2].id, "--baseline", unexplained.id, "--json", user="alice").stdout
    assert json.loads(named)[0]["speed"]["baseline"] == 1270


def test_slow_reads_on_two_idle_nodes_lead_to_the_file_server(site):
    load(site, site.nodes)
    job = site.hold("-N3", "--gres=gpu:8")
    for latency, utilization in ((2, 97), (2, 97), (8, 10), (8, 10), (8, 10)):
        load(site, site.nodes[:2], utilization=utilization)
        for node in site.nodes[:2]:
            site.machines[node].mounts[0].latency = latency
        site.snapshot()
    job.release()
    (found,) = job.wait().expect("COMPLETED asserted faulty file-server-slow tank01")
    assert "take 8 ms on 2 nodes (node1, node2), where 2 ms is usual" in found["cause"]["summary"]
    assert not any(finding["drain"] for finding in (found["cause"], *found["also"]))


def test_a_fault_in_mid_run_and_a_hang_are_reported_while_their_jobs_run(site):
    """Side by side, as each takes minutes at the recorder's real pace."""
    rate, stop, done = (site.dir / "work" / name for name in ("rate", "stop", "steps-done"))
    rate.write_text("1840")
    load(site, site.nodes)
    slowed = site.submit(
        "-J", "a", "-w", "node3", "--gres=gpu:8", script=f'while sleep 1; do echo "$(cat {rate}) samples/s"; done'
    )
    # Lines with a time date the hang exactly, so it is seen one look sooner.
    steps = f'until [ -e {stop} ]; do echo "$(date "+%F %T") 96 samples/s"; echo >>{done}; sleep 1; done; sleep 999'
    hung = site.submit("-J", "b", *TRAIN, script=steps)
    until(lambda: done.exists() and len(done.read_text()) >= 7, 60)
    stop.touch()
    load(site, ["node1"], utilization=100, power=130)
    load(site, ["node2"], utilization=0)
    time.sleep(15)  # the other job's own baseline
    assert outline(slowed.diagnoses()[0]) == "RUNNING clean cleared"
    vars(site.machines["node3"].gpus[5]).update(
        temperature=86, memory_temperature=84, clock_reasons=0x20, sm_clock=1100
    )
    site.machines["node3"].save()
    rate.write_text("1270")

    def reported():
        slow, stalled = slowed.diagnoses()[0], hung.diagnoses()[0]
        assert outline(slow) == "RUNNING asserted faulty gpu-throttled-by-heat node3 gpu5" and slow["cause"]["slowed"]
        assert outline(stalled) == "RUNNING unconfirmed cleared job-hung node2"
        return True

    until(reported, 180, 3)
    assert "-31%" in site.run("harbor-job", "-o", "JobID,State,Slowdown", user="alice").stdout
