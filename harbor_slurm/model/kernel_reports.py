"""Joins the lines of one kernel report, which a node reads one at a time and a pattern sees one at a time.

Like lines close together have been merged by then, so a line may stand for later ones too.
"""

from bisect import bisect
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from harbor_slurm.model import locations, pcie_errors
from harbor_slurm.model.records import Event, Part, Scalar

DETAILS = ("kernel.frame", "kernel.running_in", "kernel.section", "kernel.section_detail")  # nothing by themselves
LONGEST, SLOWEST = 300, 60.0  # lines and seconds of one report
_TRACED = ("kernel.lockup", "kernel.oops")
_GPU_DRIVERS = ("nvidia", "amdgpu")
_PORT_TYPES = ("4", "5", "6")  # root, upstream and downstream


def opens_a_report(event: Event) -> bool:
    """Returns whether detail lines may follow this one."""
    return event.name in _TRACED or ("record" in event.fields and event.name not in DETAILS)


def joined(events: list[Event], parts: Iterable[Part]) -> list[Event]:
    """Returns one node's events with each report as the one event that it describes. `parts` has its PCIe ports."""
    rest = [event for event in events if event.name in DETAILS or event.name == "kernel.aer_status"]
    rest.sort(key=_position)
    positions = list(map(_position, rest))
    whole = []
    for event in events:
        if opens_a_report(event):
            start = bisect(positions, _position(event))
            lines = [line for line in rest[start : start + LONGEST] if _follows(line, event)]
            whole += [_with_its_trace(event, lines)] if event.name in _TRACED else _sections(event, lines) or [event]
        elif event.name not in DETAILS:
            whole.append(event)
    return pcie_errors.joined(_without_announcements(whole), parts)


def _position(event: Event) -> tuple[str, int]:
    return event.file or "", event.line or 0


def _follows(line: Event, first: Event) -> bool:
    near = line.file == first.file and (line.line or 0) - (first.line or 0) <= LONGEST
    return near and first.time - 1 <= line.time <= (first.last or first.time) + SLOWEST


def _with_its_trace(event: Event, lines: list[Event]) -> Event:
    """Adds where it happened: the innermost known frame for a stuck task, the instruction pointer for a crash."""
    fields = dict(event.fields)
    module = next((str(line.fields["module"]) for line in lines if line.name == "kernel.running_in"), None)
    frames = [str(line.fields["inside"]) for line in lines if line.name == "kernel.frame"]
    if event.name == "kernel.oops":
        inside = fields.get("module") or module
    else:
        spinning = [module] if module and fields.get("what") == "cpu" and module.startswith(_GPU_DRIVERS) else []
        inside = next(iter(spinning + frames), None)
    if inside:
        of_storage = "storage" if event.name == "kernel.lockup" else "module"
        fields |= {"inside": inside, "layer": "gpu" if str(inside).startswith(_GPU_DRIVERS) else of_storage}
    return replace(event, fields=fields)


def _sections(header: Event, lines: list[Event]) -> list[Event]:
    """Returns an event for each section of a firmware record. A section may be graver than its record."""
    sections: list[tuple[Event, dict[str, Scalar]]] = []
    for line in lines:
        if line.fields.get("record") != header.fields["record"]:
            continue
        if line.name == "kernel.section" or not sections:
            severity = "fatal" if header.name == "kernel.machine_check" else "recoverable"
            # A line that repeats one of the section before was merged with it.
            carried = {key: value for _, section in sections[-1:] for key, value in section.items() if key == "about"}
            sections.append((header, {"severity": severity, **carried}))
        sections[-1][1].update(line.fields)
    status = next((line for line in lines if line.name == "kernel.aer_status"), None)
    return [event for first, section in sections for event in _described(first, section, status)]


def _described(header: Event, section: dict[str, Scalar], status: Event | None) -> Iterator[Event]:
    about, fatal = str(section.get("about", "")), section["severity"] == "fatal"
    if section["severity"] not in ("fatal", "recoverable"):
        return
    if about.startswith("PCIe") and ("pci" in section or status):
        device = status.fields if status and section.get("pci") in (None, status.fields["pci"]) else {}
        fields = {key: value for key, value in (device | section).items() if key in ("pci", "function", "driver")}
        if section.get("port_type") in _PORT_TYPES or section.get("secondary", "00") != "00":
            fields |= {"driver": "pcieport", "secondary": section.get("secondary", "00")}
        fields |= {"severity": "fatal" if fatal else "nonfatal", "by": "firmware"}
        yield replace(header, part=f"pci/{fields['pci']}", name="kernel.aer", fields=fields)
    elif about.startswith("memory") or ("processor" in about and not fatal):
        unit = {} if about.startswith("memory") else {"unit": "unknown"}
        yield replace(header, name="kernel.memory_error", fields={"severity": "uncorrected", **unit})
    elif fatal:
        yield replace(header, part=locations.NODE, name="kernel.machine_check", fields={})
    else:
        yield replace(header, name="kernel.hardware_error", fields={"severity": "uncorrected"})


def _without_announcements(events: list[Event]) -> list[Event]:
    """Drops each "Machine check events logged" that has a worse error near it. Alone, it is a corrected error."""
    worse = [
        event.time
        for event in events
        if event.name in ("kernel.memory_error", "kernel.machine_check", "kernel.hardware_error")
        and event.fields.get("severity") != "corrected"
    ]
    return [
        event
        for event in events
        if "Machine check events logged" not in (event.quote or "")
        or not any(abs(time - event.time) <= SLOWEST for time in worse)
    ]
