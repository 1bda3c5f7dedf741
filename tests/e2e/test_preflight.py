"""`harbor preflight` in real batch jobs. The hardware and nccl-tests are simulated; PyTorch is real, on the CPU."""

import json
import re
import sqlite3
from contextlib import closing

import pytest

from harbor_slurm.util import hostlist
from tests.e2e.conftest import INSTALLED, NEWER, only_on
from tests.support import manual
from tests.support.loads import simulated_load, use_torch
from tests.support.waiting import until

pytestmark = pytest.mark.slurm
EVERYTHING = ("-N3", "--gres=gpu:8")
CHECK = "harbor preflight || exit\necho work began"


def submit(site, *options, flags=""):
    script = f"harbor preflight {flags} || exit\necho work began"
    return site.submit("-o", "preflight-%j.out", "--open-mode=append", *options, script=script)


def output(site, job):
    return (site.dir / f"work/preflight-{job.id}.out").read_text()


def shown(site, job):
    return site.run("scontrol", "show", "job", job.id).stdout


def finish(site, job):
    text = output(site, job.wait(120))
    print(text)
    return int(re.search(r" ExitCode=(\d+)", shown(site, job))[1]), text


def report(site, *options, flags=""):
    status, text = finish(site, submit(site, *options, flags=f"--json {flags}"))
    found = json.JSONDecoder().raw_decode(text)[0]
    assert status == bool(found["faults"]) and ("work began" in text) == (not status)
    return found


def break_gpu(site, node, index):
    site.machines[node].gpus[index].remapped = (0, 0, 0, 1)
    site.machines[node].save()


@only_on(NEWER)
def test_pairs_narrow_a_slow_result_down_to_a_node(site, sound):
    with simulated_load(site) as load:
        load.plan(speeds={"node3": 0.4})
        found = report(site, *EVERYTHING, flags="--bandwidth")
    assert [(fault["node"], fault["signature"]) for fault in found["faults"]] == [("node3", None)]
    assert "160 GB/s" in found["faults"][0]["summary"] and found["bandwidth"]["usual"] == 400


@only_on(INSTALLED)
def test_the_built_in_all_reduce_runs_between_nodes(site, sound):
    use_torch(site)
    found = report(site, "-N2", flags="--bandwidth")
    assert found["bandwidth"]["tool"] == "built-in" and found["bandwidth"]["usual"] > 0 and not found["faults"]


@only_on(INSTALLED)
def test_the_manuals_task_prolog_makes_it_the_default(site, sound):
    recipe = re.findall(r"```bash\n(.*?)```", manual.page("preflight"), re.S)[-1]
    (prolog := site.dir / "task-prolog").write_text(recipe.replace("/opt/harbor", str(site.venv)))
    prolog.chmod(0o755)
    before = site.slurm_conf.read_text()
    site.slurm_conf.write_text(f"{before}TaskProlog={prolog}\n")

    def ending(*options):
        job = site.submit("-o", "preflight-%j.out", *options, script="srun echo work began")
        _, text = finish(site, job)
        return job.slurm_state(), text.count("Preflight of job"), "work began" in text

    try:
        site.run("scontrol", "reconfigure")
        until(lambda: ending("-N2") == ("COMPLETED", 1, True))
        break_gpu(site, "node2", 4)
        assert ending(*EVERYTHING) == ("FAILED", 1, False)
        assert ending(*EVERYTHING, "--export=ALL,HARBOR_PREFLIGHT=off") == ("COMPLETED", 0, True)
    finally:
        site.slurm_conf.write_text(before)
        site.run("scontrol", "reconfigure")


@only_on(NEWER)
def test_a_bad_gpu_that_the_job_does_not_have_stops_nothing(site):
    break_gpu(site, "node2", 4)
    found = report(site, "-w", "node2", "--gres=gpu:2")
    assert found["checked"] == ["node2"] and not found["faults"]
    assert ("gpu4", "the job does not have that GPU") in [
        (finding["device"], finding["excuse"]) for finding in found["also"]
    ]


@only_on(NEWER)
def test_names_the_bad_node_and_stops_the_job(site):
    break_gpu(site, "node2", 4)
    job = site.hold(*EVERYTHING, "--ntasks-per-node=4", "--cpus-per-task=2", "-o", "preflight-%j.out", then=CHECK)
    with closing(sqlite3.connect(site.disk("head") / "state/store/harbor.db", timeout=30)) as store:
        store.execute("begin immediate")  # as a slow disk keeps the server from writing
        job.release()
        status, text = finish(site, job)
    assert status == 1 and "work began" not in text and "Not seen" not in text
    assert "FAILED on node2." in text and "node2: gpu4 could not retire" in text and "sbatch --exclude=node2" in text


@only_on(NEWER)
def test_nodes_that_cannot_work_stop_a_job_whichever_component_has_them(site):
    site.machines["node1"].lose_the_driver()
    del site.machines["node3"].mounts[0]
    site.machines["node3"].save()
    found = report(site, "-w", "node1", "--gres=gpu:1", ":", "-w", "node3")
    faults = {(fault["node"], fault["signature"]) for fault in found["faults"]}
    assert faults == {("node1", "driver-not-loaded"), ("node3", "mount-gone")}
    assert "a fresh check" not in str(found["gaps"])
    for node in ("node1", "node3"):
        site.machines[node].repair()
        site.health_check(node)


@only_on(NEWER)
def test_needs_no_server(site):
    site.signal("head", "server", "TERM")
    site.machines["node3"].xid(0, 48, "An uncorrectable double bit error (DBE) has been detected on GPU")
    break_gpu(site, "node3", 1)
    found = report(site, "-w", "node3", "--gres=gpu:2", "--no-requeue", flags="--requeue")
    assert [(fault["node"], fault["device"]) for fault in found["faults"]] == [("node3", "gpu1")]
    assert "what the server knows" in found["gaps"][0]["reason"] and "--no-requeue" in found["not_requeued"]
    assert ("gpu0", "it may have been repaired since") in [
        (finding["device"], finding["excuse"]) for finding in found["also"]
    ]


def test_requeues_twice_at_most_and_never_to_a_bad_node(site):
    for index, node in enumerate(site.nodes):
        break_gpu(site, node, index)
    job = submit(site, "--gres=gpu:8", "--comment=my own words", "--open-mode=truncate", flags="--requeue")

    def excluded():
        hosts = re.search(r"ExcNodeList=(\S+)", shown(site, job))[1]
        return hostlist.expand(hosts.replace("(null)", ""))

    for count in (1, 2):
        until(lambda count=count: len(excluded()) == count, 60, 0.3)
        job.start_again()
    status, text = finish(site, job)
    copies = sorted(
        site.dir.glob(f"work/preflight-{job.id}.out.before-requeue*"), key=lambda path: path.stat().st_mtime
    )
    tried = re.findall(r"FAILED on (\w+)", "".join(copy.read_text() for copy in copies) + text)
    assert status == 1 and sorted(tried) == site.nodes and "work began" not in text
    assert "it has been sent back twice already" in text and "sbatch --exclude=node[1-3]" in text
    assert excluded() == sorted(tried[:2])
    assert "Comment=my own words harbor-preflight:2" in shown(site, job)
