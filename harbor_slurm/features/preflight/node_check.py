"""One node's part of a preflight: a quick `harbor check`, and which of the GPUs are the job's."""

import socket
import time
from collections.abc import Callable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from harbor_slurm.agent.snapshot import STUCK
from harbor_slurm.config import Settings
from harbor_slurm.gpus import backend as gpu_backend
from harbor_slurm.model.bundle import Bundle
from harbor_slurm.model.diagnosis import Finding
from harbor_slurm.model.health import DeviceHealth
from harbor_slurm.model.readings import GPU_SOURCES
from harbor_slurm.schedulers.runtime import NodeGpus
from harbor_slurm.schedulers.runtime_backend import job_runtime

PATIENCE = 25  # without persistence mode, eight GPUs can take that long to start
LIMIT = 50
# The others need root or take long. The recorder has read them, and the server has the results.
_QUICK = (*GPU_SOURCES, "sysfs", "kernel", "pcie-path", "rdma", "mounts")


class Request(Struct):
    """The scheduler's ids of the job's GPUs."""

    gpu_ids: dict[str, list[str]]  # by hostlist


class Answer(Struct):
    """What one node found."""

    host: str
    findings: list[Finding]
    devices: list[DeviceHealth]
    gpus: list[str] | None  # the job's. None: it cannot be told which they are
    gaps: list[str]
    without_server: bool
    stuck: bool = False  # a call to the driver did not return
    finished: float = 0  # by the node's clock


def check(settings: Settings, ids: Sequence[str], ask: Callable[[Bundle], object] | None) -> Answer:
    """Checks this node with the quick collectors. `ask` fetches from the server what the node is compared with."""
    from harbor_slurm.agent.registry import NAMES
    from harbor_slurm.features.check.local_check import check_this_machine

    slow = {name: False for name in NAMES if name not in _QUICK}
    health, diagnosis = check_this_machine(replace(settings, collectors=settings.collectors | slow), ask, PATIENCE)
    gaps = [f"its GPUs: {gap.reason}" for gap in diagnosis.gaps if gap.name in GPU_SOURCES and ids]
    if ids and not gaps and not any(device.kind == "gpu" for device in health.devices):
        gaps.append(f"its GPUs: it shows none from {gpu_backend.for_node().vendor}")
    return Answer(
        socket.gethostname(),
        [*filter(None, [diagnosis.cause]), *diagnosis.suspects, *diagnosis.also],
        [replace(device, readings={}, expected={}, risen={}) for device in health.devices],
        jobs_gpus(health.node, ids, health.devices),
        gaps,
        any(gap.name == "peers and trends" for gap in diagnosis.gaps),
        any(gap.name in GPU_SOURCES and STUCK in gap.reason for gap in diagnosis.gaps),
        time.time(),
    )


def jobs_gpus(node: str, ids: Sequence[str], devices: Sequence[DeviceHealth]) -> list[str] | None:
    """Returns the parts that the scheduler's GPU ids stand for on this node, or None if that cannot be told."""
    drivers = ("", gpu_backend.for_node().driver)
    labels = {
        device.part: device.labels
        for device in sorted(devices, key=lambda device: device.part)
        if device.kind == "gpu" and device.labels.get("driver", "") in drivers
    }
    gpus, relation = job_runtime().gpu_assignments(None).devices(",".join(ids), "", NodeGpus(node, labels))
    return None if relation == "may_use" and (ids or gpus) else gpus
