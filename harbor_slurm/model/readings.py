"""Each reading's unit and kind, declared once.

A new reading needs no declaration if its name has the form `family.what_suffix`, with a suffix from `_BY_SUFFIX`.
Declare it here to give it an expected value, an alarm, a trend or a rate. Any other name is stored, as a gauge, but
no signature may use it.
"""

from functools import lru_cache
from typing import Any, Literal

from msgspec import Struct


class Rate(Struct, frozen=True):
    """A reading that the server works out: one counter's change over another's, or over the time."""

    of: str
    per: str | None = None  # None: seconds
    scale: float = 1
    least: float = 10  # of `per`; intervals are joined until they hold this much
    per_gauge: str | None = None  # a further divisor, such as the link's rate


class Reading(Struct, frozen=True):
    """What a reading is, and how it is treated."""

    kind: Literal["gauge", "counter", "state"]
    label: str
    unit: str = ""
    rated: bool = False  # has an expected value, and less is worse
    capped_by: str | None = None  # the reading that tells what the device and its slot can do at most
    rests: bool = False  # a state that is lower while its device idles
    nominal: str | None = None  # the reading that tells the maker's setting
    vital: bool = False  # a job's hardware is not cleared unless this covers it
    alarm: bool = False  # a change makes the recorder take a snapshot and send it at once
    volatile: bool = False  # starts at zero when the driver loads
    busy: bool = False  # a counter that ticks in healthy use
    ceiling: int | None = None  # a counter that sticks here
    swings: bool = False  # a gauge whose large steps are worth their exact time
    trend: bool = False  # its history is kept across jobs and days
    rate: Rate | None = None
    usual: Literal["past", "peers"] | None = None  # where a rate's expected value comes from

    def show(self, value: float) -> str:
        """Returns a value with its unit, for people."""
        if self.unit == "links":
            return ", ".join(str(link) for link in range(64) if int(value) >> link & 1) or "none"
        if self.unit == "flag":
            return "yes" if value else "no"
        whole = value == int(value) or abs(value) >= 100
        number = f"{value:,.0f}" if whole else f"{value:.3g}"
        return f"x{number}" if self.unit == "lanes" else f"{number} {self.unit}".strip()


def _flag(label: str, **traits: Any) -> Reading:
    return Reading("state", label, "flag", **traits)


def _count(label: str, unit: str = "", **traits: Any) -> Reading:
    return Reading("counter", label, unit, **traits)


def _busy(label: str, unit: str = "", **traits: Any) -> Reading:
    return Reading("counter", label, unit, busy=True, **traits)


def _percent_of_time(label: str, milliseconds: str, **traits: Any) -> Reading:
    return Reading("gauge", label, "%", rate=Rate(milliseconds, scale=0.1), **traits)


_GPU = {
    "driver.hung": _flag("Driver not answering", alarm=True),
    "driver.absent": _flag("Driver not loaded", alarm=True),
    "driver.awaited": _flag("Driver not loaded yet, after a boot"),
    "driver.mismatched": _flag("Driver and library of different versions", alarm=True),
    "gpu.count": Reading("state", "GPUs", rated=True),
    "gpu.short": Reading("state", "GPUs that Slurm has and the node lacks", alarm=True),
    "gpu.configured": Reading("gauge", "GPUs in Slurm's configuration"),
    "gpu.usable": Reading("gauge", "Usable GPUs"),
    "gpu.lost": _flag("GPU lost", vital=True, alarm=True),
    "gpu.reset_required": _flag("Driver asks for a reset", alarm=True),
    "gpu.drain_required": _flag("Driver asks for a reset once idle", alarm=True),
    "gpu.recovery_advised": _flag("Driver asks to recover traffic with peers"),
    "gpu.unpowered": _flag("Power cables not attached", alarm=True),
    "gpu.no_interrupts": _flag("Interrupts not working", alarm=True),
    "gpu.last_xid": Reading("state", "Last serious Xid that DCGM saw"),
    "gpu.mig": _flag("MIG"),
    "gpu.c2c": _flag("C2C mode"),
    "gpu.utilization": Reading("gauge", "Utilization", "%"),
    "gpu.tensor_activity": Reading("gauge", "Tensor activity", "%"),
    "gpu.processes": Reading("gauge", "Processes"),
    "gpu.leftover_processes": Reading("state", "Processes of no running job"),
    "gpu.temperature": Reading("gauge", "Core temperature", "C"),
    "gpu.temperature_excess": Reading("gauge", "Hotter than its equally loaded neighbours by", "C"),
    "gpu.thermal_margin": Reading("gauge", "Margin to its temperature limit", "C"),
    "gpu.memory_temperature": Reading("gauge", "Memory temperature", "C"),
    "gpu.memory_temperature_limit": Reading("state", "Memory temperature limit", "C"),
    "gpu.power": Reading("gauge", "Power", "W", swings=True),
    "gpu.power_limit": Reading("state", "Power limit", "W", rated=True, nominal="gpu.power_limit_default"),
    "gpu.power_limit_default": Reading("state", "Default power limit", "W"),
    "gpu.sm_clock": Reading("gauge", "SM clock", "MHz"),
    "gpu.clock_share": Reading("gauge", "SM clock, of that of the job's other GPUs", "%"),
    "gpu.power_share": Reading("gauge", "Power, of that of the job's other GPUs", "%"),
    "gpu.sm_clock_max": Reading("state", "Top SM clock", "MHz"),
    "gpu.memory_clock": Reading("gauge", "Memory clock", "MHz"),
    "gpu.clock_reasons": Reading("gauge", "Clock event reasons (bit mask)"),
    "gpu.clock_set": Reading("gauge", "Clock held down by a setting", "flag"),
    "gpu.hw_slowdown": Reading("gauge", "Hardware slowdown", "flag"),
    "gpu.sw_thermal": Reading("gauge", "Thermal slowdown by the driver", "flag"),
    "gpu.hw_thermal": _flag("Thermal slowdown by the hardware", alarm=True),
    "gpu.power_brake": _flag("Power brake", alarm=True),
    "gpu.capped_ms": _busy("Time at the power cap", "ms"),
    "gpu.thermal_ms": _busy("Time slowed by heat", "ms"),
    "gpu.hw_thermal_ms": _busy("Time slowed by the hardware for heat", "ms"),
    "gpu.braked_ms": _busy("Time under the power brake", "ms"),
    "gpu.capped_share": _percent_of_time("Time at the power cap", "gpu.capped_ms"),
    "gpu.thermal_share": _percent_of_time("Time slowed by heat", "gpu.thermal_ms"),
    "gpu.hw_thermal_share": _percent_of_time("Time slowed by the hardware for heat", "gpu.hw_thermal_ms"),
    "gpu.braked_share": _percent_of_time("Time under the power brake", "gpu.braked_ms"),
    "test.failed": _flag("Failed its test"),
    "test.not_run": _flag("Its test could not run"),
    "test.wrong_results": _flag("Wrong results in nccl-tests"),
    "ecc.sram_threshold": _flag("SRAM error threshold exceeded"),
    "ecc.correctable": _count("Correctable ECC errors", volatile=True, trend=True),
    "ecc.correctable_lifetime": _count("Correctable ECC errors, lifetime", trend=True),
    "ecc.uncorrectable": _count("Uncorrectable ECC errors", vital=True, alarm=True, volatile=True),
    "ecc.uncorrectable_lifetime": _count("Uncorrectable ECC errors, lifetime", alarm=True),
    "remap.correctable": _count("Rows remapped for correctable errors", trend=True),
    "remap.uncorrectable": _count("Rows remapped for uncorrectable errors", alarm=True),
    "remap.pending": _flag("Row remap pending", alarm=True),
    "remap.failed": _flag("Row remap failed", alarm=True),
    "remap.unrepairable": _flag("Unrepairable memory", alarm=True),
    "remap.repair_pending": _flag("Channel or TPC repair pending"),
    "nvlink.active": Reading("state", "NVLinks up", rated=True, capped_by="nvlink.count", alarm=True),
    "nvlink.count": Reading("state", "NVLinks"),
    "nvlink.down": Reading("state", "NVLinks down", "links"),
    "nvlink.erring": Reading("state", "NVLinks with errors since the driver loaded", "links"),
    "nvlink.replays": _count("NVLink replays"),
    "nvlink.crc_errors": _count("NVLink CRC errors", trend=True),
    "nvlink.recoveries": _count("NVLink recoveries", trend=True),
    "nvlink.failed_recoveries": _count("Failed NVLink recoveries", alarm=True),
    "nvlink.fabric_ready": _flag("Joined the NVLink fabric"),
    "nvlink.fabric_failed": _flag("NVLink fabric failed", alarm=True),
    "nvlink.fabric_degraded": _flag("NVLink fabric short of bandwidth", alarm=True),
}
_PCIE = {
    "pcie.width": Reading(
        "state", "Link width", "lanes", rated=True, capped_by="pcie.width_max", vital=True, alarm=True
    ),
    "pcie.width_max": Reading("state", "Top link width", "lanes"),
    "pcie.speed": Reading("state", "Link speed", "GT/s", rated=True, capped_by="pcie.speed_max", rests=True),
    "pcie.speed_max": Reading("state", "Top link speed", "GT/s"),
    "pcie.replays": _count("PCIe replays", trend=True),
    "pcie.aer_correctable": _count("Correctable PCIe errors"),
    "pcie.aer_nonfatal": _count("Non-fatal PCIe errors", alarm=True),
    "pcie.aer_fatal": _count("Fatal PCIe errors", alarm=True),
    "pcie.acs_redirects": _flag("ACS redirects traffic between a GPU and its adapter"),
    "pcie.iommu_translates": _flag("The IOMMU translates its addresses"),
}
_NETWORK = {
    "ib.up": _flag("Port active", rated=True, alarm=True),
    "ib.down": _flag("Port down"),
    "ib.unconfigured": _flag("Port not configured"),
    "ib.addressed": _flag("Port has an address"),
    "ib.rate": Reading("state", "Port rate", "Gb/s", rated=True, alarm=True),
    "ib.link_downed": _count("Link drops", alarm=True, ceiling=255, trend=True),
    "ib.link_recoveries": _count("Link retrainings", ceiling=255, trend=True),
    "ib.symbol_errors": _count("Symbol errors", ceiling=65535, trend=True),
    "ib.receive_errors": _count("Damaged packets received", ceiling=65535, trend=True),
    "ib.integrity_errors": _count("Link integrity errors", ceiling=15),
    "ib.overruns": _count("Buffer overruns", ceiling=15),
    "ib.discards": _count("Packets discarded", ceiling=65535),
    "ib.wait": _busy("Ticks waited for credit", ceiling=2**32 - 1),
    "ib.ack_timeouts": _count("Packets that a peer never acknowledged"),
    "ib.bit_error_rate": Reading("gauge", "Bit error rate", rate=Rate("ib.symbol_errors", None, 1e-9, 60, "ib.rate")),
    "ib.wait_rate": Reading("gauge", "Waiting for credit", "ticks/s", rate=Rate("ib.wait"), usual="peers"),
    "net.up": _flag("Link up", rated=True),
    "net.rate": Reading("state", "Link rate", "Gb/s", rated=True),
    "net.link_downed": _count("Link drops", alarm=True, trend=True),
    "net.sent_bytes": _busy("Sent", "B"),
    "net.received_bytes": _busy("Received", "B"),
    "net.sent_packets": _busy("Packets sent"),
    "net.received_packets": _busy("Packets received"),
    "net.rdma_bytes": _busy("RDMA traffic", "B"),
    "net.bits": _busy("Bits received on the wire"),
    "net.crc_errors": _count("CRC errors", trend=True),
    "net.fec_corrected": _busy("Bits that FEC corrected"),
    "net.fec_uncorrected": _count("Errors that FEC could not correct", trend=True),
    "net.drops": _count("Packets dropped", trend=True),
    "net.lossless_drops": _count("Packets dropped on a lossless priority", trend=True),
    "net.pause_storms": _count("Pause storms", alarm=True),
    "net.paused_ms": _busy("Time paused by the network", "ms"),
    "net.pausing_ms": _busy("Time pausing the network", "ms"),
    "net.ecn_marked": _busy("Packets marked by ECN"),
    "net.cnp_sent": _busy("Congestion notices sent"),
    "net.cnp_handled": _busy("Congestion notices obeyed"),
    "net.retransmits": _busy("Retransmitted packets"),
    "net.remote_trouble": _count("Peers found unresponsive"),
    "net.remote_impaired": _count("Peers found impaired"),
    "net.bit_error_rate": Reading("gauge", "Bit error rate", rate=Rate("net.fec_uncorrected", "net.bits", 1, 1e12)),
    "net.paused_share": _percent_of_time("Time paused by the network", "net.paused_ms", usual="peers"),
    "net.pausing_share": _percent_of_time("Time pausing the network", "net.pausing_ms", usual="peers"),
    "net.ecn_share": Reading(
        "gauge", "Packets marked by ECN", "%", rate=Rate("net.ecn_marked", "net.received_packets", 100, 1e5)
    ),
    "net.retransmit_share": Reading(
        "gauge", "Packets retransmitted", "%", rate=Rate("net.retransmits", "net.sent_packets", 100, 1e5), usual="peers"
    ),
} | {
    f"net.{way}_ms_priority{priority}": _busy(f"Time {words} the network on priority {priority}", "ms")
    for way, words in (("paused", "paused by"), ("pausing", "pausing"))
    for priority in range(8)
}
_STORAGE = {
    "storage.reads": _busy("Reads", trend=True),
    "storage.read_ms": _busy("Time reading", "ms", trend=True),
    "storage.read_bytes": _busy("Read", "B", trend=True),
    "storage.writes": _busy("Writes"),
    "storage.write_ms": _busy("Time writing", "ms"),
    "storage.write_bytes": _busy("Written", "B"),
    "storage.lookups": _busy("Opens and look-ups"),
    "storage.timeouts": _count("Requests that timed out", alarm=True),
    "storage.mounted": _flag("Mounted", rated=True, alarm=True),
    "storage.awaited": _flag("Not mounted yet, after a boot"),
    "storage.hung": _flag("Not answering", alarm=True),
    "storage.disconnected": Reading("state", "Targets out of reach", alarm=True),
    "storage.degraded": _flag("Degraded, by its own health check"),
    "storage.failed": _flag("Failed, by its own health check", alarm=True),
    "storage.read_latency": Reading(
        "gauge", "Read latency", "ms", rate=Rate("storage.read_ms", "storage.reads", least=50), usual="past"
    ),
    "storage.write_latency": Reading(
        "gauge", "Write latency", "ms", rate=Rate("storage.write_ms", "storage.writes", least=50)
    ),
    "storage.own_load": Reading("gauge", "Larger or far more reads than usual, or a burst of writes", "flag"),
    "storage.read_size": Reading(
        "gauge", "Size of a read", "kB", rate=Rate("storage.read_bytes", "storage.reads", 1e-3, 50), usual="past"
    ),
    "storage.read_rate": Reading("gauge", "Reading", "MB/s", rate=Rate("storage.read_bytes", scale=1e-6), usual="past"),
    "storage.write_rate": Reading("gauge", "Writing", "MB/s", rate=Rate("storage.write_bytes", scale=1e-6)),
    "storage.lookup_rate": Reading("gauge", "Opens and look-ups", "a second", rate=Rate("storage.lookups")),
    "drive.missing": _flag("Gone from the machine", alarm=True),
    "drive.dead": _flag("Given up by the kernel", alarm=True),
    "drive.failing": _flag("Critical warning", alarm=True),
    "drive.too_hot": _flag("Temperature warning"),
    "drive.temperature": Reading("gauge", "Temperature", "C"),
    "drive.spare": Reading("state", "Spare capacity", "%"),
    "drive.spare_limit": Reading("state", "Least spare capacity", "%"),
    "drive.wear": Reading("state", "Endurance used", "%"),
    "drive.media_errors": _count("Media errors", trend=True),
}
_MACHINE = {
    "sensor.failed": _flag("Critical or failed, by the BMC", alarm=True),
    "sensor.warning": _flag("Past a warning limit of the BMC"),
    "sensor.temperature": Reading("gauge", "Temperature", "C"),
    "sensor.fan_speed": Reading("gauge", "Fan speed", "RPM"),
    "sensor.fan_duty": Reading("gauge", "Fan duty", "%"),
    "sensor.power": Reading("gauge", "Power", "W"),
    "host.memory_corrected": _count("Corrected memory errors", trend=True),
    "host.memory_uncorrected": _count("Uncorrected memory errors", alarm=True),
    "host.oom_kills": _count("Processes killed for want of memory"),
    "host.package_throttles": _count("Times that a processor throttled"),
    "host.throttled_ms": _busy("Time that a processor throttled", "ms"),
    "host.io_stalled_ms": _busy("Time that a task waited for I/O", "ms"),
    "host.cpu_stalled_ms": _busy("Time that a task waited for a CPU", "ms"),
    "host.memory_stalled_ms": _busy("Time that a task waited for memory", "ms"),
    "host.throttled_share": _percent_of_time("Time that a processor throttled", "host.throttled_ms"),
    "host.io_pressure": _percent_of_time("I/O pressure", "host.io_stalled_ms"),
    "host.cpu_pressure": _percent_of_time("CPU pressure", "host.cpu_stalled_ms"),
    "host.memory_pressure": _percent_of_time("Memory pressure", "host.memory_stalled_ms"),
    "cpu.count": Reading("state", "The job's CPUs"),
    "cpu.used_ms": _busy("CPU time used", "ms"),
    "cpu.busy_share": Reading(
        "gauge", "The job's CPUs, busy", "%", rate=Rate("cpu.used_ms", None, 0.1, 10, "cpu.count")
    ),
    "job.gpu_utilization": Reading("gauge", "Utilization of the job's GPUs there", "%"),
    "host.clock_offset": Reading("gauge", "Clock ahead of the server's", "s"),
}
# The ends of names that need no declaration, as in Prometheus. No declared name has one, so typos are caught.
_BY_SUFFIX: dict[str, tuple[Literal["gauge", "counter", "state"], str]] = {
    "total": ("counter", ""),
    "flag": ("state", "flag"),
    "level": ("gauge", ""),
    "celsius": ("gauge", "C"),
    "percent": ("gauge", "%"),
    "seconds": ("gauge", "s"),
    "volts": ("gauge", "V"),
    "watts": ("gauge", "W"),
}


@lru_cache(4096)
def _from_its_name(name: str | None) -> Reading | None:
    """Returns what a name such as `host.context_switches_total` says of its reading."""
    words, _, suffix = (name or "").partition(".")[2].rpartition("_")
    if not words or suffix not in _BY_SUFFIX:
        return None
    kind, unit = _BY_SUFFIX[suffix]
    return Reading(kind, words.replace("_", " ").capitalize(), unit)


class _Readings(dict[str, Reading]):
    """The declared readings. A look-up also finds any reading whose name says what it is; iterating does not."""

    def __missing__(self, name: str) -> Reading:
        if described := _from_its_name(name):
            return described
        raise KeyError(name)

    def __contains__(self, name: Any) -> bool:
        return name in _DECLARED or _from_its_name(name) is not None

    def get(self, name: str, default: Any = None) -> Any:
        return _DECLARED.get(name) or _from_its_name(name) or default


_DECLARED = _GPU | _PCIE | _NETWORK | _STORAGE | _MACHINE
READINGS: dict[str, Reading] = _Readings(_DECLARED)
GPU_SOURCES = ("nvml",)  # the collectors that read GPUs through their driver, one for each vendor
VITAL = [name for name, kind in READINGS.items() if kind.vital]
RATED = frozenset(name for name, kind in READINGS.items() if kind.rated)


def reading(name: str) -> Reading:
    """Returns what is known of a reading. An unknown one is a gauge."""
    return _DECLARED.get(name) or _from_its_name(name) or Reading("gauge", name)
