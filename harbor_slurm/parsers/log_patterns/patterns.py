"""The patterns under signatures/patterns/, which turn log lines into events."""

from collections import defaultdict
from functools import cache, cached_property
from string import Formatter
from typing import Any, Literal

from msgspec import Struct, field

from harbor_slurm.model import locations
from harbor_slurm.model.digest import Role
from harbor_slurm.parsers.log_patterns import site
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
    """A pattern turns a log line into an event. A site's are tried first, in order, and then the shipped ones."""

    event: str
    """The event's name. It begins with `kernel.`, `service.` or `job.`, to match `log`. Example: `kernel.leak`"""
    match: list[str]
    """The wordings, as RE2 expressions; a site may give one without a list. Named groups become the event's fields, and
    one named `occurrences` says how many events the line reports. `%pci` stands for a PCI address.
    Example: `['cdu (?P<loop>[0-9]+): coolant leak']`"""
    log: str = "kernel"
    """`kernel` matches from the start of a kernel message. `services` and `job` match anywhere in a line.
    Example: `job`"""
    id: str = ""
    """The pattern's name. Example: `cdu-leak`"""
    source: str = ""
    """Where the wording was read, and in which versions. Example: `the cdu driver, 1.2 to 1.4`"""
    matches: list[str] = []
    """Pieces of a log in which it must be found. Example: `['[ 900.100000] cdu 2: coolant leak']`"""
    ignores: list[str] = []
    """Pieces of a log in which it must not be found. Example: `['[ 900.100000] cdu 2: coolant level normal']`"""
    program: str = ""
    """For a shipped one: the packaged program that holds its fixed text. Example: `nccl`"""
    text: list[str] = []
    """For a shipped one: the pieces of that text, if the program assembles the line. Example: `[coolant leak]`"""
    priority: int | None = None
    """Of several shipped patterns that fit a line, the highest wins.
    Default: 50 for `cause`, 30 for `echo`, 20 for `teardown`, 10 for `context`. Example: `60`"""
    role: Role = "cause"
    """What the line is: a possible `cause`, an `echo` (a secondary error), `teardown` (the job failed, but it does not
    say why) or `context`, such as where a rank runs. With the event `job.harmless`, `context` marks a line that only
    sounds like an error. Example: `teardown`"""
    part: str = ""
    """The part's location, with each `{group}` filled in. In a job's output it is `rank`, `peer`, `nic`, `node` or
    `job`. Default: the node; in a job's output, `rank`. Example: `"pci/{pci}"`"""
    fields: Fields = {}
    """Fixed fields to give the event. Example: `{kind: coolant}`"""
    numbers: list[str] = []
    """The groups that are integers. Example: `[loop]`"""
    then: str | None = None
    """Must be found in the three lines that follow, and its groups count too. With `log: kernel`, it must be in the
    message's own lines. Example: `Traceback`"""
    unless_then: str | None = None
    """Must not be found in the three lines that follow. `log: kernel` refuses it, since a node reads each kernel
    message alone. Example: `retrying`"""
    after: str | None = None
    """Must be found shortly before the line. `log: kernel` refuses it too. Example: `Loading checkpoint`"""
    besides: str | None = None
    """Must not be found in the line itself. Example: `ignored`"""
    persistent: bool = field(default=False, name="standing")
    """If true, the event's state lasts until a reboot. Example: `true`"""
    heals: str | None = None
    """The `standing` event that this one ends. Example: `kernel.leak`"""
    not_at_boot: bool = False
    """If true, it is ignored in the first ten minutes of a boot. Example: `true`"""
    saved_log_only: bool = False
    """If true, it reads only lines that a saved system log marks as the kernel's, and never a live node's. This is for
    wordings that are too loose to trust otherwise. Example: `true`"""
    basis: Literal["machine", "job"] = "machine"
    """`job` marks a kernel message that any user can bring about. Example: `job`"""

    @cached_property
    def sources(self) -> list[str]:
        """Its regexes, with `%pci` spelt out."""
        return [source.replace("%pci", _PCI) for source in self.match]

    @property
    def rank(self) -> int:
        """Its priority, or else the one that goes with its role."""
        return PRIORITIES[self.role] if self.priority is None else self.priority

    def location(self, fields: Fields) -> str:
        """Returns the location of the part that a match is about, and puts its PCI address in the usual form."""
        if "pci" in fields:
            fields["pci"] = locations.pci_from_text(str(fields["pci"])).removeprefix("pci/")
            if self.part.startswith("nic/") and fields.get("function", "0") != "0":  # each function is a port
                fields["pci"] = f"{fields['pci']}.{fields['function']}"
        return self.part.format_map(defaultdict(str, fields))

    def fields_of(self, match: Any, text: str) -> Fields | None:
        """Returns the event's fields for a match, or None if there is no match or `besides` forbids it."""
        if not match or (self.besides and compiled(self.besides).search(text)):
            return None
        return self.read(match, dict(self.fields))

    def read(self, match: Any, into: Fields) -> Fields:
        """Adds a match's named groups to the fields, and returns them."""
        for key, value in match.groupdict().items():
            if value is not None:
                number = whole(value) if key in self.numbers else None
                into[key] = value.strip()[:200] if number is None else number
        return into


def occurrences(fields: Fields) -> int:
    """Removes from the fields, and returns, the number of events that one line reports."""
    return whole(fields.pop("occurrences", 1)) or 1


@cache
def shipped(log: str) -> list[Pattern]:
    """Returns a log's shipped patterns, in the order in which they are tried."""
    paths = sorted((resources.folder("signatures") / "patterns" / log).glob("*.yaml"))
    patterns = [pattern for path in paths for pattern in yamlfile.load(path, list[Pattern], shipped=True)]
    for pattern in patterns:
        pattern.log = log
    return sorted(patterns, key=lambda pattern: -pattern.rank)


def of_the_site(entry: site.Entry) -> Pattern:
    """Checks an entry of a site's file, and returns it as a pattern."""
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
