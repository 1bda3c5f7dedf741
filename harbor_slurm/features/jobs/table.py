"""The sacct-style table."""

import re
from collections.abc import Callable, Sequence
from datetime import datetime, tzinfo
from typing import NamedTuple

from harbor_slurm.features.jobs.api import JobQuery
from harbor_slurm.model.attempt import Attempt
from harbor_slurm.model.case import Job
from harbor_slurm.model.diagnosis import Diagnosis
from harbor_slurm.render.text import elapsed, safe, zone
from harbor_slurm.util import hostlist
from harbor_slurm.util.errors import BadInput

DEFAULT = "JobID,JobName,User,State,Elapsed,GPUs,Verdict,Hardware,Cause,Node,Device"
WIDEST = 32


class Row(NamedTuple):
    job: Job
    attempt: Attempt
    diagnosis: Diagnosis
    zone: tzinfo

    def time(self, at: int | None) -> str:
        return f"{datetime.fromtimestamp(at, self.zone):%Y-%m-%dT%H:%M:%S}" if at else "Unknown"

    def cause(self, field: str) -> str:
        """A suspect is marked as one, so that no script or hurried eye takes it for the cause."""
        value = getattr(self.diagnosis.lead, field, None) or ""
        return f"{value}?" if value and not self.diagnosis.cause else value


def _clock(seconds: int) -> str:
    days = f"{seconds // 86_400}-" if seconds >= 86_400 else ""
    return f"{days}{seconds // 3600 % 24:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"


COLUMNS: dict[str, Callable[[Row], object]] = {
    "JobID": lambda row: row.job.id,
    "JobIDRaw": lambda row: f"{row.job.raw_id}{''.join(row.job.id.partition('.')[1:])}",
    "JobName": lambda row: row.job.name,
    "User": lambda row: row.job.user,
    "UID": lambda row: row.attempt.uid,
    "Account": lambda row: row.attempt.account,
    "Partition": lambda row: row.attempt.partition,
    "QOS": lambda row: row.attempt.qos,
    "Cluster": lambda row: row.attempt.cluster,
    "State": lambda row: row.job.state,
    "ExitCode": lambda row: f"{row.job.exit_code}:{row.job.signal}",
    "Submit": lambda row: row.time(row.attempt.submit),
    "Start": lambda row: row.time(row.job.start),
    "End": lambda row: row.time(row.job.end),
    "Elapsed": lambda row: _clock(elapsed(row.job)),
    "ElapsedRaw": lambda row: elapsed(row.job),
    "Timelimit": lambda row: row.attempt.time_limit,
    "NodeList": lambda row: hostlist.compress(row.job.nodes) or "None assigned",
    "NNodes": lambda row: len(row.job.nodes),
    "NCPUS": lambda row: row.attempt.cpus,
    "AllocCPUS": lambda row: row.attempt.cpus,
    "AllocTRES": lambda row: row.attempt.tres,
    "WorkDir": lambda row: row.attempt.workdir,
    "GPUs": lambda row: row.job.gpus,
    "Verdict": lambda row: row.diagnosis.verdict,
    "Hardware": lambda row: row.diagnosis.hardware,
    "Cause": lambda row: row.cause("signature"),
    "Layer": lambda row: row.cause("layer"),
    "Owner": lambda row: row.cause("owner"),
    "Node": lambda row: row.cause("node"),
    "Device": lambda row: row.cause("device"),
    "Slowdown": lambda row: f"{row.diagnosis.slowdown.percent:+.0f}%" if row.diagnosis.slowdown else "",
    "Lost": lambda row: f"{row.diagnosis.cost.gpu_hours:.2f}" if row.diagnosis.cost else "",
    "Summary": lambda row: row.cause("summary"),
    "Fix": lambda row: getattr(row.diagnosis.cause, "fix", ""),
}


def columns(spec: str | None) -> list[tuple[str, int | None]]:
    """As in sacct: any case, any leading part of a name, and `%N` for a width, negative to align left."""
    chosen: list[tuple[str, int | None]] = []
    for item in filter(None, re.split(r"[,\s]+", DEFAULT if spec is None else spec)):
        match = re.fullmatch(r"([a-z]+)(?:%(-?[0-9]{1,3}))?", item.lower())
        names = [name for name in COLUMNS if match and name.lower().startswith(match[1])]
        names = [name for name in names if match and name.lower() == match[1]] or names
        if match and match[1] == "all":
            chosen += [(name, None) for name in COLUMNS]
        elif match and names:
            chosen.append((names[0], int(match[2] or 0) or None))
        else:
            raise BadInput(f"{item!r} is not a column; choose from {', '.join(COLUMNS)}")
    if not 0 < len(chosen) <= 100:
        raise BadInput("-o takes from 1 to 100 columns")
    return chosen


def render(results: Sequence[tuple[Attempt, Diagnosis]], query: JobQuery) -> str:
    chosen, local = columns(query.columns), zone(query.display)
    rows = [Row(diagnosis.job, attempt, diagnosis, local) for attempt, diagnosis in results if diagnosis.job]
    cells = [[safe(COLUMNS[name](row)) for name, _ in chosen] for row in rows]
    head = [[name for name, _ in chosen]] if query.header else []
    if query.parsable:
        names = [name for name, _ in chosen]
        return "".join("|".join(map(_field, line, names)) + "\n" for line in head + cells)
    widths = []
    for i, (name, width) in enumerate(chosen):
        longest = max([len(name), *(len(line[i]) for line in cells)])
        widths.append(width or -(min(longest, WIDEST) if name in ("JobName", "NodeList") else longest))
    rule = [["-" * abs(width) for width in widths]] if query.header else []
    return "".join(" ".join(map(_fit, line, widths)).rstrip() + "\n" for line in head + rule + cells)


def _field(text: str, column: str) -> str:
    """It stays one field, and a spreadsheet takes it for neither a formula nor a quotation."""
    text = text.replace("|", "\\x7c")
    return text if column == "Slowdown" else re.sub(r'^( *)([-=+@"])', lambda m: f"{m[1]}\\x{ord(m[2]):x}", text)


def _fit(text: str, width: int) -> str:
    text = text if len(text) <= abs(width) else text[: abs(width) - 1] + "+"
    return text.rjust(width) if width > 0 else text.ljust(-width)
