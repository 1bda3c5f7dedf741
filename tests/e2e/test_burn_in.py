"""A burn-in on real Slurm. The load tools are simulated, but for the built-in test, which runs on the CPU."""

import json
import re

import pytest

from tests.e2e.conftest import INSTALLED, only_on
from tests.support.loads import simulated_load, use_torch
from tests.support.waiting import until

pytestmark = pytest.mark.slurm
REASON, COMMENT = '"Kim": fan | 100% [noisy]', "rack 7, slot 2"
CALLER = """import sys, msgspec
from harbor_slurm import config
from harbor_slurm.commands import running
from harbor_slurm.features.loadtests import burn_in
from harbor_slurm.schedulers import backend
verb, node = sys.argv[1:]
control = backend.node_control(config.load())
call = lambda: control.recover(node) if verb == "recover" else burn_in.run(config.load(), node, 1, running.tell)
running.run(lambda: print(msgspec.json.encode(call()).decode()))"""


def call(site, verb, node="node2", **how):
    return site.run("python", "-c", CALLER, verb, node, **how)


def standing(site):
    """Whether node2 is drained and reserved, then its reason and comment."""
    shown = site.run("scontrol", "show", "node", "node2").stdout
    reserved = "harbor-burn-in-node2" in site.run("scontrol", "show", "reservation").stdout
    reason, comment = (re.search(rf"^   {key}=(.*?)( \[\w+@\S+\])?$", shown, re.M) for key in ("Reason", "Comment"))
    return "+DRAIN" in shown, reserved, reason and reason[1], comment and comment[1]


@pytest.fixture
def drained(site):
    site.run("scontrol", "update", "nodename=node2", "state=drain", f'reason="{REASON}"', f"comment={COMMENT}")
    assert standing(site) == (True, False, REASON, COMMENT)
    yield
    if site.is_running("head", "burn-in"):
        site.signal("head", "burn-in", "KILL")
    if standing(site)[1]:
        call(site, "recover")
    site.run("scontrol", "update", "nodename=node2", "comment=")


@pytest.fixture
def load(site, drained):
    with simulated_load(site) as load:
        yield load


def begin(site, load):
    load.plan(hang=True)
    site.daemon("head", "burn-in", "python", "-c", CALLER, "run", "node2")
    until(lambda: load.began_on("node2"), 60)


def test_measures_each_gpu_and_leaves_the_node_as_it_was(site, load):
    load.plan(speeds={"node2/gpu3": 0.5}, faulty={"node2": [6]})
    found = {(other["test"], other["device"]): other for other in json.loads(call(site, "run").stdout)}
    assert [found["gpu-burn", f"gpu{index}"]["value"] for index in range(8)] == [50000] * 3 + [25000] + [50000] * 4
    assert [key for key, result in found.items() if result["problem"]] == [("gpu-burn", "gpu6")]
    assert found["nccl-tests", None]["value"] == 400
    assert standing(site) == (True, False, REASON, COMMENT)
    assert call(site, "recover").stdout == "false\n"


def test_after_kill_9_the_node_stays_out_of_service(site, load):
    waiting = site.submit("-w", "node2")
    begin(site, load)
    rival = call(site, "run", check=False)
    assert rival.returncode == 1 and "a burn-in is running on node2" in rival.stderr

    site.signal("head", "burn-in", "KILL")
    load.plan()
    until(lambda: not site.run("squeue", "-h", "-n", "harbor-burn-in").stdout)
    assert standing(site)[:2] == (False, True)
    assert "Duration=18250-" in site.run("scontrol", "show", "reservation").stdout
    site.submit("-w", "node1").wait()  # the scheduler has had its turn
    assert waiting.slurm_state() == "PENDING"

    assert call(site, "recover").stdout == "true\n"
    assert standing(site) == (True, False, REASON, COMMENT) and waiting.slurm_state() == "PENDING"


@only_on(INSTALLED)
@pytest.mark.parametrize("signal", ["TERM", "KILL"])
def test_a_stopped_burn_in_ends_its_job_and_keeps_a_newer_reason(site, load, signal):
    begin(site, load)
    site.run("scontrol", "update", "nodename=node2", "state=drain", "reason=smoke")
    site.signal("head", "burn-in", signal)
    assert json.loads(call(site, "recover").stdout) == (signal == "KILL")
    assert standing(site) == (True, False, f"{REASON} | since: smoke", COMMENT)
    assert not site.run("squeue", "-h", "-n", "harbor-burn-in").stdout


@only_on(INSTALLED)
def test_refusals_leave_the_node_as_it_was(site, load):
    def refusal(node="node2", **how):
        done = call(site, "run", node, check=False, **how)
        assert standing(site) == (True, False, REASON, COMMENT)
        return done.returncode, done.stderr.splitlines()[-1]

    assert refusal("node1") == (1, "harbor: node1 is in service. Drain it before a burn-in")
    assert refusal("node[1-2]") == (2, "harbor: Slurm has no node 'node[1-2]'")
    if site.separate_users:
        assert "AdminLevel=Administrator" in refusal(user="alice")[1]
    site.config.write_text(site.config.read_text().replace("load: {", "load: {srun_options: [--partition=none], "))
    status, stderr = refusal()
    assert status == 1 and "Slurm did not run the load on node2" in stderr and "partition" in stderr.split(". If")[0]


@only_on(INSTALLED)
def test_the_built_in_test_runs_on_the_cpu_and_says_so(site, drained):
    use_torch(site, gpu_burn="/none/gpu_burn", dcgmi=False, all_reduce_perf=False)
    done = call(site, "run")
    found = json.loads(done.stdout)
    assert [result["test"] for result in found] == ["gemm"] * 2 + ["host-to-device"] * 2 + ["all-reduce"]
    assert all(result["value"] > 0 and not result["problem"] and not result["loads_gpus"] for result in found)
    assert "gpu-burn could not run: /none/gpu_burn: No such file" in done.stderr
