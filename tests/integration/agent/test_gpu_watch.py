"""Which GPUs the recorder asks its children to read."""

import select
from types import SimpleNamespace

from harbor_slurm.agent.bundle_builder import BundleBuilder
from harbor_slurm.agent.gpu_access import GpuAccess
from harbor_slurm.agent.gpu_watch import GpuWatch, SnapshotRequest
from harbor_slurm.agent.inventory import Device
from harbor_slurm.agent.jobs import OpenJobs
from harbor_slurm.agent.state import NodeDir
from harbor_slurm.config import Settings
from harbor_slurm.model.heartbeat import RESTING
from harbor_slurm.simulator.machine import Machine
from harbor_slurm.simulator.standin import IN_PROCESS


def test_an_ordered_snapshot_waits_for_the_gpus_that_rest(tmp_path):
    def gpus_read():
        watch.advance()
        (driver,) = watch.sources
        gpus = driver.asked.gpus
        select.select([driver], [], [], 30)
        watch.receive(driver)
        assert [request.ordered for request in watch.advance()] == [True]
        return gpus

    IN_PROCESS.show(machine := Machine(tmp_path, "n1", 2))
    resting, awake = (f"pci/{gpu.address}" for gpu in machine.gpus)
    settings, clock = Settings(host_root=str(machine.host_root), collectors={"sysfs": False}), SimpleNamespace(now=0)
    builder, access = BundleBuilder(settings, NodeDir(str(tmp_path))), GpuAccess(60, lambda: clock.now)
    builder.inventory.devices = {location: Device("gpu", {}, ["nvml"]) for location in (resting, awake)}
    watch = GpuWatch(settings, builder, OpenJobs(str(tmp_path), "boot"), access, 20)
    access.rest([resting])
    watch.start(SnapshotRequest("routine", ordered=True))
    assert [(gap.part, gap.reason) for gap in builder.bundle().gaps] == [(resting, RESTING)] and gpus_read() == [awake]
    watch.tick(False)
    assert watch.requests == []
    clock.now = 61
    watch.tick(False)
    assert gpus_read() is None  # all of them
