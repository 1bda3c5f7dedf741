"""The simulated parts of a node beyond its GPUs. Each knows the files and the tools' output that tell of it."""

from collections import Counter
from dataclasses import dataclass, field

Files = dict[str, object]
_IB_FILES = (
    "symbol_error link_downed link_error_recovery port_rcv_errors local_link_integrity_errors port_xmit_discards "
    "excessive_buffer_overrun_errors port_xmit_wait port_xmit_data port_rcv_data port_xmit_packets port_rcv_packets"
).split()
_VENDOR_FILES = "local_ack_timeout_err np_ecn_marked_roce_packets np_cnp_sent rp_cnp_handled roce_adp_retrans".split()
_ETHTOOL_LINES = (
    "rx_crc_errors_phy rx_pcs_symbol_err_phy rx_corrected_bits_phy rx_bits_phy rx_discards_phy link_down_events_phy "
    "rx_prio3_pause rx_prio3_pause_duration tx_prio3_pause tx_prio3_pause_duration rx_prio0_discards rx_prio3_discards "
    "tx_pause_storm_warning_events"
).split()
_STATES = {"down": ("1: DOWN", "2: Polling"), "init": ("2: INIT", "5: LinkUp"), "up": ("4: ACTIVE", "5: LinkUp")}


@dataclass
class PcieLink:
    width: int = 16
    speed: float = 32
    max_width: int = 16
    max_speed: float = 32
    correctable: int = 0

    def files(self) -> Files:
        return {
            "current_link_width": self.width,
            "current_link_speed": f"{self.speed:.1f} GT/s PCIe",
            "max_link_width": self.max_width,
            "max_link_speed": f"{self.max_speed:.1f} GT/s PCIe",
            "aer_dev_correctable": f"RxErr {self.correctable}\nTOTAL_ERR_COR {self.correctable}",
            "aer_dev_nonfatal": "DLP 0\nTOTAL_ERR_NONFATAL 0",
            "aer_dev_fatal": "DLP 0\nTOTAL_ERR_FATAL 0",
        }


@dataclass
class Adapter:
    """An RDMA adapter with one port, cabled to a leaf switch."""

    name: str
    guid: int
    switch: int  # the leaf that it is cabled to
    switch_port: int
    layer: str = "InfiniBand"  # or Ethernet
    state: str = "up"
    rate: int = 400
    firmware: str = "28.39.1002"
    link: PcieLink = field(default_factory=PcieLink)
    counters: Counter[str] = field(default_factory=Counter)  # by the name of the file, or of ethtool's line
    far_counters: Counter[str] = field(default_factory=Counter)  # the switch port's, by perfquery's names

    @property
    def interface(self) -> str:
        return self.name.replace("mlx5_", "rdma")

    def carry(self, size: float) -> None:
        """Counts this many bytes of traffic each way."""
        for way in ("xmit", "rcv") if self.state == "up" else ():
            self.counters[f"port_{way}_data"] += int(size / 4)
            self.counters[f"port_{way}_packets"] += int(size / 4096)

    def files(self) -> Files:
        guid, (state, physical) = f"{self.guid:016x}", _STATES[self.state]
        port: Files = {"state": state, "phys_state": physical, "link_layer": self.layer}
        port["rate"] = f"{self.rate} Gb/sec (4X NDR)" if self.state == "up" else "10 Gb/sec (4X SDR)"
        port |= {f"counters/{name}": self.counters[name] for name in _IB_FILES}
        port |= {f"hw_counters/{name}": self.counters[name] for name in _VENDOR_FILES}
        own = {
            "board_id": "MT_0000000838",
            "fw_ver": self.firmware,
            "node_guid": ":".join(guid[i : i + 4] for i in range(0, 16, 4)),
        }
        return {**own, **{f"ports/1/{name}": value for name, value in port.items()}}

    def answers(self, only_port: bool) -> dict[str, str]:
        """Returns what each command line of the fabric's tools prints."""
        if self.layer == "Ethernet":
            lines = "".join(
                f"     {name}: {self.counters[name]}\n" for name in dict.fromkeys([*_ETHTOOL_LINES, *self.counters])
            )
            return {f"ethtool -S {self.interface}": f"NIC statistics:\n{lines}"}
        through, lid = "" if only_port else f"-C {self.name} -P 1 ", self.switch + 1
        counters = Counter(dict.fromkeys(("SymbolErrorCounter", "LinkDownedCounter", "PortRcvErrors"), 0))
        counters.update(self.far_counters)
        header = f"# Port counters: Lid {lid} port {self.switch_port}\n"
        return {
            f"smpquery {through}-D nodeinfo 0,1": _dotted(
                NodeType="Switch", Guid=f"0x{0x200000 + self.switch:016x}", LocalPort=self.switch_port
            ),
            f"smpquery {through}-D nodedesc 0,1": _dotted(**{"Node Description": f"leaf{self.switch}"}),
            f"smpquery {through}-D portinfo 0,1 0": _dotted(Lid=lid),
            f"perfquery {through}{lid} {self.switch_port}": header + _dotted(**counters),
        }


def _dotted(**fields: object) -> str:
    return "".join(f"{f'{name}:':.<32}{value}\n" for name, value in fields.items())


@dataclass
class NfsMount:
    export: str
    path: str
    latency: float = 2.0  # ms, of the reads to come
    reads: int = 0
    read_ms: float = 0
    read_bytes: int = 0
    writes: int = 0
    write_ms: float = 0
    lookups: int = 0
    timeouts: int = 0

    def read(self, count: float, size: int = 1 << 17) -> None:
        self.reads += int(count)
        self.read_ms += int(count) * self.latency
        self.read_bytes += int(count) * size

    def statistics(self) -> str:
        def row(count: int, sent: int, received: int, ms: float, timeouts: int = 0) -> str:
            return f"{count} {count} {timeouts} {sent} {received} 0 {int(ms)} {int(ms)} 0"

        return (
            f"device {self.export} mounted on {self.path} with fstype nfs4 statvers=1.1\n\tper-op statistics\n"
            f"\t        READ: {row(self.reads, 0, self.read_bytes, self.read_ms, self.timeouts)}\n"
            f"\t       WRITE: {row(self.writes, self.writes << 20, 0, self.write_ms)}\n"
            f"\t      LOOKUP: {row(self.lookups, 0, 0, self.lookups)}\n"
        )


@dataclass
class Drive:
    name: str
    serial: str
    link: PcieLink = field(default_factory=lambda: PcieLink(4, 16, 4, 16))
    health: dict[str, int] = field(
        default_factory=lambda: {
            "critical_warning": 0,
            "temperature": 310,
            "avail_spare": 100,
            "spare_thresh": 10,
            "percent_used": 2,
            "media_errors": 0,
        }
    )


@dataclass
class Bmc:
    inlet: int = 22
    fans: list[int] = field(default_factory=lambda: [9000] * 6)
    supplies: list[bool] = field(default_factory=lambda: [True] * 4)
    log: list[str] = field(default_factory=list)  # as `sel elist` prints them

    def sensors(self) -> str:
        rows = [
            (
                "Inlet Temp",
                "ucr" if self.inlet >= 42 else "unc" if self.inlet >= 38 else "ok",
                f"{self.inlet} degrees C",
            )
        ]
        rows += [(f"Fan{n}", "lcr" if rpm < 600 else "ok", f"{rpm} RPM") for n, rpm in enumerate(self.fans, 1)]
        rows += [
            (f"PSU{n} Status", "ok", "Presence detected" + ", Power Supply AC lost" * (not powered))
            for n, powered in enumerate(self.supplies, 1)
        ]
        return "".join(
            f"{name:<17}| {i:02X}h | {status:<3} |  7.1 | {value}\n" for i, (name, status, value) in enumerate(rows)
        )


@dataclass
class JobCpus:
    """A job's cgroup."""

    cpus: str = "0-111"  # NUMA node 0 has 0-55 and the first four GPUs; node 1 has the rest
    used_seconds: float = 0
