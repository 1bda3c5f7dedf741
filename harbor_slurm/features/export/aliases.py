"""Replaces the ids and names of parts that would give away a path, or a word that a job chose."""

import re
from collections.abc import Callable, Iterable

from msgspec.structs import replace

from harbor_slurm.model.case import Case
from harbor_slurm.model.kinds import KINDS
from harbor_slurm.model.records import Part

_MOUNT, _FILE_SYSTEM = re.compile(r"([^/]+)/mount/(.*)", re.S), "fs/"
_HOST = re.compile(r"[\w.:@\[\]-]+")


class Aliases:
    """The aliases of one pack. A part has the same alias in every case and in the history."""

    def __init__(self, cases: Iterable[Case]) -> None:
        self._numbers: dict[str, int] = {}
        self._invented: dict[str, Part] = {}
        locations = set()
        for case in cases:
            printed = {event.part for event in case.events if event.basis == "job"}
            for part in case.parts:
                locations.add(part.id)
                only_printed = part.kind == "nic" and part.id in printed and part.attrs.keys() <= {"name"}
                if only_printed or part.kind not in KINDS:
                    self._invented[part.id] = part
        for location in sorted(locations):  # ids break ties, so their order is kept
            self.location(location)

    def location(self, location: str) -> str:
        """Returns the id that a part has in the pack, which is its own unless that reveals something."""
        if invented := self._invented.get(location):
            return f"{invented.node}/unnamed/{self._number(location)}"
        if mount := _MOUNT.fullmatch(location):
            source = mount[2]
            if _HOST.fullmatch(source):
                return location
            return f"{mount[1]}/mount/{self.server(source.partition(':/')[0])}:#{self._number(source)}"
        if location.startswith(_FILE_SYSTEM):
            return _FILE_SYSTEM + self.server(location.removeprefix(_FILE_SYSTEM))
        return location

    def name(self, location: str) -> str | None:
        """Returns a name for a part whose own name must be hidden, or None if that may be shown."""
        if invented := self._invented.get(location):
            return "an adapter" if invented.kind == "nic" else "a part"
        if mount := _MOUNT.fullmatch(self.location(location)):
            server, _, number = mount[2].partition(":#")
            return f"mount {number} of {server}" if number else f"the mount of {server}"
        return self.location(location).removeprefix(_FILE_SYSTEM) if location.startswith(_FILE_SYSTEM) else None

    def server(self, name: str) -> str:
        """Returns a file server's name, or an alias if the name holds a path, as a CIFS or Ceph source does."""
        return name if _HOST.fullmatch(name) else f"server-{self._number(name)}"

    def part(self, part: Part) -> Part:
        """Returns a part under its alias, with only its model and its server left of its labels."""
        if (name := self.name(part.id)) is None:
            return part
        attrs = {key: value for key, value in part.attrs.items() if key == "model"} | {"name": name}
        if "server" in part.attrs:
            attrs["server"] = self.server(str(part.attrs["server"]))
        return Part(self.location(part.id), part.kind if part.kind in KINDS else "unnamed", attrs, part.node)

    def _number(self, text: str) -> str:
        return f"{self._numbers.setdefault(text, len(self._numbers) + 1):02}"


def renamed(case: Case, aliases: Aliases, hidden: Callable[[str], bool]) -> Case:
    """Gives aliases, throughout a case, to the parts for whose id `hidden` is true."""

    def location(old: str) -> str:
        return aliases.location(old) if hidden(old) else old

    runs = [
        replace(run, findings=[(signature, location(part)) for signature, part in run.findings])
        for run in case.earlier_runs
    ]
    return replace(
        case,
        parts=[aliases.part(part) if hidden(part.id) else part for part in case.parts],
        links=[replace(link, a=location(link.a), b=location(link.b)) for link in case.links],
        series=[replace(series, part=location(series.part)) for series in case.series],
        trends=[replace(series, part=location(series.part)) for series in case.trends],
        events=[replace(event, part=location(event.part)) for event in case.events],
        earlier=[replace(event, part=location(event.part)) for event in case.earlier],
        gaps=[replace(gap, part=location(gap.part)) for gap in case.gaps],
        expected=[replace(expected, part=location(expected.part)) for expected in case.expected],
        run=case.run and replace(case.run, findings=[]),  # only later runs use them
        earlier_runs=runs,
    )
