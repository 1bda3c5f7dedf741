"""The collectors that no hook waits for. To add one, write its file and list it here and in `config.Collector`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from harbor_slurm.config import Settings
from harbor_slurm.node.collectors import (
    allocations,
    block,
    ethernet,
    gpfs,
    host,
    ipmi,
    lldp,
    lustre,
    mounts,
    nfs,
    nvme,
    pcie_path,
    rdma,
    switch,
)
from harbor_slurm.node.collectors.access import Host

if TYPE_CHECKING:
    from harbor_slurm.node.sample import Collector

SWITCHED_OFF = "it is switched off in the configuration"


@dataclass(frozen=True)
class Entry:
    name: str
    why_absent: Callable[[Host], str | None]  # must be quick, and touch nothing that can hang
    make: Callable[[Host], "Collector"]
    every: float  # seconds between full readings
    levels_every: float | None = None  # and between readings of what is cheap
    stays: bool = False  # its child lives on between readings, which saves a fork and costs about 4 MiB
    runs_tools: bool = False  # its child ends the tool itself, and must outlive one that cannot be ended
    deadline: float = 20


COLLECTORS = (
    Entry(rdma.SOURCE, rdma.why_absent, rdma.RdmaCollector, 12, levels_every=4, stays=True),
    Entry(pcie_path.SOURCE, pcie_path.why_absent, pcie_path.PathCollector, 60, levels_every=10, stays=True),
    Entry(nfs.SOURCE, nfs.why_absent, nfs.NfsCollector, 10, stays=True),
    Entry(block.SOURCE, block.why_absent, block.BlockCollector, 60),
    Entry(host.SOURCE, host.why_absent, host.HostCollector, 30, stays=True),
    Entry(mounts.SOURCE, mounts.why_absent, mounts.MountsCollector, 20, stays=True),
    Entry(allocations.SOURCE, allocations.why_absent, allocations.AllocationsCollector, 30),
    Entry(lustre.SOURCE, lustre.why_absent, lustre.LustreCollector, 30),
    Entry(ethernet.SOURCE, ethernet.why_absent, ethernet.EthernetCollector, 60, runs_tools=True),
    Entry(ipmi.SOURCE, ipmi.why_absent, ipmi.IpmiCollector, 60, runs_tools=True, deadline=ipmi.SECONDS + 10),
    Entry(gpfs.SOURCE, gpfs.why_absent, gpfs.GpfsCollector, 120, runs_tools=True),
    Entry(switch.SOURCE, switch.why_absent, switch.SwitchCollector, 300, runs_tools=True),
    Entry(lldp.SOURCE, lldp.why_absent, lldp.LldpCollector, 300, runs_tools=True),
    Entry(nvme.SOURCE, nvme.why_absent, nvme.NvmeCollector, 300, runs_tools=True),
)


def is_on(settings: Settings, name: str) -> bool:
    return all(on for key, on in settings.collectors.items() if key == name)
