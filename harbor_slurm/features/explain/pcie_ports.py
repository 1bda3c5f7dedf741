"""Finds a node's PCIe ports, each with the one device below it, as far as its boot messages and `lspci` show."""

from collections.abc import Iterable

from harbor_slurm.cases.output.host_resolver import short
from harbor_slurm.model.digest import Digest
from harbor_slurm.model.records import Part
from harbor_slurm.parsers.devices import Device


def ports_of(node: str, logs: Iterable[Digest], devices: Iterable[Device]) -> list[Part]:
    ports = {}
    for hit in (hit for log in logs for hit in log.hits if hit.name == "kernel.pci_bridge"):
        if not hit.host or short(hit.host) == node:
            # Several buses mean a switch, or room kept for one.
            only = f"{str(hit.fields['pci']).partition(':')[0]}:{hit.fields['secondary']}:00"
            ports[hit.location] = Part(
                hit.location, "pcie-port", {} if "subordinate" in hit.fields else {"below": only}
            )
    ports |= {
        device.location: Part(device.location, device.kind, {**device.attrs})
        for device in devices
        if device.kind == "pcie-port"
    }
    return list(ports.values())
