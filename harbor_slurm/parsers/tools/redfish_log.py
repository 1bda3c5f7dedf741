"""The entries of a Redfish event log, as the events that `ipmitool sel` would give."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime

from harbor_slurm.model import locations
from harbor_slurm.model.records import Event, Scalar
from harbor_slurm.parsers.devices import Device
from harbor_slurm.parsers.tools import ipmitool
from harbor_slurm.parsers.tools.redfish import Resource
from harbor_slurm.util.printable import printable

SAME_MOMENT = 5
_TIME = re.compile(r"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.\d+)?(?:Z|([+-]\d\d):?(\d\d))?")
_FAILS = r"fail|fault\b|\blost\b|\bloss\b"
# Kind of part and trouble, by what an entry speaks of and what it says. The first whose subject fits decides.
_TROUBLES = [
    ("node", "processor", r"\bierr\b|caterr|machine check|thermal trip", r""),
    ("sensor", "failed", r"temp(?:erature|(?![a-z]))", r"upper (?:critical|fatal|non-rec)|critical high|overheat"),
    ("fan", "failed", r"fans?(?![a-z])", rf"{_FAILS}|lower (?:critical|fatal|non-rec)|critical low"),
    ("node", "memory", r"memory|dimm", r"uncorrectable|multi-bit"),
    ("node", "bus", r"\bbus\b|\bpci", r"fatal|uncorrectable|\bserr\b"),
    ("supply", "failed", r"power ?(?:supply|unit)|\bpsu?\d*\b", rf"{_FAILS}|out.of.range"),
]
_UNNAMED = {"fan": "a fan", "sensor": "a temperature sensor", "supply": "a power supply"}
_OVER = re.compile(r"deassert|no longer|restored|regained|within range|operating normally|returned to", re.I)


def read_time(text: object) -> float | None:
    if not (match := _TIME.fullmatch(str(text))):
        return None
    try:
        return datetime.fromisoformat(f"{match[1]}{match[2] or '+00'}:{match[3] or '00'}").timestamp()
    except ValueError:
        return None


def dated(entries: Iterable[Resource], clock_ahead: float) -> list[tuple[float, Resource]]:
    """Returns the entries with their times by our clock, oldest first."""
    times = ((read_time(entry.get("EventTimestamp")) or read_time(entry.get("Created")), entry) for entry in entries)
    pairs = [(at - clock_ahead, entry) for at, entry in times if at is not None and 0 < at - clock_ahead < 1e10]
    return sorted(pairs, key=lambda pair: pair[0])


def events(entries: list[tuple[float, Resource]], sensors: Sequence[Device], numbers: dict[int, Device]) -> list[Event]:
    """Returns an event for each critical entry, with the time at which a later entry says that it was over."""
    logged: list[Event] = []
    for at, entry in entries:
        words = " | ".join(
            printable(entry[key], 200) for key in ("SensorType", "EntryCode", "Message") if entry.get(key)
        )
        rule = next((trouble for trouble in _TROUBLES if re.search(trouble[2], words, re.I)), None)
        if rule is None:
            continue
        kind, trouble, _, says = rule
        fields: dict[str, Scalar] = {"trouble": trouble, "kind": kind}
        if kind != "node":
            alike = [device for device in sensors if device.kind.replace("inlet", "sensor") == kind]
            sensor = _named(entry, words, alike, numbers)
            kind = sensor.kind if sensor else ipmitool.kind_of(words, "degrees") if kind == "sensor" else kind
            fields |= {"kind": kind, "name": sensor.attrs["name"] if sensor else _UNNAMED.get(kind, "the inlet")}
        location = locations.sensor(str(fields["name"])) if "name" in fields else locations.NODE
        severity = entry.get("Severity") or entry.get("MessageSeverity")
        if severity == "OK" or _OVER.search(words):
            for earlier in (event for event in logged if location and event.part == location and event.last is None):
                earlier.last, earlier.fields["recovered"] = at, 1
        elif severity == "Critical" and re.search(says, words, re.I) and not re.search("predictive", words, re.I):
            logged.append(Event(location, "bmc.logged", at, fields, quote=words[:200]))
    return logged


def _named(entry: Resource, words: str, alike: list[Device], numbers: dict[int, Device]) -> Device | None:
    number = entry.get("SensorNumber")
    if isinstance(number, int) and numbers.get(number) in alike:
        return numbers[number]
    spaced = words.replace("_", " ")
    names = {str(device.attrs["name"]).replace("_", " "): device for device in alike}
    mentioned = [name for name in names if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", spaced, re.I)]
    return names[max(mentioned, key=len)] if mentioned else None


def is_among(event: Event, others: Iterable[Event]) -> bool:
    """Returns whether the others have this event already. It can be in two logs, and come through ipmitool too."""
    return any(
        other.name == event.name
        and abs(other.time - event.time) <= SAME_MOMENT
        and all(other.fields.get(key) == event.fields[key] for key in ("trouble", "kind"))
        for other in others
    )
