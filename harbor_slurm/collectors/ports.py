"""Finds the network ports that are worth reading, and tells where their cables lead."""

import os
import re
from dataclasses import dataclass

from harbor_slurm.collectors.access import Host
from harbor_slurm.collectors.files import listing, read_text
from harbor_slurm.collectors.sample import Sample
from harbor_slurm.model import locations

PCI_ADDRESS = re.compile(r"[0-9a-f]{4,8}:[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]")
ETHERNET_TYPE = "1"


@dataclass
class Port:
    """One port of a network adapter."""

    device: str
    number: int
    path: str
    pci_path: str | None
    layer: str  # InfiniBand, RoCE, EFA, Ethernet, or what the kernel says
    interface: str | None = None

    @property
    def name(self) -> str:
        return self.device if self.number == 1 else f"{self.device}:{self.number}"

    @property
    def address(self) -> str | None:
        return os.path.basename(self.pci_path) if self.pci_path else None

    @property
    def location(self) -> str:
        return locations.nic(self.address, self.number) if self.address else f"nic/{self.name}"


def rdma_ports(host: Host) -> list[Port]:
    """Returns the RDMA ports, less ignored ones, virtual functions and those that manage NVSwitches."""
    ports = []
    for device in listing(folder := f"{host.root}/sys/class/infiniband"):
        pci_path = pci_path_of(f"{folder}/{device}")
        for number in filter(str.isdecimal, listing(f"{folder}/{device}/ports")):
            path = f"{folder}/{device}/ports/{number}"
            layer = read_text(f"{path}/link_layer") or "InfiniBand"
            if layer == "Unknown" and os.path.exists(f"{path}/hw_counters/tx_pkts"):
                layer = "EFA"
            port = Port(device, int(number), path, pci_path, "RoCE" if layer == "Ethernet" else layer)
            if port.layer == "RoCE":
                beside = listing(f"{pci_path}/net")[port.number - 1 :] if pci_path else []
                port.interface = next(iter(beside), None) or read_text(f"{path}/gid_attrs/ndevs/0")
            if not (host.ignores_port(port.name) or _is_virtual(pci_path)):
                ports.append(port)
    # Each read of such a card's counters fails in its firmware, and fills the kernel log.
    managers = {(port.address or "")[:-2] for port in ports if _manages_nvswitches(port)}
    return [port for port in ports if not port.address or port.address[:-2] not in managers]


def ethernet_ports(host: Host) -> list[Port]:
    """Returns the RoCE ports that have an interface, and the plain Ethernet ones."""
    folder = f"{host.root}/sys/class/net"
    ports = [port for port in rdma_ports(host) if port.interface]
    for interface in listing(folder):
        path = f"{folder}/{interface}"
        pci_path = pci_path_of(path)
        if pci_path and read_text(f"{path}/type") == ETHERNET_TYPE and not os.path.isdir(f"{pci_path}/infiniband"):
            number = 1 + sum(port.pci_path == pci_path for port in ports)
            if interface not in [port.interface for port in ports] and not _is_virtual(pci_path):
                ports.append(Port(interface, number, path, pci_path, "Ethernet", interface))
    return [port for port in ports if not host.ignores(port.interface)]


def pci_path_of(device: str) -> str | None:
    path = os.path.realpath(f"{device}/device")
    return path if PCI_ADDRESS.fullmatch(os.path.basename(path)) else None


def _is_virtual(pci_path: str | None) -> bool:
    return pci_path is not None and os.path.lexists(f"{pci_path}/physfn")


def _manages_nvswitches(port: Port) -> bool:
    return bool(port.pci_path) and port.layer == "InfiniBand" and "SW_MNG" in (read_text(f"{port.pci_path}/vpd") or "")


def add_cable(sample: Sample, nic: str, switch: str, name: str, port: str) -> str:
    """Adds a switch, its port and the cable from `nic` to the sample. Returns the port's location."""
    location = locations.switch_port(switch, port)
    sample.parts[locations.switch(switch)] = ("switch", {"name": name, "uuid": switch})
    sample.parts[location] = ("switch-port", {"name": f"{name} port {port}", "uuid": f"{switch}/{port}"})
    sample.links += [(nic, "cabled_to", location), (location, "in", locations.switch(switch))]
    return location
