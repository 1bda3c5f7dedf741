"""The patterns under signatures/patterns/, which turn log lines into events."""

from collections import defaultdict
from functools import cache, cached_property
from string import Formatter
from typing import Any, Literal

from msgspec import Struct

from harbor_slurm.model import locations
from harbor_slurm.model.digest import Role
from harbor_slurm.parsers import site
from harbor_slurm.parsers.numbers import whole
from harbor_slurm.parsers.regexes import compiled, vet
from harbor_slurm.util import resources, yamlfile
from harbor_slurm.util.errors import BadInput

LOGS = {"kernel": "kernel.", "services": "service.", "job": "job."}  # and how their events' names begin
OF_A_JOB = ("job.", "slurm.")  # the events that a job's output gives
SIGNALS = (
    "job.killed",
    "job.segfault",
    "job.bus_error",
    "job.wrong_cpu",
    "job.arithmetic_trap",
)  # deaths that give no reason
MAX_QUOTE = 400
BOOTING = 600  # seconds in which links come and go as a matter of course
PRIORITIES = {"cause": 50, "echo": 30, "teardown": 20, "context": 10}
Fields = dict[str, str | int]
_LISTS = ("match", "matches", "ignores", "text")  # one text alone stands for a list of it
_PCI = r"(?P<pci>[0-9a-fA-F]{4,8}:[0-9a-fA-F]{2}:[0-9a-fA-F]{2})"


class Pattern(Struct, forbid_unknown_fields=True, dict=True):
    event: str
    match: list[str]
    log: str = "kernel"
    id: str = ""
    source: str = ""  # where the wording was read, and in which versions
    matches: list[str] = []  # pieces of a log in which it must be found
    ignores: list[str] = []  # and must not
    program: str = ""  # the packaged program that holds its fixed text
    text: list[str] = []  # that text, where the program pieces the line together
    priority: int | None = None  # of several that fit a line, the highest wins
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
    saved_log_only: bool = False  # so loose that it needs a system log's file, and a line marked as the kernel's
    basis: Literal["machine", "job"] = "machine"  # `job`: a kernel message that any user can bring about

    @cached_property
    def sources(self) -> list[str]:
        return [source.replace("%pci", _PCI) for source in self.match]

    @property
    def rank(self) -> int:
        return PRIORITIES[self.role] if self.priority is None else self.priority

    def place(self, fields: Fields) -> str:
        if "pci" in fields:
            fields["pci"] = locations.pci_from_text(str(fields["pci"])).removeprefix("pci/")
            if self.part.startswith("nic/") and fields.get("function", "0") != "0":  # each function is a port
                fields["pci"] = f"{fields['pci']}.{fields['function']}"
        return self.part.format_map(defaultdict(str, fields))

    def fields_of(self, found: Any, text: str) -> Fields | None:
        """For what one of its regexes found in a line, if anything."""
        if not found or (self.besides and compiled(self.besides).search(text)):
            return None
        return self.read(found, dict(self.fields))

    def read(self, found: Any, into: Fields) -> Fields:
        for key, value in found.groupdict().items():
            if value is not None:
                number = whole(value) if key in self.numbers else None
                into[key] = value.strip()[:200] if number is None else number
        return into


def occurrences(fields: Fields) -> int:
    """Takes out the group by which one line tells of many events."""
    return whole(fields.pop("occurrences", 1)) or 1


@cache
def shipped(log: str) -> list[Pattern]:
    """In the order in which they are tried."""
    paths = sorted((resources.folder("signatures") / "patterns" / log).glob("*.yaml"))
    found = [pattern for path in paths for pattern in yamlfile.load(path, list[Pattern], shipped=True)]
    for pattern in found:
        pattern.log = log
    return sorted(found, key=lambda pattern: -pattern.rank)


def of_the_site(entry: site.Entry) -> Pattern:
    if not isinstance(entry.log, str) or entry.log not in LOGS:
        raise BadInput(f"{entry.where}: log is one of {', '.join(LOGS)} or throughput")
    listed = {key: [text] for key in _LISTS if isinstance(text := entry.fields.get(key), str)}
    pattern = entry.convert(Pattern, entry.fields | listed | {"log": entry.log})
    pattern.id = pattern.id or f"{entry.where} (entry {entry.number})"
    if not pattern.event.startswith(LOGS[entry.log]):
        raise BadInput(f"{entry.where}: the name of an event of this log begins with {LOGS[entry.log]}")
    if entry.log == "kernel" and (pattern.after or pattern.unless_then):
        raise BadInput(
            f"{entry.where}: a node reads each kernel message alone, so this log takes no after or unless_then"
        )
    nearby = filter(None, (pattern.then, pattern.unless_then, pattern.after, pattern.besides))
    for source in (*pattern.sources, *nearby):
        try:
            vet(source)
        except ValueError as error:
            raise BadInput(f"{entry.where}: {error}") from None
        if "pci" in pattern.fields or ("pci" in compiled(source).groupindex and _PCI not in source):
            raise BadInput(f"{entry.where}: write %pci for a PCI address")
    try:
        names = {(name, layout, how) for _, name, layout, how in Formatter().parse(pattern.part) if name is not None}
    except ValueError:
        names = {("", "", None)}
    for source in pattern.sources:
        if names - {(group, "", None) for group in (*compiled(source).groupindex, *pattern.fields)}:
            raise BadInput(f"{entry.where}: part may name only groups of {source!r}")
    return pattern
