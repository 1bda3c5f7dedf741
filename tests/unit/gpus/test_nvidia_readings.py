"""What NVML, nvidia-smi and DCGM say of a GPU. The hardware is simulated, and the files are made up."""

import ctypes
import json
import math
from types import SimpleNamespace

import pynvml
import pytest

from harbor_slurm.gpus.load_test import NotRun
from harbor_slurm.gpus.nvidia import activity, nvlink
from harbor_slurm.gpus.nvidia.load_tests import of_dcgmi
from harbor_slurm.simulator.fleet import SimulatedFleet
from harbor_slurm.util.process import Output
from tests.support.exam import explained
from tests.support.gpu_verdicts import signatures_of


@pytest.mark.parametrize(
    ("state", "signature"),
    [
        *(({"recovery_action": action}, "gpu-reset-required") for action in (1, 2, 6, 7)),
        ({"recovery_action": 4}, "gpu-drain-and-reset"),
        ({"recovery_action": 3}, None),
        ({"recovery_action": 5}, None),
        ({"unrepairable": True}, "memory-unrepairable"),
        ({"repair_pending": True}, None),
    ],
    ids=str,
)
def test_what_a_gpu_says_of_itself(tmp_path, state, signature):
    fleet = SimulatedFleet(tmp_path, ["n1"])
    fleet.run(60)
    vars(fleet.machines["n1"].gpus[2]).update(state)
    fleet.run(60)
    fleet.context.monitor.evaluate_pending(math.inf)
    findings = [record.incident.finding for record in fleet.store.incidents.live()]
    assert [(finding.signature, finding.node) for finding in findings] == ([(signature, "n1")] if signature else [])


@pytest.mark.parametrize(
    ("mask", "failed", "degraded"),
    [(0x00, 0, None), (0xAA, 0, 0), (0x1AA, 0, 0), (0xA9, 0, 1), (0x9A, 1, 0), (0x99, 1, 1), (0x4AA, 1, 0)],
)
def test_the_fabrics_health_without_a_summary(mask, failed, degraded):
    def answer(functions, pointer, remember_as):
        info = ctypes.cast(pointer, ctypes.POINTER(getattr(pynvml, remember_as))).contents
        if hasattr(info, "healthSummary"):
            raise nvlink.Failed(25)
        info.state, info.healthMask = 3, mask

    nvlink.read_fabric(SimpleNamespace(get=answer), values := {})
    assert (values["nvlink.fabric_failed"], values.get("nvlink.fabric_degraded")) == (failed, degraded)


@pytest.mark.parametrize(
    ("driver", "first"),
    [("570.133.20", None), ("575.57.08", 251), ("580.65.06", 251), ("580.76.05", None), ("580.82.07", 269),
     ("580.105.08", 269), ("590.44.01", 269), ("", None)],
)  # fmt: skip
def test_where_each_driver_keeps_the_time_throttled(driver, first):
    gpu = SimpleNamespace(
        fields=lambda ids: [90e9 if first and first <= field <= first + 2 else 0 for field in ids],
        optional=lambda function, policy: SimpleNamespace(violationTime=90e9),
    )
    activity.read_throttled_time(gpu, driver, values := {})
    assert (values["gpu.thermal_ms"], values.get("gpu.braked_ms")) == (90_000, first and 90_000)


def fabric(state="Completed", status="Success", **health):
    rows = [f"    {name.replace('_', ' ')} : {value}" for name, value in health.items()]
    return ["Fabric", *(f"    {row}" for row in (f"State : {state}", f"Status : {status}", "Health", *rows))]


@pytest.mark.parametrize(
    ("lines", "verdict"),
    [
        (["GPU Recovery Action : None"], "clean"),
        (["GPU Recovery Action : Reboot"], "asserted gpu-reset-required!"),
        (["GPU Recovery Action : Drain and Reset"], "asserted gpu-drain-and-reset!"),
        (["GPU Recovery Action : Drain P2P"], "clean gpu-recovery-advised"),
        (["GPU Reset Status", "    Drain and Reset Recommended : Yes"], "asserted gpu-drain-and-reset!"),
        (["ECC Errors", "    Unrepairable Memory : Yes"], "asserted memory-unrepairable!"),
        (["ECC Errors", "    Channel Repair Pending : No", "    TPC Repair Pending : Yes"], "clean row-remap-pending"),
        (fabric(Summary="Healthy", Bandwidth="Full", Route_Unhealthy="False", Incorrect_Configuration="None"), "clean"),
        (fabric("N/A", "N/A", Summary="N/A"), "clean"),
        (fabric("Unknown Error", "Unknown Error"), "clean"),
        (fabric(status="Timeout", Summary="Unhealthy"), "asserted nvlink-fabric-failed!"),
        (fabric(status="Insufficient Resources"), "asserted nvlink-fabric-failed!"),
        (fabric(Route_Unhealthy="True"), "asserted nvlink-fabric-failed!"),
        (fabric(Bandwidth="Degraded"), "asserted nvlink-fabric-degraded"),
        (fabric("In Progress", "N/A"), "unconfirmed nvlink-fabric-not-ready"),
    ],
)
def test_nvidia_smi(tmp_path, lines, verdict):
    body = "".join(f"    {line}\n" for line in ("Product Name : NVIDIA H100 80GB HBM3", *lines))
    (tmp_path / "smi.txt").write_text(f"GPU 00000000:3B:00.0\n{body}")
    assert signatures_of(explained(tmp_path / "smi.txt")) == verdict


def test_the_fabric_in_nvidia_smis_csv(tmp_path):
    (tmp_path / "smi.csv").write_text(
        "index, fabric.state, fabric.status\n0, Completed, Success\n1, Completed, Timeout\n"
    )
    assert explained(tmp_path / "smi.csv")["cause"]["device"] == "gpu1"


@pytest.mark.parametrize(
    ("metric", "value", "verdict"),
    [
        *(("XID_ERRORS", code, "unconfirmed xid-last-seen") for code in (48, 79, 119, 199)),
        *(("XID_ERRORS", code, "clean") for code in (0, 31, 43, 45, 63)),
        ("XID_ERROR", 79, "unconfirmed xid-last-seen"),
        ("GET_GPU_RECOVERY_ACTION", 4, "asserted gpu-drain-and-reset!"),
        ("MEMORY_UNREPAIRABLE_FLAG", 1, "asserted memory-unrepairable!"),
    ],
)
def test_a_scrape(tmp_path, metric, value, verdict):
    (tmp_path / "scrape.txt").write_text(f'DCGM_FI_DEV_{metric}{{gpu="1",Hostname="gpu07"}} {value}\n')
    assert signatures_of(explained(tmp_path / "scrape.txt")) == verdict


def diagnostic(warnings, test="memory", category="Hardware"):
    result = {"entity_group": "GPU", "entity_id": 0, "status": "Fail", "warnings": warnings}
    tests = [{"category": category, "tests": [{"name": test, "results": [result]}]}]
    return json.dumps({"DCGM Diagnostic": {"test_categories": tests}})


NO_ROOM = {"error_id": 56, "warning": "Couldn't allocate at least 75.0% of GPU memory on GPU 0"}
MISMATCH = {"error_id": 58, "warning": "A memory mismatch was detected on GPU 0"}
OBSTACLES = [
    NO_ROOM,
    {"error_id": 96, "warning": "The DCGM Diagnostic does not have permissions to create a file in directory '/'"},
    {"error_id": 47, "warning": "Test was aborted early due to user signal"},
    {"error_id": 72, "warning": "Enforced power limit on GPU 0 set to 300.0, which is too low"},
]


@pytest.mark.parametrize("with_its_id", [True, False])
@pytest.mark.parametrize("warning", OBSTACLES, ids=lambda warning: warning["error_id"])
def test_a_diagnostic_that_could_not_run_blames_no_gpu(tmp_path, warning, with_its_id):
    text = diagnostic([warning] if with_its_id else warning["warning"])
    (tmp_path / "diag.json").write_text(text)
    assert signatures_of(explained(tmp_path / "diag.json")) == "unconfirmed load-test-not-run"
    with pytest.raises(NotRun):
        of_dcgmi(Output(text, 226), 1)


def test_a_cuda_call_that_found_no_room_is_no_fault_of_the_gpu():
    text = diagnostic([{"error_id": 51, "warning": "Error using CUDA API cudaMalloc: 'out of memory'"}])
    with pytest.raises(NotRun):
        of_dcgmi(Output(text, 226), 1)


@pytest.mark.parametrize(
    "text",
    [
        diagnostic([]),
        diagnostic([NO_ROOM, MISMATCH]),
        diagnostic([{"error_id": 51, "warning": "Error using CUDA API cudaMemcpy: 'uncorrectable ECC error'"}]),
        diagnostic(
            [{"error_id": 118, "warning": "SRAM Threshold Count exceeded on GPU 0: 1"}], "software", "Deployment"
        ),
    ],
)
def test_a_diagnostic_that_found_a_fault(tmp_path, text):
    (tmp_path / "diag.json").write_text(text)
    assert signatures_of(explained(tmp_path / "diag.json")) == "asserted load-test-failed!"
