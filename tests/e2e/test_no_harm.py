"""Whatever is wrong with Harbor, jobs start and end as usual and no node drains."""

import time

import pytest

from tests.support.waiting import until

pytestmark = pytest.mark.slurm
CLEAN = "COMPLETED clean cleared"


def runs_as_usual(site, node):
    job = site.submit("-w", node, "--gres=gpu:8", script="srun true").wait()
    assert job.slurm_state() == "COMPLETED"
    until(lambda: site.states()[node] == "idle")
    log = (site.dir / "work/site.log").read_text().splitlines()
    assert [line for line in log if line.endswith(f" {job.id}")] == [
        f"site-prolog {node} {job.id}",
        f"site-epilog {node} {job.id}",
    ]
    return job


def test_recorder_dead(site):
    site.signal("node1", "recorder", "KILL")
    runs_as_usual(site, "node1").expect(CLEAN)


def test_recorder_stopped(site):
    site.signal("node1", "recorder", "STOP")
    try:
        job = runs_as_usual(site, "node1")
        job.expect(CLEAN)
    finally:
        site.signal("node1", "recorder", "CONT")
    runs_as_usual(site, "node1").expect(CLEAN)
    job.expect(CLEAN)  # the calls that the recorder found on waking count once


@pytest.mark.parametrize("recorder", ["running", "dead"])
def test_nvml_hung(site, recorder):
    if recorder == "dead":
        site.signal("node2", "recorder", "KILL")
    site.machines["node2"].hang = "*"
    site.machines["node2"].save()
    job = runs_as_usual(site, "node2")
    site.machines["node2"].repair()
    assert until(lambda: job.diagnoses()[0]["gaps"]) and job.diagnoses()[0]["hardware"] != "cleared"


@pytest.mark.parametrize("recorder", ["running", "dead"])
def test_disk_full_on_a_diskless_node(site, recorder):
    site.reboot("node3", hide=["/mnt/state"], recorder=recorder == "running")
    try:
        if site.separate_users:
            site.run("mount", "-n", "-o", "remount,size=1m", "/mnt/state", on="node3")
            assert "No space" in site.run("cp", "/dev/zero", "/mnt/state/filler", on="node3", check=False).stderr
        runs_as_usual(site, "node3").expect(CLEAN)  # the evidence goes straight from memory
    finally:
        site.reboot("node3")


def test_configuration_broken(site):
    site.signal("node1", "recorder", "KILL")
    site.config.write_text("server: [unclosed\n\0hook_deadline: $(reboot)\n")
    runs_as_usual(site, "node1")


def test_node_with_the_hooks_but_no_harbor_and_no_python(site):
    site.reboot("node3", hide=[site.venv], recorder=False)
    try:
        assert not site.succeeds("test", "-e", f"{site.venv}/bin/python", on="node3")
        runs_as_usual(site, "node3").expect("COMPLETED clean unobserved")
    finally:
        site.reboot("node3")


def test_configless_node(site):
    site.reboot("node3", hide=["/etc/slurm"], slurmd=["--conf-server", "head"])
    site.machines["node3"].gpus[2].width = 4
    site.machines["node3"].save()
    try:
        runs_as_usual(site, "node3").expect("COMPLETED asserted faulty pcie-width-below-rated node3 gpu2")
    finally:
        site.reboot("node3")


def test_the_sites_failing_epilog_still_drains_and_its_nhc_still_runs(site):
    assert "nhc node1 " in (site.dir / "work/site.log").read_text()
    flag = site.dir / "work/fail-site-epilog"
    flag.touch()
    try:
        job = site.submit("-w", "node1", "--gres=gpu:1").wait()
        until(lambda: site.states()["node1"] == "drain")
    finally:
        flag.unlink()
    job.expect(CLEAN)


def test_evidence_from_while_the_server_was_down_arrives_once(site):
    site.signal("head", "server", "KILL")
    job = site.hold("-w", "node2", "--gres=gpu:8", then="exit 1")
    site.machines["node2"].xid(0, 48, "An uncorrectable double bit error (DBE) has been detected on GPU")
    job.release()
    job.wait()
    assert site.run("harbor-job", job.id, check=False).returncode == 3
    spool = site.disk("node2") / "state/node/spool"
    until(lambda: list(spool.glob("*.job")))
    time.sleep(1)
    copies = {path.name: path.read_bytes() for path in spool.glob("[0-9]*")}

    site.start_server()
    job.expect("FAILED asserted faulty ecc-uncorrectable node2 gpu0")
    until(lambda: not list(spool.glob("[0-9]*")))
    for name, data in copies.items():  # as if every acknowledgement had been lost
        (spool / name).write_bytes(data)
    until(lambda: not list(spool.glob("[0-9]*")))
    assert site.store("select count(*) - count(distinct data) from bundles") == [[0]]
    assert site.store(f"select count(*) from hook_events where job_id = '{job.id}'") == [[2]]
    assert job.diagnoses()[0]["cause"]["evidence"][0]["count"] == 1


def test_reports_still_come_while_slurmdbd_is_hung(site):
    job = site.hold("-w", "node1", "--gres=gpu:1")
    job.expect("RUNNING clean cleared")
    site.signal("head", "slurmdbd", "STOP")
    try:
        done = site.run("harbor-job", job.id)
        assert "RUNNING" in done.stdout and "as last seen" in done.stderr
    finally:
        site.signal("head", "slurmdbd", "CONT")
