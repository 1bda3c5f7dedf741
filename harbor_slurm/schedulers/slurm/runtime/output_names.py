"""Finds a job's output files from Slurm's patterns, such as `logs/%x-%j-%t.out`.

From its expand_stdio_fields (26.05).
"""

import glob
import os
import re
from collections.abc import Iterator, Mapping

from harbor_slurm.schedulers.runtime import JobEvent, LogPaths
from harbor_slurm.schedulers.slurm.programs import record_of, run

_FIELD = re.compile(r"%(\d*)([A-Za-z%*])")  # `%*` is ours, for any name
_NUMBERS = "AajbnrstJ"


def fitting(pattern: str, values: Mapping[str, str]) -> Iterator[str]:
    """Yields the files that a pattern can mean. A field with no value stands for any number, or any name."""
    if not _FIELD.search(pattern) or os.path.lexists(pattern):
        yield pattern
        return
    regex = "".join(
        re.escape(text) if text is not None else r"(?:\d+|batch)" if field in _NUMBERS else "[^/]+"
        for field, text in _pieces(pattern, values)
    )
    yield from filter(re.compile(regex).fullmatch, glob.iglob(as_glob(pattern, values)))


def as_glob(pattern: str, values: Mapping[str, str]) -> str:
    """Returns the pattern as a glob, with `*` for each field that has no value."""
    return "".join("*" if text is None else glob.escape(text) for _, text in _pieces(pattern, values))


def _pieces(pattern: str, values: Mapping[str, str]) -> Iterator[tuple[str, str | None]]:
    """Yields each field's letter with its value or None, and the text between them with an empty letter."""
    first, *rest = _FIELD.split(pattern)
    yield "", first
    for width, field, text in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        value = "%" if field == "%" else values.get(field) or None
        yield field, value.zfill(min(int(width or 0), 10)) if value and field in _NUMBERS else value
        yield "", text


def that_may_exist(event: JobEvent) -> list[str]:
    """Returns the patterns of a starting job's output, less those that hold its id and so cannot exist yet."""
    patterns = [output for output in event.outputs if output and output != os.devnull]
    if event.restarted and not event.outputs[0]:
        patterns += ["slurm-%j.out", "slurm-%A_%a.out"]
    return [pattern for pattern in patterns if event.restarted or not _is_for_one_job(pattern)]


def _is_for_one_job(pattern: str) -> bool:
    fields = {letter for _, letter in _FIELD.findall(pattern)}
    return bool(fields & set("jJS")) or fields >= set("Aa")


def locate(job: str) -> LogPaths:
    """Asks scontrol where the job's output goes. It runs as the owner, so a name that forges a field harms no other."""
    record = record_of(job, run(["scontrol", "show", "job", job], 10))
    fields = dict(re.findall(r"^ +(StdOut|StdErr|WorkDir|BatchHost|Command)=(.+)$", record, re.M))
    fields |= re.findall(r"\b(StartTime|SubmitTime|Restarts|ArrayJobId|ArrayTaskId)=([0-9]{1,10})\b", record)
    workdir = fields.get("WorkDir", "/")
    patterns = {os.path.join(workdir, fields[key]) for key in ("StdOut", "StdErr") if key in fields} - {os.devnull}
    started = int(fields["StartTime"]) if "StartTime" in fields else None
    paths = LogPaths(sorted(patterns), workdir, started, fields.get("Restarts", "0") != "0", fields.get("BatchHost"))
    paths.command, paths.submitted = fields.get("Command", "")[:4096], int(fields.get("SubmitTime", 0))
    paths.values = {"A": fields.get("ArrayJobId", job), "a": fields.get("ArrayTaskId", "")}
    paths.values["x"] = record.partition("\n")[0].partition(" JobName=")[2][:1024]
    return paths
