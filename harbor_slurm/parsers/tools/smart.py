"""An NVMe drive's health log, from `nvme smart-log -o json` or `smartctl -j`."""

import re
from typing import Any

from harbor_slurm.model import locations
from harbor_slurm.parsers.devices import Device, known_by
from harbor_slurm.parsers.documents import json_at
from harbor_slurm.parsers.numbers import number

_KEYS = {
    "drive.spare": ("avail_spare", "available_spare"),
    "drive.spare_limit": ("spare_thresh", "available_spare_threshold"),
    "drive.wear": ("percent_used", "percentage_used"),
    "drive.media_errors": ("media_errors",),
}
TOO_HOT = 0b10
KELVIN = 273


def read(text: str) -> dict[str, float]:
    """Returns the readings, or none if the log could not be read.

    smartctl's `passed` is ignored, since a drive with no spare capacity left passes.
    """
    document = json_at(text, text.find("{"))
    log = document.get("nvme_smart_health_information_log", document) if isinstance(document, dict) else None
    if not isinstance(log, dict) or (warning := _number(log.get("critical_warning"))) is None:
        return {}
    values = {
        name: value for name, keys in _KEYS.items() for key in keys if (value := _number(log.get(key))) is not None
    }
    values |= {"drive.failing": int(bool(int(warning) & ~TOO_HOT)), "drive.too_hot": int(bool(int(warning) & TOO_HOT))}
    if temperature := _number(log.get("temperature")):
        values["drive.temperature"] = temperature - KELVIN * (log is document)
    return values


def _number(value: Any) -> float | None:
    return number(str(value.get("value") if isinstance(value, dict) else value).replace(",", ""))


@known_by('"critical_warning"')
def read_drive(text: str) -> list[Device]:
    values, named = read(text), re.search(r"/dev/(nvme\d+)", text)
    name = named[1] if named else "the drive"
    return [Device(locations.drive(name), "drive", "its health log", {"name": name}, values)] if values else []
