"""Each reading's unit and kind, declared once. A name that is not here is kept, as a gauge."""

from typing import Literal

from msgspec import Struct


class Reading(Struct, frozen=True):
    kind: Literal["gauge", "counter", "state"]
    label: str
    unit: str = ""
    rated: bool = False  # has an expected value, and less is worse
    capped_by: str | None = None  # the reading that tells what the device and its slot can do at most
    vital: bool = False  # a job's hardware is not cleared unless this covers it
    alarm: bool = False  # a change makes the recorder take a snapshot and send it at once
    volatile: bool = False  # starts at zero when the driver loads

    def show(self, value: float) -> str:
        number = f"{value:,.0f}" if value == int(value) else f"{value:,g}"
        if self.unit == "lanes":
            return f"x{number}"
        if self.unit == "flag":
            return "yes" if value else "no"
        return f"{number} {self.unit}".strip()


READINGS = {
    "driver.hung": Reading("state", "Driver not answering", "flag", alarm=True),
    "gpu.lost": Reading("state", "GPU lost", "flag", vital=True, alarm=True),
    "gpu.reset_required": Reading("state", "Driver asks for a reset", "flag", alarm=True),
    "gpu.mig": Reading("state", "MIG", "flag"),
    "gpu.c2c": Reading("state", "C2C mode", "flag"),
    "gpu.utilization": Reading("gauge", "Utilization", "%"),
    "gpu.temperature": Reading("gauge", "Core temperature", "C"),
    "gpu.memory_temperature": Reading("gauge", "Memory temperature", "C"),
    "gpu.power": Reading("gauge", "Power", "W"),
    "gpu.power_limit": Reading("state", "Power limit", "W"),
    "gpu.sm_clock": Reading("gauge", "SM clock", "MHz"),
    "gpu.sm_clock_max": Reading("state", "Top SM clock", "MHz"),
    "gpu.memory_clock": Reading("gauge", "Memory clock", "MHz"),
    "gpu.clock_reasons": Reading("gauge", "Clock event reasons (bit mask)"),
    "gpu.hw_slowdown": Reading("gauge", "Hardware slowdown", "flag"),
    "gpu.sw_thermal": Reading("gauge", "Thermal slowdown by the driver", "flag"),
    "gpu.hw_thermal": Reading("state", "Thermal slowdown by the hardware", "flag", alarm=True),
    "gpu.power_brake": Reading("state", "Power brake", "flag", alarm=True),
    "test.failed": Reading("state", "Failed its test", "flag"),
    "test.wrong_results": Reading("state", "Wrong results in nccl-tests", "flag"),
    "ib.down": Reading("state", "Port down", "flag"),
    "ib.unconfigured": Reading("state", "Port not configured", "flag"),
    "ib.addressed": Reading("state", "Port has an address", "flag"),
    "ib.rate": Reading("state", "Port rate", "Gb/s", rated=True),
    "ecc.sram_threshold": Reading("state", "SRAM error threshold exceeded", "flag"),
    "ecc.correctable": Reading("counter", "Correctable ECC errors", volatile=True),
    "ecc.correctable_lifetime": Reading("counter", "Correctable ECC errors, lifetime"),
    "ecc.uncorrectable": Reading("counter", "Uncorrectable ECC errors", vital=True, alarm=True, volatile=True),
    "ecc.uncorrectable_lifetime": Reading("counter", "Uncorrectable ECC errors, lifetime", alarm=True),
    "remap.correctable": Reading("counter", "Rows remapped for correctable errors"),
    "remap.uncorrectable": Reading("counter", "Rows remapped for uncorrectable errors", alarm=True),
    "remap.pending": Reading("state", "Row remap pending", "flag", alarm=True),
    "remap.failed": Reading("state", "Row remap failed", "flag", alarm=True),
    "pcie.width": Reading(
        "state", "Link width", "lanes", rated=True, capped_by="pcie.width_max", vital=True, alarm=True
    ),
    "pcie.width_max": Reading("state", "Top link width", "lanes"),
    "pcie.speed": Reading("state", "Link speed", "GT/s", rated=True, capped_by="pcie.speed_max"),
    "pcie.speed_max": Reading("state", "Top link speed", "GT/s"),
    "pcie.replays": Reading("counter", "PCIe replays"),
    "pcie.aer_correctable": Reading("counter", "Correctable PCIe errors"),
    "pcie.aer_nonfatal": Reading("counter", "Non-fatal PCIe errors", alarm=True),
    "pcie.aer_fatal": Reading("counter", "Fatal PCIe errors", alarm=True),
}


def reading(name: str) -> Reading:
    return READINGS.get(name) or Reading("gauge", name)
