"""The kinds of part, declared once."""

from msgspec import Struct


class Kind(Struct, frozen=True):
    shared: bool = False  # it belongs to no node
    optional: bool = False  # a job on its node need not have used it
    passing: bool = False  # its troubles come and go, and only coinciding with a job's ties them to it
    quotable: bool = False  # its kernel lines name no process


KINDS = {
    "job": Kind(),
    "rank": Kind(),
    "peer": Kind(),  # a host that a rank says it could not reach
    "node": Kind(),
    "driver": Kind(),
    "gpu": Kind(),
    "gpu-set": Kind(),
    "nvswitch": Kind(quotable=True),
    "pcie-port": Kind(optional=True),
    "pci-device": Kind(optional=True),
    "adapter": Kind(optional=True, quotable=True),  # the PCIe end of a network card
    "drive-link": Kind(optional=True, quotable=True),  # and of an NVMe drive
    "nic": Kind(optional=True, passing=True, quotable=True),
    "switch-port": Kind(),
    "switch": Kind(shared=True),
    "drive": Kind(optional=True, passing=True, quotable=True),
    "mount": Kind(passing=True, quotable=True),
    "fs": Kind(shared=True, quotable=True),
    "fan": Kind(optional=True),
    "supply": Kind(optional=True),
    "inlet": Kind(optional=True),
    "sensor": Kind(optional=True),
    "room": Kind(shared=True),
    "allocation": Kind(),  # the CPUs that one job has on one node
    "memory": Kind(optional=True),
    "library": Kind(optional=True),
}


def kind(name: str) -> Kind:
    return KINDS.get(name) or Kind()
