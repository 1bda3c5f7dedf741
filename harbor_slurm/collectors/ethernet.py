"""Ethernet and RoCE interfaces: the kernel's statistics, and `ethtool -S` for pauses, FEC and drops by priority."""

import re
import time

from harbor_slurm.collectors.access import Host, ToolFailed, ToolTimedOut
from harbor_slurm.collectors.child import Watchdog
from harbor_slurm.collectors.entry import Entry
from harbor_slurm.collectors.files import listing, read_number, read_text
from harbor_slurm.collectors.ports import Port, ethernet_ports
from harbor_slurm.collectors.sample import ReadRequest, Sample

SOURCE = "ethernet"
IS_UP = 0x1  # in `flags`: an administrator has not taken it down
_SUMS = {
    "net.crc_errors": r"rx_crc_errors_phy",
    "net.fec_uncorrected": r"rx_pcs_symbol_err_phy",
    "net.fec_corrected": r"rx_corrected_bits_phy",
    "net.bits": r"rx_bits_phy",
    "net.drops": r"[rt]x_discards_phy",
    "net.link_downed": r"link_down_events_phy",
    "net.pause_storms": r"tx_pause_storm_(?:warning|error)_events",
    "net.rdma_bytes": r"[rt]x_vport_rdma_unicast_bytes",
}
_STATISTICS = {"net.crc_errors": "statistics/rx_crc_errors", "net.link_downed": "carrier_down_count"}
# The kernel's rx_dropped also counts frames of protocols that nobody listens to, so it is no loss.
_PLAIN = {
    "net.drops": "statistics/rx_missed_errors",
    "net.sent_bytes": "statistics/tx_bytes",
    "net.received_bytes": "statistics/rx_bytes",
}


def why_absent(host: Host) -> str | None:
    return None if listing(f"{host.root}/sys/class/net") or listing(f"{host.root}/sys/class/infiniband") else _NONE


_NONE = "this node has no Ethernet port on PCIe"


class EthernetCollector:
    def __init__(self, host: Host) -> None:
        self._host = host

    def read(self, request: ReadRequest, watchdog: Watchdog) -> Sample:
        sample = Sample(SOURCE, time.time())
        sample.whole = True
        trouble = self._host.lacks("ethtool")
        for port in ethernet_ports(self._host):
            watchdog.beat()
            values = sample.values[port.location] = self._from_sysfs(port, sample)
            if port.layer != "RoCE":
                continue
            try:
                if trouble:
                    raise ToolFailed(trouble)
                values |= from_ethtool(self._host.run(watchdog, "ethtool", "-S", port.interface or ""))
            except ToolFailed as error:
                trouble = str(error) if isinstance(error, ToolTimedOut) else trouble
                values.clear()  # the kernel's counts are others than the adapter's, and would look like a jump
                sample.gap(port.location, "pauses, drops and FEC", str(error))
        sample.absent = None if sample.values else _NONE
        return sample

    def _from_sysfs(self, port: Port, sample: Sample) -> dict[str, float]:
        path, plain = f"{self._host.root}/sys/class/net/{port.interface}", port.layer == "Ethernet"
        files = _STATISTICS | _PLAIN if plain else _STATISTICS
        values = {name: value for name, file in files.items() if (value := read_number(f"{path}/{file}")) is not None}
        if plain:
            model = f"{read_text(f'{port.pci_path}/vendor')}:{read_text(f'{port.pci_path}/device')} Ethernet"
            role = f"{(port.address or '0')[-1]}.{port.number}"
            labels = {"name": port.device, "pci": port.address or "", "layer": port.layer, "model": model, "role": role}
            sample.parts[port.location] = ("nic", {**labels})
            flags, state = read_text(f"{path}/flags") or "0x1", read_text(f"{path}/operstate")
            if state in ("up", "down") and re.fullmatch("0x[0-9a-f]+", flags) and int(flags, 16) & IS_UP:
                values["net.up"] = int(state == "up")
            if state == "up" and (speed := read_number(f"{path}/speed") or 0) > 0:
                values["net.rate"] = speed / 1000
        return values


def from_ethtool(text: str) -> dict[str, float]:
    """Returns the readings in the output of `ethtool -S`."""
    counts = {name: int(value) for name, value in re.findall(r"^\s*(\w+): *(\d{1,20})\s*$", text, re.M)}
    names = "\n".join(counts)

    def total(pattern: str) -> int | None:
        matching = re.findall(f"^(?:{pattern})$", names, re.M)
        return sum(counts[name] for name in matching) % 2**63 if matching else None

    values: dict[str, float] = {name: n for name, pattern in _SUMS.items() if (n := total(pattern)) is not None}
    # A priority has pause counters only while PFC is on for it, and that is what makes it lossless.
    lossless = sorted(set(re.findall(r"^[rt]x_prio(\d)_pause", names, re.M)))
    for way, name in (("rx", "net.paused_ms"), ("tx", "net.pausing_ms")):
        if (microseconds := total(rf"{way}_(?:prio\d|global)_pause_duration")) is not None:
            values[name] = microseconds // 1000
        for priority in lossless:
            values[f"{name}_priority{priority}"] = counts.get(f"{way}_prio{priority}_pause_duration", 0) // 1000
    if lossless:
        ours = f"rx_prio[{''.join(lossless)}]"
        drops = [total(f"{ours}_discards"), total(f"{ours}_(?:buf|cong)_discard")]  # two views of the same packets
        if drops != [None, None]:
            values["net.lossless_drops"] = max(count or 0 for count in drops)
    return values


ENTRY = Entry(SOURCE, why_absent, EthernetCollector, every=60, tools=("ethtool",))
