"""Stand-ins for the parts whose ids hold a path, or a word that a job chose."""

import re
from collections.abc import Callable, Iterable

from msgspec.structs import replace

from harbor_slurm.model.case import Case
from harbor_slurm.model.kinds import KINDS
from harbor_slurm.model.records import Part

_MOUNT, _FILE_SYSTEM = re.compile(r"([^/]+)/mount/(.*)", re.S), "fs/"
_HOST = re.compile(r"[\w.:@\[\]-]+")


class Aliases:
    """One for a whole pack, so that a part has the same stand-in in every case and in the history."""

    def __init__(self, cases: Iterable[Case]) -> None:
        self._numbers: dict[str, int] = {}
        self._invented: dict[str, Part] = {}
        places = set()
        for case in cases:
            printed = {event.part for event in case.events if event.basis == "job"}
            for part in case.parts:
                places.add(part.id)
                only_printed = part.kind == "nic" and part.id in printed and part.attrs.keys() <= {"name"}
                if only_printed or part.kind not in KINDS:
                    self._invented[part.id] = part
        for place in sorted(places):  # ids break ties, so their order is kept
            self.place(place)

    def place(self, place: str) -> str:
        if invented := self._invented.get(place):
            return f"{invented.node}/unnamed/{self._number(place)}"
        if mount := _MOUNT.fullmatch(place):
            source = mount[2]
            if _HOST.fullmatch(source):
                return place
            return f"{mount[1]}/mount/{self.server(source.partition(':/')[0])}:#{self._number(source)}"
        if place.startswith(_FILE_SYSTEM):
            return _FILE_SYSTEM + self.server(place.removeprefix(_FILE_SYSTEM))
        return place

    def name(self, place: str) -> str | None:
        """What to call it, if its own name cannot be told."""
        if invented := self._invented.get(place):
            return "an adapter" if invented.kind == "nic" else "a part"
        if mount := _MOUNT.fullmatch(self.place(place)):
            server, _, number = mount[2].partition(":#")
            return f"mount {number} of {server}" if number else f"the mount of {server}"
        return self.place(place).removeprefix(_FILE_SYSTEM) if place.startswith(_FILE_SYSTEM) else None

    def server(self, name: str) -> str:
        """That of a CIFS or Ceph mount has the path in it."""
        return name if _HOST.fullmatch(name) else f"server-{self._number(name)}"

    def part(self, part: Part) -> Part:
        if (name := self.name(part.id)) is None:
            return part
        attrs = {key: value for key, value in part.attrs.items() if key == "model"} | {"name": name}
        if "server" in part.attrs:
            attrs["server"] = self.server(str(part.attrs["server"]))
        return Part(self.place(part.id), part.kind if part.kind in KINDS else "unnamed", attrs, part.node)

    def _number(self, text: str) -> str:
        return f"{self._numbers.setdefault(text, len(self._numbers) + 1):02}"


def renamed(case: Case, aliases: Aliases, hidden: Callable[[str], bool]) -> Case:
    def place(old: str) -> str:
        return aliases.place(old) if hidden(old) else old

    runs = [
        replace(run, findings=[(signature, place(part)) for signature, part in run.findings])
        for run in case.earlier_runs
    ]
    return replace(
        case,
        parts=[aliases.part(part) if hidden(part.id) else part for part in case.parts],
        links=[replace(link, a=place(link.a), b=place(link.b)) for link in case.links],
        series=[replace(series, part=place(series.part)) for series in case.series],
        trends=[replace(series, part=place(series.part)) for series in case.trends],
        events=[replace(event, part=place(event.part)) for event in case.events],
        earlier=[replace(event, part=place(event.part)) for event in case.earlier],
        gaps=[replace(gap, part=place(gap.part)) for gap in case.gaps],
        expected=[replace(expected, part=place(expected.part)) for expected in case.expected],
        run=case.run and replace(case.run, findings=[]),  # they are for later runs
        earlier_runs=runs,
    )
