"""Jobs sent with sbatch get the right report. The hardware is simulated; Slurm is real."""

import json
import time

import pytest

from harbor_slurm.agent.ring import Ring
from tests.support.site import outline
from tests.support.waiting import until

pytestmark = pytest.mark.slurm
CLEAN = "COMPLETED clean cleared"
OWN_ERROR = "FAILED unconfirmed cleared workload-failed"


def change(site, node, index, **values):
    vars(site.machines[node].gpus[index]).update(values)
    site.machines[node].save()


def test_healthy_job(site):
    job = site.submit("-N3", "--gres=gpu:8", "-J", "train", script="srun sleep 1").wait()
    (found,) = job.expect(CLEAN)
    assert found["job"]["nodes"] == site.nodes and found["job"]["gpus"] == 24
    assert found["gaps"] == found["also"] == []
    assert f"Job {job.id} train" in job.text() and "CLEAN" in job.text()


def test_narrow_link_on_a_node_that_ran_no_step(site):
    change(site, "node2", 3, width=4)
    job = site.submit("-w", "node[1-2]", "--gres=gpu:8", script="sleep 1").wait()
    (found,) = job.expect("COMPLETED asserted faulty pcie-width-below-rated node2 gpu3")
    cause = found["cause"]
    assert (cause["pci"], cause["owner"], cause["drain"], found["slowdown"]) == ("0000:4a:00.0", "provider", True, None)
    assert (cause["evidence"][0]["value"], cause["evidence"][0]["expected"]) == (4, 16)
    assert [hop["part"] for hop in found["chain"]][1:] == ["node2", "node2/pci/0000:4a:00"]
    assert "sbatch --exclude=node2" in job.text()


def test_jobs_that_share_a_node_get_their_own_gpus(site):
    change(site, "node1", 3, width=4)
    spared = site.hold("-w", "node1", "--gres=gpu:2")
    hit = site.submit("-w", "node1", "--gres=gpu:2", script="sleep 1", user="bob").wait()
    spared.release()
    hit.expect("COMPLETED asserted faulty pcie-width-below-rated node1 gpu3")
    (found,) = spared.wait().expect(CLEAN)
    assert [(finding["signature"], finding["device"]) for finding in found["also"]] == [
        ("pcie-width-below-rated", "gpu3")
    ]
    assert "the job did not use it" in spared.text()


def test_gpu_lost_mid_job(site):
    job = site.hold("-w", "node[1-2]", "--gres=gpu:8", then="exit 1")
    change(site, "node2", 5, lost="error")
    site.machines["node2"].xid(5, 79, "GPU has fallen off the bus.")
    job.expect("RUNNING asserted faulty gpu-off-the-bus node2 gpu5")
    job.release()
    (found,) = job.wait().expect("FAILED asserted faulty gpu-off-the-bus node2 gpu5")
    assert found["cause"]["uuid"] == site.machines["node2"].gpus[5].uuid


def test_ecc_counter_that_is_back_at_zero_before_the_end(site):
    job = site.hold("-w", "node1", "--gres=gpu:8", then="exit 1")
    ring, began = Ring(str(site.disk("node1") / "state/node/ring.v1")), time.time()

    def was_read_as(errors):
        rows = (entry.values.get("pci/0000:ba:00", {}) for entry in ring.entries(began))
        return errors in (row.get("ecc.uncorrectable") for row in rows)

    until(lambda: was_read_as(0), 40, 0.5)
    change(site, "node1", 6, uncorrectable=2)
    until(lambda: was_read_as(2), 40, 0.5)
    change(site, "node1", 6, uncorrectable=0)
    job.release()
    (found,) = job.wait().expect("FAILED asserted faulty ecc-uncorrectable node1 gpu6")
    assert (found["cause"]["evidence"][0]["before"], found["cause"]["evidence"][0]["value"]) == (0, 2)


def test_exit_1_on_healthy_nodes(site):
    (found,) = site.submit("-N2", "--gres=gpu:8", script="exit 1").wait().expect(OWN_ERROR)
    assert (found["suspects"][0]["owner"], found["suspects"][0]["drain"]) == ("tenant", False)


def test_a_failed_srun_that_the_script_ignores(site):
    job = site.submit("--gres=gpu:1", script="srun false; true").wait()
    job.expect("COMPLETED unconfirmed cleared workload-failed")
    assert f"step {job.id}.0 exited with code 1" in job.text()


def test_node_crash_with_requeue(site):
    job = site.hold("-w", "node[2-3]", "--gres=gpu:8", "--requeue")
    time.sleep(1)
    site.power_cut("node2")
    try:
        until(lambda: site.states()["node2"].startswith("down"), 120, 1)
        # The job's first node is the dead one, so the other reads its output.
        until(lambda: site.store(f"select node from outputs where job_id = '{job.id}'") == [["node3"]])
    finally:
        site.boot("node2")
    job.release()
    job.start_again()
    first, second = job.wait().expect("NODE_FAIL asserted faulty node-died node2", CLEAN)
    assert first["job"]["end"] <= second["job"]["start"]
    assert "attempt 1 of 2" in job.text()


def test_node_that_an_admin_sets_down_is_not_blamed(site):
    job = site.hold("-w", "node[2-3]", "--gres=gpu:1", "--no-requeue")
    site.run("scontrol", "update", "nodename=node3", "state=down", "reason=rack move")
    job.wait()
    cause = until(lambda: (found := job.diagnoses()[0]["cause"]) and "rack move" in found["summary"] and found)
    assert (cause["signature"], cause["node"], cause["drain"]) == ("node-left-slurm", "node3", False)
    assert job.diagnoses()[0]["hardware"] != "faulty"


def test_each_requeued_attempt_has_its_own_evidence(site):
    job = site.hold("-w", "node1", "--gres=gpu:8")
    site.machines["node1"].xid(
        1, 119, "pid=7, name=harbor, Timeout after 6s of waiting for RPC response from GPU1 GSP!"
    )
    site.run("scontrol", "requeue", job.id)
    until(lambda: job.slurm_state() == "PENDING")
    job.release()
    job.start_again()
    job.wait().expect("REQUEUED asserted faulty xid-fatal node1 gpu1", CLEAN)


def test_steps_are_diagnosed_in_their_own_windows_while_the_job_runs(site):
    gates = [site.dir / f"work/step{number}" for number in range(3)]
    step = "srun bash -c 'touch {0}.in; until [ -e {0} ]; do sleep 0.1; done; exit {1}'\n"
    job = site.submit("-w", "node1", "--gres=gpu:8", script="".join(map(step.format, gates, (0, 1, 0))) + "sleep 600")
    for number, gate in enumerate(gates):
        until(gate.with_suffix(".in").exists)
        time.sleep(2.5)
        if number == 1:
            change(site, "node1", 2, uncorrectable=1)
            time.sleep(2.5)
        gate.touch()
    job.expect("FAILED asserted faulty ecc-uncorrectable node1 gpu2", suffix=".1")
    job.expect(CLEAN, suffix=".0")
    job.expect(CLEAN, suffix=".2")
    assert job.slurm_state() == "RUNNING" and job.text(".1").startswith(f"Step {job.id}.1")


def test_array(site):
    change(site, "node3", 0, width=8)
    job = site.submit("-a", "0-3", "-w", "node3", "--gres=gpu:2", script="sleep 3; exit $((SLURM_ARRAY_TASK_ID == 2))")
    job.wait().expect(OWN_ERROR, suffix="_2")
    job.expect("COMPLETED asserted faulty pcie-width-below-rated node3 gpu0", suffix="_0")
    job.expect(CLEAN, suffix="_3")  # the task whose raw id is the array's own
    text = job.text()
    assert text.count("Array") == 1 and "4 tasks: 3 COMPLETED, 1 FAILED" in text and "Tasks 1,3" in text


def test_heterogeneous_job(site):
    change(site, "node2", 1, width=4)
    job = site.submit("-w", "node1", "--gres=gpu:1", ":", "-w", "node2", "--gres=gpu:2", script="sleep 1").wait()
    job.expect(CLEAN, suffix="+0")
    job.expect("COMPLETED asserted faulty pcie-width-below-rated node2 gpu1", suffix="+1")
    assert [diagnosis["job"]["id"] for diagnosis in job.diagnoses()] == [f"{job.id}+0", f"{job.id}+1"]


def test_slurms_own_endings(site):
    cancelled = site.hold("-w", "node1", "--gres=gpu:1")
    site.run("scancel", cancelled.id, user="alice")
    preempted = site.hold("-w", "node2", "--gres=gpu:8", "-c16")
    site.submit("-p", "urgent", "-w", "node2", "-c16").wait()
    timed_out = site.hold("-w", "node3", "--gres=gpu:1", "-t", "5")
    site.run("scontrol", "update", f"job={timed_out.id}", "endtime=now+2")
    cancelled.wait().expect("CANCELLED asserted cleared cancelled")
    preempted.wait().expect("PREEMPTED asserted cleared preempted")
    timed_out.wait(120).expect("TIMEOUT asserted cleared time-limit")


def test_jobs_that_never_started(site):
    job = site.submit("--hold", "--gres=gpu:1")
    job.expect("PENDING clean unobserved")
    site.run("scancel", job.id)
    job.expect("CANCELLED asserted unobserved cancelled")


def test_table_with_sacct_filters(site):
    name = "a|b\x1b[2J\nc"
    odd = site.submit("-w", "node3", "-J", name, script="exit 3").wait()
    other = site.submit("-w", "node1", "-J", "fine").wait()
    odd.expect(OWN_ERROR)
    other.expect(CLEAN)

    def rows(*options):
        return site.run("harbor-job", "-Pn", "-o", "jobid,jobname,exitcode,verdict", *options).stdout.splitlines()

    lately = ("-a", "-S", "now-10minutes")
    row = rf"{odd.id}|a\x7cb\x1b[2J\nc|3:0|unconfirmed"
    until(lambda: row in rows("-a", "-s", "F", "-N", "node[3-9]", "-r", "gpu", "-S", "now-10minutes", "-E", "now"))
    assert not [line for line in rows(*lately, "-s", "CD") + rows(*lately, "-N", "node1") if line == row]
    assert rows("-j", f"{odd.id},{other.id}") == [row, f"{other.id}|fine|0:0|clean"]
    assert rows("-a", "-A", "nobody") == []
    assert odd.diagnoses()[0]["job"]["name"] == name and "\x1b" not in odd.text()
    unknown = site.run("harbor-job", "99999", check=False)
    assert (unknown.returncode, unknown.stderr) == (2, "harbor: Slurm's accounting knows no job 99999\n")


def test_hooks_alone_are_a_working_install(site):
    site.signal("node3", "recorder", "TERM")
    job = site.hold("-w", "node3", "--gres=gpu:8", then="exit 1")
    time.sleep(1)
    change(site, "node3", 4, lost="uncounted")
    job.release()
    (found,) = job.wait().expect("FAILED asserted faulty gpu-off-the-bus node3 gpu4")
    assert "history" in [gap["name"] for gap in found["gaps"]]
    site.machines["node3"].repair()
    site.submit("-w", "node3", "--gres=gpu:8").wait().expect(CLEAN)


def test_one_machine_with_no_server(site):
    site.signal("node1", "recorder", "TERM")
    site.config.write_text(site.config.read_text().replace("server: http", "# server: http"))
    site.start_recorder("node1")
    try:
        change(site, "node1", 7, width=2)
        job = site.submit("-w", "node1", "--gres=gpu:8", script="sleep 1").wait()

        def report(user):
            return site.run("harbor-job", job.id, on="node1", user=user, check=False)

        until(lambda: "gpu7 negotiated x2" in report(None).stdout)
        until(lambda: "gpu7 negotiated x2" in (own := report("alice").stdout) and own == report(None).stdout)
        if site.separate_users:
            assert (report("bob").returncode, report("bob").stdout) == (1, "")
            assert not site.run("ls", "/mnt/state/store", on="node1", user="bob", check=False).stdout
    finally:
        site.signal("node1", "recorder", "TERM")


def test_check_on_a_node(site):
    site.reboot("node1")
    assert (
        outline(json.loads(site.run("harbor", "check", "--json", on="node1", user="alice").stdout)) == "clean cleared"
    )
