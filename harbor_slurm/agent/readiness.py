"""Works out whether a node's GPUs can be used at all: its driver works, and it has all that the scheduler hands out."""

from harbor_slurm.agent.inventory import Device, Inventory
from harbor_slurm.collectors.sample import Sample
from harbor_slurm.gpus.backend import BY_SOURCE
from harbor_slurm.gpus.base import DRIVER_NOT_LOADED, NO_LIBRARY, VERSIONS_DIFFER, GpuBackend
from harbor_slurm.model import locations
from harbor_slurm.schedulers.runtime import ConfiguredGpus

SOURCE = "readiness"  # in the inventory, for the parts that only this module adds


def add_readiness(
    sample: Sample, inventory: Inventory, configured: ConfiguredGpus | None, booting: bool, confined: bool
) -> None:
    """Adds the `driver.*` flags and the count of missing GPUs to a sample from a GPU back end.

    On a node that is still booting, what may yet come is reported neither as absent nor as present.
    """
    backend = BY_SOURCE[sample.source]
    on_the_bus = [device for device in inventory.devices.values() if device.kind == "gpu" and device.seen_by]
    values: dict[str, float] = {}
    if sample.enumeration is not None and on_the_bus:
        values = {"driver.absent": 0, "driver.mismatched": 0, "driver.awaited": 0}
    elif sample.error and _are_for_jobs(backend, on_the_bus, configured or ConfiguredGpus()):
        # A site may keep the library where only its jobs look.
        unbound = not any(device.attrs.get("driver") == backend.driver for device in on_the_bus)
        if sample.error == VERSIONS_DIFFER:
            values = {"driver.absent": 0, "driver.mismatched": 1, "driver.awaited": 0}
        elif sample.error == DRIVER_NOT_LOADED or (sample.error == NO_LIBRARY and unbound):
            values = {"driver.awaited": 1} if booting else {"driver.absent": 1, "driver.awaited": 0}
    if values:
        inventory.add_device(locations.DRIVER, "driver", {}, SOURCE)
        sample.values.setdefault(locations.DRIVER, {}).update(values)

    # Until the driver has answered, it is not known into how many instances a GPU is split.
    if configured is None or (on_the_bus and sample.enumeration is None) or not (on_the_bus or inventory.bus_was_read):
        return
    wanted = _wanted(backend, configured, on_the_bus, inventory.most_given)
    usable = _usable(backend, on_the_bus, sample, confined)
    short = max(wanted - usable, 0)
    if (short or locations.GPU_SET in inventory.devices) and not (short and booting):
        inventory.add_device(locations.GPU_SET, "gpu-set", {}, SOURCE)
        counts = {"gpu.configured": wanted, "gpu.usable": usable} if wanted else {}
        sample.values.setdefault(locations.GPU_SET, {}).update(counts | {"gpu.short": short})


def _on_the_host(backend: GpuBackend, gpus: list[Device]) -> list[Device]:
    """Leaves out the GPUs that were bound to another driver on purpose, as for a virtual machine."""
    return [gpu for gpu in gpus if gpu.attrs.get("driver", "") in ("", backend.driver, *backend.stock_drivers)]


def _are_for_jobs(backend: GpuBackend, on_the_bus: list[Device], configured: ConfiguredGpus) -> bool:
    """Returns False for a display card, and on a node that is used for its CPUs alone. Those need no driver."""
    ours = _on_the_host(backend, on_the_bus)
    if not ours or (configured.managed and configured.count == 0):
        return False
    if _wanted(backend, configured, on_the_bus, 0) or any("uuid" in device.attrs for device in ours):
        return True
    uses = [device.attrs.get("use") for device in ours]
    return len(ours) == len(on_the_bus) and ("compute" in uses or uses.count("graphics") > 1)


def _wanted(backend: GpuBackend, configured: ConfiguredGpus, on_the_bus: list[Device], most_given: int) -> int:
    """Returns how many of this vendor's GPUs the scheduler takes the node to have."""
    if configured.driver is None:
        are_ours = len(on_the_bus) > 1 or any(device.attrs.get("use") == "compute" for device in on_the_bus)
    else:
        are_ours = configured.driver == backend.driver
    return (most_given if configured.count is None else configured.count) * are_ours


def _usable(backend: GpuBackend, on_the_bus: list[Device], sample: Sample, confined: bool) -> int:
    """Counts the GPUs, and each instance of a partitioned one.

    A GPU that was lost in this boot counts, as it has a finding of its own. So does one given to a virtual machine.
    """
    ours, most = _on_the_host(backend, on_the_bus), backend.most_partitions
    never_shown = sum(sample.source not in device.seen_by for device in ours)
    # In a job's cgroup the driver shows only the job's GPUs, and only its instances.
    unknown_to_the_driver = 0 if confined else max(min(never_shown, len(ours) - len(sample.enumeration or ())), 0)
    split = [str(device.attrs["mig"]) for device in ours if device.attrs.get("mig")]
    instances = sum(most if confined else names.count(",") + 1 for names in split)
    if confined:
        instances += (most - 1) * sum("mig" not in device.attrs for device in ours)
    return len(on_the_bus) - unknown_to_the_driver - len(split) + instances
