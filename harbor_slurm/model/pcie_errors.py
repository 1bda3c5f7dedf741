"""Joins the kernel's lines about one PCIe error, and gives a port's error to the device below it."""

import re
from bisect import bisect_left
from collections.abc import Iterable

from msgspec.structs import replace

from harbor_slurm.model import locations
from harbor_slurm.model.records import Event, Part, Scalar

AT_ONCE = 10.0  # seconds, from an error to the end of its recovery
CORRECTABLE = 0xF1C1  # the bits that the status of a corrected error can have
ERROR, RECEIVED, STATUS, UNRECOVERED = (
    "kernel.aer",
    "kernel.aer_received",
    "kernel.aer_status",
    "kernel.aer_unrecovered",
)
_NAMES = (ERROR, RECEIVED, STATUS, UNRECOVERED, "kernel.pcie_link_lost")


class _Nearby:
    """Finds the events that were logged at about the time of another."""

    def __init__(self, events: Iterable[Event]) -> None:
        self._events = sorted(events, key=lambda event: event.time)
        self._longest = max(((event.last or event.time) - event.time for event in self._events), default=0)

    def of(self, event: Event) -> list[Event]:
        start, stop = (
            bisect_left(self._events, time, key=lambda other: other.time)
            for time in (event.time - AT_ONCE - self._longest, (event.last or event.time) + AT_ONCE)
        )
        return [other for other in self._events[start:stop] if (other.last or other.time) >= event.time - AT_ONCE]


def joined(events: list[Event], parts: Iterable[Part]) -> list[Event]:
    """Returns the events with one for each PCIe error. A port among `parts` may name the one device `below` it."""
    lines = [_upgraded(event) for event in events if event.name in _NAMES]
    if not lines:
        return events
    ports = {part.id: part for part in parts if part.kind == "pcie-port"}
    ports |= {
        location: Part(location, "pcie-port") for location in filter(None, map(_port, lines)) if location not in ports
    }
    errors = [line for line in lines if line.name not in (RECEIVED, STATUS, UNRECOVERED)]
    errors += _from_status([line for line in lines if line.name == STATUS], errors)
    received, unrecovered = ([line for line in lines if line.name == name] for name in (RECEIVED, UNRECOVERED))
    # Each of these stands for the error only where no fuller line does.
    for lesser in (received, [line for line in unrecovered if not _port(line)], list(filter(_port, unrecovered))):
        uncorrected = _Nearby(error for error in errors if error.fields.get("severity") in ("fatal", "nonfatal"))
        errors += [_as_error(line) for line in lesser if not uncorrected.of(line)]
    hints = _Nearby(received + unrecovered)
    return [event for event in events if event.name not in _NAMES] + [_located(event, ports, hints) for event in errors]


def _upgraded(event: Event) -> Event:
    """Completes a stored event from its quote. It may lack its port's function, or call a failed recovery an error."""
    port = re.search(r"\bpcieport \S+\.([0-7]): ", event.quote or "")
    if event.name != ERROR or "function" in event.fields or not port:
        return event
    name = UNRECOVERED if "recovery failed" in (event.quote or "") else ERROR
    return replace(event, name=name, fields=event.fields | {"driver": "pcieport", "function": port[1]})


def _address(event: Event) -> str:
    return f"{event.fields.get('pci')}.{event.fields.get('function')}"


def _port(event: Event) -> str | None:
    is_a_port = event.fields.get("driver") == "pcieport" or event.fields.get("port") == _address(event)
    return locations.port(_address(event)) if is_a_port else None


def _bus(address: str) -> int:
    return int(address.split(":")[1], 16)


def _as_error(line: Event) -> Event:
    severity = "fatal" if line.fields.get("severity") == "Fatal" else "nonfatal"
    return replace(line, name=ERROR, fields=line.fields | {"severity": severity})


def _from_status(lines: list[Event], errors: list[Event]) -> list[Event]:
    """Returns the errors that firmware handled first. Only an uncorrected one is followed by the mask of fatal bits."""
    recorded = _Nearby(error for error in errors if error.fields.get("by") == "firmware")
    masks = _Nearby(line for line in lines if "fatal" in line.fields)
    new_errors = []
    for line in lines:
        if "status" in line.fields and not any(event.part == line.part for event in recorded.of(line)):
            bits = int(str(line.fields["status"]), 16) & ~int(str(line.fields.get("mask", "0")), 16)
            fatal = [int(str(event.fields["fatal"]), 16) for event in masks.of(line) if event.part == line.part]
            severity = "nonfatal" if fatal or bits & ~CORRECTABLE else "corrected"
            fields = {key: line.fields[key] for key in ("pci", "function", "driver")}
            fields["severity"] = "fatal" if fatal and bits & fatal[0] else severity
            new_errors.append(replace(line, name=ERROR, fields=fields))
    return new_errors


def _located(error: Event, ports: dict[str, Part], hints: _Nearby) -> Event:
    """Moves a port's error to the device below it, where that is known."""
    port = _port(error)
    if port is None:
        return error
    device = _below(error, ports[port], hints)
    if device is None or any(other.startswith(locations.port(f"{device}.")) for other in ports):
        return replace(error, part=port)
    kept: dict[str, Scalar] = {key: value for key, value in error.fields.items() if key == "severity"}
    return replace(error, part=f"pci/{device}", fields=kept | {"pci": device, "port": _address(error)})


def _below(error: Event, port: Part, hints: _Nearby) -> str | None:
    """Returns the device that sent the error, or else the only one below the port."""
    address, near = _address(error), hints.of(error) if error.fields.get("severity") != "corrected" else []
    senders = {str(hint.fields["pci"]) for hint in near if hint.fields.get("port") == address}
    senders |= {str(error.fields["sender"])} if "sender" in error.fields else set()
    senders = {sender for sender in senders if _bus(sender) > _bus(address)}
    if len(senders) == 1:
        return senders.pop()
    if "below" in port.attrs:
        return str(port.attrs["below"]) or None
    if error.fields.get("secondary", "00") != "00":
        return f"{address.partition(':')[0]}:{error.fields['secondary']}:00"
    # A recovery names devices anywhere below its port, and only the next bus has no switch in between.
    if any(hint.name == UNRECOVERED and _address(hint) == address for hint in near):
        named = {str(hint.fields["pci"]) for hint in near if hint.name == UNRECOVERED and not _port(hint)}
        if len(named) == 1 and _bus(min(named)) == _bus(address) + 1:
            return min(named)
    return None
