"""`ipmitool sdr [elist]`, `sensor` and `sel [e]list`."""

import calendar
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from harbor_slurm.model import locations
from harbor_slurm.parsers.devices import Device, known_by
from harbor_slurm.parsers.numbers import number

CLOCKS_AGREE = 3  # seconds: a BMC tells whole ones, and slowly
_STATUS = re.compile(r"ok|ns|na|[lu]?(?:nc|cr|nr)|0x[0-9a-f]{4}")
_UNITS = {
    "degrees C": "sensor.temperature",
    "RPM": "sensor.fan_speed",
    "percent": "sensor.fan_duty",
    "Watts": "sensor.power",
}
_FAILURE = re.compile(
    r"failure detected|AC lost|input lost|out-of-range|redundancy lost|non-redundant: insufficient"
    r"|transition to (?:critical|non-recoverable)|thermal trip",
    re.I,
)
_SUPPLY = re.compile(r"(?<![a-z])(?:psu?|pwr ?supply|power ?(?:supply|unit))(?![a-z])", re.I)
_SUPPLY_ENTITIES, _FAN_ENTITIES = ("10", "19"), ("29", "30")  # some boards call every sensor `Status`
_INLET = re.compile(r"inlet|ambient|intake", re.I)
_BEHIND_THE_INLET = re.compile(r"gpu|cpu|pci|hsc|bmc|board ?\d|nic|ocp|chipset", re.I)
_TYPES = re.compile(r"(Temperature|Fan|Power Supply|Power Unit|Memory|Processor|Critical Interrupt) +(.*)")
_DATE = re.compile(r"(\d\d)/(\d\d)/(\d\d|\d{4})\s+(\d\d):(\d\d):(\d\d)(?: ?([AP])M)?")


@known_by(r"\|\W*\d*\W*(?:degrees\W+C|RPM)\b")
def read_sensors(text: str) -> list[Device]:
    """Returns the fans, supplies and temperatures, and any other sensor that is critical."""
    rows = [row for line in text.splitlines() if (row := _row([cell.strip() for cell in line.split("|")]))]
    devices = []
    for (name, status, value, entity), label in zip(rows, labels([row[0] for row in rows]), strict=True):
        device = Device(
            locations.sensor(label), kind_of(name, value, entity), "ipmi", {"name": label}, _values(name, status, value)
        )
        watched = device.kind != "sensor" or "sensor.temperature" in device.values or device.values.get("sensor.failed")
        if watched and device.values:
            devices.append(device)
    return devices


def labels(names: list[str]) -> Iterator[str]:
    """Yields the names, with a number added to those that several sensors have."""
    every, seen = Counter(names), Counter[str]()
    for name in names:
        seen[name] += 1
        yield name if every[name] == 1 else f"{name} {seen[name]}"


def kind_of(name: str, value: str, entity: str = "") -> str:
    """Returns a sensor's kind of part: `supply`, `fan`, `inlet` or `sensor`."""
    if _SUPPLY.search(name) or entity in _SUPPLY_ENTITIES:
        return "sensor" if "degrees" in value else "supply"
    if "RPM" in value or (("fan" in name.lower() or entity in _FAN_ENTITIES) and "degrees" not in value):
        return "fan"
    return "inlet" if _INLET.search(name) and not _BEHIND_THE_INLET.search(name) else "sensor"


def _row(cells: list[str]) -> tuple[str, str, str, str] | None:
    if len(cells) == 5:
        name, status, value = cells[0], cells[2], cells[4]
    elif len(cells) == 3:
        name, value, status = cells
    elif len(cells) == 10:
        name, status, value = cells[0], cells[3], f"{cells[1]} {cells[2]}"
    else:
        return None
    entity = cells[3].partition(".")[0] if len(cells) == 5 else ""
    return (name[:64], status, value, entity) if name and _STATUS.fullmatch(status) else None


def _values(name: str, status: str, value: str) -> dict[str, float]:
    if status in ("ns", "na") or status.startswith("0x") or not value or value.startswith("0x"):
        return {}  # no reading, or bits whose meaning was not printed
    values = {
        reading: level
        for unit, reading in _UNITS.items()
        if unit in value and (level := number(value)) is not None and (unit != "percent" or "fan" in name.lower())
    }
    # A fan that runs fast and a room that is cold have not failed.
    harmless = status[0] == ("l" if "degrees" in value else "u" if kind_of(name, value) == "fan" else "")
    says_so = _FAILURE.search(value) or (re.search("fault|fail", name, re.I) and "State Asserted" in value)
    values["sensor.failed"] = int(bool(says_so) or (status.endswith(("cr", "nr")) and not harmless))
    predicted = re.search("predictive failure(?! deasserted)", value, re.I)
    values["sensor.warning"] = int(bool(predicted) or (status.endswith("nc") and not harmless))
    return values


@dataclass
class LogEntry:
    """One line of the BMC's event log."""

    id: int
    time: float | None  # by the BMC's clock; None before that was set
    sensor: str
    kind: str  # of the part, or `node`
    trouble: str | None  # None for what harms nothing
    text: str
    asserted: bool


def read_log(text: str) -> list[LogEntry]:
    entries = []
    for line in text.splitlines():
        cells = [cell.strip() for cell in line.split("|")]
        if len(cells) >= 6 and re.fullmatch("[0-9a-f]{1,8}", cells[0]) and cells[5] in ("Asserted", "Deasserted"):
            typed = _TYPES.fullmatch(cells[3])
            family, sensor = typed.groups() if typed else ("", cells[3])
            kind, trouble = _trouble(family, sensor, cells[4])
            words, when = " | ".join(cells[3:])[:200], read_time(f"{cells[1]} {cells[2]}")
            entries.append(LogEntry(int(cells[0], 16), when, sensor[:64], kind, trouble, words, cells[5] == "Asserted"))
    return entries


def _trouble(family: str, sensor: str, event: str) -> tuple[str, str | None]:
    def has(pattern: str) -> bool:
        return re.search(pattern, event, re.I) is not None

    if family == "Fan":
        return "fan", "failed" if _FAILURE.search(event) or has("lower (critical|non-recoverable)") else None
    if family.startswith("Power"):
        return "supply", "failed" if _FAILURE.search(event) else None
    if family == "Temperature":
        return kind_of(sensor, "degrees"), "failed" if has("upper (critical|non-recoverable)") else None
    if family == "Memory":
        return "node", "memory" if has("uncorrectable") else None
    if family == "Processor":
        return "node", "throttled" if has("throttled") else "processor" if has("IERR|trip|uncorrectable") else None
    return "node", "bus" if has("bus (fatal|uncorrectable)|PCI SERR") else None


def clock_ahead(bmc_time: float, now: float) -> float:
    """Returns the seconds by which a BMC's clock is ahead of ours."""
    return 0 if abs(bmc_time - now) <= CLOCKS_AGREE else bmc_time - now


def read_time(text: str) -> float | None:
    """Parses a date as ipmitool prints it under LC_ALL=C and TZ=UTC."""
    if not (date := _DATE.search(text)):
        return None
    month, day, year, hour, minute, second = map(int, date.groups()[:6])
    hour = hour % 12 + 12 * (date[7] == "P") if date[7] else hour
    year += 0 if year > 99 else 2000 if year < 70 else 1900
    return calendar.timegm((year, month, day, hour, minute, second)) if 1 <= month <= 12 and year >= 1970 else None
