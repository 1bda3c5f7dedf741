import json
import re

import pytest

from tests.lab.waiting import until

pytestmark = pytest.mark.slurm


def reason(site, node):
    return site.run("sinfo", "-h", "-n", node, "-p", "gpu", "-o", "%E").stdout.strip()


@pytest.fixture
def faulty(site):
    """A job that is running on node1, where gpu4's row remap has failed."""
    site.machines["node1"].gpus[4].remapped = (0, 9, 0, 1)
    site.machines["node1"].save()
    job = site.hold("-w", "node1", "--gres=gpu:8", "-J", "long-run")
    until(lambda: job.diagnoses()[0]["hardware"] == "faulty")
    return job


def test_shows_the_evidence_and_the_jobs_and_asks(site, faulty):
    for answer in ("n\n", ""):
        declined = site.run("harbor", "drain", "node1", input=answer, check=False)
        assert declined.returncode == 1 and site.states()["node1"] != "drng"
    assert "gpu4 could not retire a bad memory row" in declined.stdout and f"{faulty.id}  long-run" in declined.stdout

    site.run("harbor", "drain", "node1", input="y\n")
    assert site.states()["node1"] == "drng" and faulty.slurm_state() == "RUNNING"
    assert re.match(r"harbor: gpu\d .+ \[[a-z-]+\]", reason(site, "node1"))
    assert site.store("select node, outcome from drains order by id desc limit 1") == [["node1", "drained"]]


def test_keeps_a_persons_reason(site, faulty):
    site.run("scontrol", "update", "nodename=node1", "state=drain", "reason=Kim: fan | noise")
    for _ in range(2):
        done = json.loads(site.run("harbor", "drain", "node1", "--yes", "--json").stdout)
        assert reason(site, "node1") == done["reason"] and done["running"] == [faulty.id]
        assert done["reason"].endswith(" | was: Kim: fan | noise") and done["reason"].count("harbor:") == 1


def test_needs_harbors_leave_and_slurms(site, faulty):
    if not site.separate_users:
        pytest.skip("separate users need root")
    user = site.run("harbor", "drain", "node1", "--yes", user="alice", check=False)
    assert (user.returncode, user.stdout) == (1, "") and "only root, SlurmUser and the `admins`" in user.stderr
    admin = site.run("harbor", "drain", "node1", "--yes", user="olga", check=False)
    assert admin.returncode == 1 and "AdminLevel=Administrator" in admin.stderr
    assert site.states()["node1"] != "drng"


def test_cap_and_names(site):
    for name in ("node9", "ALL", "node[1-4]"):
        assert site.run("harbor", "drain", name, "--yes", "--reason", "x", check=False).returncode == 2
    assert "the cap is 2" in site.run("harbor", "drain", "node[1-3]", "--dry-run", "--reason", "x", check=False).stderr
    assert set(site.states().values()) == {"idle"}
    site.run("harbor", "drain", "node[1-2]", "--yes", "--reason", "firmware")
    third = site.run("harbor", "drain", "node3", "--yes", "--reason", "firmware", check=False)
    assert third.returncode == 1 and "the cap is 2" in third.stderr and site.states()["node3"] == "idle"
    site.run("harbor", "drain", "node3", "--yes", "--reason", "firmware", "--force")
    assert site.states()["node3"] == "drain"
