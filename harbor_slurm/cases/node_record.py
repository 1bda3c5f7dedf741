"""Merges one node's bundles into a single record."""

from functools import cache, partial

from msgspec.structs import replace

from harbor_slurm.model import kernel_reports, locations, parts
from harbor_slurm.model.bundle import Bundle, Table
from harbor_slurm.model.case import Case
from harbor_slurm.model.columns import series_of
from harbor_slurm.model.kinds import kind
from harbor_slurm.model.records import Event, Gap, Link, Part, Series


class NodeRecord:
    """One node's parts, readings, events and gaps. Part ids are still the node's own, without its name."""

    def __init__(self, node: str, bundles: list[Bundle]) -> None:
        self.node = node
        self.parts = {locations.NODE: Part(locations.NODE, "node")}
        self.links: list[Link] = list(
            {
                (link.a, link.relation, link.b == locations.DRIVER): link for bundle in bundles for link in bundle.links
            }.values()
        )
        self.gaps: list[Gap] = [gap for bundle in bundles for gap in bundle.gaps]
        tables: list[tuple[str, Table]] = []
        events: dict[tuple[object, ...], Event] = {}
        self.parts.update(_latest_parts(bundles))
        for bundle in bundles:
            replaced = {
                part.id
                for part in bundle.parts
                if part.attrs != (last := self.parts[part.id]).attrs and part.device_id not in ("", last.device_id)
            }
            tables += [(bundle.boot, table) for table in bundle.tables if table.part not in replaced]
            # A heartbeat and the bundle after it tell the same event, and one has the fuller count.
            for event in bundle.events:
                when = event.time if event.line is None else (event.line, event.quote)
                key = bundle.boot, event.part, event.name, when
                events[key] = max(event, events.get(key, event), key=lambda event: event.count)
        self.events = kernel_reports.joined(_each_kill_once(_each_line_once(events)), self.parts.values())
        self.trends: list[Series] = []
        self.sources = {name: trouble for bundle in bundles for name, trouble in bundle.sources.items()}
        self.series = series_of(tables)
        # Nothing tells whether a job used these. No job used a GPU among them, which never came up, unless it is
        # one that no collector reads.
        self.links += [
            Link(locations.NODE, "may_use", location)
            for location in parts.add_from_events(self.parts, self.events)
            if self.parts[location].kind != "gpu" or self.parts[location].attrs.get("driver") == "amdgpu"
        ]

    def keep_only(self, wanted: set[str]) -> None:
        """Drops all parts but these and the node itself, with their links and readings."""
        self.parts = {location: part for location, part in self.parts.items() if location in wanted or not location}
        self.links = [link for link in self.links if link.a in self.parts and link.b in self.parts]
        self.series = [series for series in self.series if series.part in self.parts]

    def add_to(self, case: Case) -> None:
        """Adds everything to a case, with the node's name in each part's id."""
        full = cache(partial(locations.on_node, self.node))
        case.parts += [
            replace(part, id=full(part.id), node=None if kind(part.kind).shared else self.node)
            for part in (*self.parts.values(), Part(locations.ROOM, "room", {"name": "the room"}))
        ]
        case.links.append(Link(self.node, "in", locations.ROOM))
        case.trends += [replace(series, part=full(series.part)) for series in self.trends]
        case.links += [replace(link, a=full(link.a), b=full(link.b)) for link in self.links]
        file_systems, mounts = parts.file_systems(self.node, self.parts.values())
        case.parts += file_systems
        case.links += mounts
        case.series += [replace(series, part=full(series.part)) for series in self.series if series.points]
        case.events += [replace(event, part=full(event.part)) for event in self.events]
        case.gaps += [replace(gap, part=full(gap.part)) for gap in self.gaps]


def _latest_parts(bundles: list[Bundle]) -> dict[str, Part]:
    """Returns each part as it was last described, keeping a device id that a later bundle of the same boot lacks.

    A hook on a full disk remembers no inventory. Where it reads sysfs alone, it shows a GPU without its UUID.
    """
    latest: dict[str, Part] = {}
    boots: dict[str, str] = {}
    for bundle in bundles:
        for part in bundle.parts:
            before = latest.get(part.id)
            forgot = before and before.device_id and not part.device_id and boots[part.id] == bundle.boot
            latest[part.id] = replace(part, attrs=before.attrs | part.attrs) if before and forgot else part
            boots[part.id] = bundle.boot
    return latest


def _each_line_once(events: dict[tuple[object, ...], Event]) -> list[Event]:
    """Drops each event whose log line is within another event's burst.

    A recorder and the one-shot hooks that stood in for it may group the same lines differently.
    """
    bursts = [(key[:3], event) for key, event in events.items() if event.last_line]

    def is_within(event: Event, burst: Event) -> bool:
        return event.fields == burst.fields and (burst.line or 0) < (event.line or 0) <= (burst.last_line or 0)

    return [
        event
        for key, event in events.items()
        if not any(key[:3] == burst_key and is_within(event, burst) for burst_key, burst in bursts)
    ]


def _each_kill_once(events: list[Event]) -> list[Event]:
    """Drops the second report of an out-of-memory kill. The kernel logs each twice, and names the job only once."""
    named = [event for event in events if event.name == "kernel.job_oom_kill"]
    return [
        event
        for event in events
        if event.name != "kernel.oom_kill"
        or not any(other.time - 2 <= event.time <= (other.last or other.time) + 2 for other in named)
    ]
