"""The PCIe link and error counts of each GPU and of the port above it, from sysfs."""

import os
import time
from functools import cached_property

from harbor_slurm.collectors.access import Host
from harbor_slurm.collectors.child import Watchdog
from harbor_slurm.collectors.entry import Entry, never_absent
from harbor_slurm.collectors.files import listing, read_number, read_text
from harbor_slurm.collectors.sample import COUNTERS, DETAILS, ReadRequest, Sample
from harbor_slurm.model import locations

SOURCE = "sysfs"
DISPLAY_CLASS = "0x03"  # a vendor's other devices, such as NVSwitches, run at x2
COMPUTE_CLASS = "0x0302"  # a 3D controller, which drives no screen
WIDTHS = (1, 2, 4, 8, 12, 16, 32)  # a link that is down, or hidden by a hypervisor, reads 0, 63 or 255
AER_FILES = {
    "pcie.aer_correctable": "aer_dev_correctable",
    "pcie.aer_nonfatal": "aer_dev_nonfatal",
    "pcie.aer_fatal": "aer_dev_fatal",
}


class Function:
    """One PCI function in sysfs, with the port above it and the most that their link can do."""

    def __init__(self, path: str) -> None:
        self.path = os.path.realpath(path)
        parent = os.path.dirname(self.path)
        self.port = parent if os.path.basename(parent).count(":") == 2 else None
        self.limits: dict[str, float] = {}
        for name, file in (("pcie.width_max", "max_link_width"), ("pcie.speed_max", "max_link_speed")):
            ends = [read_number(f"{end}/{file}") for end in (self.path, self.port) if end]
            if usable := [value for value in ends if value and (file == "max_link_speed" or value in WIDTHS)]:
                self.limits[name] = min(usable)

    @cached_property
    def use(self) -> str:
        """What a GPU is for: `compute`, `console` or `graphics`."""
        if (read_text(f"{self.path}/class") or "").startswith(COMPUTE_CLASS):
            return "compute"
        return "console" if read_text(f"{self.path}/boot_vga") == "1" else "graphics"


class PcieCollector:
    def __init__(self, host: Host) -> None:
        self._vendor = host.gpu_vendor
        self._devices = f"{host.root}/sys/bus/pci/devices"
        self._listed: list[str] = []
        self._gpus: dict[str, Function] = {}

    def read(self, request: ReadRequest, watchdog: Watchdog) -> Sample:
        sample = Sample(SOURCE, time.time())
        sample.asked = request.gpus
        if request.depth & DETAILS or not self._listed:
            try:
                self._scan()
            except OSError as error:
                sample.gap(locations.NODE, SOURCE, f"{self._devices}: {error.strerror}")
                return sample
        sample.enumeration = []
        for location, gpu in self._gpus.items():
            watchdog.beat()
            if request.gpus is not None and location not in request.gpus:
                sample.enumeration.append(location)
            elif read_link(location, gpu, sample) or os.path.isdir(gpu.path):
                sample.enumeration.append(location)
                if request.depth & DETAILS:
                    self._identity(location, gpu, sample)
                if request.depth & COUNTERS:
                    read_errors(location, gpu.path, sample)
                    if gpu.port:  # errors may be counted only at the link's other end
                        read_errors(port_location(gpu.port), gpu.port, sample)
        return sample

    def _scan(self) -> None:
        listed = sorted(os.listdir(self._devices))
        if listed != self._listed:
            self._listed = listed
            self._gpus = find_gpus(self._devices, self._vendor)

    def _identity(self, location: str, gpu: Function, sample: Sample) -> None:
        driver = os.path.basename(os.path.realpath(f"{gpu.path}/driver"))
        attrs: dict[str, str | int | float] = {
            "driver": "" if driver == "driver" else driver,
            "pci_device": read_text(f"{gpu.path}/device") or "",
            "use": gpu.use,
        }
        if (numa := read_text(f"{gpu.path}/numa_node") or "").isdecimal():
            attrs["numa"] = numa
        sample.parts[location] = ("gpu", attrs)
        if gpu.port:
            port = port_location(gpu.port)
            sample.parts[port] = ("pcie-port", {"pci": os.path.basename(gpu.port)})
            sample.links.append((location, "via", port))


def port_location(path: str) -> str:
    return locations.port(os.path.basename(path))


def read_link(location: str, function: Function, sample: Sample) -> bool:
    """Adds a link's width and speed to the sample, and returns whether there is a link."""
    speed = read_number(f"{function.path}/current_link_speed")
    width = read_number(f"{function.path}/current_link_width")
    if width is None or width not in WIDTHS or not speed:
        sample.gap(location, "pcie.width", "sysfs shows no link", unsupported=not function.limits)
        return False
    # A link that changed power state between the two reads would seem narrow at full speed.
    if width == function.limits.get("pcie.width_max") or speed == read_number(f"{function.path}/current_link_speed"):
        sample.values[location] = {"pcie.width": width, "pcie.speed": speed, **function.limits}
    return True


def read_errors(location: str, path: str, sample: Sample) -> None:
    """Adds a function's AER counts to the sample."""
    for name, file in AER_FILES.items():
        total = (read_text(f"{path}/{file}") or "").rpartition("TOTAL_ERR_")[2].split()
        if len(total) == 2 and total[1].isdigit():
            sample.values.setdefault(location, {})[name] = int(total[1])
        else:
            sample.gap(location, name, "the kernel counts no PCIe errors here", unsupported=True)


def find_gpus(devices: str, vendor: str) -> dict[str, Function]:
    """Returns this vendor's GPUs by location, without their virtual functions."""
    paths = [f"{devices}/{name}" for name in listing(devices) if name.endswith(".0")]
    return {
        locations.pci_from_text(os.path.basename(path)): Function(path)
        for path in paths
        if read_text(f"{path}/vendor") == vendor
        and (read_text(f"{path}/class") or "").startswith(DISPLAY_CLASS)
        and not os.path.lexists(f"{path}/physfn")
    }


ENTRY = Entry(SOURCE, never_absent, PcieCollector, at_hook=True, resident=True)
