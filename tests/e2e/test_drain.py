import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.e2e.conftest import on_the_second_pair
from tests.support.waiting import until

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
    assert site.store("select node, outcome from intents order by id desc limit 1") == [["node1", "drained"]]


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


@on_the_second_pair
def test_a_requeued_jobs_logs_survive(site):
    def submit(name, *options, steps=""):
        script = f"echo run $((SLURM_RESTART_COUNT + 1))\n{steps}\nsleep 600 & wait"
        return site.submit("-w", "node1", "-n2", "--requeue", "-o", f"{work}/{name}.out", *options, script=script)

    def read(name):
        return (work / name).read_text() if (work / name).exists() else ""

    work = site.dir / "work/requeued"
    (work / "full").mkdir(parents=True)
    for folder in (work, work / "full"):
        folder.chmod(0o777)
    tasks = f"srun -n 2 -l -o {work}/t-%j-%t.out sh -c 'echo task; sleep 600' -o other &"
    jobs = [
        submit("plain", "-e", f"{work}/plain.err", steps=tasks),
        submit("appends", "--open-mode=append"),
        submit("full/log", ":", "-w", "node2"),
    ]
    task_logs = [f"t-{jobs[0].id}-{task}.out" for task in range(2)]
    until(lambda: all(map(read, ["plain.out", "appends.out", "full/log.out", *task_logs])), 60)
    accounted = ["sacct", "-j", f"{jobs[0].id},{jobs[1].id}", "-Pno", "SubmitLine"]
    until(lambda: {"-l", "--open-mode=append"} <= set(site.run(*accounted).stdout.split()))
    (work / "full").chmod(0o555)  # so that no copy can be made
    done = site.run("harbor", "drain", "node1", "--yes", "--requeue", "--reason", "riser", "--json")
    (work / "full").chmod(0o777)
    assert set(json.loads(done.stdout)["requeued"]) == {jobs[0].id, jobs[1].id, f"{jobs[2].id}+0"}, done.stderr

    site.run("scontrol", "update", "nodename=node1", "state=resume")
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda job: job.start_again(), jobs))
    until(lambda: all("run 2" in read(name) for name in ("plain.out", "appends.out", "full/log.out.run2")), 60)
    assert "run 1" not in read("plain.out")
    assert all(read(name).startswith("run 1") for name in ("appends.out", "full/log.out"))
    assert read("plain.out.before-requeue").startswith("run 1") and "REQUEUE" in read("plain.err.before-requeue")
    assert all("task" in read(f"{name}.before-requeue") for name in task_logs)
    copies = list(work.glob("*.before-requeue"))
    assert len(copies) == 4 and {copy.stat().st_uid for copy in copies} == {(work / "plain.out").stat().st_uid}
