"""A node that is slow, short of processes, or cut off from Slurm's folder."""

import os
import time

import pytest

from harbor_slurm.config import Settings
from harbor_slurm.node import gres, recorder
from harbor_slurm.node.inventory import Device, Inventory
from harbor_slurm.node.jobs import HookCall
from tests.lab.waiting import until


@pytest.fixture
def resident(tmp_path):
    """A recorder in this process, which the test steps."""
    made = recorder.Recorder(
        Settings(state_dir=str(tmp_path), host_root=str(tmp_path), server="http://127.0.0.1:1"), ""
    )
    yield made
    made._hooks.close()


def test_a_hung_gres_conf_is_waited_for_once_and_the_last_reading_stands(tmp_path):
    path, conf = tmp_path / "gres.conf", gres.CachedConf(0.5)
    inventory = Inventory(
        "boot", {"a": Device("gpu", {"minor": 1}, ["nvml"]), "b": Device("gpu", {"minor": 0}, ["nvml"])}
    )

    def resolve():
        return gres.resolve("0", "0", f"{tmp_path}/slurm.conf", "n1", inventory, conf.read)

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
    assert answered == [errand.call.job for errand in resident._gpus.errands] == [1, 2]
