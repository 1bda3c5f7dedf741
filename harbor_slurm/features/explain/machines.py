"""Turns what system logs and tools' output say of each node into parts, readings and events."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from harbor_slurm.cases.output.host_resolver import short
from harbor_slurm.cases.output.job_errors import Dater
from harbor_slurm.cases.output.job_text import FOREVER
from harbor_slurm.features.explain.file_nodes import FileNodes
from harbor_slurm.features.explain.pcie_ports import ports_of
from harbor_slurm.features.explain.snapshots import DAY, Snapshot, add_snapshots
from harbor_slurm.features.explain.window import HOUR, Window
from harbor_slurm.model import kernel_reports, locations, parts
from harbor_slurm.model.case import Case
from harbor_slurm.model.digest import Digest, Hit, Stamp
from harbor_slurm.model.kinds import kind
from harbor_slurm.model.records import Event, Gap, Link, Part
from harbor_slurm.parsers.devices import Device
from harbor_slurm.parsers.errors import service_errors
from harbor_slurm.parsers.files.recognise import Contents
from harbor_slurm.parsers.log_patterns.patterns import OF_A_JOB
from harbor_slurm.parsers.logs import log_kinds

_ZONES_MAY_DIFFER = "not every file states its time zone, and in another an error here falls at the job's failure"
_ENDS_A_BOOT = ("kernel.panic", "kernel.machine_check")


@dataclass
class _Machine:
    logs: list[tuple[Digest, list[Hit], int]] = field(default_factory=list)  # with the log's latest boot
    devices: list[tuple[str, Device]] = field(default_factory=list)
    has_kernel_log: bool = False
    boots: list[Stamp | None] = field(default_factory=list)


class Machines:
    """The logs and devices in some files, sorted by node."""

    def __init__(self, files: Sequence[Contents], job_hosts: set[str]) -> None:
        self._names = FileNodes(files, job_hosts)
        self.nodes: dict[str, _Machine] = defaultdict(_Machine)
        self._gaps: list[Gap] = []
        for contents in files:
            node = self._names.of(contents)
            for device in contents.devices:
                self.nodes[short(device.host) if device.host else node].devices.append((contents.name, device))
            if contents.digest:
                self._add_log(contents.digest, node, of_the_kernel=log_kinds.may_be_the_kernels(contents.origin))

    def _add_log(self, digest: Digest, node: str, of_the_kernel: bool) -> None:
        own = list(dict.fromkeys(short(host) for host in digest.hosts if host))
        node = own[0] if len(own) == 1 else node
        by_node: dict[str, list[Hit]] = {name: [] for name in own or [node]} if digest.kind == "system" else {}
        for hit in digest.hits:
            name = short(hit.host) if hit.host else node
            if hit.role == "cause" and not hit.name.startswith(OF_A_JOB):
                by_node.setdefault(name, []).append(hit)
            elif hit.name in ("kernel.boot", "service.booted"):
                self.nodes[name].boots.append(hit.stamp)
        boots: dict[str, int] = defaultdict(int)
        for host, boot in digest.hosts.items():
            boots[short(host)] = max(boots[short(host)], boot)
        if (
            digest.first
            and digest.last
            and digest.first.kind == digest.last.kind != "uptime"
            and 0 < digest.first.seconds - digest.last.seconds < 200 * DAY
        ):
            boots.clear()  # newest first, as `journalctl -r` has it, so only dates tell the boots apart
            by_node = {name: [replace(hit, boot=0) for hit in hits] for name, hits in by_node.items()}
        for name, hits in by_node.items():
            self.nodes[name].logs.append((digest, hits, max(boots[name], boots[""])))
            self.nodes[name].has_kernel_log |= digest.kind == "system" and of_the_kernel
        if digest.kind == "system":
            self._gaps += [Gap(digest.file, "file", 0, 0, why, blinds=True) for why in digest.gaps]

    def add_to(self, case: Case, date: Dater, window: Window) -> dict[tuple[str, str], str]:
        """Adds all nodes to the case, and returns the location of each adapter by its node and name."""
        ports: dict[tuple[str, str], str] = {}
        snapshots = []
        for node, machine in self.nodes.items():
            wiring = ports_of(node, (log[0] for log in machine.logs), (device for _, device in machine.devices))
            events, earlier = (kernel_reports.joined(some, wiring) for some in _events(machine, date, window))
            if any(event.untied and event.between for event in events):
                self._gaps.append(Gap(node, "zone", 0, 0, _ZONES_MAY_DIFFER))
            own = {locations.NODE: Part(locations.NODE, "node")}
            names = {
                str(event.fields["name"]): event.part
                for event in earlier + events
                if event.part[:4] == "nic/" and "name" in event.fields
            }
            for file, device in machine.devices:
                device.location = names.get(str(device.attrs.get("name")), device.location)
                label = device.location.partition("/")[2]
                pci = {"pci": f"{label}.0"} if label.count(":") == 2 else {}
                own.setdefault(device.location, Part(device.location, device.kind)).attrs.update(pci | device.attrs)
                snapshots.append(Snapshot(node, file, device))
            parts.add_from_events(own, events + earlier)
            ports |= {(node, name): location for name, location in names.items()}

            file_systems, mounts = parts.file_systems(node, own.values())
            case.parts += [replace(part, id=locations.on_node(node, part.id), node=node) for part in own.values()]
            case.parts += file_systems
            case.links += mounts + [
                # No log tells whether a job used an adapter or a drive: its failure must bear that out.
                Link(
                    node,
                    "may_use" if case.failed and kind(part.kind).optional else "has",
                    locations.on_node(node, location),
                )
                for location, part in own.items()
                if location
            ]
            case.events += [replace(event, part=locations.on_node(node, event.part)) for event in events]
            case.earlier += [replace(event, part=locations.on_node(node, event.part)) for event in earlier]
        add_snapshots(case, snapshots, window.until, window.completed)
        return ports

    def gaps(self, nodes: Sequence[str]) -> list[Gap]:
        """Returns what the files leave unknown of these nodes."""
        unlogged = [node for node in nodes if not (node in self.nodes and self.nodes[node].has_kernel_log)]
        guessed = [
            Gap(node, "name", 0, 0, "guessed from a file's name") for node in self._names.guessed & self.nodes.keys()
        ]
        return [Gap(node, "kernel", 0, 0, "none was given") for node in unlogged] + guessed + self._gaps


def _events(machine: _Machine, date: Dater, window: Window) -> tuple[list[Event], list[Event]]:
    """Returns a node's events that count, and those from before the job or from another boot."""
    events: list[Event] = []
    earlier: list[Event] = []
    booted = max(filter(None, map(date, machine.boots)), default=0)
    dated = {_what(hit) for _, hits, _ in machine.logs for hit in hits if date(hit.stamp)}
    for digest, hits, last_boot in machine.logs:
        uptime_at_end = digest.last.seconds if digest.last and digest.last.kind == "uptime" else None
        latest_with_news = max((hit.boot for hit in hits if hit.name not in kernel_reports.DETAILS), default=0)
        recovered = {
            hit.location: hit.line for hit in hits if hit.name == "kernel.xid" and hit.fields.get("recovery") == 0
        }
        for hit in hits:
            time = date(hit.stamp)
            if time is None and len(machine.logs) > 1 and _what(hit) in dated and not date(digest.last):
                continue  # `dmesg` beside `dmesg -T`
            event = Event(hit.location, hit.name, time or 0, {**hit.fields}, hit.count, quote=hit.quote)
            event.file, event.line = digest.file, hit.line
            event.past = hit.boot < last_boot or (time or booted) < booted - 60
            event.past |= hit.line < recovered.get(hit.location, 0)  # the driver asks for no action any more
            age = max(uptime_at_end - hit.stamp.seconds, 0) if uptime_at_end and hit.stamp and not time else 0
            if time is None:  # as if the log had been saved when the job ended; its own order stays
                event.time = max(window.until - age - 1 + hit.line * 1e-7, 0)
                event.between = (0, FOREVER) if window.of_a_job else (event.time, event.time)
            lasting = hit.persistent and not event.past
            if not window.of_a_job:
                counts = hit.boot == latest_with_news
            elif time is None or window.since is None:
                limit = HOUR if kind(hit.location.partition("/")[0]).passing else DAY
                stale = age > limit or (time is not None and (date(digest.last) or time) - time > limit)
                counts = not window.completed and (
                    lasting or (hit.boot >= last_boot - (hit.name in _ENDS_A_BOOT) and not stale)
                )
                event.between = 0, FOREVER
            else:
                where = window.locate(time, zoned=bool(hit.stamp and hit.stamp.offset is not None))
                if lasting and not window.completed and time < window.since:
                    where = "within"
                # What follows a known end is reported as a present fault, and the engine takes it for no cause.
                counts = where != "unrelated" or (time > window.until and not window.open_ended)
                event.untied = where in ("late", "another zone")
                event.between = (0, FOREVER) if where == "another zone" else None
            counts = counts and not (window.completed and hit.name == "kernel.unplaced")  # it did no harm
            counts = counts and not (window.of_a_job and hit.name == service_errors.EVENT)
            (events if counts else earlier).append(event)
    return events, earlier


def _what(hit: Hit) -> tuple[object, ...]:
    return hit.pattern, hit.location, hit.quote[-40:], *hit.fields.values()
