"""`harbor check`, with the traps in which a healthy machine looks ill."""

import json
import shutil
import subprocess

import pytest

from tests.support.local_check import LocalCheck
from tests.support.node import BIN
from tests.support.site import outline

EVERY = range(8)
HEALTHY = {
    "idle at Gen1": {index: {"generation": 1} for index in EVERY},
    "idle GPUs narrow beside busy ones": {0: {"generation": 1, "width": 8}, 1: {"utilization": 99}},
    "x8 of x16 by design": {index: {"width": 8, "utilization": 99} for index in EVERY},
    "half the slots are x8": {index: {"width": 8} for index in range(4)},
    "one slot is wired x8": {2: {"width": 8, "max_width": 8}},
    "another model": {2: {"width": 8, "model": "NVIDIA T400"}},
    "current generation above the host's maximum": {index: {"generation": 6, "max_generation": 4} for index in EVERY},
    "C2C": {0: {"width": 1, "c2c": True}},
    "old replays, remaps and corrected errors": {
        0: {"replays": 174, "correctable": 9, "uncorrectable_lifetime": 2, "remapped": (1, 2, 0, 0)}
    },
    "power capped under load, and a thermal flag on a cool GPU": {0: {"utilization": 99}, 1: {"clock_reasons": 0x20}},
    "error 999 on one field": {0: {"errors": {"Serial": 999, "PowerUsage": 999}}},
    "addresses that differ only in domain": {index: {"domain": index + 8, "bus": 1} for index in EVERY},
    "a GPU handed to a virtual machine": {7: {"driver": "vfio-pci", "lost": "uncounted"}},
    "MIG": {0: {"mig": ["MIG-a"]}},
    "ECC off": {0: {"errors": {"TotalEccErrors": 3} | {f"field {n}": 3 for n in (3, 4, 5, 6)}}},
}
FAULTY = {
    "pcie-width-below-rated": {"width": 4},
    "pcie-speed-below-rated": {"generation": 3, "utilization": 95},
    "gpu-off-the-bus": {"lost": "error"},
    "ecc-uncorrectable": {"uncorrectable": 1},
    "row-remap-failed": {"remapped": (0, 9, 0, 1)},
    "gpu-overheated": {"clock_reasons": 0x48, "temperature": 92},
    "power-brake": {"clock_reasons": 0x88},
    "gpu-reset-required": {"recovery_action": 1},
}


@pytest.fixture
def local(tmp_path):
    return LocalCheck(tmp_path)


def arrange(node, changes):
    for index, values in changes.items():
        vars(node.machine.gpus[index]).update(values)
    node.machine.save()


@pytest.mark.parametrize("trap", HEALTHY)
def test_healthy_machines_that_look_ill(local, trap):
    arrange(local, HEALTHY[trap])
    diagnosis = local.check(0)
    assert (outline(diagnosis), diagnosis["also"], diagnosis["job"]) == ("clean cleared", [], None)


@pytest.mark.parametrize("signature", FAULTY)
def test_faults(local, signature):
    arrange(local, {3: FAULTY[signature]})
    assert outline(local.check(1)) == f"asserted faulty {signature} n1 gpu3"


def test_an_nvswitch_at_x2_is_no_gpu(local):
    switch = local.machine.host_root / "sys/bus/pci/devices/0000:05:00.0"
    switch.mkdir()
    for name, value in {"vendor": "0x10de", "class": "0x068000", "current_link_width": "2"}.items():
        (switch / name).write_text(value)
    assert local.run().out.count("\ngpu") == 8


def test_a_pending_remap_is_listed_and_is_no_fault(local):
    arrange(local, {0: {"remapped": (0, 4, 1, 0)}})
    diagnosis = local.check(0)
    assert (outline(diagnosis), [finding["signature"] for finding in diagnosis["also"]]) == (
        "clean cleared",
        ["row-remap-pending"],
    )


def test_verbose_says_why_a_finding_is_not_the_verdict(local):
    arrange(local, {0: {"remapped": (0, 4, 1, 0)}})
    assert "(row-remap-pending)" in local.run("-v").words and "Rejected" not in local.run().out


def test_unreadable_is_not_zero(local):
    arrange(local, {0: {"errors": {"TotalEccErrors": 999, "field 4": 999}}})
    diagnosis = local.check(0)
    assert outline(diagnosis) == "clean unobserved" and "ecc.uncorrectable" in [
        gap["name"] for gap in diagnosis["gaps"]
    ]


def test_a_driver_without_field_values_is_asked_the_old_way(node):
    arrange(node, {index: {"errors": {"FieldValues": 13}, "uncorrectable": int(index == 1)} for index in EVERY})
    assert outline(node.check(1)) == "asserted faulty ecc-uncorrectable n1 gpu1"


@pytest.mark.parametrize("hidden", [{"errors": {"HandleByIndex": 4}}, {"lost": "uncounted"}])
def test_a_gpu_that_nvml_never_showed_is_a_gap_and_not_a_loss(local, hidden):
    arrange(local, {4: hidden})
    assert outline(local.check(0)) == "clean unobserved"


def test_the_configuration_and_the_past_catch_what_peers_cannot(node):
    node.begin()
    arrange(node, {index: {"width": 8} for index in EVERY})
    assert node.check(1)["cause"]["evidence"][0]["expected_from"] == "past"
    node.configure("expected: [{reading: pcie.width, value: 8, nodes: 'n[1-4]', model: H100}]")
    assert outline(node.check(0)) == "clean cleared"
    shutil.rmtree(node.state)
    node.configure("expected: [{reading: pcie.width, value: 16}]")
    assert node.check(1)["cause"]["evidence"][0]["expected_from"] == "configuration"


def test_a_message_that_any_container_can_cause_is_no_fault(local):
    local.machine.log("NVRM: API mismatch: the client has the version 535.1, but this kernel module has another")
    assert local.check(0)["cause"] is None


def test_a_tenants_xid_is_not_the_machines_fault(local):
    local.machine.xid(0, 31, "pid=1, name=python, MMU Fault")
    local.machine.xid(1, 63, "Row Remapper: New row")
    diagnosis = local.check(0)
    assert outline(diagnosis) == "clean cleared"
    assert {finding["signature"] for finding in diagnosis["also"]} == {"xid-application", "xid-other"}


def test_a_machine_with_nothing_to_read_is_not_called_healthy(node):
    node.config.write_text(f"host_root: {node.folder}/nowhere\nstate_dir: {node.folder}/state\n")
    node.environment.pop("LD_LIBRARY_PATH")
    if not shutil.which("nvidia-smi"):
        assert outline(node.check(0)) == "clean unobserved"


@pytest.mark.gpu
@pytest.mark.skipif(not shutil.which("nvidia-smi"), reason="no NVIDIA GPU here")
def test_a_real_gpu_reads_as_nvidia_smi_has_it():
    query = ["nvidia-smi", "--query-gpu=pci.bus_id,name", "--format=csv,noheader"]
    gpus = subprocess.run(query, capture_output=True, text=True, check=False)
    if gpus.returncode:
        pytest.skip("nvidia-smi finds no GPU")
    report = subprocess.run([BIN / "harbor", "check"], capture_output=True, text=True, check=False).stdout
    for line in gpus.stdout.splitlines():
        address, name = line.split(", ")
        assert f"{address[4:].lower()}  {name}" in report
    assert json.loads(subprocess.check_output([BIN / "harbor", "check", "--json"]))["hardware"] == "cleared"
