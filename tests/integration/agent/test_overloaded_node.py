"""A node that is slow, short of processes, or cut off from Slurm's folder."""

import errno
import os
import time

import pytest

from harbor_slurm.agent import oneshot, recorder
from harbor_slurm.agent.collect_once import SinglePass
from harbor_slurm.agent.inventory import Device, Inventory
from harbor_slurm.agent.jobs import HookCall
from harbor_slurm.agent.output import worker
from harbor_slurm.agent.output.files import ReadTask
from harbor_slurm.agent.state import NodeDir
from harbor_slurm.config import Settings
from harbor_slurm.schedulers.slurm import gres, slurm_conf
from tests.support.waiting import until


@pytest.fixture
def resident(tmp_path):
    """A recorder in this process, which the test steps."""
    made = recorder.Recorder(
        Settings(state_dir=str(tmp_path), host_root=str(tmp_path), server="http://127.0.0.1:1"), ""
    )
    yield made
    made._hooks.close()


def test_a_hung_gres_conf_is_waited_for_once_and_the_last_reading_stands(tmp_path):
    path, conf = tmp_path / "gres.conf", slurm_conf.CachedConf(0.5)
    inventory = Inventory(
        "boot", {"a": Device("gpu", {"minor": 1}, ["nvml"]), "b": Device("gpu", {"minor": 0}, ["nvml"])}
    )

    def resolve():
        return gres.resolve("0", "0", conf.read(f"{tmp_path}/slurm.conf", "n1"), inventory)

    os.mkfifo(path)  # opening it blocks
    assert resolve() == (["a", "b"], "may_use")
    began = time.monotonic()
    assert resolve() == (["a", "b"], "may_use") and time.monotonic() - began < 0.4
    path.write_text("Name=gpu File=/dev/nvidia[0-1]")
    until(lambda: resolve() == (["b"], "uses"))
    conf.expire()
    assert resolve() == (["b"], "uses")
    path.write_text("AutoDetect=nvml")
    until(lambda: resolve() == (["a"], "uses"))


def test_a_hook_is_served_if_and_only_if_it_was_answered(resident, monkeypatch):
    calls = [HookCall("prolog", time.time() - age, "n1", job, "", "", "") for job, age in ((1, 0), (2, 0), (3, 5))]
    answered = []
    monkeypatch.setattr(recorder, "LATE_CALL", 0.3)
    monkeypatch.setattr(resident._hooks, "receive", lambda: [(call, call.job) for call in calls])
    monkeypatch.setattr(resident._hooks, "answer", lambda caller, _: answered.append(caller))
    monkeypatch.setattr(resident, "_read_kernel_log", lambda: time.sleep(0.35))
    resident._hear_hooks()
    assert answered == [request.call.job for request in resident._gpus.requests] == [1, 2]


@pytest.fixture
def no_forks(monkeypatch):
    def fork():
        raise OSError(errno.ENOMEM, "Cannot allocate memory")

    monkeypatch.setattr(os, "fork", fork)


def test_a_recorder_that_cannot_fork_tells_of_gaps_and_keeps_nothing_waiting(resident, no_forks):
    before = os.listdir("/proc/self/fd")
    resident._start(request := recorder.SnapshotRequest("routine"))
    assert resident._gpus.advance() == [request]
    resident._collectors.advance()
    gaps = {gap.name for gap in resident._builder.bundle().gaps if "Cannot allocate memory" in gap.reason}
    assert gaps > {"nvml", "sysfs"} and resident._collectors.settled
    assert len(os.listdir("/proc/self/fd")) <= len(before) + 1  # the ring's file


def test_one_reading_that_cannot_fork_is_gaps(tmp_path, no_forks):
    settings = Settings(state_dir=str(tmp_path), host_root=str(tmp_path))
    samples = SinglePass(settings, NodeDir(str(tmp_path)), with_gpus=False, alone=True).finish(5)
    samples += oneshot._read_nvml(f"{tmp_path}/node/nvml.lock", "epilog", 1)
    assert {"sysfs", "nvml"} <= {sample.source for sample in samples if "Cannot allocate memory" in str(sample.gaps)}
    assert "Cannot allocate" in worker.read_as_owner(ReadTask(HookCall("epilog", 0, "n1", 1, "", "", "", 1, 1))).gaps[0]
