"""A BMC's Redfish resources: its fans, supplies and temperatures, in the older model or the newer, and its logs."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, field

from harbor_slurm.errors import NoAnswer
from harbor_slurm.evidence.records import Event
from harbor_slurm.printable import printable
from harbor_slurm.readers import ipmitool, redfish_log
from harbor_slurm.readers.devices import Device
from harbor_slurm.telemetry.redfish import LoginRefused, Redfish, Resource, mapping_in, mappings_in

SOURCE = "redfish"
_EVENT_LOGS = r"/(?:\w*sel|\w*eventlog|iml|log\d*|standardlog)/?$"  # not journals, audits or dumps
_NOT_IN_USE = ("Absent", "Disabled", "StandbySpare", "Starting", "InTest", "Updating")


@dataclass
class Visit:
    time: float = 0  # when its sensors were read
    sensors: list[Device] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    log_since: float = 0  # a full log has lost what came before this
    missed: list[str] = field(default_factory=list)
    failed: bool = False  # a later visit may read more
    refused: bool = False


def visit(bmc: Redfish) -> Visit:
    """What was read before a failure is kept."""
    found = Visit(time.time())
    try:
        root = bmc.root()
        systems = list(bmc.members(root, "Systems"))
        running = all(one.get("PowerState") in (None, "On") for one in systems)
        rows = [row for chassis in bmc.members(root, "Chassis") for row in _rows(bmc, chassis)]
        found.sensors, numbers = _sensors(rows, running)
        if not found.sensors:
            bmc.missed.append("the BMC shows no fan, supply or temperature")
        _add_logs(bmc, [*bmc.members(root, "Managers"), *systems], found, numbers)
    except NoAnswer as error:
        bmc.missed.append(str(error))
        found.failed, found.refused = True, isinstance(error, LoginRefused)
    missed = list(dict.fromkeys(bmc.missed))
    found.missed, found.failed = missed[:2] + missed[2:][-1:], found.failed or bmc.erred
    return found


def _rows(bmc: Redfish, chassis: Resource) -> Iterator[tuple[str, Resource]]:
    """Many BMCs offer both models. The older costs one request, and the newer one for each sensor."""
    thermal, power = bmc.follow(chassis, "Thermal"), bmc.follow(chassis, "Power")
    fans, temperatures = mappings_in(thermal, "Fans"), mappings_in(thermal, "Temperatures")
    if not (fans or temperatures):
        cooling = bmc.follow(chassis, "ThermalSubsystem")
        fans = list(bmc.members(cooling, "Fans"))
        temperatures = [one for one in bmc.members(chassis, "Sensors", "temp[^/]*/?$") if _is_celsius(one)]
        temperatures = temperatures or mappings_in(bmc.follow(cooling, "ThermalMetrics"), "TemperatureReadingsCelsius")
    supplies = mappings_in(power, "PowerSupplies") or bmc.members(
        bmc.follow(chassis, "PowerSubsystem"), "PowerSupplies"
    )
    for kind, rows in (("fan", fans), ("sensor", temperatures), ("supply", supplies)):
        yield from ((kind, row) for row in rows)


def _is_celsius(sensor: Resource) -> bool:
    return sensor.get("ReadingUnits") == "Cel" or sensor.get("ReadingType") == "Temperature"


def _sensors(rows: list[tuple[str, Resource]], running: bool) -> tuple[list[Device], dict[int, Device]]:
    """Also by the number that the log knows each by."""
    names = [_name(kind, row) for kind, row in rows]
    devices, numbers = [], {}
    for (kind, row), name, label in zip(rows, names, ipmitool.labels(names), strict=True):
        if values := values_of(kind, row, running):
            is_inlet = kind == "sensor" and ipmitool.kind_of(name, "degrees") == "inlet"
            devices.append(
                Device(ipmitool.place(label), "inlet" if is_inlet else kind, SOURCE, {"name": label}, values)
            )
            if isinstance(number := row.get("SensorNumber"), int):
                numbers[number] = devices[-1]
    return devices, numbers


def _name(kind: str, row: Resource) -> str:
    return printable(row.get("Name") or row.get("FanName") or row.get("DeviceName") or kind, 64)


def _number(row: Resource, *keys: str) -> float | None:
    numbers = (value for key in keys if type(value := row.get(key)) in (int, float))
    return next((value for value in numbers if abs(value) < 1e9), None)  # type: ignore[arg-type]


def values_of(kind: str, row: Resource, running: bool = True) -> dict[str, float]:
    state, health = (mapping_in(row, "Status").get(key) for key in ("State", "Health"))
    if state in _NOT_IN_USE or (kind == "fan" and not running):  # the fans of a node that is off stand still
        return {}
    level = _number(row, "ReadingCelsius", "Reading", "CurrentReading")
    if kind == "fan":
        speed, in_percent = mapping_in(row, "SpeedPercent"), "Percent" in (row.get("ReadingUnits"), row.get("Units"))
        levels = {"sensor.fan_speed": _number(speed, "SpeedRPM"), "sensor.fan_duty": _number(speed, "Reading")}
        levels |= {} if speed else {"sensor.fan_duty" if in_percent else "sensor.fan_speed": level}
        harmless = level is not None and level >= _limit(row, "Upper", math.inf)  # it runs fast
    elif kind == "supply":
        levels = {"sensor.power": _number(row, "PowerInputWatts", "LastPowerOutputWatts")}
        harmless = state == "StandbyOffline" and not running
    else:
        levels = {"sensor.temperature": level}
        harmless = level is None or level <= _limit(row, "Lower", -math.inf)  # it is unread, or cold
    values = {name: value for name, value in levels.items() if value is not None}
    if health in ("OK", "Warning", "Critical") and (values or kind != "sensor"):
        values["sensor.failed"] = int(health == "Critical" and not harmless)
        values["sensor.warning"] = int(health == "Warning" and not harmless)
    return values


def _limit(row: Resource, side: str, default: float) -> float:
    """The first limit that a reading meets on that side. Some BMCs give zero for none."""
    newer = (mapping_in(mapping_in(row, "Thresholds"), side + grade) for grade in ("Caution", "Critical"))
    older = (_number(row, f"{side}Threshold{grade}") for grade in ("NonCritical", "Critical"))
    return next(filter(None, (*older, *(_number(one, "Reading") for one in newer))), default)


def _add_logs(bmc: Redfish, owners: list[Resource], found: Visit, numbers: dict[int, Device]) -> None:
    ahead, logs = 0.0, 0
    for owner in owners:  # managers first, since theirs is the clock
        ahead = _clock_ahead(owner, ahead)
        for service in bmc.members(owner, "LogServices", _EVENT_LOGS):
            ahead, logs = _clock_ahead(service, ahead), logs + 1
            entries = redfish_log.dated(bmc.members(service, "Entries"), ahead)
            if entries and len(entries) >= (_number(service, "MaxNumberOfRecords") or math.inf):
                if service.get("OverWritePolicy") == "NeverOverWrites":
                    bmc.missed.append("the BMC's event log is full, and takes no more")
                else:
                    found.log_since = max(found.log_since, entries[0][0])
            events = redfish_log.events(entries, found.sensors, numbers)
            found.events += [event for event in events if not redfish_log.is_among(event, found.events)]
    if not logs:
        bmc.missed.append("the BMC shows no event log")


def _clock_ahead(resource: Resource, otherwise: float) -> float:
    if (told := redfish_log.read_time(resource.get("DateTime"))) is None:
        return otherwise
    return ipmitool.clock_ahead(told, time.time())
