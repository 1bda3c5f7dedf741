"""The kinds of part, each with the traits that decide how its findings are treated."""

from msgspec import Struct


class Kind(Struct, frozen=True):
    """The traits of one kind of part. The engine asks for a trait, and never for a kind's name."""

    shared: bool = False  # it belongs to no node
    optional: bool = False  # a job on its node need not have used it
    passing: bool = False  # its faults come and go, so one is a job's only if it coincides with the job's trouble
    quotable: bool = False  # its kernel lines name no process
    whole_node: bool = False  # it is the node itself, and takes a finding that several of the node's devices show
    process: bool = False  # it is one of the job's many like processes, and no device
    assigned: bool = False  # the scheduler gives it to one job, so a fault on another job's says nothing of this one
    link_end: bool = False  # it is one end of a link, and stands for the device at the other end if there is only one
    universal: bool = False  # every job's node has one, so a report may say that its faults were ruled out


KINDS = {
    "job": Kind(),
    "rank": Kind(process=True),
    "peer": Kind(),  # a host that a rank says it could not reach
    "node": Kind(whole_node=True, universal=True),
    "driver": Kind(universal=True),
    "gpu": Kind(assigned=True, universal=True),
    "gpu-set": Kind(),
    "nvswitch": Kind(quotable=True),
    "pcie-port": Kind(optional=True, link_end=True),
    "pci-device": Kind(optional=True),
    "adapter": Kind(optional=True, quotable=True),  # the PCIe end of a network card
    "drive-link": Kind(optional=True, quotable=True),  # the PCIe end of an NVMe drive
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
_NO_TRAITS = Kind()


def kind(name: str) -> Kind:
    """Returns the traits of a kind. A kind that is not listed has none."""
    return KINDS.get(name, _NO_TRAITS)
