"""One suite for both back ends. Set HARBOR_LAB_PYSLURM to a pyslurm wheel for the installed Slurm to run the second."""

import json
import os
import time

import pytest

from tests.e2e.conftest import on_the_second_pair
from tests.support.cluster import ME
from tests.support.waiting import until

pytestmark = [pytest.mark.slurm, on_the_second_pair]
PROGRAM = """
import json, sys, msgspec
from harbor_slurm.schedulers.slurm.interface import connect
backend, method, arguments = sys.argv[1:]
sys.stdout.buffer.write(msgspec.json.encode(getattr(connect(backend), method)(*json.loads(arguments))))
"""


@pytest.fixture(params=["commands", *(["pyslurm"] if "HARBOR_LAB_PYSLURM" in os.environ else [])])
def ask(request, site):
    if request.param == "pyslurm" and not site.has_pyslurm:
        pytest.skip("that pyslurm was built for the installed Slurm")

    def ask(method, *arguments):
        return json.loads(site.run("python", "-c", PROGRAM, request.param, method, json.dumps(arguments)).stdout)

    return ask


def settled(ask, job, states):
    def fetch():
        found = ask("attempts_of", [int(job.id)], 30)
        assert sorted(one["state"] for one in found) == sorted(states)
        assert all(one["name"] != "allocation" for one in found)
        assert all(step["state"] != "RUNNING" for one in found for step in one.get("steps", ()) if "end" in one)
        return found

    return until(fetch, 30, 0.3)


def test_a_job_with_its_steps_and_an_awkward_name(site, ask):
    name, before = "a|b\nc\x1fd", int(time.time())
    job = site.submit("-w", "node[1-2]", "--gres=gpu:3", "-J", name, "-t", "90", script="srun -J one false; exit 3")
    (found,) = settled(ask, job.wait(), ["FAILED"])
    assert (found["id"], found["name"], found["cluster"], found["time_limit"]) == (job.id, name, "lab", "01:30:00")
    assert (found["nodes"], found["gpus"], found["exit_code"]) == (["node1", "node2"], 6, 3)
    assert "suspended" not in found and "named_after_file" not in found
    assert before <= found["submit"] <= found["start"] <= found["end"] <= time.time()
    steps = {step["id"]: (step["name"], step["state"], step["exit_code"], step["nodes"]) for step in found["steps"]}
    assert steps == {"batch": ("batch", "FAILED", 3, ["node1"]), "0": ("one", "FAILED", 1, ["node1", "node2"])}
    assert found in ask("attempts_between", before, int(time.time()) + 1, 30)
    assert ask("attempts_of", [999_999], 30) == []


def test_the_time_that_a_job_was_suspended_and_a_name_that_slurm_gave(site, ask):
    job = site.hold()
    site.run("scontrol", "suspend", job.id)
    until(lambda: settled(ask, job, ["SUSPENDED"])[0].get("suspended", 0) >= 2)
    site.run("scontrol", "resume", job.id)
    job.release()
    (found,) = settled(ask, job.wait(), ["COMPLETED"])
    assert 2 <= found["suspended"] <= found["end"] - found["start"] and found["named_after_file"]


def test_every_attempt_of_a_requeued_job(site, ask):
    job = site.hold()
    time.sleep(1)
    site.run("scontrol", "requeue", job.id)
    until(lambda: job.slurm_state() == "PENDING")
    job.release()
    job.start_again()
    first, second = sorted(settled(ask, job.wait(), ["REQUEUED", "COMPLETED"]), key=lambda one: one["start"])
    assert [one["steps"][0]["state"] for one in (first, second)] == ["CANCELLED", "COMPLETED"]


def test_arrays_and_heterogeneous_jobs(site, ask):
    array, waiting = site.submit("-a", "0-1"), site.submit("-a", "0-99%4", "--hold")
    het = site.submit("-n1", ":", "-n1")
    assert {one["id"] for one in settled(ask, array.wait(), ["COMPLETED"] * 2)} == {f"{array.id}_0", f"{array.id}_1"}
    assert [(one["id"], one.get("start")) for one in settled(ask, waiting, ["PENDING"])] == [
        (f"{waiting.id}_[0-99%4]", None)
    ]
    parts = {one["id"]: one["raw_id"] for one in settled(ask, het.wait(), ["COMPLETED"] * 2)}
    assert parts == {f"{het.id}+0": int(het.id), f"{het.id}+1": int(het.id) + 1}


def test_the_node_that_failed_is_named(site, ask):
    job = site.hold("-w", "node[1-2]", "--no-requeue")
    site.run("scontrol", "update", "nodename=node2", "state=down", "reason=on fire")
    until(lambda: settled(ask, job, ["NODE_FAIL"])[0].get("down") == [{"node": "node2", "reason": "on fire"}])


def test_nodes_their_jobs_and_a_drain(site, ask):
    job = site.hold("-w", "node3", "-J", "x|y\nz")
    assert [(one["id"], one["name"]) for one in ask("running_on", "node3")] == [(job.id, "x|y\nz")]
    ask("drain", "node3", "harbor: It's x4 | " + "long " * 40 + "end")
    nodes = ask("nodes")
    assert nodes["node3"].pop("since") == pytest.approx(time.time(), abs=120)
    reason = "harbor: It's x4 | " + "long " * 40 + "end"
    assert nodes["node3"] == {
        "name": "node3",
        "drained": True,
        "reason": reason,
        "by": ME,
        "down": False,
        "powered_down": False,
    }
    assert nodes["node1"].items() >= {"name": "node1", "drained": False, "reason": "", "by": "", "down": False}.items()
    assert ask("slurm_uid") == os.geteuid()
