"""InfiniBand, RoCE and EFA ports, from /sys/class/infiniband."""

import os
import time

from harbor_slurm.collectors.access import Host
from harbor_slurm.collectors.child import Watchdog
from harbor_slurm.collectors.entry import Entry
from harbor_slurm.collectors.files import listing, read_number, read_text
from harbor_slurm.collectors.ports import Port, rdma_ports
from harbor_slurm.collectors.sample import COUNTERS, ReadRequest, Sample
from harbor_slurm.model import locations
from harbor_slurm.parsers.tools.ib_diags import ERROR_COUNTERS

SOURCE = "rdma"
INIT, ARMED, ACTIVE = 2, 3, 4
GIVE_UP_AFTER, TRY_AGAIN_AFTER = 3, 3600  # failed reads of a port; seconds
STUCK_WORDS = 2**32 - 1  # an old adapter's traffic counters stop here
# Each file of `counters` costs a firmware command, so the list is short. Reading: file, bytes or packets a unit.
_TRAFFIC = {"net.sent_bytes": ("counters/port_xmit_data", 4), "net.received_bytes": ("counters/port_rcv_data", 4)}
_COUNTERS = {
    "InfiniBand": {name: (f"counters/{file}", 1) for name, (_, file) in ERROR_COUNTERS.items()}
    | _TRAFFIC
    | {"ib.ack_timeouts": ("hw_counters/local_ack_timeout_err", 1)},
    "RoCE": _TRAFFIC
    | {
        "ib.link_downed": ("counters/link_downed", 1),
        "net.sent_packets": ("counters/port_xmit_packets", 1),
        "net.received_packets": ("counters/port_rcv_packets", 1),
        "ib.ack_timeouts": ("hw_counters/local_ack_timeout_err", 1),
        "net.ecn_marked": ("hw_counters/np_ecn_marked_roce_packets", 1),
        "net.cnp_sent": ("hw_counters/np_cnp_sent", 1),
        "net.cnp_handled": ("hw_counters/rp_cnp_handled", 1),
        "net.retransmits": ("hw_counters/roce_adp_retrans", 1),
    },
    "EFA": {
        "net.sent_bytes": ("hw_counters/tx_bytes", 1),
        "net.received_bytes": ("hw_counters/rx_bytes", 1),
        "net.sent_packets": ("hw_counters/tx_pkts", 1),
        "net.received_packets": ("hw_counters/rx_pkts", 1),
        "net.drops": ("hw_counters/rx_drops", 1),
        "net.retransmits": ("hw_counters/retrans_pkts", 1),
        "ib.ack_timeouts": ("hw_counters/retrans_timeout_events", 1),
        "net.remote_impaired": ("hw_counters/impaired_remote_conn_events", 1),
        "net.remote_trouble": ("hw_counters/unresponsive_remote_events", 1),
    },
}


def why_absent(host: Host) -> str | None:
    return None if listing(f"{host.root}/sys/class/infiniband") else "this node has no RDMA device"


class RdmaCollector:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._listed: list[str] | None = None
        self._ports: list[tuple[Port, dict[str, str | int | float]]] = []

    def read(self, request: ReadRequest, watchdog: Watchdog) -> Sample:
        sample = Sample(SOURCE, time.time())
        sample.memo = {location: until for location, until in request.memo.items() if sample.time < until}
        listed = listing(f"{self._host.root}/sys/class/infiniband")
        changed, self._listed = listed != self._listed, listed
        if changed:
            self._ports = [(port, _labels(port)) for port in rdma_ports(self._host)]
        sample.whole = changed or bool(request.depth & COUNTERS)
        for port, labels in self._ports:
            watchdog.beat()
            location = port.location
            values = sample.values[location] = _state(port)
            if not values and port.layer != "EFA":
                sample.gap(location, "ib.up", "its state cannot be read")
            if sample.whole:
                sample.parts[location] = ("nic", labels)
                sample.links += [(location, "via", locations.pci_from_text(port.address))] if port.address else []
                _counters(port, values, sample)
        return sample


def _labels(port: Port) -> dict[str, str | int | float]:
    device = os.path.dirname(os.path.dirname(port.path))
    board, guid = read_text(f"{device}/board_id") or read_text(f"{device}/hca_type"), read_text(f"{device}/node_guid")
    function = f"{(port.address or '0')[-1]}.{port.number}"  # a card's second port often serves another network
    labels = {
        "name": port.name,
        "pci": port.address,
        "layer": port.layer,
        "model": " ".join(filter(None, (board, port.layer))),
        "role": function,
        "firmware": read_text(f"{device}/fw_ver"),
        "uuid": guid and guid.strip("0:") and f"0x{guid.replace(':', '')}/{port.number}",
        "interface": port.interface,
    }
    return {key: value for key, value in labels.items() if value}


def _state(port: Port) -> dict[str, float]:
    state = (read_text(f"{port.path}/state") or "").partition(":")[0]
    if port.layer == "EFA" or not state.isdecimal():  # EFA's driver says ACTIVE whatever happens
        return {}
    values: dict[str, float] = {"ib.up": int(int(state) >= ACTIVE), "ib.unconfigured": int(int(state) in (INIT, ARMED))}
    if int(state) == ACTIVE and (rate := read_number(f"{port.path}/rate")):
        # A port that went down between the two reads shows a default rate.
        if rate >= 25 or (read_text(f"{port.path}/state") or "").startswith(state):
            values["ib.rate"] = rate
    return values


def _counters(port: Port, values: dict[str, float], sample: Sample) -> None:
    """Adds a port's counters. After three that fail, the port is left alone for an hour."""
    location, failures = port.location, 0
    for name, (file, unit) in _COUNTERS.get(port.layer, {}).items():
        if location in sample.memo:
            break
        text = read_text(path := f"{port.path}/{file}")
        if text is not None and text.isdecimal() and (unit == 1 or int(text) != STUCK_WORDS):
            values[name] = int(text) * unit % 2**63
        elif text is not None or os.path.lexists(path):
            sample.gap(location, name, "the adapter does not give this counter", unsupported=True)
            failures += text is None
            if failures == GIVE_UP_AFTER:
                sample.memo[location] = sample.time + TRY_AGAIN_AFTER
    if location in sample.memo:
        sample.gap(location, "counters", "reading them failed, so the port is left alone for an hour")


ENTRY = Entry(SOURCE, why_absent, RdmaCollector, every=12, levels_every=4, resident=True)
