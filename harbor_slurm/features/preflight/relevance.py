"""Decides whether a finding on a node is a reason to stop a job that has not begun."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from harbor_slurm.model.diagnosis import Finding
from harbor_slurm.model.health import DeviceHealth

_OF_THE_NETWORK = {"nic", "adapter", "switch-port"}
_OF_ALL_GPUS = {"driver", "nvswitch", "gpu-set"}
_STILL_BOOTING = {"driver.awaited", "storage.awaited"}


@dataclass
class JobOnNode:
    """One node's devices, and which of them the job may use."""

    node: str
    devices: Sequence[DeviceHealth]
    gpu_count: int
    gpus: Sequence[str] | None  # None: it cannot be told which
    spans_nodes: bool

    @property
    def may_use_gpus(self) -> bool:
        """Whether the job has GPUs, or could take some because the scheduler does not hand them out."""
        return bool(self.gpu_count) or self.gpus is None


def excuse(finding: Finding, job: JobOnNode, kinds: Mapping[str, Sequence[str]]) -> str | None:
    """Returns why the job may go on in spite of a finding, or None. `kinds` has the parts of each signature."""
    if finding.node != job.node:
        return "it is shared, and not this node's"
    if is_still_booting(finding):  # no fault, but a job would fail there now
        return "the job has no GPU there" if finding.layer == "driver" and not job.may_use_gpus else None
    if finding.role != "fault" or finding.effect == "warns" or finding.owner != "provider":
        return "it is no proven fault"
    devices = {device.part: device for device in job.devices}
    if finding.part in devices and devices[finding.part].kind != "node":
        broken = [devices[finding.part]]
    else:  # several devices may show it, and then the finding names the node
        about = [
            device
            for device in job.devices
            if device.kind in kinds.get(finding.signature, ()) and device.kind != "node"
        ]
        broken = [device for device in about if device.state in ("faulty", "affected")]
    if broken and all(device.state == "affected" for device in broken):
        return "it is shared, and not this node's"
    if not finding.drain:
        return "it is no reason to leave the node"
    if _lacks_a_gpu(finding) and job.gpu_count:  # the scheduler may have given it the one that is not there
        return None
    excuses = [_unused(device, job, devices) for device in broken]
    if not broken and finding.layer in ("driver", "nvlink") and not job.may_use_gpus:
        return "the job has no GPU there"
    return excuses[0] if excuses and all(excuses) else None


def is_still_booting(finding: Finding) -> bool:
    """Whether the finding only says that the node's driver or mounts are not up yet."""
    return any(item.name in _STILL_BOOTING for item in finding.evidence)


def _lacks_a_gpu(finding: Finding) -> bool:
    return any(item.name == "gpu.short" for item in finding.evidence)


def doubt_without_server(finding: Finding) -> str | None:
    """Returns why a finding is in doubt without the server, which alone knows what was accepted or repaired."""
    if any(item.expected_from for item in finding.evidence) and not _lacks_a_gpu(finding):
        return "an admin may have accepted it"
    if all(item.quote or item.before is not None for item in finding.evidence):
        return "it may have been repaired since"
    return None


def _unused(broken: DeviceHealth, job: JobOnNode, devices: Mapping[str, DeviceHealth]) -> str | None:
    """Returns why the job will use neither a broken device nor anything behind it, or None if it may."""
    if broken.kind in _OF_ALL_GPUS:
        present = sum(device.kind == "gpu" for device in job.devices)
        if not job.may_use_gpus:
            return "the job has no GPU there"
        return "the job does not need every GPU" if broken.kind == "gpu-set" and job.gpu_count < present else None
    behind = [device for device in job.devices if broken.part in _path_to_root(device, devices)]
    gpus = [device.part for device in behind if device.kind == "gpu"]
    network = any(device.kind in _OF_THE_NETWORK for device in behind)
    if set(gpus) & set(gpus if job.gpus is None else job.gpus) or (network and job.spans_nodes):
        return None
    if gpus:
        return "the job does not have that GPU"
    return "the job has only one node" if network else None


def _path_to_root(device: DeviceHealth, devices: Mapping[str, DeviceHealth]) -> list[str]:
    path = [device.part]
    while path[-1] in devices and (via := devices[path[-1]].via) and via not in path:
        path.append(via)
    return path
