"""A node whose GPUs no job can use: its incident, its jobs and its repair."""

import pytest

from harbor_slurm.features.maintenance.api import MaintenanceRequest
from harbor_slurm.simulator.fleet import SimulatedFleet
from tests.support.commands import harbor
from tests.support.operator_client import OperatorClient
from tests.support.site import outline
from tests.support.slurm_files import WITH_GRES, write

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


def diagnosis_of(fleet, attempt):
    return harbor(fleet, f"job {attempt.id} --json").json[0]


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
        diagnosis = diagnosis_of(fleet, operator.job(number, ["n1"], "FAILED", output=output, gpus=gpus))
        assert (outline(diagnosis), diagnosis["cause"]["owner"]) == (
            f"FAILED asserted faulty {signature} n1",
            "provider",
        )
    diagnosis = diagnosis_of(fleet, operator.job(3, ["n1"], "FAILED", output=OWN_ERROR, gpus=[]))
    assert outline(diagnosis) == "FAILED asserted cleared exception n1"
    assert operator.outlines() == [f"open {signature} n1"] and operator.verify("n1")["outcome"] == "failed"
    fleet.machines["n1"].repair()
    fleet.boot("n1")
    assert operator.verify("n1")["outcome"] == "passed"


def test_a_missing_gpu_does_not_take_the_blame_for_a_small_jobs_own_error(operator):
    write(operator.fleet.slurm_conf.parent, slurm=WITH_GRES)
    operator.fleet.machines["n1"].gpus.pop()
    diagnosis = diagnosis_of(operator.fleet, operator.job(1, ["n1"], "FAILED", output=OWN_ERROR, gpus=[0]))
    assert (diagnosis["cause"]["owner"], [finding["signature"] for finding in diagnosis["also"]]) == (
        "tenant",
        ["gpu-missing"],
    )


def test_correcting_slurms_count_is_a_repair(operator):
    write(operator.fleet.slurm_conf.parent, slurm=WITH_GRES.replace(":8", ":9"))
    operator.fleet.run(10)
    assert "n1 has 8 usable GPUs where Slurm has 9" in harbor(operator.fleet, "incidents 1").words
    write(operator.fleet.slurm_conf.parent, slurm=WITH_GRES)
    assert operator.verify("n1")["outcome"] == "passed"


def test_a_node_has_ten_minutes_to_boot(operator):
    fleet, machine = operator.fleet, operator.fleet.machines["n1"]
    machine.uptime = 60
    machine.lose_the_driver()
    diagnosis = diagnosis_of(fleet, operator.job(1, ["n1"], "FAILED", output=NO_DRIVER))
    assert (diagnosis["cause"]["signature"], diagnosis["cause"]["drain"], operator.outlines()) == (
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
    fleet.ask(MaintenanceRequest(["n1"], until=int(fleet.now) + 100))
    mismatch(machine)
    fleet.run(60)
    assert operator.outlines() == []
    machine.repair()
    fleet.run(60)
    assert operator.outlines() == []
