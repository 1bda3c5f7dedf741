"""The switch port at the other end of each Ethernet cable, as lldpd has heard it."""

import time

from harbor_slurm.collectors.access import Host, ToolFailed
from harbor_slurm.collectors.child import Watchdog
from harbor_slurm.collectors.entry import Entry
from harbor_slurm.collectors.ports import add_cable, ethernet_ports
from harbor_slurm.collectors.sample import ReadRequest, Sample
from harbor_slurm.parsers.tools import lldp

SOURCE = "lldp"


def why_absent(host: Host) -> str | None:
    return host.lacks("lldpctl")


class LldpCollector:
    def __init__(self, host: Host) -> None:
        self._host = host

    def read(self, request: ReadRequest, watchdog: Watchdog) -> Sample:
        sample = Sample(SOURCE, time.time())
        ports = ethernet_ports(self._host)
        try:
            neighbours = lldp.read(self._host.run(watchdog, "lldpctl", "-f", "json0")) if ports else {}
        except ToolFailed as error:
            sample.absent, sample.memo = str(error), request.memo
            return sample
        sample.whole = True
        for port in ports:  # lldpd forgets the neighbour of a link that is down, just when it matters
            if neighbour := neighbours.get(port.interface or "") or request.memo.get(port.location):
                sample.memo[port.location] = list(neighbour)
                add_cable(sample, port.location, *neighbour)
        sample.absent = None if sample.parts else "lldpd knows no neighbour"
        return sample


ENTRY = Entry(SOURCE, why_absent, LldpCollector, every=300, tools=("lldpctl",))
