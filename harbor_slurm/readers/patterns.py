"""The patterns under signatures/patterns/, which turn log lines into events."""

from functools import cache, cached_property
from typing import Any, Literal

import re2
from msgspec import Struct

from harbor_slurm import resources, yamlfile
from harbor_slurm.evidence import places
from harbor_slurm.evidence.digest import Role
from harbor_slurm.evidence.records import Event

MAX_QUOTE = 400
BOOTING = 600  # seconds in which links come and go as a matter of course
Fields = dict[str, str | int]
_PCI = r"(?P<pci>[0-9a-fA-F]{4,8}:[0-9a-fA-F]{2}:[0-9a-fA-F]{2})"


class Pattern(Struct, forbid_unknown_fields=True, dict=True):
    event: str
    match: list[str]
    role: Role = "cause"
    part: str = ""  # a place, with {group} for the text that a group matched
    fields: Fields = {}
    numbers: list[str] = []
    then: str | None = None  # must be found in the three lines that follow; its groups count too
    unless_then: str | None = None
    after: str | None = None  # must be found shortly before
    besides: str | None = None
    standing: bool = False
    heals: str | None = None  # the standing event that it ends
    not_at_boot: bool = False
    basis: Literal["machine", "job"] = "machine"  # `job`: a kernel message that any user can bring about

    @cached_property
    def sources(self) -> list[str]:
        return [source.replace("%pci", _PCI) for source in self.match]

    def place(self, fields: Fields) -> str:
        if "pci" in fields:
            fields["pci"] = places.pci_from_text(str(fields["pci"])).removeprefix("pci/")
        return self.part.format_map(fields)

    def read(self, found: Any, into: Fields) -> Fields:
        for key, value in found.groupdict().items():
            if value is not None:
                into[key] = int(value[:15]) if key in self.numbers else value.strip()[:200]
        return into


@cache
def compiled(source: str) -> Any:
    return re2.compile(source)


class Patterns:
    """The kernel's are matched from the start of a message, as tenants choose their processes' names."""

    def __init__(self, name: str) -> None:
        path = resources.folder("signatures") / "patterns" / f"{name}.yaml"
        self.every = [
            (source, one) for one in yamlfile.load(path, list[Pattern], shipped=True) for source in one.sources
        ]
        self._anchored = name == "kernel"
        self._set = re2.Set.MatchSet() if self._anchored else re2.Set.SearchSet()
        for source, _ in self.every:
            self._set.Add(source)
        self._set.Compile()

    def matches(self, text: str) -> list[tuple[str, Pattern, Fields]]:
        """In the order of the file, in which the first that applies wins."""
        found = []
        for index in sorted(self._set.Match(text) or ()):
            source, pattern = self.every[index]
            if not (pattern.besides and compiled(pattern.besides).search(text)):
                groups = compiled(source).match(text) if self._anchored else compiled(source).search(text)
                found.append((source, pattern, pattern.read(groups, dict(pattern.fields))))
        return found

    def event(self, text: str, time: float, uptime: float = BOOTING) -> Event | None:
        """For one whole kernel record."""
        for _, pattern, fields in self.matches(text):
            if pattern.role != "cause" or (pattern.not_at_boot and uptime < BOOTING):
                return None
            if not pattern.then or compiled(pattern.then).search(text):
                return Event(
                    pattern.place(fields),
                    pattern.event,
                    time,
                    {**fields},
                    quote=" ".join(text.split())[:MAX_QUOTE],
                    basis=pattern.basis,
                )
        return None


load = cache(Patterns)
