"""Runs sacct, and reads its records."""

import logging
import math
import os
import re
import secrets
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

from harbor_slurm.model.attempt import Attempt, NodeDown, Step
from harbor_slurm.model.job_names import names_a_file
from harbor_slurm.schedulers.slurm.programs import run, running_config
from harbor_slurm.util import hostlist
from harbor_slurm.util.errors import BadInput, Unreachable

log = logging.getLogger(__name__)

# The last field is one that no user chooses, so a record's end is the first newline after it begins.
FIELDS = (
    "JobID", "JobIDRaw", "JobName", "User", "UID", "Account", "Partition", "QOS", "State", "ExitCode", "Submit",
    "Start", "End", "Timelimit", "NodeList", "AllocTRES", "WorkDir", "FailedNode", "Suspended", "SubmitLine", "Cluster",
)  # fmt: skip
CONFIG_TIMEOUT, ASK_AGAIN_AFTER = 2, 300
_clusters: dict[object, tuple[str, float]] = {}  # by which Slurm is in use: its name, and when that was asked


def query(fields: Sequence[str], options: Sequence[str], timeout: float) -> Iterator[dict[str, str]]:
    """Yields the records of every user and every attempt on this cluster, split at a delimiter that is random."""
    delimiter = secrets.token_hex(8)
    # With FederationParameters=fed_display, sacct adds the siblings' jobs (Slurm's src/sacct/options.c).
    command = ["sacct", "-D", "-P", "-n", "-a", "--local", f"--delimiter={delimiter}", "-o", ",".join(fields)]
    return _of_this_cluster(rows(run([*command, *options], timeout), fields, delimiter))


def _of_this_cluster(records: Iterable[dict[str, str]]) -> Iterator[dict[str, str]]:
    """Drops other clusters' records, which a site's wrapper of sacct can add, and whose nodes may share our names."""
    ours = None
    for row in records:
        if cluster := row.get("Cluster", "").lower():
            ours = _this_cluster() if ours is None else ours
        if not (cluster and ours) or cluster == ours:
            yield row


def _this_cluster() -> str:
    """Returns this cluster's name. It is empty while slurmctld does not answer, and then no record is dropped."""
    key = (os.environ.get("PATH"), os.environ.get("SLURM_CONF"))
    name, asked = _clusters.get(key, ("", -math.inf))
    if not name and time.monotonic() - asked > ASK_AGAIN_AFTER:
        with suppress(Unreachable):
            name = "".join(running_config(CONFIG_TIMEOUT).get("ClusterName", ())).lower()
        _clusters[key] = name, time.monotonic()
    return name


def window(since: int, until: int) -> list[str]:
    """Returns sacct's options for a period."""
    return ["-S", f"uts{max(since, 1)}", "-E", f"uts{until}"]


def rows(output: str, fields: Sequence[str], delimiter: str) -> Iterator[dict[str, str]]:
    """Splits output into records by counting fields, since a name can hold newlines and nothing is escaped."""
    values: list[str] = []
    for piece in output.split(delimiter) if output else ():
        if len(values) == len(fields) - 1:
            last, _, piece = piece.partition("\n")
            yield dict(zip(fields, [*values, last], strict=True))
            values = []
        values.append(piece)
    if any(values):
        raise Unreachable("Slurm's output was cut short")


def attempts(records: Iterable[Mapping[str, str]]) -> list[Attempt]:
    """Turns records of FIELDS into attempts, each with the steps that follow it."""
    parsed: list[Attempt] = []
    for row in records:
        job, _, step = row["JobIDRaw"].partition(".")
        try:
            if not step:
                parsed.append(_attempt(row))
            elif parsed and str(parsed[-1].raw_id) == job:
                parsed[-1].steps.append(_run(row))
        except (ValueError, BadInput) as error:  # one odd record must not hide every other job
            log.warning("skipped sacct's record of %r: %s", row["JobID"], error)
    return parsed


def _run(row: Mapping[str, str]) -> Step:
    """Reads what a job and a step have in common. A step that was killed before it began has no exit code."""
    code, _, signal = row["ExitCode"].partition(":")
    return Step(
        id=row["JobIDRaw"].partition(".")[2],
        name=row["JobName"],
        state=row["State"].partition(" ")[0],
        start=epoch(row["Start"]),
        end=epoch(row["End"]),
        nodes=node_names(row["NodeList"]),
        exit_code=_number(code or 0),
        signal=_number(signal or 0),
    )


def _attempt(row: Mapping[str, str]) -> Attempt:
    whole, by = _run(row), row["State"].partition(" by ")[2]
    tres = dict(item.split("=", 1) for item in row["AllocTRES"].split(",") if "=" in item)
    typed_gpus = sum(_number(count) for name, count in tres.items() if name.startswith("gres/gpu:"))
    if not re.match("[0-9]{1,10}($|[_+])", row["JobID"]):
        raise ValueError("not a job id")
    return Attempt(
        cluster=row.get("Cluster", ""),
        id=row["JobID"],
        raw_id=_number(row["JobIDRaw"]),
        name=whole.name,
        user=row["User"] or row["UID"],
        uid=_number(row["UID"]),
        state=whole.state,
        submit=epoch(row["Submit"]) or 0,
        start=whole.start if whole.nodes else None,  # a job cancelled in the queue is given a start time
        end=whole.end,
        nodes=whole.nodes,
        gpus=_number(tres.get("gres/gpu", typed_gpus)),
        cpus=_number(tres.get("cpu", 0)),
        exit_code=whole.exit_code,
        signal=whole.signal,
        cancelled_by=_number(by) if by.isdigit() else None,
        account=row.get("Account", ""),
        partition=row["Partition"],
        qos=row.get("QOS", ""),
        tres=row["AllocTRES"],
        time_limit=row["Timelimit"],
        workdir=row["WorkDir"],
        down=[NodeDown(node, "") for node in node_names(row.get("FailedNode")) if whole.state == "NODE_FAIL"],
        suspended=_seconds(row.get("Suspended", "")),
        named_after_file=names_a_file(whole.name, row.get("SubmitLine", "")),  # the line itself may hold secrets
    )


def _seconds(text: str) -> int:
    """Reads [days-]hours:minutes:seconds. INVALID or nothing is 0 (secs2time_str in src/common/parse_time.c)."""
    match = re.fullmatch(r"(?:([0-9]{1,4})-)?([0-9]{2}):([0-9]{2}):([0-9]{2})", text)
    days, hours, minutes, seconds = (int(part or 0) for part in match.groups()) if match else (0, 0, 0, 0)
    return ((days * 24 + hours) * 60 + minutes) * 60 + seconds


def _number(text: str | int) -> int:
    if abs(number := int(text)) >= 2**32:
        raise ValueError(f"{number} is out of Slurm's range")
    return number


def epoch(text: str) -> int | None:
    """Reads a time in seconds. Words such as `Unknown` are None."""
    return int(text) or None if re.fullmatch("[0-9]{1,10}", text) else None


def node_names(text: str | None) -> list[str]:
    """Expands a node list, or Slurm's words for an empty one."""
    return [] if not text or text in ("None assigned", "(null)") else hostlist.expand(text)
