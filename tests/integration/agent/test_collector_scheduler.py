"""The recorder and the one-shot hooks with every collector, on a simulated node."""

import os

import pytest

from harbor_slurm.agent.ring import Ring
from tests.support.node import FAST
from tests.support.site import outline
from tests.support.waiting import until


def entries(node, source):
    return [entry for entry in Ring(str(node.state / "ring.v1")).entries() if entry.source == source]


def page(node):
    return node.in_process("nodes n1 --json").json[0]


def test_collectors_that_hang_delay_no_other_and_say_so(full_node):
    machine = full_node.machine
    (machine.folder / "hang-ipmitool").touch()
    stuck = machine.host_root / "proc/self/mountstats"
    stuck.unlink()
    os.mkfifo(stuck)  # opening it never returns
    full_node.start_recorder(**FAST)
    full_node.begin()
    until(lambda: all(any(entry.gaps for entry in entries(full_node, source)) for source in ("ipmi", "nfs")))
    machine.adapters[2].rate, machine.gpus[3].width = 200, 4
    machine.save()
    until(lambda: len(page(full_node)["findings"]) == 2)
    assert {name: why for name, why in page(full_node)["sources"].items() if "answer" in why} == {
        "ipmi": "ipmi stopped answering",
        "nfs": "nfs stopped answering",
    }
    (machine.folder / "hang-ipmitool").unlink()
    until(lambda: page(full_node)["sources"]["ipmi"] == "")


def test_a_collector_turns_itself_on_and_says_why_it_has_nothing(node):
    node.start_recorder(**FAST)
    assert until(lambda: page(node)["sources"].get("rdma")) == "this node has no RDMA device"
    port = node.machine.host_root / "sys/class/infiniband/mlx5_0/ports/1"
    port.mkdir(parents=True)
    (port / "state").write_text("4: ACTIVE\n")
    until(lambda: "mlx5_0" in [device["name"] for device in page(node)["devices"]])
    os.rename(port.parent.parent, node.folder / "gone")
    assert until(lambda: page(node)["findings"])[0]["signature"] == "port-down"


@pytest.mark.parametrize("recorder", [True, False])
def test_a_collector_that_is_switched_off_is_never_run(full_node, recorder):
    full_node.configure(
        "collectors:", "  ipmi: off", "  nvml: off  # shared with a profiler", "  kernel: false", "  rdma: on"
    )
    full_node.machine.hang = "*"
    full_node.machine.save()
    if recorder:
        full_node.start_recorder()
    full_node.begin()
    diagnosis = full_node.finish("COMPLETED")
    assert {gap["name"] for gap in diagnosis["gaps"] if "switched off" in gap["reason"]} == {"ipmi", "nvml", "kernel"}
    sources = {table.source for bundle in full_node.bundles() for table in bundle.tables}
    assert "rdma" in sources and not sources & {"ipmi", "nvml"} and diagnosis["hardware"] == "unobserved"


@pytest.mark.parametrize("recorder", [True, False])
def test_counters_that_rise_in_a_jobs_last_moment_are_its_own(full_node, recorder):
    if recorder:
        full_node.start_recorder()
    full_node.begin()
    full_node.machine.host["ue_count"] = 1
    full_node.machine.save()
    assert outline(full_node.finish()) == "FAILED asserted faulty host-memory-failed n1"


def test_a_hung_tool_costs_the_hooks_alone_one_process_and_no_evidence(full_node):
    (full_node.machine.folder / "hang-ipmitool").touch()
    full_node.begin()
    diagnosis = full_node.finish("COMPLETED")
    (full_node.machine.folder / "hang-ipmitool").unlink()
    assert outline(diagnosis) == "COMPLETED clean cleared"
    assert "an earlier reading of ipmi has not ended" in [gap["reason"] for gap in diagnosis["gaps"]]


def test_tensor_activity_and_a_process_that_outlives_its_job(node):
    vars(node.machine.gpus[1]).update(utilization=90, tensor_activity=41, processes=[4242])
    (node.machine.host_root / "proc/4242").mkdir()
    (node.machine.host_root / "proc/4242/cgroup").write_text("0::/system.slice/slurmstepd.scope/job_1/step_0\n")
    node.machine.save()
    node.start_recorder(**FAST)
    node.begin()
    until(lambda: node.latest(1, "gpu.tensor_activity") == 41 and node.latest(1, "gpu.leftover_processes") == 0)
    node.finish("COMPLETED")
    node.begin(job=2)
    assert [finding["signature"] for finding in node.finish("COMPLETED", job=2)["also"]] == ["gpu-leftover-process"]


def test_check_warns_of_a_trend_that_the_hooks_recorded(node):
    for errors in (0, 60, 130):
        node.machine.gpus[2].correctable = errors
        node.machine.save()
        before = len(node.bundles())
        node.hook("healthcheck")
        until(lambda before=before: len(node.bundles()) > before)
    assert [finding["summary"] for finding in node.check_in_process(0)["also"]] == [
        "gpu2 has lately corrected 130 memory errors; no data was lost"
    ]
