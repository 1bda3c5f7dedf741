"""Splits one line of a log into its text and what its stacked prefixes say."""

import re
from dataclasses import dataclass
from functools import lru_cache

from harbor_slurm.model.digest import Stamp
from harbor_slurm.parsers.text import kmsg, prefixes, stamps
from harbor_slurm.parsers.text.prefixes import LABEL, Prefix
from harbor_slurm.util.decoding import LATIN_1

_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*\x07|#033\[[0-9;]*m|[\x00-\x08\x0b-\x1f\x7f\ufeff]")
_COLOUR = re.compile(rb"\x1b\[[0-9;]*[mK]")
_RANK_LABEL = re.compile(r"\[(?:rank|default)")
_A_LOGGERS = re.compile(r"\b(?:ERROR|FATAL|WARN|INFO|DEBUG)")
_SOURCE_FILES = (".py", ".cc", ".cpp", ".cu", ".c", ".h", ".hpp", ".go", ".rs")
_NAME = r"(?!(?i:error|fatal|warn(?:ing)?|info|debug|critical|notice|trace)\b)[A-Za-z][\w.-]{0,63}"  # of a host
_OWN_NAME = re.compile(rf"(?:^|[\s\]:>|])({_NAME}):\d+:\d+ \[\d+\] |\[({_NAME}):\d+ *(?::\d+:\d+| *:\d+)?\]", re.A)
_RANK = re.compile(r"\bRank (\d{1,7})\]", re.A)
_WEEKDAY = r"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun) )?"
_DATE = (
    rf"{_WEEKDAY}(?:[A-Z][a-z]{{2}} +\d\d? (?:\d{{4}} )?|\d{{4}}-\d\d-\d\d[T ])\d\d:\d\d:\d\d(?:[.,]\d+)?"
    r"(?: \d{4}|Z|[+-]\d\d:?\d\d| [A-Z]{3,4}(?= ))?"
)
_RFC_5424 = re.compile(
    rf"(?:<\d{{1,3}}>)?1 (?P<date>{_DATE}) (?P<host>\S+) (?P<program>\S+) \S+ \S+ (?:-|(?:\[(?:[^\]\\]|\\.)*\])+) *"
    r"(?:\[ *(?P<uptime>\d+\.\d+)\] ?)?",
    re.A,
)
# Where a system log's line begins, behind whatever another tool put before it.
_INNER_START = re.compile(
    rf"(?<![^\W\d])(?:(?:<\d+>)?\[ *\+?\d{{1,9}}\.\d{{6}}[\] <]|\[[A-Z][a-z]{{2}} [A-Z][a-z]{{2}} +\d"
    rf"|(?<!\d){_DATE} {_NAME} [\w./()@-]+"
    r"(?:\[\d+\])?: |<\d{1,3}>1 \d{4}-|kern *: *\w+ *: |(?<![\d,])\d{1,3},\d+,\d+,[-c+][^; ]*;|\d{4}-\S{14},\d{6}[+-])",
    re.A,
)
_SYSTEM_PREFIX = re.compile(
    r"(?:<\d+>|(?:kern|user|daemon|syslog) *: *\w+ *: )?"
    # After dmesg's own stamps, two words and a colon are a message (`EDAC MC0:`), not a host and a program.
    rf"(?:(?:(?!\S*,\d)(?P<date>{_DATE})|\[ *(?P<since>\d+\.\d+)\](?= \S+ (?:kernel|\S+\[\d+\]): ))"
    rf" (?P<host>{_NAME}) (?P<program>[\w./()@-]+)(?:\[\d+\])?: )?"
    rf"(?:\[(?P<ctime>{_DATE})\]:? ?|(?P<iso>\d{{4}}-\d\d-\d\dT[\d:]{{8}},\d+[+-][\d:]+) "
    r"|\[ *(?P<uptime>\d{1,9}\.\d+)(?: *< *[\d.]+>)?\](?:\[ *[TC]\d+\])? ?"
    r"|\[(?P<month>[A-Z][a-z]{2}) ?(?P<day>\d\d?) (?P<minute>\d\d:\d\d)\] |(?P<relative>\[ *\+[\d.]+\]) "
    r"|\[(?P<foreign>\S+ \S+ +\d\d? \d\d:\d\d:\d\d \d{4})\] |(?P<bare>kernel: ))?",
    re.A,
)


@dataclass
class Line:
    """One line of a log, with the time, host and rank that its prefixes give."""

    text: str  # for a system log, what follows the prefix
    whole: str
    stamp: Stamp | None = None
    host: str | None = None
    rank: int | None = None
    local_rank: int | None = None
    task: int | None = None
    program: str | None = None  # set where the prefix is a system log's
    uptime: float | None = None
    label: str = ""  # what another tool put before a system log's line

    @property
    def speaker(self) -> tuple[object, ...]:
        """Identifies the process that printed it, as far as its labels do."""
        return self.host, self.rank, self.local_rank, self.task

    def may_be(self, other: "Line | None") -> bool:
        """Whether both lines can be from one process, which they can unless a label that both have differs."""
        pairs = zip(self.speaker, other.speaker, strict=True) if other else ()
        return all(mine == theirs or None in (mine, theirs) for mine, theirs in pairs)


def start_of(data: bytes, at: int, floor: int) -> int:
    """Returns where the line that holds `at` starts, but no offset before `floor`."""
    return max(data.rfind(b"\n", floor, at), data.rfind(b"\r", floor, at), floor - 1) + 1


def end_of(data: bytes, at: int, limit: int) -> int:
    """Returns where the line that holds `at` ends, but no offset past `limit`."""
    end = data.find(b"\n", at, limit)
    end = min(limit, len(data)) if end < 0 else end
    carriage = data.find(b"\r", at, end)
    return end if carriage < 0 else carriage


def decode(raw: bytes) -> str:
    """Returns a line as text, without escape sequences and control characters."""
    return _ESCAPES.sub("", raw.decode(errors=LATIN_1)).replace("\xa0", " ").rstrip()


def decode_all(data: bytes) -> str:
    return "\n".join(map(decode, data.splitlines()))


def without_colour(data: bytes) -> bytes:
    return _COLOUR.sub(b"", data) if b"\x1b" in data else data


def of_job(whole: str, prefix: Prefix) -> Line:
    """Parses a line of a job's output."""
    line = with_speaker(whole, prefix)
    line.stamp = stamp_of(whole, prefix)
    return line


def with_speaker(whole: str, prefix: Prefix) -> Line:
    """Parses a line's labels, and also the host or rank that the message itself names."""
    line = without_labels(whole, prefix)
    if own := _OWN_NAME.search(whole, 0, 200):
        name = own[1] or own[2]
        line.host = line.host if name.endswith(_SOURCE_FILES) else name
    # Inside a sub-group's message, `Rank n` counts within that group.
    if line.rank is None and (rank := _RANK.search(whole, 0, 300)) and not re.search(r"\[PG (?:ID )?[1-9]", whole):
        line.rank = int(rank[1])
    return line


def stamp_of(whole: str, prefix: Prefix) -> Stamp | None:
    return stamps.find(whole[prefix.start_of_own(whole) : 400])


def without_labels(whole: str, prefix: Prefix) -> Line:
    """Parses a line's labels. Its `text` keeps the indentation that the program gave it."""
    line, at, common = Line(whole, whole), prefix.start_of_own(whole), prefix.end(whole)
    while True:
        label = LABEL.match(whole, at)
        if not label and at < common:
            inner = _RANK_LABEL.search(whole, at, common)
            at = inner.start() if inner and inner.start() > at else common
            continue
        if not label:
            line.text = whole[at:]
            return line
        at, line.host = label.end(), line.host or (label["host"] if prefix.names_hosts else None)
        if (key := label.lastgroup) and key != "host":
            setattr(line, "rank" if key in ("mpi", "plain_rank") else key, int(label[key]))


def of_system(whole: str, prefix: Prefix) -> Line:
    """Parses a line of a system log, even behind another tool's prefix."""
    own = whole[prefix.start_of_own(whole) :].lstrip()
    line = _of_system(own, whole)
    if line.program is None:
        inner = _INNER_START.search(own, 1, 400)
        if (
            inner
            and not _A_LOGGERS.search(own, 0, inner.start())
            and (inner_line := _of_system(own[inner.start() :], whole)).program
        ):
            line, line.label = inner_line, own[: inner.start()]
            labelled = prefixes.host_in(prefixes.speaker(line.label), prefix.varies)
            line.host = labelled if line.host in (None, "localhost") else line.host
        else:
            bare = without_labels(whole, prefix)  # any other name before a colon may be a driver's
            line.text, line.host = bare.text.lstrip(), bare.host
            line.stamp = stamps.find(own.removesuffix(line.text))
    return line


def _of_system(own: str, whole: str) -> Line:
    if own[:1].isdigit() and (record := kmsg.parse(own.encode())):
        stamp, program = Stamp(record.since_boot % 1e10, "uptime"), "kernel" if record.from_kernel else "user"
        return Line(record.text, whole, stamp, program=program, uptime=record.since_boot)
    match = _RFC_5424.match(own) or _SYSTEM_PREFIX.match(own)
    assert match  # every part of the last is optional
    groups = match.groupdict().get
    line = Line(own[match.end() :].lstrip(), whole, host=groups("host") if groups("host") != "-" else None)
    if uptime := groups("uptime") or groups("since"):
        line.uptime = float(uptime) % 1e10
        # journalctl's short-unix looks like an uptime of decades.
        line.stamp = Stamp(line.uptime, "uptime") if line.uptime < 1e9 else Stamp(line.uptime, "date", 0)
    date = groups("date") or groups("ctime") or groups("iso")
    if groups("minute"):
        date = f"{groups('month')} {groups('day')} {groups('minute')}:00"
    line.stamp = _date(date) or line.stamp if date else line.stamp
    if line.stamp or groups("relative") or groups("foreign") or groups("bare"):
        line.program = groups("program") or "kernel"
    return line


_date = lru_cache(256)(stamps.find)  # in a storm, many lines have the same second
