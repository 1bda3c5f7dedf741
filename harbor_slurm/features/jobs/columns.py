"""The columns of `harbor-job -o`. To add one, add a line to `COLUMNS`."""

import re
from collections.abc import Callable
from datetime import datetime, tzinfo
from typing import Any, NamedTuple

from harbor_slurm.features.jobs.api import MOST_COLUMNS, Value
from harbor_slurm.model.attempt import Attempt
from harbor_slurm.model.case import Job
from harbor_slurm.model.diagnosis import Diagnosis
from harbor_slurm.model.job_key import id_parts
from harbor_slurm.render.text import elapsed
from harbor_slurm.util import hostlist
from harbor_slurm.util.errors import BadInput

DEFAULT = "JobID,JobName,User,State,Elapsed,GPUs,Verdict,Hardware,Cause,Node,Device"
WIDEST = 32


class Run(NamedTuple):
    """What the server knows of one row. The caller is the job's owner or an admin."""

    job: Job  # the step, if one was asked for
    attempt: Attempt
    diagnosis: Diagnosis


def _plain(value: Value, zone: tzinfo | None) -> str:
    return str(value)


def _time(at: int, zone: tzinfo | None) -> str:
    return f"{datetime.fromtimestamp(at, zone):%Y-%m-%dT%H:%M:%S}"


def _clock(seconds: int, zone: tzinfo | None) -> str:
    days = f"{seconds // 86_400}-" if seconds >= 86_400 else ""
    return f"{days}{seconds // 3600 % 24:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"


def _raw_id(run: Run) -> str:
    step = id_parts(run.job.id).step
    return f"{run.job.raw_id}.{step}" if step else str(run.job.raw_id)


class Column(NamedTuple):
    """The server calls `value`, and sends only the columns that were asked for. The command calls `show`."""

    value: Callable[[Run], Value]
    show: Callable[[Any, tzinfo | None], str] = _plain
    absent: str = ""  # shown where the value is None
    widest: int | None = None  # unless `%N` gives a width
    marks_suspects: bool = False  # a suspect's value gets a "?", so that no script or reader takes it for the cause
    signed: bool = False  # it starts with + or -, which `-P` escapes in any other column


def _of_the_lead_finding(field: str) -> Column:
    return Column(lambda run: getattr(run.diagnosis.lead, field, None) or None, marks_suspects=True)


COLUMNS = {
    "JobID": Column(lambda run: run.job.id),
    "JobIDRaw": Column(_raw_id),
    "JobName": Column(lambda run: run.job.name, widest=WIDEST),
    "User": Column(lambda run: run.job.user),
    "UID": Column(lambda run: run.attempt.uid),
    "Account": Column(lambda run: run.attempt.account),
    "Partition": Column(lambda run: run.attempt.partition),
    "QOS": Column(lambda run: run.attempt.qos),
    "Cluster": Column(lambda run: run.attempt.cluster),
    "State": Column(lambda run: run.job.state),
    "ExitCode": Column(lambda run: f"{run.job.exit_code}:{run.job.signal}"),
    "Submit": Column(lambda run: run.attempt.submit or None, _time, absent="Unknown"),
    "Start": Column(lambda run: run.job.start or None, _time, absent="Unknown"),
    "End": Column(lambda run: run.job.end or None, _time, absent="Unknown"),
    "Elapsed": Column(lambda run: elapsed(run.job), _clock),
    "ElapsedRaw": Column(lambda run: elapsed(run.job)),
    "Timelimit": Column(lambda run: run.attempt.time_limit),
    "NodeList": Column(lambda run: hostlist.compress(run.job.nodes) or None, absent="None assigned", widest=WIDEST),
    "NNodes": Column(lambda run: len(run.job.nodes)),
    "NCPUS": Column(lambda run: run.attempt.cpus),
    "AllocCPUS": Column(lambda run: run.attempt.cpus),
    "AllocTRES": Column(lambda run: run.attempt.tres),
    "WorkDir": Column(lambda run: run.attempt.workdir),
    "GPUs": Column(lambda run: run.job.gpus),
    "Verdict": Column(lambda run: run.diagnosis.verdict),
    "Hardware": Column(lambda run: run.diagnosis.hardware),
    "Cause": _of_the_lead_finding("signature"),
    "Layer": _of_the_lead_finding("layer"),
    "Owner": _of_the_lead_finding("owner"),
    "Node": _of_the_lead_finding("node"),
    "Device": _of_the_lead_finding("device"),
    "Slowdown": Column(
        lambda run: run.diagnosis.slowdown.percent if run.diagnosis.slowdown else None,
        lambda percent, _: f"{percent:+.0f}%",
        signed=True,
    ),
    "Lost": Column(
        lambda run: run.diagnosis.cost.gpu_hours if run.diagnosis.cost else None, lambda hours, _: f"{hours:.2f}"
    ),
    "Summary": _of_the_lead_finding("summary"),
    "Fix": Column(lambda run: run.diagnosis.cause.fix if run.diagnosis.cause else None),
}


def parse(spec: str | None) -> list[tuple[str, int | None]]:
    """Returns the name and width of each column in the text of `-o`.

    As in sacct, any case and any leading part of a name will do, and `%N` sets a width, negative to align left.
    """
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
    if not 0 < len(chosen) <= MOST_COLUMNS:
        raise BadInput(f"-o takes from 1 to {MOST_COLUMNS} columns")
    return chosen
