"""The InfiniBand switch port at the other end of each cable, and its counters. The fabric is never swept."""

import time
from typing import Any

from harbor_slurm.collectors import rdma
from harbor_slurm.collectors.access import Host, ToolFailed, ToolTimedOut
from harbor_slurm.collectors.child import Watchdog
from harbor_slurm.collectors.entry import Entry
from harbor_slurm.collectors.files import read_text
from harbor_slurm.collectors.ports import Port, add_cable, rdma_ports
from harbor_slurm.collectors.sample import ReadRequest, Sample
from harbor_slurm.parsers.tools import ib_diags

SOURCE = "switch"
REMAP_AFTER = 3600


def why_absent(host: Host) -> str | None:
    return rdma.why_absent(host) or host.lacks("smpquery", "perfquery")


class SwitchCollector:
    def __init__(self, host: Host) -> None:
        self._host = host

    def read(self, request: ReadRequest, watchdog: Watchdog) -> Sample:
        sample = Sample(SOURCE, time.time())
        sample.whole, self._watchdog = True, watchdog
        ports = [port for port in rdma_ports(self._host) if port.layer == "InfiniBand"]
        self._only_port, stuck = len(ports) == 1, None
        for port in ports:
            far_end = request.memo.get(port.location)  # a port that is down keeps the last that it had
            counters: dict[str, float] = {}
            try:
                if stuck:
                    raise stuck
                if (read_text(f"{port.path}/state") or "").startswith(str(rdma.ACTIVE)):
                    far_end = self._far_end(port, far_end, sample.time)
                    counters = self._counters(port, far_end) if far_end else {}
            except ToolFailed as error:
                stuck = error if isinstance(error, ToolTimedOut) else None
                far_end = far_end and far_end | {"mapped": 0}  # its address may have changed
                sample.gap(port.location, SOURCE, str(error))
            if far_end:
                sample.memo[port.location] = far_end
                location = add_cable(sample, port.location, far_end["guid"], far_end["name"], far_end["port"])
                sample.values |= {location: counters} if counters else {}
        sample.absent = None if ports else "this node has no InfiniBand port"
        return sample

    def _far_end(self, port: Port, known: dict[str, Any] | None, now: float) -> dict[str, Any] | None:
        """Returns the switch port at the cable's other end. It asks again only after a link drop, or after an hour."""
        drops = read_text(f"{port.path}/counters/link_downed")  # a cable cannot move without one
        if known and known["drops"] == drops and 0 <= now - known["mapped"] < REMAP_AFTER:
            return known
        route = f"0,{port.number}"
        node = ib_diags.fields(self._run(port, "smpquery", "-D", "nodeinfo", route))
        if not (node.get("Guid") and node.get("LocalPort", "").isdecimal()):
            raise ToolFailed("smpquery got no answer from the other end")
        if node.get("NodeType", "Switch") != "Switch":
            return None  # two hosts back to back
        name = ib_diags.fields(self._run(port, "smpquery", "-D", "nodedesc", route)).get("Node Description")
        try:
            lid = ib_diags.fields(self._run(port, "smpquery", "-D", "portinfo", route, "0")).get("Lid", "")
        except ToolFailed:
            lid = ""
        far_end = {"guid": node["Guid"], "name": (name or node["Guid"])[:64], "port": node["LocalPort"], "lid": lid}
        return far_end | {"drops": drops, "mapped": now}

    def _counters(self, port: Port, far_end: dict[str, Any]) -> dict[str, float]:
        if not far_end["lid"].isdecimal():
            return {}
        text = self._run(port, "perfquery", far_end["lid"], far_end["port"])
        if not (counters := ib_diags.port_counters(text).get(int(far_end["port"]))):
            raise ToolFailed("perfquery got no counters from the switch")
        return counters

    def _run(self, port: Port, tool: str, *arguments: str) -> str:
        """Runs a tool through this port. The tools choose a node's only port by themselves."""
        through = () if self._only_port else ("-C", port.device, "-P", str(port.number))
        return self._host.run(self._watchdog, tool, *through, *arguments)


ENTRY = Entry(SOURCE, why_absent, SwitchCollector, every=300, tools=("smpquery", "perfquery"))
