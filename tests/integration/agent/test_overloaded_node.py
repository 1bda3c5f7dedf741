"""A node that is slow, short of processes, or cut off from Slurm's folder."""

import errno
import os
import select
import socket
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from harbor_slurm.agent import oneshot, recorder, snapshot
from harbor_slurm.agent.collect_once import SinglePass
from harbor_slurm.agent.intervals import Intervals
from harbor_slurm.agent.output import worker
from harbor_slurm.agent.output.files import ReadTask
from harbor_slurm.agent.state import NodeDir
from harbor_slurm.collectors.child import Child
from harbor_slurm.collectors.kernel_log import KernelLog
from harbor_slurm.collectors.sample import ReadRequest
from harbor_slurm.config import Settings
from harbor_slurm.gpus.backend import for_node
from harbor_slurm.model import bundle
from harbor_slurm.schedulers.runtime import JobEvent, NodeGpus
from harbor_slurm.schedulers.runtime_backend import job_runtime
from tests.support.waiting import until


@pytest.fixture
def no_forks(monkeypatch):
    def fork():
        raise OSError(errno.ENOMEM, "Cannot allocate memory")

    monkeypatch.setattr(os, "fork", fork)


@pytest.fixture
def resident(tmp_path, no_forks, monkeypatch):
    """A recorder in this process. It can start no child, so all that it records stays in its spool."""
    monkeypatch.setattr(recorder.gc, "freeze", lambda: None)
    settings = Settings(state_dir=str(tmp_path), host_root=str(tmp_path), server="http://127.0.0.1:1")
    return recorder.Recorder(settings, "", Intervals(tick=0.01))


def run(resident, *steps):
    """Calls one step before each pass of the recorder's loop, and stops the recorder after the last pass."""
    left = list(steps)
    resident.run(lambda: not left or (left.pop(0)() and False))


def spooled(state_dir):
    return [bundle.decode(path.read_bytes()) for path in sorted(state_dir.glob("node/spool/[0-9]*"))]


def test_a_hung_gres_conf_is_waited_for_once_and_the_last_reading_stands(tmp_path):
    path, assignments = tmp_path / "gres.conf", job_runtime().gpu_assignments(0.5)
    gpus = NodeGpus("n1", {"a": {"minor": 1}, "b": {"minor": 0}}, f"{tmp_path}/slurm.conf")

    def resolve():
        return assignments.devices("0", "0", gpus)

    os.mkfifo(path)  # opening it blocks
    assert resolve() == (["a", "b"], "may_use")
    began = time.monotonic()
    assert resolve() == (["a", "b"], "may_use") and time.monotonic() - began < 0.4
    path.write_text("Name=gpu File=/dev/nvidia[0-1]")
    until(lambda: resolve() == (["b"], "uses"))
    assignments.refresh()
    assert resolve() == (["b"], "uses")
    path.write_text("AutoDetect=nvml")
    until(lambda: resolve() == (["a"], "uses"))


def test_a_hook_is_served_if_and_only_if_it_was_answered(resident, tmp_path, monkeypatch):
    """Three hooks call at once. The third called long ago, and serving each takes longer than a hook waits."""
    clock = SimpleNamespace(now=time.time(), monotonic=time.monotonic, time=lambda: clock.now)
    hooks = {job: socket.socket(type=socket.SOCK_DGRAM) for job in ("1", "2", "3")}

    def slow_read(*_):
        clock.now += 3
        return [], []

    def call():
        monkeypatch.setattr(recorder, "time", clock)
        _, port, token = Path(NodeDir(str(tmp_path)).endpoint).read_text().split()
        for job, hook in hooks.items():
            # Even a tick before the first answer leaves the first two in time.
            words = [token, "prolog", str(clock.now + (-60 if job == "3" else 2.5)), "n1", job, "", "", ""]
            hook.sendto("\t".join(words).encode(), ("127.0.0.1", int(port)))
        monkeypatch.setattr(KernelLog, "read", slow_read)

    run(resident, int, call, int, int)
    answered = [job for job, hook in hooks.items() if select.select([hook], [], [], 0)[0]]
    events = [event for sent in spooled(tmp_path) for event in sent.hook_events]
    served = [event.job for event in events if event.time != event.called]  # else no snapshot was taken for it
    assert answered == served == ["1", "2"] and len(events) == 3
    for hook in hooks.values():
        hook.close()


def test_a_recorder_that_cannot_fork_tells_of_gaps_and_keeps_nothing_waiting(resident, tmp_path):
    before, first_pass = len(os.listdir("/proc/self/fd")), []
    run(resident, int, lambda: first_pass.extend(spooled(tmp_path)), int)
    gaps = {gap.name for sent in first_pass for gap in sent.gaps if "Cannot allocate memory" in gap.reason}
    assert gaps > {"nvml", "sysfs"}
    assert len(os.listdir("/proc/self/fd")) <= before  # it has opened the ring's file and closed the hooks' socket


def test_one_reading_that_cannot_fork_is_gaps(tmp_path, no_forks):
    settings = Settings(state_dir=str(tmp_path), host_root=str(tmp_path))
    samples = SinglePass(settings, NodeDir(str(tmp_path)), with_gpus=False, alone=True).finish(5)
    samples += oneshot.read_gpus(for_node(), f"{tmp_path}/node/nvml.lock", "epilog", 1)
    assert {"sysfs", "nvml"} <= {sample.source for sample in samples if "Cannot allocate memory" in str(sample.gaps)}
    assert (
        "Cannot allocate" in worker.read_as_owner(ReadTask(JobEvent("epilog", 0, "n1", "1", "", "", "", 1, 1))).gaps[0]
    )


def test_a_call_that_does_not_return_is_told_from_a_slow_reading():
    class Hanging:
        def read(self, request, watchdog):
            watchdog.beat(starting=True)
            time.sleep(60)

    def reason(stuck_after):
        child = Child(Hanging)
        child.ask(ReadRequest())
        while child.stalled < 0.05:
            child.wait(0.05)
        return snapshot.finish(child, "nvml", stuck_after)[0].gaps[0][2]

    assert snapshot.STUCK in reason(0.05) and snapshot.STUCK not in reason(1000)
