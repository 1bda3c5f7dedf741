"""A file system that was mounted and is gone, and those that come and go."""

import pytest

from harbor_slurm.collectors import mounts
from harbor_slurm.collectors.access import Host
from harbor_slurm.collectors.child import Watchdog
from harbor_slurm.collectors.kept_mounts import KeptMounts
from harbor_slurm.collectors.mount_table import mount_table
from harbor_slurm.collectors.sample import ReadRequest
from harbor_slurm.features.nodes.api import AcceptRequest
from harbor_slurm.simulator.fleet import SimulatedFleet
from harbor_slurm.simulator.machine import Machine
from harbor_slurm.simulator.parts import NfsMount
from tests.support.faults import json_diagnosis
from tests.support.operator_client import OperatorClient
from tests.support.site import outline

TRACEBACK = 'Traceback (most recent call last):\n  File "train.py", line 3, in <module>\n{}\n'
GONE = "open mount-gone n1 /data"
DATA = "tank01:/data /data nfs defaults 0 0"


def fleet_of(folder, *names):
    operator = OperatorClient(SimulatedFleet(folder, names, fitted_out=True))
    operator.fleet.run(10)
    return operator


def test_it_opens_an_incident_explains_the_jobs_that_needed_it_and_is_retested(tmp_path):
    operator = fleet_of(tmp_path, "n1")
    fleet, machine = operator.fleet, operator.fleet.machines["n1"]
    data = machine.mounts.pop(0)
    fleet.run(20)
    assert operator.outlines() == [GONE]
    missing, no_module = (
        "FileNotFoundError: [Errno 2] No such file or directory: ",
        "ModuleNotFoundError: No module named 'x'",
    )
    for number, (error, workdir, diagnosis) in enumerate(
        [
            (f"{missing}'/data/train.bin'", "/home/ana", "asserted faulty mount-gone n1 /data"),
            (no_module, "/data/ana", "asserted faulty mount-gone n1 /data"),
            (no_module, "/home/ana", "unconfirmed suspect exception n1"),
            (f"{missing}'/home/ana/data/train.bin'", "/home/ana", "asserted cleared exception n1"),
            ("KeyError: 'lr'", "/home/ana", "asserted cleared exception n1"),
        ],
        1,
    ):
        operator.job(number, ["n1"], "FAILED", output=TRACEBACK.format(error), workdir=workdir)
        assert outline(json_diagnosis(fleet, number)) == f"FAILED {diagnosis}", error
    operator.job(9, ["n1"])
    assert outline(json_diagnosis(fleet, 9)) == "COMPLETED clean cleared"
    fleet.boot("n1")
    assert operator.verify("n1")["outcome"] == "failed" and operator.outlines() == [GONE]
    machine.mounts.append(data)
    assert operator.verify("n1")["outcome"] == "passed"


def test_a_booting_node_has_time_to_mount_and_an_admin_can_accept_a_loss(tmp_path):
    operator = fleet_of(tmp_path, "n1")
    fleet, machine = operator.fleet, operator.fleet.machines["n1"]
    del machine.mounts[0]
    machine.uptime = 60
    fleet.boot("n1")
    fleet.run(20)
    assert operator.outlines() == []
    machine.uptime = 700
    fleet.run(640)
    assert operator.outlines() == [GONE]
    operator.ask(AcceptRequest("n1", "/data", "retired"))
    assert operator.verify("n1")["outcome"] == "passed" and operator.excluded() == ""


def test_what_every_node_has_lost_drains_none(tmp_path):
    operator = fleet_of(tmp_path, "n1", "n2", "n3")
    for machine in operator.fleet.machines.values():
        del machine.mounts[0]
    operator.fleet.run(20)
    assert operator.outlines() == ["open mount-gone-everywhere tank01"]


class Node:
    """Only its table of mounts, read at given times."""

    def __init__(self, folder):
        self.root, self.kept, self.now = folder, KeptMounts(), 1e9
        for path in ("proc/self", "etc"):
            (folder / path).mkdir(parents=True)

    def misses(self, *mounted, fstab="", after=20, idle=True):
        self.now += after
        lines = [f"40 1 0:50 / {path} rw - {kind} {source} rw" for source, path, kind, *_ in map(str.split, mounted)]
        (self.root / "proc/self/mountinfo").write_text("\n".join(lines))
        (self.root / "etc/fstab").write_text(fstab)
        table = mount_table(host := Host(str(self.root), ignored=["/old*"]))
        self.kept.learn(host, table, self.now, idle)
        return [mount.path for mount in self.kept.gone(host, table)]


@pytest.mark.parametrize(
    ("fstab", "mounted", "missed"),
    [
        (DATA, [], ["/data"]),
        ("tank01:/data/\t/data/\tnfs\tnofail", [DATA], []),
        ("tank01:/data /link nfs defaults", [DATA], []),
        (f"# {DATA}\n/dev/sda1 /local ext4 defaults\ntank01:/old /old nfs defaults", [], []),
        (DATA.replace("defaults", "rw,noauto"), [], []),
        (DATA.replace("defaults", "x-systemd.automount"), [], []),
    ],
)
def test_fstab_needs_no_history(tmp_path, fstab, mounted, missed):
    assert Node(tmp_path).misses(*mounted, fstab=fstab) == missed


def test_what_comes_and_goes_is_not_missed(tmp_path):
    node, autofs, home = Node(tmp_path), "auto.home /home autofs", "filer:/home/ana /home/ana nfs4"
    assert node.misses(autofs, home) == node.misses(autofs) == []
    own = "beegfs_ondemand /mnt/beeond beegfs"
    for after, idle in ((20, True), (20, False), (3 * 86_400, False), (20, True)):  # from before its Prolog
        node.misses(own, after=after, idle=idle)
    assert node.misses() == []
    for after in (20, 3600):  # an admin's, for an hour
        node.misses(DATA, after=after)
    assert node.misses() == []


def test_a_node_that_is_shutting_down_misses_nothing(tmp_path):
    (tmp_path / "run").mkdir()
    (tmp_path / "run/nologin").write_text("System is going down. Unprivileged users are not permitted to log in")
    assert Node(tmp_path).misses(fstab=DATA) == []


def test_a_later_mount_is_the_nodes_after_a_day(tmp_path):
    node = Node(tmp_path)
    assert [node.misses(), node.misses(DATA), node.misses(DATA, after=86_400), node.misses()] == [[], [], [], ["/data"]]
    assert node.misses("tank09:/moved /data lustre") == []


@pytest.mark.parametrize("unmounted_first", [False, True])
def test_taking_it_out_of_fstab_retires_it(tmp_path, unmounted_first):
    node = Node(tmp_path)
    node.misses(DATA, fstab=DATA)
    assert node.misses(fstab=DATA) == ["/data"] if unmounted_first else node.misses(DATA, after=86_400) == []
    assert node.misses() == []


def test_a_remount_is_no_loss(tmp_path):
    class Remounting(Host):
        def wait(self, seconds):
            machine.mounts.append(NfsMount("tank01:/data", "/data"))
            machine.save()

    machine = Machine(tmp_path, "n1", 1, fitted_out=True)
    collector = mounts.MountsCollector(Remounting(str(machine.host_root)))
    before = collector.read(ReadRequest(jobs=[]), Watchdog())
    del machine.mounts[0]
    machine.save()
    after = collector.read(ReadRequest(memo=before.memo, jobs=[]), Watchdog())
    assert after.values["mount/tank01:/data"]["storage.mounted"] == 1
