"""Which GPUs a job had."""

import json

import pytest

from harbor_slurm.agent.orphan_processes import count_orphans
from harbor_slurm.collectors.access import Host
from harbor_slurm.collectors.allocations import AllocationsCollector
from harbor_slurm.collectors.child import Watchdog
from harbor_slurm.collectors.sample import ReadRequest, Sample
from harbor_slurm.schedulers.runtime import NodeGpus
from harbor_slurm.schedulers.runtime_backend import job_runtime
from harbor_slurm.simulator.fleet import SimulatedFleet
from harbor_slurm.simulator.machine import Machine
from tests.support.faults import json_diagnosis
from tests.support.site import outline
from tests.support.slurm_files import FILES, WITH_GRES, write

SCRAMBLED, IN_ORDER = (3, 2, 1, 0), (0, 1, 2, 3)
TYPED = "Name=gpu Type=v100 File=/dev/nvidia[1-3]\nName=gpu Type=t4 File=/dev/nvidia0"


@pytest.mark.parametrize(
    ("gres_conf", "minors", "ids", "expected"),
    [
        ("AutoDetect=nvml", SCRAMBLED, "0", "uses a"),
        (FILES, SCRAMBLED, "0,1", "uses cd"),
        (f"AutoDetect=nvml\n{FILES}", SCRAMBLED, "0", "uses a"),
        (f"AutoDetect=nvml\nNodeName=n[1-2] AutoDetect=off {FILES}", SCRAMBLED, "0", "uses d"),
        (f"NodeName=n9 {FILES}\nnodename=n1 name=gpu file=/dev/nvidia[2-3] # two", IN_ORDER, "0", "uses c"),
        ("Name=gpu File=/dev/nvidia[10-13]", IN_ORDER, "1", "uses b"),
        ("Name=gpu File=/dev/nvidia[10-13]", SCRAMBLED, "1", "may_use abcd"),
        ("Name=gpu File=/dev/nvidia[10-13]", SCRAMBLED, "0,1,2,3", "uses abcd"),
        (FILES, (3, None, 1, 0), "2", "uses b"),
        ("Name=gpu File=/dev/nvidia[0-4]", IN_ORDER, "0,1,2,3", "may_use abcd"),
        ("AutoDetect=nvml", IN_ORDER, "7", "may_use abcd"),
        ("AutoDetect=nvidia", SCRAMBLED, "0", "uses d"),
        (f"AutoDetect=nvidia\n{FILES}", SCRAMBLED, "0", "uses d"),
        (f"AutoDetect=full\n{FILES}", SCRAMBLED, "0", "may_use abcd"),
        (f"AutoDetect=full\n{FILES}", IN_ORDER, "0", "uses a"),
        ("AutoDetect=full", (1, 0, 3, 2), "0,1", "uses ab"),
        ("Name=gpu File=/dev/nvidia[2-3]\nName=gpu File=/dev/nvidia[0-1]", IN_ORDER, "0", "uses c"),
        ("Include other.conf", SCRAMBLED, "0", "uses d"),
        ("Include missing.conf", SCRAMBLED, "0", "may_use abcd"),
        ("Include gres.conf", SCRAMBLED, "0", "may_use abcd"),
        ("Name = gpu \\ # all four\n  File = /dev/nvidia[0-3]", SCRAMBLED, "0", "uses d"),
        (None, SCRAMBLED, "0", "may_use abcd"),
        (None, IN_ORDER, "0", "uses a"),
        (f"{FILES}\nName=shard Count=16", IN_ORDER, "1", "shares b"),
    ],
)  # fmt: skip
def test_slurms_ids_are_mapped_by_gres_conf(tmp_path, gres_conf, minors, ids, expected):
    write(tmp_path, gres=gres_conf, other=FILES)
    assert resolved(tmp_path, minors, ids) == expected


@pytest.mark.parametrize(
    ("node_line", "gres_conf", "ids", "expected"),
    [
        ("Gres=gpu:v100:3", "AutoDetect=nvidia", "0", "uses c"),
        ("Gres=gpu:2", f"AutoDetect=nvml\n{FILES}", "0", "uses c"),
        ("Gres=gpu:t4:1,gpu:v100:3", TYPED, "0", "uses d"),
        ("Gres=gpu:4,mps:400", FILES, "0", "shares d"),
        ("Gres=gpu:5", "AutoDetect=nvml", "0", "may_use abcd"),
        ("Gres=gpu:4", FILES, "", "may_use"),
        ("Gres=gpu:4\nTaskPlugin=task/cgroup", FILES, "", "uses"),
        ("CPUs=4\nTaskPlugin=task/cgroup", FILES, "", "may_use abcd"),
    ],
)  # fmt: skip
def test_and_by_slurm_conf(tmp_path, node_line, gres_conf, ids, expected):
    main = "ClusterName=Lab\nGresTypes=gpu\nInclude nodes-%c.conf"
    write(
        tmp_path, slurm=main, gres=gres_conf, cgroup="ConstrainDevices=yes", **{"nodes-lab": f"NodeName=n1 {node_line}"}
    )
    assert resolved(tmp_path, SCRAMBLED, ids) == expected


def resolved(folder, minors, ids):
    labels = {
        location: {"minor": minor, "model": f"Tesla {'T4' if location == 'd' else 'V100'}"}
        for location, minor in zip("abcd", minors, strict=True)
    }
    node = NodeGpus("n1", labels, f"{folder}/slurm.conf")
    gpus, relation = job_runtime().gpu_assignments(None).devices(ids, ids, node)
    return f"{relation} {''.join(gpus)}".strip()


@pytest.fixture
def fleet(tmp_path):
    return SimulatedFleet(tmp_path, ["n1"])


def job_that_meets(fleet, xid, gpus, **fields):
    attempt = fleet.start(7, ["n1"], gpus)
    for key, value in fields.items():
        setattr(attempt, "gpus" if key == "counted" else key, value)
    fleet.run(30)
    fleet.machines["n1"].log(
        f"NVRM: Xid (PCI:{fleet.machines['n1'].gpus[2].address}): {xid}, pid=9, name=neighbour, trouble"
    )
    fleet.run(30)
    fleet.end(attempt, "FAILED", 1)
    fleet.store.attempts.put(fleet.scheduler.attempts)
    return json_diagnosis(fleet, 7)


@pytest.mark.parametrize(
    ("conf", "counted", "expected"),
    [
        ("NodeName=n1 CPUs=4", 0, "FAILED unconfirmed suspect gpu-off-the-bus n1 gpu2"),
        (WITH_GRES, 0, "FAILED unconfirmed suspect gpu-off-the-bus n1 gpu2"),
        (WITH_GRES, 8, "FAILED asserted faulty gpu-off-the-bus n1 gpu2"),
        (f"{WITH_GRES}\nTaskPlugin=task/cgroup", 0, "FAILED unconfirmed cleared workload-failed"),
    ],
)
def test_a_job_that_slurm_gave_no_gpu_may_have_used_one(fleet, conf, counted, expected):
    write(fleet.slurm_conf.parent, slurm=conf, cgroup="ConstrainDevices=yes")
    assert outline(job_that_meets(fleet, 79, [], counted=counted)) == expected


def test_but_not_one_that_another_job_holds(fleet):
    fleet.start(6, ["n1"], [2])
    assert outline(job_that_meets(fleet, 79, [])) == "FAILED unconfirmed cleared workload-failed"


@pytest.mark.parametrize(
    ("offered", "fields", "verdict"),
    [
        (",shard:64", {"counted": 0}, "unconfirmed"),
        (",shard:64", {}, "asserted"),
        ("", {"counted": 0, "tres": "cpu=1,gres/mps=25"}, "unconfirmed"),
    ],
)
def test_an_xid_on_a_gpu_that_the_job_shares_may_be_a_neighbours(fleet, offered, fields, verdict):
    write(fleet.slurm_conf.parent, slurm=WITH_GRES + offered)
    diagnosis = job_that_meets(fleet, 31, [2], **fields)
    assert outline(diagnosis) == f"FAILED {verdict} cleared xid-application n1 gpu2"
    assert ("name=neighbour" in json.dumps(diagnosis)) == (verdict == "asserted")


def test_a_cgroup_that_is_named_by_sluid_is_still_its_jobs(tmp_path):
    root, scope = Machine(tmp_path, "n1", 0).host_root, "system.slice/slurmstepd.scope"
    files = {
        f"sys/fs/cgroup/{scope}/sEKNKTV3WPV500/cpuset.cpus.effective": "0-3",
        f"sys/fs/cgroup/{scope}/sEKNKTV3WPV500/step_batch/slurm/cgroup.procs": "40\n",
        "proc/40/cmdline": "slurmstepd: [7.batch]\0",
        "proc/41/cgroup": f"0::/{scope}/sEKNKTV3WPV500/step_batch/user/task_0",
        "proc/42/cgroup": f"0::/{scope}/sEKNKTV3WPV400/step_0/user/task_0",
        "proc/43/cgroup": "9:freezer:/slurm/uid_5/job_7/step_0",
    }
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    assert AllocationsCollector(Host(str(root), jobs=job_runtime())).read(ReadRequest(), Watchdog()).values == {
        "cpus/7": {"cpu.count": 4}
    }
    sample = Sample("nvml", 0)
    sample.values, sample.processes = {"a": {}}, {"a": [41, 42, 43]}
    count_orphans(sample, {"7": ["a"]}, str(root))
    assert sample.values == {"a": {"gpu.leftover_processes": 1}}
