"""The real recorder and one-shot hooks, on simulated hardware."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest

from tests.support.node import FAST, OWN_ERROR, LocalNode
from tests.support.site import outline
from tests.support.waiting import until


def change(node, index, **values):
    vars(node.machine.gpus[index]).update(values)
    node.machine.save()


@pytest.mark.parametrize("form", ["error", "uncounted", "unplugged"])
def test_a_gpu_lost_mid_job(recording, form):
    node = recording()
    node.begin()
    change(node, 2, lost=form)
    diagnosis = node.finish()
    assert outline(diagnosis) == "FAILED asserted faulty gpu-off-the-bus n1 gpu2"
    assert (diagnosis["cause"]["uuid"], diagnosis["also"]) == (node.machine.gpus[2].uuid, [])


@pytest.mark.parametrize("form", ["error", "uncounted"])
def test_indices_that_shift_after_a_loss_mislead_nobody(recording, form):
    node = recording()
    node.begin(1)
    change(node, 2, lost=form)
    node.finish(job=1)
    node.begin(2, gpus="3")
    change(node, 4, uncorrectable=1)
    assert outline(node.finish(job=2, gpus="3")) == OWN_ERROR
    node.begin(3, gpus="2")
    assert outline(node.finish(job=3, gpus="2")) == "FAILED asserted faulty gpu-off-the-bus n1 gpu2"


def test_a_gpu_that_was_lost_before_harbor_came(node, recording):
    change(node, 6, lost="error")
    recording().begin()
    assert outline(node.finish()) == "FAILED asserted faulty gpu-off-the-bus n1 gpu6"


def test_a_call_that_never_returns_is_evidence_and_names_no_gpu(node):
    node.start_recorder(**FAST, hung_after=1)
    node.begin(1)
    node.begin(2, gpus="")
    node.machine.hang = "*"
    node.machine.save()
    until(lambda: any(dict(t.columns()).get("driver.hung", [(0, 0)])[-1][1] for b in node.bundles() for t in b.tables))
    assert outline(node.finish(job=1)) == "FAILED asserted faulty driver-hung n1"
    assert outline(node.finish(job=2, gpus="")).endswith("workload-failed")  # a job without GPUs needs no driver


def test_a_slow_start_is_not_a_hang(node):
    del node.machine.gpus[2:]  # a full reading of two still takes longer than a call may
    node.machine.call_seconds = 0.02
    node.machine.save()
    node.start_recorder(**FAST, hung_after=1)
    node.begin(gpus="0,1")
    assert outline(node.finish(gpus="0,1")) == OWN_ERROR


def test_nothing_is_open_when_the_epilog_returns(recording):
    node = recording()
    node.machine.call_seconds = 0.002
    node.machine.save()
    for job in (1, 2, 3):
        node.hook("prolog", job)
        node.hook("epilog", job)
        assert node.machine.open_gpus() == []


def test_gpus_rest_after_a_job_while_its_neighbour_is_still_watched(node):
    node.start_recorder(**FAST, survey=0.2)
    node.begin(1, "0,1")
    node.begin(2, "2,3")
    until(lambda: {0, 1, 2, 3} <= set(node.machine.open_gpus()))
    node.hook("epilog", 1, "0,1")
    node.hook("healthcheck", gpus="")
    node.machine.xid(5, 13, "Graphics Exception")
    seen = set()
    for _ in range(300):
        seen |= set(node.machine.open_gpus())
        time.sleep(0.005)
    assert seen >= {2, 3} and not seen & {0, 1}


def test_a_hung_nvml_is_let_go_before_the_epilog_returns(node):
    node.configure("hook_deadline: 2")
    node.start_recorder(**FAST)
    node.begin()
    node.machine.hang = "*"
    node.machine.save()
    diagnosis = node.finish()
    assert node.machine.open_gpus() == [] and diagnosis["hardware"] == "unobserved"


@pytest.mark.parametrize("fate", [signal.SIGSTOP, signal.SIGKILL])
def test_a_recorder_that_stops_holds_no_gpu(node, fate):
    node.start_recorder(**FAST)
    node.begin()
    until(node.machine.open_gpus)
    node.recorder.send_signal(fate)
    until(lambda: not node.machine.open_gpus())


def test_history_and_open_jobs_survive_a_crash(node):
    node.start_recorder(**FAST)
    node.begin()
    change(node, 0, temperature=68)
    until(lambda: node.latest(0, "gpu.temperature") == 68)
    node.recorder.kill()
    node.recorder.wait()
    with open(max((node.state / "ring.v1").iterdir()), "ab") as ring:
        ring.write(b"\x40\0\0\0torn")
    change(node, 0, temperature=40)
    node.start_recorder(**FAST)
    columns = [dict(table.columns()) for bundle in node.bundles() for table in bundle.tables]
    assert 68 in [value for column in columns for _, value in column.get("gpu.temperature", ())]
    until(lambda: len(node.machine.open_gpus()) == 8)
    assert outline(node.finish()) == OWN_ERROR


def test_a_fault_leaves_at_once_with_the_history_before_it(node):
    node.start_recorder(**FAST)
    node.begin()
    for temperature in (61, 62, 63):
        change(node, 1, temperature=temperature)
        until(lambda wanted=temperature: node.latest(1, "gpu.temperature") == wanted)
    node.machine.xid(1, 79, "GPU has fallen off the bus.")
    until(lambda: len(list(node.state.glob("spool/*.fault"))) >= 3)  # the event, the history, the snapshot
    columns = [dict(table.columns()) for bundle in node.bundles() for table in bundle.tables]
    assert {61, 62, 63} <= {value for column in columns for _, value in column.get("gpu.temperature", ())}


def test_a_flood_in_the_kernel_log_hides_nothing(recording):
    node = recording()
    node.begin()
    for number in range(10_000):
        node.machine.xid(number % 8, 45, f"pid=1, name=python, Ch {number:08x}")
    node.machine.xid(3, 79, "GPU has fallen off the bus.")
    assert outline(node.finish()) == "FAILED asserted faulty gpu-off-the-bus n1 gpu3"
    assert sum(len(bundle.events) for bundle in node.bundles()) < 100


def test_a_job_is_not_diagnosed_before_the_kernel_log_is_read_to_its_end(node):
    node.start_recorder(**FAST | {"tick": 30})  # so that the Epilog meets all of it unread
    node.begin()
    time.sleep(1.5)
    for number in range(20_000):
        node.machine.xid(number % 8, 45, f"pid=1, name=python, Ch {number:08x}")
    node.machine.xid(3, 79, "GPU has fallen off the bus.")
    assert outline(node.finish()) == "FAILED asserted faulty gpu-off-the-bus n1 gpu3"


def test_an_xid_from_before_the_job_is_not_the_jobs(recording):
    node = recording()
    node.machine.xid(0, 48, "An uncorrectable double bit error (DBE) has been detected on GPU")
    change(node, 0, uncorrectable=1)
    time.sleep(0.05)
    node.begin()
    assert outline(node.finish()) == OWN_ERROR


def test_slurms_gpu_ids_follow_the_device_files(node, recording):
    for gpu, minor in zip(node.machine.gpus, (3, 2, 1, 0, 7, 6, 5, 4), strict=True):
        gpu.minor = minor
    node.slurm_conf.with_name("gres.conf").write_text("Name=gpu File=/dev/nvidia[0-7]\n")
    change(node, 3, width=4)
    recording().begin(gpus="0")
    assert outline(node.finish("COMPLETED", gpus="0")) == "COMPLETED asserted faulty pcie-width-below-rated n1 gpu3"


def test_mig(node, recording):
    change(node, 5, mig=["MIG-a", "MIG-b"])
    recording().begin(gpus="6", CUDA_VISIBLE_DEVICES="MIG-b")
    node.machine.log(f"NVRM: Xid (PCI:{node.machine.gpus[5].address} GPU-I:05): 31, pid=9, name=neighbour, MMU Fault")
    diagnosis = node.finish(gpus="6", CUDA_VISIBLE_DEVICES="MIG-b")
    assert outline(diagnosis) == "FAILED unconfirmed cleared xid-application n1 gpu5"  # it may be another instance's
    assert "neighbour" not in json.dumps(diagnosis)
    assert {"remap.failed", "gpu.utilization"} <= {gap["name"] for gap in diagnosis["gaps"]}


@pytest.mark.parametrize("with_recorder", [True, False])
def test_a_node_with_no_gpu(tmp_path, standin, with_recorder):
    node = LocalNode(tmp_path, standin, gpus=0)
    (node.machine.folder / standin.name).unlink()
    try:
        if with_recorder:
            node.start_recorder()
        node.begin(gpus="")
        diagnosis = node.finish("COMPLETED", gpus="")
        assert outline(diagnosis) == "COMPLETED clean cleared"
        assert [gap["name"] for gap in diagnosis["gaps"]] == ([] if with_recorder else ["history"])
    finally:
        node.close()


def test_an_unusable_nvml_clears_nothing(node, recording):
    node.machine.errors["nvmlInitWithFlags"] = 4
    node.machine.save()
    recording().begin()
    diagnosis = node.finish()
    assert outline(diagnosis) == "FAILED unconfirmed unobserved workload-failed"
    assert any("no permission" in gap["reason"] for gap in diagnosis["gaps"])


def test_one_recorder_to_a_node_and_a_clean_stop(node):
    node.start_recorder()
    assert "already running" in node.harbor("record", status=1).stderr
    node.recorder.terminate()
    assert node.recorder.wait(10) == 0 and not (node.state / "recorder").exists()


def test_what_was_read_since_the_last_bundle_is_spooled_at_shutdown(node):
    def temperatures():
        columns = [dict(table.columns()) for bundle in node.bundles() for table in bundle.tables]
        return {value for column in columns for _, value in column.get("gpu.temperature", ())}

    node.start_recorder(**FAST)
    node.begin()
    change(node, 0, temperature=68)
    until(lambda: node.latest(0, "gpu.temperature") == 68)
    assert 68 not in temperatures()
    node.recorder.terminate()
    assert node.recorder.wait(10) == 0 and 68 in temperatures()


def test_what_stays_resident_is_light():
    program = (
        "import sys, harbor_slurm.cli.resident, harbor_slurm.agent.recorder; from harbor_slurm.config import Settings;"
        "harbor_slurm.agent.registry.entries_for(Settings()); print(*sys.modules)"
    )
    loaded = set(subprocess.check_output([sys.executable, "-c", program], text=True, env=os.environ).split())
    assert "pynvml" in loaded and not loaded & {"click", "jinja2", "sqlite_utils", "flask"}
    assert not loaded & {"harbor_slurm.schedulers.backend", "harbor_slurm.schedulers.slurm.sacct"}


def test_a_stall_that_ends_is_no_fault(node):
    node.start_recorder(**FAST, hung_after=1)
    node.begin()
    node.machine.hang = "*"
    node.machine.save()
    until(lambda: list(node.state.glob("spool/*.fault")))
    node.machine.repair()
    change(node, 0, temperature=55)
    until(lambda: node.latest(0, "gpu.temperature") == 55)
    assert outline(node.finish("COMPLETED")) == "COMPLETED clean cleared"


def test_without_a_recorder_an_epilog_ends_a_slow_reading_and_the_health_check_keeps_away(node):
    node.configure("hook_deadline: 1")
    node.begin(9)
    node.machine.call_seconds = 0.2
    node.machine.save()
    node.hook("prolog")
    until(node.machine.open_gpus)
    node.hook("epilog")
    until(lambda: not node.one_shots(), 10)
    node.hook("healthcheck", gpus="")
    while node.one_shots():
        assert node.machine.open_gpus() == []


def test_it_stops_even_if_the_signal_comes_during_a_fork(node):
    program = """import os, runpy, signal, time
os.register_at_fork(after_in_parent=lambda: (signal.raise_signal(signal.SIGTERM), time.sleep(0.01)))
runpy.run_module("harbor_slurm.cli.resident", run_name="__main__")"""
    assert subprocess.run([sys.executable, "-c", program], env=node.environment, timeout=60).returncode == 0


def test_lines_that_a_one_shot_read_for_a_stopped_recorder_count_once(node):
    def events():
        return [event for bundle in node.bundles() for event in bundle.events]

    node.start_recorder(**FAST)
    node.begin()
    node.recorder.send_signal(signal.SIGSTOP)
    for line in (1, 2):
        node.machine.xid(2, 119, "Timeout after 6s of waiting for RPC response from GPU2 GSP!")
        node.hook("healthcheck", gpus="")
        until(lambda line=line: len(events()) == line)
    node.recorder.send_signal(signal.SIGCONT)
    until(lambda: len(events()) == 3)
    assert [item["count"] for item in node.finish()["cause"]["evidence"]] == [2]
