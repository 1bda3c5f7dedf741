"""Why a job failed: from simulated hardware, through the real collectors and store, to a verdict."""

import json

import pytest

from harbor_slurm.model.attempt import Step
from tests.support.faults import json_diagnosis
from tests.support.simulated_jobs import job_with_xids
from tests.support.site import outline

OWN_ERROR = "FAILED unconfirmed cleared workload-failed"


def also(diagnosis):
    return [finding["signature"] for finding in diagnosis["also"]]


@pytest.mark.parametrize(
    ("xids", "verdict"),
    [
        ([(9, 0, 13), (0.1, 0, 13), (0.1, 0, 43)], "asserted cleared xid-application n1 gpu0"),
        ([(9, 0, 45)], "unconfirmed cleared workload-failed"),
        ([(9, 0, 48), (0.02, 0, 63), (0.02, 0, 94), (1, 0, 154)], "asserted faulty ecc-uncorrectable n1 gpu0"),
        ([(9, 0, 64), (0.06, 0, 94)], "asserted faulty row-remap-failed n1 gpu0"),
        ([(9, 1, 74), (0.5, 2, 31), (0.5, 4, 79)], "asserted faulty gpu-off-the-bus n1 gpu4"),
        ([(9, 1, 74), (0.1, 2, 74)], "unconfirmed suspect xid-nvlink n1 gpu1"),
        ([(9, 1, 109)], "asserted faulty xid-switch-timeout n1 gpu1"),
        ([(9, 1, 8)], "unconfirmed suspect xid-stalled-work n1 gpu1"),
        ([(9, 1, 119), (6, 1, 119)], "asserted faulty xid-fatal n1 gpu1"),
        ([(9, 1, 31), (120, 2, 119)], "asserted faulty xid-application n1 gpu1"),
        ([(9, 1, 199)], "unconfirmed suspect xid-unplaced n1 gpu1"),
    ],
)
def test_xid_sequences(fleet, xids, verdict):
    diagnosis = job_with_xids(fleet, xids)
    assert outline(diagnosis) == f"FAILED {verdict}"
    assert not any(suspect["drain"] for suspect in diagnosis["suspects"])


def test_a_fault_outranks_slurms_ending(fleet):
    assert outline(job_with_xids(fleet, [(9, 0, 79)], "TIMEOUT", then=7200)).endswith("gpu-off-the-bus n1 gpu0")


@pytest.mark.parametrize(
    ("state", "then", "verdict"),
    [
        ("TIMEOUT", 10, "asserted cleared time-limit"),
        ("COMPLETED", 10, "clean cleared"),
        ("FAILED", 7200, "unconfirmed cleared workload-failed"),
    ],
)
def test_an_application_xid_that_the_job_outlived(fleet, state, then, verdict):
    diagnosis = job_with_xids(fleet, [(9, 0, 31)], state, then=then)
    assert (outline(diagnosis), also(diagnosis)) == (f"{state} {verdict}", ["xid-application"])


def test_a_neighbours_gpu_and_its_process_names(fleet):
    diagnosis = job_with_xids(fleet, [(9, 6, 31), (9, 7, 79)], gpus=[0, 1])
    assert (outline(diagnosis), also(diagnosis)) == (OWN_ERROR, ["gpu-off-the-bus"])
    assert "secret" not in json.dumps(diagnosis)


@pytest.mark.parametrize(
    ("fault", "signature"), [({"width": 4}, "pcie-width-below-rated"), ({"remapped": (0, 9, 0, 1)}, "row-remap-failed")]
)
def test_a_persistent_fault_does_not_explain_a_crash(fleet, fault, signature):
    vars(fleet.machines["n1"].gpus[0]).update(fault)
    diagnosis = job_with_xids(fleet, [])
    assert (outline(diagnosis), also(diagnosis)) == ("FAILED unconfirmed faulty workload-failed", [signature])


@pytest.mark.parametrize(
    ("state", "verdict"),
    [
        ("OUT_OF_MEMORY", "asserted cleared out-of-memory"),
        ("DEADLINE", "asserted cleared deadline"),
        ("REQUEUED", "unconfirmed cleared requeued"),
        ("A_NEW_STATE", "unconfirmed cleared workload-failed"),
    ],
)
def test_a_failed_job_is_never_clean(fleet, state, verdict):
    assert outline(job_with_xids(fleet, [], state)) == f"{state} {verdict}"


def test_a_dead_node_that_slurm_does_not_name_is_not_guessed(fleet):
    fleet.end(fleet.start(1, ["n1", "n2"]), "NODE_FAIL")
    assert outline(json_diagnosis(fleet)) == "NODE_FAIL unconfirmed suspect node-died-unnamed"


def test_a_node_that_recorded_throughout_did_not_die(fleet):
    attempt = fleet.start(1, ["n1", "n2"])
    fleet.run(600)
    fleet.end(attempt, "NODE_FAIL", down="n2")
    diagnosis = json_diagnosis(fleet)
    assert outline(diagnosis) == "NODE_FAIL asserted cleared node-left-slurm n2" and not diagnosis["cause"]["drain"]


def test_what_killed_a_node_outranks_its_death(fleet):
    attempt = fleet.start(1, ["n1"])
    fleet.machines["n1"].xid(0, 79, "GPU has fallen off the bus.")
    fleet.run(60)
    fleet.power_off("n1")
    fleet.run(300)
    fleet.end(attempt, "NODE_FAIL")
    assert outline(json_diagnosis(fleet)).endswith("gpu-off-the-bus n1 gpu0")


def test_a_fault_after_the_end_but_before_a_late_epilog(fleet):
    attempt = fleet.start(1, ["n1"])
    fleet.run(60)
    end = int(fleet.now)
    fleet.run(100)
    fleet.machines["n1"].gpus[0].uncorrectable = 1
    fleet.end(attempt, "FAILED", 1)
    attempt.end = end
    assert json_diagnosis(fleet)["cause"] is None


def test_a_failed_component_is_explained_by_its_sibling(fleet):
    first, second = fleet.start(1, ["n1"], id="1+0"), fleet.start(2, ["n2"], id="1+1")
    fleet.machines["n2"].gpus[1].lost = "error"
    fleet.end(second, "FAILED", 1)
    fleet.end(first, "FAILED", 1)
    assert outline(json_diagnosis(fleet, "1+0")).endswith("gpu-off-the-bus n2 gpu1")


def test_a_step_between_two_far_readings_is_neither_blamed_nor_cleared(fleet):
    attempt = fleet.start(1, ["n1"])
    attempt.steps.append(Step("0", "s", "FAILED", attempt.start + 100, attempt.start + 200, ["n1"], 1))
    fleet.machines["n1"].gpus[0].uncorrectable = 1
    fleet.run(1000)
    fleet.end(attempt)
    assert outline(json_diagnosis(fleet, "1.0")) == "FAILED unconfirmed unobserved workload-failed"


def test_a_whole_node_at_half_width_is_caught_by_the_other_nodes(fleet):
    for gpu in fleet.machines["n1"].gpus:
        gpu.width = 8
    fleet.end(fleet.start(1, ["n1", "n2", "n3"]))
    item = json_diagnosis(fleet)["cause"]["evidence"][0]
    assert (item["expected"], item["expected_from"], item["peers"]) == (16, "peers", 16)


def test_a_slot_that_is_narrow_on_every_node_is_by_design(fleet):
    for machine in fleet.machines.values():
        machine.gpus[7].width = 8
    fleet.end(fleet.start(1, ["n1", "n2", "n3"]))
    assert outline(json_diagnosis(fleet)) == "COMPLETED clean cleared"


def test_a_new_part_does_not_inherit_the_old_ones_past(fleet):
    fleet.run(1)
    vars(fleet.machines["n1"].gpus[0]).update(uuid="GPU-new", model="NVIDIA L4", width=8)
    fleet.boot("n1")
    fleet.end(fleet.start(1, ["n1"]))
    assert outline(json_diagnosis(fleet)) == "COMPLETED clean cleared"
