"""Whether a finding on a node is reason to stop a job that has not begun."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from harbor_slurm.model.diagnosis import Finding
from harbor_slurm.model.health import DeviceHealth

_OF_THE_NETWORK = {"nic", "adapter", "switch-port"}
_OF_ALL_GPUS = {"driver", "nvswitch", "gpu-set"}
_STILL_BOOTING = {"driver.awaited", "storage.awaited"}


@dataclass
class Share:
    """What a job has of a node."""

    node: str
    devices: Sequence[DeviceHealth]
    gpu_count: int
    gpus: Sequence[str] | None  # None: it cannot be told which
    spans_nodes: bool

    @property
    def may_use_gpus(self) -> bool:
        """Where Slurm hands out none, a job takes what it finds."""
        return bool(self.gpu_count) or self.gpus is None


def excuse(finding: Finding, share: Share, kinds: Mapping[str, Sequence[str]]) -> str | None:
    """Why the job may go on in spite of it, or None. `kinds` has the parts that each signature is about."""
    if finding.node != share.node:
        return "it is shared, and not this node's"
    if is_of_a_boot(finding):  # no fault, but a job would fail there now
        return "the job has no GPU there" if finding.layer == "driver" and not share.may_use_gpus else None
    if finding.role != "fault" or finding.effect == "warns" or finding.owner != "provider":
        return "it is no proven fault"
    devices = {device.part: device for device in share.devices}
    if finding.part in devices and devices[finding.part].kind != "node":
        broken = [devices[finding.part]]
    else:  # several devices may show it, and then it is told of the node
        about = [
            device
            for device in share.devices
            if device.kind in kinds.get(finding.signature, ()) and device.kind != "node"
        ]
        broken = [device for device in about if device.state in ("faulty", "affected")]
    if broken and all(device.state == "affected" for device in broken):
        return "it is shared, and not this node's"
    if not finding.drain:
        return "it is no reason to leave the node"
    if _is_short(finding) and share.gpu_count:  # Slurm may have given it the one that is not there
        return None
    excuses = [_unused(device, share, devices) for device in broken]
    if not broken and finding.layer in ("driver", "nvlink") and not share.may_use_gpus:
        return "the job has no GPU there"
    return excuses[0] if excuses and all(excuses) else None


def is_of_a_boot(finding: Finding) -> bool:
    return any(item.name in _STILL_BOOTING for item in finding.evidence)


def _is_short(finding: Finding) -> bool:
    return any(item.name == "gpu.short" for item in finding.evidence)


def doubt_without_server(finding: Finding) -> str | None:
    """Only the server knows what has been accepted, and what has been repaired."""
    if any(item.expected_from for item in finding.evidence) and not _is_short(finding):
        return "an admin may have accepted it"
    if all(item.quote or item.before is not None for item in finding.evidence):
        return "it may have been repaired since"
    return None


def _unused(broken: DeviceHealth, share: Share, devices: Mapping[str, DeviceHealth]) -> str | None:
    if broken.kind in _OF_ALL_GPUS:
        present = sum(device.kind == "gpu" for device in share.devices)
        if not share.may_use_gpus:
            return "the job has no GPU there"
        return "the job does not need every GPU" if broken.kind == "gpu-set" and share.gpu_count < present else None
    behind = [device for device in share.devices if broken.part in _way_up(device, devices)]
    gpus, network = (
        [device.part for device in behind if device.kind == "gpu"],
        any(device.kind in _OF_THE_NETWORK for device in behind),
    )
    if set(gpus) & set(gpus if share.gpus is None else share.gpus) or (network and share.spans_nodes):
        return None
    if gpus:
        return "the job does not have that GPU"
    return "the job has only one node" if network else None


def _way_up(device: DeviceHealth, devices: Mapping[str, DeviceHealth]) -> list[str]:
    way = [device.part]
    while way[-1] in devices and (via := devices[way[-1]].via) and via not in way:
        way.append(via)
    return way
