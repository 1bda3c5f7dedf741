"""All of a job's own output is read, and nothing of another's."""

import json
import os
import re
import time

import pytest

from tests.e2e.conftest import INSTALLED, on_the_second_pair, only_on
from tests.support.cluster import IS_ROOT, USERS
from tests.support.loads import TORCH
from tests.support.site import outline
from tests.support.waiting import until

pytestmark = pytest.mark.slurm
PYTHON = "/usr/bin/python3 -S"
KEY, MODULE = f"{PYTHON} -c '{{}}[\"lr\"]'", f"{PYTHON} -c 'import nosuchmodule'"
OLD = "Traceback (most recent call last):\n  File \"old.py\", line 3, in <module>\nKeyError: 'last week'\n"
EXCEPTION = "FAILED asserted cleared exception"
UNEXPLAINED = "FAILED unconfirmed cleared workload-failed"


@pytest.fixture
def folder(site, request):
    folder = site.dir / f"work/{request.node.originalname[5:20]}"
    for path in (folder, folder / "logs"):
        path.mkdir()
        path.chmod(0o777)
    return folder


@pytest.fixture
def submit(site, folder):
    return lambda script, *options: site.submit("-D", folder, *options, script=script)


def leave(path, text, age):
    path.write_text(text)
    if IS_ROOT:
        os.chown(path, USERS["alice"], USERS["alice"])
    os.utime(path, (time.time() - age,) * 2)


def read(job, begins, suffix=""):
    """Waits for a report that rests on the job's output, and whose outline begins so."""

    def matches():
        (found,) = job.diagnoses(suffix)
        assert outline(found).startswith(begins) and "no node has read it" not in json.dumps(found), job.text(suffix)
        return found

    if not suffix.startswith("."):
        job.wait()
    return until(matches, 30, 0.4)


def quoted(found):
    item = next(item for item in found["cause"]["evidence"] if item["quote"])
    return os.path.basename(item["file"]), item["quote"]


@on_the_second_pair
def test_the_files_that_steps_and_commands_write_to(site, folder, submit):
    (folder / "second.sh").write_text(f"[ $SLURM_PROCID = 0 ] || exec {KEY}")
    for node in ("node2", "node3"):
        site.run("chmod", "1777", "/mnt", on=node)
    unnamed = submit("srun bash -c 'exec 2>/mnt/$RANDOM.txt; sleep 4; . second.sh'", "-w", "node[2-3]", "-n2")
    on_its_own_disk = submit("srun -u --error=/mnt/task%t.err bash second.sh", "-w", "node[2-3]", "-n2")
    by_task = submit(f"srun -o logs/t-%j-%t.out {KEY}", "-N2", "-n2")
    redirected = submit(f"RUN=logs/run-$SLURM_JOB_ID\n{KEY} >$RUN.txt 2>&1")

    found = read(by_task, EXCEPTION)
    assert quoted(found) in [(f"t-{by_task.id}-{task}.out", "KeyError: 'lr'") for task in (0, 1)]
    assert found["job"]["failed_step"] == "0"
    assert quoted(read(redirected, EXCEPTION)) == (f"run-{redirected.id}.txt", "KeyError: 'lr'")
    assert quoted(read(on_its_own_disk, EXCEPTION))[0] == "task1.err"
    read(unnamed, f"{EXCEPTION} node3")


@on_the_second_pair
def test_the_step_that_ended_the_job_and_each_steps_own_report(submit):
    slows = "for i in $(seq 80); do echo step $i $((i < 40 ? 1800 : 900)) samples/s; sleep 0.07; done"
    steps = submit(f"srun {MODULE}\nsrun bash -c '{slows}'\nsrun {KEY}")
    goes_on = submit(f"srun {KEY}; sleep 100")
    swallowed = submit(f"{KEY}; echo done")
    array = submit(f"if ((SLURM_ARRAY_TASK_ID % 2)); then {KEY}; else {MODULE}; fi", "--array=1-4")

    found = read(steps, EXCEPTION)
    assert (found["job"]["failed_step"], quoted(found)[1]) == ("2", "KeyError: 'lr'")
    assert found["cause"]["evidence"][0]["count"] == 1 and "nosuchmodule" in found["also"][0]["summary"]
    assert "nosuchmodule" in quoted(read(steps, "FAILED asserted", ".0"))[1]
    assert read(steps, "COMPLETED", ".1")["slowdown"]["percent"] == -50

    assert quoted(read(goes_on, EXCEPTION, ".0"))[1] == "KeyError: 'lr'" and goes_on.slurm_state() == "RUNNING"

    assert quoted(read(swallowed, "COMPLETED asserted cleared exception"))[1] == "KeyError: 'lr'"
    assert "Slurm counts this job as completed, but its output ends in an error" in swallowed.text()

    for task in range(1, 5):
        read(array, "FAILED asserted", f"_{task}")
    assert re.search(r"KeyError: 'lr' \S+ Tasks 1,3 ", array.text())
    assert re.search(r"No module named 'nosuchmodule' \S+ Tasks 2,4 ", array.text())


@on_the_second_pair
def test_an_earlier_runs_text_and_a_file_that_could_not_be_made(site, folder, submit):
    for name, age in (("week.err", 7 * 86_400), ("just.err", 1), ("again.err", 3600), ("given.txt", 0)):
        leave(folder / name, OLD, age)
    silent = submit("exit 1", "-e", "week.err", "--open-mode=append")
    spoke = submit("echo starting; exit 1", "-J", "just", "-o", "%x.err", "--open-mode=append")
    again = submit(KEY, "-e", "again.err", "--open-mode=append")
    (folder / "logs").chmod(0o777 if site.version < (23, 2) else 0o555)  # since then Slurm makes a missing folder
    uncreated = submit("true", "-o", "logs/nosuchdir/out.txt")

    for job in (silent, spoke):
        assert "last week" not in json.dumps(read(job, UNEXPLAINED))
    item = read(again, EXCEPTION)["cause"]["evidence"][0]
    assert (item["quote"], item["count"], item["line"] > 3) == ("KeyError: 'lr'", 1, True)
    summary = read(uncreated, "FAILED asserted cleared output-not-created")["cause"]["summary"]
    assert f"could not create {folder}/logs/nosuchdir/out.txt" in summary and "signal 53" not in uncreated.text()

    given = site.run("harbor-job", silent.id, "--json", "--log", folder / "given.txt", user="alice")
    assert quoted(json.loads(given.stdout)[0]) == ("given.txt", "KeyError: 'last week'")
    read(silent, UNEXPLAINED)


@only_on(INSTALLED)
def test_torchruns_logs_for_each_rank(folder, submit):
    (folder / "train.py").write_text("import os, time\nif os.environ['RANK'] == '1':\n    {}['lr']\ntime.sleep(30)\n")
    job = submit(f"{TORCH}/bin/torchrun --standalone --nproc-per-node 2 --log-dir logs --redirects 3 train.py")
    item = read(job.wait(120), EXCEPTION)["cause"]["evidence"][0]
    assert item["file"].endswith("/attempt_0/1/stderr.log") and item["quote"] == "KeyError: 'lr'"
