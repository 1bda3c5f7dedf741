"""The PCIe links of RDMA adapters and NVMe drives, and every hop above them and above the GPUs; ACS and the IOMMU."""

import os
import time
from itertools import pairwise

from harbor_slurm.collectors import pcie
from harbor_slurm.collectors.access import Host
from harbor_slurm.collectors.child import Watchdog
from harbor_slurm.collectors.entry import Entry
from harbor_slurm.collectors.files import listing, read_text
from harbor_slurm.collectors.ports import PCI_ADDRESS, pci_path_of, rdma_ports
from harbor_slurm.collectors.sample import DETAILS, ReadRequest, Sample
from harbor_slurm.model import locations

SOURCE = "pcie-path"
EXTENDED_CAPABILITIES, ACS = 0x100, 0x000D
ACS_REDIRECTING = 0b1101  # source validation, and redirection of requests and of completions


def why_absent(host: Host) -> str | None:
    return None if os.path.isdir(f"{host.root}/sys/bus/pci/devices") else "sysfs shows no PCI bus"


class PathCollector:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._listed: list[str] | None = None
        self._layout = Sample(SOURCE, 0)
        self._links: dict[str, pcie.Function] = {}
        self._counted: dict[str, str] = {}
        self._between: dict[str, str] = {}
        self._gpus: dict[str, str] = {}

    def read(self, request: ReadRequest, watchdog: Watchdog) -> Sample:
        sample = Sample(SOURCE, time.time())
        root = self._host.root
        listed = [
            name
            for kind in ("bus/pci/devices", "class/infiniband", "class/nvme")
            for name in listing(f"{root}/sys/{kind}")
        ]
        if listed != self._listed:
            self._listed = listed
            self._map_layout()
        for location, function in self._links.items():
            watchdog.beat()
            pcie.read_link(location, function, sample)
        if request.depth & DETAILS:
            sample.whole, sample.parts, sample.links = True, self._layout.parts, self._layout.links
            for location, path in self._counted.items():
                watchdog.beat()
                pcie.read_errors(location, path, sample)
            self._read_routing(sample)
        sample.gaps = [gap for gap in sample.gaps if not gap[3]]  # a bridge need offer neither link nor counters
        return sample

    def _map_layout(self) -> None:
        """Works out which links and ports to read. It is costly, so it is done only when the devices change."""
        self._layout, self._links, self._counted = Sample(SOURCE, 0), {}, {}
        gpus = pcie.find_gpus(f"{self._host.root}/sys/bus/pci/devices", self._host.gpu_vendor)
        self._gpus = {location: gpu.path for location, gpu in gpus.items()}
        adapters = {port.pci_path: port.device for port in reversed(rdma_ports(self._host)) if port.pci_path}
        for kind, ends in (("adapter", adapters), ("drive-link", self._drives())):
            for path, name in sorted(ends.items(), reverse=True):  # so that function 0 names the card
                self._add_end(kind, path, name)
        for path in self._gpus.values():
            self._add_hops(path)
        for path in self._gpus.values():  # the errors of a GPU's own port are read with the GPU's
            self._counted.pop(pcie.port_location(os.path.dirname(path)), None)
        self._between = {} if self._is_virtual() else _ports_between(list(self._gpus.values()), list(adapters))

    def _drives(self) -> dict[str, str]:
        folder = f"{self._host.root}/sys/class/nvme"
        paths = {name: pci_path_of(f"{folder}/{name}") for name in listing(folder) if not self._host.ignores(name)}
        return {path: name for name, path in paths.items() if path}

    def _add_end(self, kind: str, path: str, name: str) -> None:
        path = first if os.path.isdir(first := f"{path[:-1]}0") else path  # only function 0 tells the card's link
        location, layout = locations.pci_from_text(os.path.basename(path)), self._layout
        model = read_text(f"{path}/infiniband/{name}/board_id") or _model(path).strip(":") or kind
        layout.parts[location] = (kind, {"name": name, "pci": os.path.basename(path), "pci_device": model})
        layout.links += [(locations.drive(name), "via", location)] if kind == "drive-link" else []
        layout.links += [(location, "via", pcie.port_location(hop)) for hop in _above(path)[:1]]
        self._links[location], self._counted[location] = pcie.Function(path), path
        self._add_hops(path)

    def _add_hops(self, path: str) -> None:
        hops = _above(path)
        for depth, hop in enumerate(hops):
            location = pcie.port_location(hop)
            self._layout.parts[location] = ("pcie-port", {"pci": os.path.basename(hop), "pci_device": _model(hop)})
            self._counted[location] = hop
            if depth % 2 and depth + 1 < len(
                hops
            ):  # a switch's upstream port; a downstream one repeats its device's link
                self._links[location] = pcie.Function(hop)
        self._layout.links += [(pcie.port_location(a), "via", pcie.port_location(b)) for a, b in pairwise(hops)]

    def _is_virtual(self) -> bool:
        """Returns whether this is a virtual machine, which needs ACS."""
        return " hypervisor" in (read_text(f"{self._host.root}/proc/cpuinfo") or "")

    def _read_routing(self, sample: Sample) -> None:
        for location, path in self._between.items():
            if (control := _acs_control(path)) is not None:
                sample.values.setdefault(location, {})["pcie.acs_redirects"] = int(bool(control & ACS_REDIRECTING))
        for location, path in self._gpus.items() if self._between else ():
            if domain := read_text(f"{path}/iommu_group/type"):
                sample.values.setdefault(location, {})["pcie.iommu_translates"] = int(domain.startswith("DMA"))


def _model(path: str) -> str:
    return f"{read_text(f'{path}/vendor') or ''}:{read_text(f'{path}/device') or ''}"


def _above(path: str) -> list[str]:
    """Returns the bridges above a function, nearest first."""
    hops = []
    while PCI_ADDRESS.fullmatch(os.path.basename(path := os.path.dirname(path))):
        hops.append(path)
    return hops


def _ports_between(gpus: list[str], adapters: list[str]) -> dict[str, str]:
    """Returns the downstream ports on the way from each GPU to its nearest adapters, where a switch joins the two."""
    ports = {}
    for gpu in gpus:
        ours = _above(gpu)
        meetings = {
            adapter: next((i for i, hop in enumerate(ours) if hop in _above(adapter)), 99) for adapter in adapters
        }
        nearest = min(meetings.values(), default=99)
        for adapter in (adapter for adapter, depth in meetings.items() if depth == nearest < 99):
            theirs = _above(adapter)
            for hop in ours[:nearest:2] + theirs[: theirs.index(ours[nearest]) : 2]:
                ports[pcie.port_location(hop)] = hop
    return ports


def _acs_control(path: str) -> int | None:
    """Returns a port's ACS control bits from its extended capabilities, which only root may read."""
    try:
        fd = os.open(f"{path}/config", os.O_RDONLY)
        try:
            at = EXTENDED_CAPABILITIES
            for _ in range(64):
                if len(header := os.pread(fd, 4, at)) < 4 or header == b"\xff" * 4:
                    return None
                if int.from_bytes(header[:2], "little") == ACS:
                    return int.from_bytes(os.pread(fd, 2, at + 6), "little")
                if (at := int.from_bytes(header, "little") >> 20 & 0xFFC) < EXTENDED_CAPABILITIES:
                    return 0
        finally:
            os.close(fd)
    except OSError:
        pass
    return None


ENTRY = Entry(SOURCE, why_absent, PathCollector, every=60, levels_every=10, resident=True)
