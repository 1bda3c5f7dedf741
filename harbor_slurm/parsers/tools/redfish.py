"""A BMC's Redfish resources: its fans, supplies and temperatures, in the older model or the newer."""

import math
from typing import Any

from harbor_slurm.model import locations
from harbor_slurm.parsers.devices import Device
from harbor_slurm.parsers.tools import ipmitool
from harbor_slurm.util.printable import printable

SOURCE = "redfish"
Resource = dict[str, Any]
_NOT_IN_USE = ("Absent", "Disabled", "StandbySpare", "Starting", "InTest", "Updating")


def mapping_in(resource: Resource, key: str) -> Resource:
    """Returns the object under this key, or an empty one where the BMC gave anything else."""
    return value if isinstance(value := resource.get(key), dict) else {}


def is_celsius(sensor: Resource) -> bool:
    return sensor.get("ReadingUnits") == "Cel" or sensor.get("ReadingType") == "Temperature"


def sensors(rows: list[tuple[str, Resource]], running: bool) -> tuple[list[Device], dict[int, Device]]:
    """Returns the sensors that are in use, and the same by the number that the log knows each by."""
    names = [_name(kind, row) for kind, row in rows]
    devices, numbers = [], {}
    for (kind, row), name, label in zip(rows, names, ipmitool.labels(names), strict=True):
        if values := values_of(kind, row, running):
            is_inlet = kind == "sensor" and ipmitool.kind_of(name, "degrees") == "inlet"
            devices.append(
                Device(locations.sensor(label), "inlet" if is_inlet else kind, SOURCE, {"name": label}, values)
            )
            if isinstance(number := row.get("SensorNumber"), int):
                numbers[number] = devices[-1]
    return devices, numbers


def _name(kind: str, row: Resource) -> str:
    return printable(row.get("Name") or row.get("FanName") or row.get("DeviceName") or kind, 64)


def number_in(row: Resource, *keys: str) -> float | None:
    """Returns the first plausible number under one of these keys."""
    numbers = (value for key in keys if type(value := row.get(key)) in (int, float))
    return next((value for value in numbers if abs(value) < 1e9), None)  # type: ignore[arg-type]


def values_of(kind: str, row: Resource, running: bool = True) -> dict[str, float]:
    """Returns one sensor's readings. `running` says whether the node is powered on."""
    state, health = (mapping_in(row, "Status").get(key) for key in ("State", "Health"))
    if state in _NOT_IN_USE or (kind == "fan" and not running):  # the fans of a node that is off stand still
        return {}
    level = number_in(row, "ReadingCelsius", "Reading", "CurrentReading")
    if kind == "fan":
        speed, in_percent = mapping_in(row, "SpeedPercent"), "Percent" in (row.get("ReadingUnits"), row.get("Units"))
        levels = {"sensor.fan_speed": number_in(speed, "SpeedRPM"), "sensor.fan_duty": number_in(speed, "Reading")}
        levels |= {} if speed else {"sensor.fan_duty" if in_percent else "sensor.fan_speed": level}
        harmless = level is not None and level >= _limit(row, "Upper", math.inf)  # it runs fast
    elif kind == "supply":
        levels = {"sensor.power": number_in(row, "PowerInputWatts", "LastPowerOutputWatts")}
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
    """Returns the first limit that a reading meets on that side. Some BMCs give zero for none."""
    newer = (mapping_in(mapping_in(row, "Thresholds"), side + grade) for grade in ("Caution", "Critical"))
    older = (number_in(row, f"{side}Threshold{grade}") for grade in ("NonCritical", "Critical"))
    return next(filter(None, (*older, *(number_in(threshold, "Reading") for threshold in newer))), default)
