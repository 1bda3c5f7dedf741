"""A node whose GPUs no job can use, and healthy ones that look like it."""

import pytest

from harbor_slurm.config import Settings
from harbor_slurm.features.check.local_check import check_this_machine
from harbor_slurm.features.maintenance.api import MaintenanceRequest
from harbor_slurm.simulator.fleet import SimulatedFleet
from tests.support.operator_client import OperatorClient
from tests.support.site import outline
from tests.unit.cases.test_job_gpus import FILES, WITH_GRES, judged, write

NO_DRIVER = """Traceback (most recent call last):
  File "train.py", line 3, in <module>
RuntimeError: Found no NVIDIA driver on your system. Please check that you have an NVIDIA GPU and installed a driver
"""
NO_LIBRARY = """Traceback (most recent call last):
  File "train.py", line 3, in <module>
ImportError: libcuda.so.1: cannot open shared object file: No such file or directory
"""
NO_SUCH_GPU = """Traceback (most recent call last):
  File "train.py", line 3, in <module>
RuntimeError: CUDA error: invalid device ordinal
"""
OWN_ERROR = """Traceback (most recent call last):
  File "train.py", line 3, in <module>
KeyError: 'lr'
"""
VGA = "0x030000"


@pytest.fixture
def operator(tmp_path):
    return OperatorClient(SimulatedFleet(tmp_path, ["n1"]))


def mismatch(machine):
    machine.errors["nvmlInitWithFlags"] = 18


def uninstalled(machine):
    machine.lose_the_driver()
    machine.errors["nvmlInitWithFlags"] = 12


FAULTS = {
    "no driver": (lambda machine: machine.lose_the_driver(), "driver-not-loaded", NO_DRIVER),
    "nouveau": (lambda machine: machine.lose_the_driver("nouveau"), "driver-not-loaded", NO_DRIVER),
    "not installed": (uninstalled, "driver-not-loaded", NO_LIBRARY),
    "half upgraded": (
        mismatch,
        "driver-library-mismatch",
        "Failed to initialize NVML: Driver/library version mismatch",
    ),
    "seven on the bus": (lambda machine: machine.gpus.pop(), "gpu-missing", NO_SUCH_GPU),
    "seven in NVML": (lambda machine: vars(machine.gpus[3]).update(lost="uncounted"), "gpu-missing", NO_SUCH_GPU),
    "none": (lambda machine: machine.gpus.clear(), "gpu-missing", NO_DRIVER),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_it_opens_an_incident_explains_its_jobs_and_is_retested(operator, fault):
    fleet, (spoil, signature, output) = operator.fleet, FAULTS[fault]
    write(fleet.slurm_conf.parent, slurm=WITH_GRES, gres="AutoDetect=nvml")
    spoil(fleet.machines["n1"])
    fleet.run(10)
    assert operator.outlines() == [f"open {signature} n1"]
    for number, gpus in ((1, range(8)), (2, [7])):
        found = judged(fleet, operator.job(number, ["n1"], "FAILED", output=output, gpus=gpus))
        assert (outline(found), found["cause"]["owner"]) == (f"FAILED asserted faulty {signature} n1", "provider")
    found = judged(fleet, operator.job(3, ["n1"], "FAILED", output=OWN_ERROR, gpus=[]))
    assert outline(found) == "FAILED asserted cleared exception n1"
    assert operator.outlines() == [f"open {signature} n1"] and operator.verify("n1")["outcome"] == "failed"
    fleet.machines["n1"].repair()
    fleet.boot("n1")
    assert operator.verify("n1")["outcome"] == "passed"


def test_a_missing_gpu_does_not_take_the_blame_for_a_small_jobs_own_error(operator):
    write(operator.fleet.slurm_conf.parent, slurm=WITH_GRES)
    operator.fleet.machines["n1"].gpus.pop()
    found = judged(operator.fleet, operator.job(1, ["n1"], "FAILED", output=OWN_ERROR, gpus=[0]))
    assert (found["cause"]["owner"], [finding["signature"] for finding in found["also"]]) == ("tenant", ["gpu-missing"])


def test_correcting_slurms_count_is_a_repair(operator):
    write(operator.fleet.slurm_conf.parent, slurm=WITH_GRES.replace(":8", ":9"))
    operator.fleet.run(10)
    assert "n1 has 8 usable GPUs where Slurm has 9" in operator.text(id=1)
    write(operator.fleet.slurm_conf.parent, slurm=WITH_GRES)
    assert operator.verify("n1")["outcome"] == "passed"


def test_a_node_has_ten_minutes_to_boot(operator):
    fleet, machine = operator.fleet, operator.fleet.machines["n1"]
    machine.uptime = 60
    machine.lose_the_driver()
    found = judged(fleet, operator.job(1, ["n1"], "FAILED", output=NO_DRIVER))
    assert (found["cause"]["signature"], found["cause"]["drain"], operator.outlines()) == (
        "driver-not-loaded-yet",
        False,
        [],
    )
    machine.uptime = 660
    fleet.run(600)
    assert operator.outlines() == ["open driver-not-loaded n1"]


def test_an_upgrade_under_maintenance_opens_nothing(operator):
    fleet, machine = operator.fleet, operator.fleet.machines["n1"]
    fleet.run(10)
    operator.ask("maintenance", MaintenanceRequest(["n1"], until=int(fleet.now) + 100))
    mismatch(machine)
    fleet.run(60)
    assert operator.outlines() == []
    machine.repair()
    fleet.run(60)
    assert operator.outlines() == []


def cards(count, driver, pci_class=VGA, error=9):
    def arrange(machine):
        del machine.gpus[count:]
        machine.errors["nvmlInitWithFlags"] = error
        for gpu in machine.gpus:
            gpu.driver, gpu.pci_class = driver, pci_class

    return arrange


def split(machine):
    for gpu in machine.gpus:
        gpu.mig = [f"MIG-{gpu.minor}-{number}" for number in range(7)]


@pytest.mark.parametrize(
    ("arrange", "conf", "gres_conf", "hardware"),
    [
        (cards(8, "", "0x030200"), None, None, "faulty"),
        (cards(8, ""), None, None, "faulty"),
        (cards(1, ""), "NodeName=n1 Gres=gpu", "AutoDetect=nvml", "faulty"),
        (split, WITH_GRES.replace(":8", ":1g.10gb:57"), None, "faulty"),
        (split, WITH_GRES.replace(":8", ":1g.10gb:56"), None, None),
        (cards(1, ""), None, None, None),
        (cards(1, "nouveau", error=12), None, None, None),
        (cards(8, "vfio-pci", "0x030200"), WITH_GRES, None, None),
        (cards(8, "nvidia", "0x030200", error=12), WITH_GRES, None, None),
        (cards(8, "", "0x030200"), "GresTypes=gpu\nNodeName=n1 CPUs=4", FILES, None),
        (cards(0, "", error=12), "NodeName=DEFAULT Gres=gpu:4\nNodeName=n2", FILES, None),
        (cards(0, "", error=12), "NodeName=DEFAULT Gres=gpu:4\nNodeName=n1", FILES, "faulty"),
        (cards(0, "", error=12), WITH_GRES, "AutoDetect=rsmi", None),
        (cards(1, ""), WITH_GRES, "Name=gpu File=/dev/dri/renderD[128-135]", None),
        (lambda machine: vars(machine.gpus[7]).update(driver="vfio-pci", lost="uncounted"), WITH_GRES, None, None),
    ],
)
def test_a_check_with_no_history(operator, monkeypatch, tmp_path, arrange, conf, gres_conf, hardware):
    machine = operator.fleet.machines["n1"]
    write(tmp_path / "slurm", slurm=conf, gres=gres_conf)
    arrange(machine)
    machine.save()
    operator.fleet._library.show(machine)
    monkeypatch.setenv("SLURMD_NODENAME", "n1")
    monkeypatch.setenv("SLURM_CONF", str(operator.fleet.slurm_conf))
    settings = Settings(state_dir=str(tmp_path / "none"), host_root=str(machine.host_root), tools=machine.tools())
    _, found = check_this_machine(settings, None)
    assert (found.hardware if found.cause or found.suspects else None) == hardware


def test_hooks_alone_see_it(node):
    node.machine.lose_the_driver()
    node.begin()
    assert outline(node.finish()) == "FAILED asserted faulty driver-not-loaded n1"


def test_the_command_exits_1(node):
    node.machine.lose_the_driver()
    assert outline(node.check(1)) == "asserted faulty driver-not-loaded n1"
    node.machine.uptime = 30
    node.machine.save()
    assert outline(node.check(0)) == "unconfirmed unobserved driver-not-loaded-yet n1"
