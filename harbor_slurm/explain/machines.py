"""What system logs and tools' output say of each node, as parts, readings and events."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from harbor_slurm.evidence import parts, places
from harbor_slurm.evidence.case import UNNAMED, Case
from harbor_slurm.evidence.digest import Digest, Hit
from harbor_slurm.evidence.kinds import kind
from harbor_slurm.evidence.records import Event, Gap, Link, Part
from harbor_slurm.explain.job_text import FOREVER, Dater
from harbor_slurm.explain.snapshots import DAY, Snapshot, add_snapshots
from harbor_slurm.explain.whereabouts import node_of_file, short
from harbor_slurm.readers.devices import Device
from harbor_slurm.readers.patterns import OF_A_JOB
from harbor_slurm.readers.recognise import Contents

HOUR = 3600
_ENDS_A_BOOT = ("kernel.panic", "kernel.machine_check")


@dataclass
class Window:
    """The job's time. Without a job, everything of a node's latest boot counts."""

    since: float | None
    until: float  # the time to give what has none
    of_a_job: bool
    completed: bool = False


@dataclass
class _Machine:
    logs: list[tuple[Digest, list[Hit], int]] = field(default_factory=list)  # with the log's latest boot
    devices: list[tuple[str, Device]] = field(default_factory=list)
    has_kernel_log: bool = False


class Machines:
    def __init__(self, files: Sequence[Contents], job_hosts: set[str]) -> None:
        logged = {
            short(host)
            for one in files
            if one.digest and one.digest.kind == "system"
            for host in one.digest.hosts
            if host
        }
        hosts = job_hosts | logged | {short(one.host) for one in files if one.host}
        named = {one.name: short(one.host) if one.host else node_of_file(one.name, hosts) for one in files}
        of_machines = [one for one in files if one.devices or (one.digest and one.digest.kind == "system")]
        for one in of_machines:
            if len(told := {device.host for device in one.devices}) == 1 and (host := told.pop()):
                named[one.name] = named[one.name] or short(host)
        hosts |= {name for one in of_machines if (name := named[one.name])}
        only = next(iter(hosts)) if len(hosts) == 1 else UNNAMED
        self.nodes: dict[str, _Machine] = defaultdict(_Machine)
        for one in files:
            node = named[one.name] or only
            for device in one.devices:
                self.nodes[short(device.host) if device.host else node].devices.append((one.name, device))
            if one.digest:
                self._add_log(one.digest, node)

    def _add_log(self, digest: Digest, node: str) -> None:
        own = [short(host) for host in digest.hosts if host]
        node = own[0] if len(own) == 1 else node
        by_node: dict[str, list[Hit]] = {name: [] for name in own or [node]} if digest.kind == "system" else {}
        for hit in digest.hits:
            if hit.role == "cause" and not hit.name.startswith(OF_A_JOB):
                by_node.setdefault(short(hit.host) if hit.host else node, []).append(hit)
        for name, hits in by_node.items():
            boots = [boot for host, boot in digest.hosts.items() if not host or short(host) == name]
            self.nodes[name].logs.append((digest, hits, max(boots, default=0)))
            self.nodes[name].has_kernel_log |= digest.kind == "system"

    def add_to(self, case: Case, date: Dater, window: Window) -> dict[tuple[str, str], str]:
        """Returns the place of each adapter whose name is known."""
        ports: dict[tuple[str, str], str] = {}
        snapshots = []
        for node, machine in self.nodes.items():
            events, earlier = _events(machine, date, window)
            own = {places.NODE: Part(places.NODE, "node")}
            names = {
                str(e.fields["name"]): e.part for e in earlier + events if e.part[:4] == "nic/" and "name" in e.fields
            }
            for file, device in machine.devices:
                device.place = names.get(str(device.attrs.get("name")), device.place)
                label = device.place.partition("/")[2]
                pci = {"pci": f"{label}.0"} if label.count(":") == 2 else {}
                own.setdefault(device.place, Part(device.place, device.kind)).attrs.update(pci | device.attrs)
                snapshots.append(Snapshot(node, file, device))
            parts.add_from_events(own, events + earlier)
            ports |= {(node, name): place for name, place in names.items()}

            file_systems, mounts = parts.file_systems(node, own.values())
            case.parts += [replace(part, id=places.on_node(node, part.id), node=node) for part in own.values()]
            case.parts += file_systems
            case.links += mounts + [
                # No log tells whether a job used an adapter or a drive: its failure must bear that out.
                Link(
                    node, "may_use" if case.failed and kind(part.kind).optional else "has", places.on_node(node, place)
                )
                for place, part in own.items()
                if place
            ]
            case.events += [replace(event, part=places.on_node(node, event.part)) for event in events]
            case.earlier += [replace(event, part=places.on_node(node, event.part)) for event in earlier]
        add_snapshots(case, snapshots, window.until, window.completed)
        return ports

    def gaps(self, nodes: Sequence[str]) -> list[Gap]:
        unlogged = [node for node in nodes if not (node in self.nodes and self.nodes[node].has_kernel_log)]
        return [Gap(node, "kernel", 0, 0, "none was given") for node in unlogged]


def _events(machine: _Machine, date: Dater, window: Window) -> tuple[list[Event], list[Event]]:
    """Those that count, and those from before the job or from another boot."""
    events: list[Event] = []
    earlier: list[Event] = []
    for digest, hits, last_boot in machine.logs:
        uptime_at_end = digest.last.seconds if digest.last and digest.last.kind == "uptime" else None
        latest_with_news = max((hit.boot for hit in hits), default=0)
        for hit in hits:
            time = date(hit.stamp)
            event = Event(hit.place, hit.name, time or 0, {**hit.fields}, hit.count, quote=hit.quote)
            event.file, event.line = digest.file, hit.line
            age = max(uptime_at_end - hit.stamp.seconds, 0) if uptime_at_end and hit.stamp and not time else 0
            if time is None:  # as if the log had been saved when the job ended; its own order stays
                event.time = max(window.until - age - 1 + hit.line * 1e-7, 0)
                event.between = (0, FOREVER) if window.of_a_job else (event.time, event.time)
            lasting = hit.standing and hit.boot >= last_boot
            if not window.of_a_job:
                counts = hit.boot == latest_with_news
            elif time is None or window.since is None:
                limit = HOUR if kind(hit.place.partition("/")[0]).passing else DAY
                stale = age > limit or (time is not None and (date(digest.last) or time) - time > limit)
                counts = not window.completed and (
                    lasting or (hit.boot >= last_boot - (hit.name in _ENDS_A_BOOT) and not stale)
                )
                event.between = 0, FOREVER
            else:
                counts = time >= window.since or (lasting and not window.completed)
            (events if counts else earlier).append(event)
    return events, earlier
