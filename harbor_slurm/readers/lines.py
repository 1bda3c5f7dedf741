"""One line of a log: without its colour, and with what its stacked prefixes say."""

import re
from dataclasses import dataclass

from harbor_slurm.evidence.digest import Stamp
from harbor_slurm.readers import kmsg, stamps

_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*\x07|#033\[[0-9;]*m|[\x00-\x08\x0b-\x1f\x7f\ufeff]")
_NAME = r"[A-Za-z][\w.-]{0,63}"
_JOB_PREFIX = re.compile(
    r"\s*(?:(?P<task>\d{1,6}): ?(?!\d)|\[default(?P<local_rank>\d{1,4})\]:|\[rank:? ?(?P<rank>\d{1,7})\]:?"
    r"|\[\d+,(?P<mpi>\d{1,7})\] ?<std(?:out|err)>:|\[\d+\] |\(\w[\w. ]* pid=\d+[^)]*\)"
    r"|(?P<host>[a-z][a-z_.-]*\d[a-z0-9_.-]*): )",  # pdsh; a digit tells a host from `srun: `
    re.A,
)
_OWN_NAME = re.compile(rf"(?:^|[\s\]])({_NAME}):\d+:\d+ \[\d+\] |\[({_NAME}):\d+ *(?::\d+:\d+| *:\d+)?\]", re.A)
_RANK = re.compile(r"\bRank (\d{1,7})\]", re.A)
_WEEKDAY = r"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun) )?"
_DATE = (
    rf"{_WEEKDAY}(?:[A-Z][a-z]{{2}} +\d\d? (?:\d{{4}} )?|\d{{4}}-\d\d-\d\d[T ])\d\d:\d\d:\d\d(?:[.,]\d+)?"
    r"(?: \d{4}|Z|[+-]\d\d:?\d\d| [A-Z]{3,4}(?= ))?"
)
_SYSTEM_PREFIX = re.compile(
    r"(?:\S+\.(?:log|gz|\d):|/var/log/\w+:|\d+:(?=\[))?"  # grep's file name or line number
    rf"(?:(?P<shell>{_NAME}): +(?=\[ *\d+\.\d+\]|\[[A-Z][a-z][a-z] ))?"  # pdsh or clush
    r"(?:<\d+>|(?:kern|user|daemon|syslog) *: ?\w+ *: )?"
    # After dmesg's own stamps, two words and a colon are a message (`EDAC MC0:`), not a host and a program.
    rf"(?:(?:(?!\S*,\d)(?P<date>{_DATE})|\[ *(?P<since>\d+\.\d+)\](?= \S+ (?:kernel|\S+\[\d+\]): ))"
    rf" (?P<host>{_NAME}) (?P<program>[\w./()@-]+)(?:\[\d+\])?: )?"
    rf"(?:\[(?P<ctime>{_DATE})\] ?|(?P<iso>\d{{4}}-\d\d-\d\dT[\d:]{{8}},\d+[+-][\d:]+) "
    r"|\[ *(?P<uptime>\d+\.\d+)(?: *< *[\d.]+>)?\](?:\[ *[TC]\d+\])? ?"
    r"|\[(?P<month>[A-Z][a-z]{2}) ?(?P<day>\d\d?) (?P<minute>\d\d:\d\d)\] |(?P<relative>\[ *\+[\d.]+\]) "
    r"|\[(?P<foreign>\S+ \S+ +\d\d? \d\d:\d\d:\d\d \d{4})\] |(?P<bare>kernel: ))?",
    re.A,
)


@dataclass
class Line:
    text: str  # for a system log, what follows the prefix
    whole: str
    stamp: Stamp | None = None
    host: str | None = None
    rank: int | None = None
    local_rank: int | None = None
    task: int | None = None
    program: str | None = None  # set where the prefix is a system log's
    uptime: float | None = None


def start_of(data: bytes, at: int, floor: int) -> int:
    """Of the line that holds `at`, but no further back than `floor`."""
    return max(data.rfind(b"\n", floor, at), data.rfind(b"\r", floor, at), floor - 1) + 1


def end_of(data: bytes, at: int, limit: int) -> int:
    end = data.find(b"\n", at, limit)
    end = min(limit, len(data)) if end < 0 else end
    carriage = data.find(b"\r", at, end)
    return end if carriage < 0 else carriage


def decode(raw: bytes) -> str:
    try:
        text = raw.decode()
    except UnicodeDecodeError:
        text = raw.decode("cp1252", "replace")
    return _ESCAPES.sub("", text).replace("\xa0", " ").rstrip()


def of_job(whole: str) -> Line:
    line, at = Line(whole, whole, stamps.find(whole[:400])), 0
    while prefix := _JOB_PREFIX.match(whole, at):
        at = prefix.end()
        line.host = line.host or prefix["host"]
        for key, attribute in (("task", "task"), ("local_rank", "local_rank"), ("rank", "rank"), ("mpi", "rank")):
            if prefix[key]:
                setattr(line, attribute, int(prefix[key]))
    line.text = whole[at:]
    if own := _OWN_NAME.search(whole, 0, 200):
        name = own[1] or own[2]
        line.host = line.host if re.search(r"\.(py|cc|cpp|cu|c|h|hpp|go|rs)$", name) else name
    # Inside a sub-group's message, `Rank n` counts within that group.
    if line.rank is None and not re.search(r"\[PG (?:ID )?[1-9]", whole) and (rank := _RANK.search(whole, 0, 300)):
        line.rank = int(rank[1])
    return line


def of_system(whole: str) -> Line:
    if whole[:1].isdigit() and (record := kmsg.parse(whole.encode())):
        stamp, program = Stamp(record.since_boot % 1e10, "uptime"), "kernel" if record.from_kernel else "user"
        return Line(record.text, whole, stamp, program=program, uptime=record.since_boot)
    stripped = whole.lstrip()
    prefix = _SYSTEM_PREFIX.match(stripped)
    assert prefix  # every part of it is optional
    line = Line(stripped[prefix.end() :].lstrip(), whole, host=prefix["host"] or prefix["shell"])
    if uptime := prefix["uptime"] or prefix["since"]:
        line.uptime = float(uptime) % 1e10
        # journalctl's short-unix looks like an uptime of decades.
        line.stamp = Stamp(line.uptime, "uptime" if line.uptime < 1e9 else "date")
    date = prefix["date"] or prefix["ctime"] or prefix["iso"]
    if prefix["minute"]:
        date = f"{prefix['month']} {prefix['day']} {prefix['minute']}:00"
    line.stamp = stamps.find(date or "") or line.stamp
    if line.stamp or prefix["relative"] or prefix["foreign"] or prefix["bare"]:
        line.program = prefix["program"] or "kernel"
    return line
