"""Whether a node's GPUs can be used at all: its driver works, and it has as many as Slurm hands out."""

import os

from harbor_slurm.agent.inventory import Device, Inventory
from harbor_slurm.collectors.sample import Sample
from harbor_slurm.gpus.nvidia.nvml_calls import DRIVER_NOT_LOADED, LIBRARY_NOT_FOUND, VERSIONS_DIFFER
from harbor_slurm.model import locations
from harbor_slurm.schedulers.slurm.slurm_conf import GpuConf

SOURCE = "readiness"  # in the inventory, for the parts that only this tells of
MOST_INSTANCES = 7  # of MIG, on one GPU
_ON_THE_HOST = ("", "nvidia", "nouveau")  # any other driver was bound on purpose, as for a virtual machine


def add_readiness(sample: Sample, inventory: Inventory, conf: GpuConf | None, booting: bool, confined: bool) -> None:
    """To a sample of NVML's. What may yet come on a node that is booting is neither absent nor there."""
    on_the_bus = [device for device in inventory.devices.values() if device.kind == "gpu" and device.seen_by]
    values: dict[str, float] = {}
    if sample.enumeration is not None and on_the_bus:
        values = {"driver.absent": 0, "driver.mismatched": 0, "driver.awaited": 0}
    elif sample.error and _are_for_jobs(on_the_bus, conf or GpuConf()):
        # A site may keep the library where only its jobs look.
        unbound = not any(device.attrs.get("driver") == "nvidia" for device in on_the_bus)
        if sample.error == VERSIONS_DIFFER:
            values = {"driver.absent": 0, "driver.mismatched": 1, "driver.awaited": 0}
        elif sample.error == DRIVER_NOT_LOADED or (sample.error == LIBRARY_NOT_FOUND and unbound):
            values = {"driver.awaited": 1} if booting else {"driver.absent": 1, "driver.awaited": 0}
    if values:
        inventory.add_device(locations.DRIVER, "driver", {}, SOURCE)
        sample.values.setdefault(locations.DRIVER, {}).update(values)

    # Until NVML has answered, it is not known into how many instances a GPU is split.
    if conf is None or (on_the_bus and sample.enumeration is None) or not (on_the_bus or inventory.bus_was_read):
        return
    wanted, usable = _configured(conf, on_the_bus, inventory.most_given), _usable(inventory, sample, confined)
    short = max(wanted - usable, 0)
    if (short or locations.GPU_SET in inventory.devices) and not (short and booting):
        inventory.add_device(locations.GPU_SET, "gpu-set", {}, SOURCE)
        counts = {"gpu.configured": wanted, "gpu.usable": usable} if wanted else {}
        sample.values.setdefault(locations.GPU_SET, {}).update(counts | {"gpu.short": short})


def _are_for_jobs(on_the_bus: list[Device], conf: GpuConf) -> bool:
    """A display card needs no NVIDIA driver, nor do the GPUs of a node that Slurm runs for its CPUs alone."""
    ours = [device for device in on_the_bus if device.attrs.get("driver", "") in _ON_THE_HOST]
    if not ours or (conf.managed and conf.count == 0):
        return False
    if _configured(conf, on_the_bus, 0) or any("uuid" in device.attrs for device in ours):
        return True
    uses = [device.attrs.get("use") for device in ours]
    return len(ours) == len(on_the_bus) and ("compute" in uses or uses.count("graphics") > 1)


def _configured(conf: GpuConf, on_the_bus: list[Device], most_given: int) -> int:
    """How many of NVIDIA's Slurm has here. slurm.conf does not say whose its GPUs are."""
    if conf.devices:
        nvidias = all(os.path.basename(file).startswith("nvidia") for _, file in conf.devices)
    elif conf.detect in ("", "off", "full"):
        nvidias = len(on_the_bus) > 1 or any(device.attrs.get("use") == "compute" for device in on_the_bus)
    else:
        nvidias = conf.detect in ("nvml", "nvidia")
    return (most_given if conf.count is None else conf.count) * nvidias


def _usable(inventory: Inventory, sample: Sample, confined: bool) -> int:
    """One that was lost in this boot has a finding of its own, and a virtual machine's is no fault: both count."""
    gpus = [device for device in inventory.devices.values() if device.kind == "gpu" and device.seen_by]
    ours = [device for device in gpus if device.attrs.get("driver", "") in _ON_THE_HOST]
    never_shown = sum(sample.source not in device.seen_by for device in ours)
    # In a job's cgroup NVML shows only the job's GPUs, and only its instances.
    unknown_to_nvml = 0 if confined else max(min(never_shown, len(ours) - len(sample.enumeration or ())), 0)
    split = [str(device.attrs["mig"]) for device in ours if device.attrs.get("mig")]
    instances = sum(MOST_INSTANCES if confined else names.count(",") + 1 for names in split)
    if confined and any("mig" not in device.attrs for device in ours):
        instances += (MOST_INSTANCES - 1) * sum("mig" not in device.attrs for device in ours)
    return len(gpus) - unknown_to_nvml - len(split) + instances
