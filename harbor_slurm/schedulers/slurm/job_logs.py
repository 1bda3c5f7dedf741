"""Finds the files that Slurm would truncate if it ran a job again, and sends the next run's output elsewhere."""

import glob
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from harbor_slurm.schedulers.slurm import control, sacct, srun_line
from harbor_slurm.schedulers.slurm.control import TIMEOUT
from harbor_slurm.schedulers.slurm.programs import new_delimiter, record_of, run, running_config, version
from harbor_slurm.schedulers.slurm.runtime.output_names import as_glob
from harbor_slurm.util.errors import Refused

MOVES_STDERR_FROM = (23, 2)  # src/scontrol/update_job.c
_FIELDS = (
    "JobID", "UserID", "GroupID", "StartTime", "RestartCnt", "ArrayJobID", "ArrayTaskID", "UserName", "Name", "WorkDir",
    "NumNodes",  # last, as no user chooses its text
)  # fmt: skip
_OPEN_MODE = re.compile(r"\s--open-mode[= ]+([at])")


@dataclass
class JobLogs:
    """The logs of one run of a job that a requeue would destroy."""

    job: str
    uid: int
    gid: int
    start: int
    run: int  # counted from 1
    batch: dict[str, str] = field(default_factory=dict)  # paths, by StdOut and StdErr
    steps: dict[str, bool] = field(default_factory=dict)  # globs, each with whether its step still runs


def at_risk(job: str) -> JobLogs:
    """Returns a running job's logs. The owner chose the paths, so they may be opened only with the owner's rights."""
    delimiter = new_delimiter()
    listing = run(["squeue", "-a", "-h", "-j", job, "-O", f":0{delimiter},".join(_FIELDS) + ":0"], TIMEOUT)
    if not (row := next(sacct.rows(listing, _FIELDS, delimiter), None)):
        raise Refused("it has ended")
    start, raw_id = sacct.epoch(row["StartTime"]) or 0, row["JobID"]
    logs = JobLogs(job, int(row["UserID"]), int(row["GroupID"]), start, int(row["RestartCnt"]) + 1)
    whole = job.partition("+")[0]  # with a heterogeneous job's other components
    records = list(sacct.query(("SubmitLine", "JobIDRaw", "Start", "State"), ["-j", whole], TIMEOUT))
    appends = _appends(job, [record["SubmitLine"] for record in records if record["JobIDRaw"] == raw_id])
    if not appends:
        shown = record_of(raw_id, control.scontrol("show", "job", job, doing="see the job"))
        paths = dict(re.findall(r"^ +(StdOut|StdErr)=(.+)$", shown, re.M))
        logs.batch = {key: os.path.join(row["WorkDir"], path) for key, path in paths.items() if path != os.devnull}
    known = {"A": row["ArrayJobID"], "a": row["ArrayTaskID"], "u": row["UserName"], "x": row["Name"]}
    known = {letter: value for letter, value in known.items() if value != "N/A"}
    for step in records:
        if "." in step["JobIDRaw"] and (sacct.epoch(step["Start"]) or 0) >= start:
            options = list(srun_line.options(step["SubmitLine"].split()[1:]))  # accounting keeps no quotes
            if dict(options).get("open-mode", "a" if appends else "t").startswith("t"):
                for pattern in _step_files(options):
                    its_job, _, number = step["JobIDRaw"].partition(".")
                    filled = as_glob(pattern, known | {"j": its_job, "J": step["JobIDRaw"], "s": number})
                    logs.steps[os.path.join(glob.escape(row["WorkDir"]), filled)] = step["State"] == "RUNNING"
    return logs


def _appends(job: str, submit_lines: list[str]) -> bool:
    """Whether the job appends to its logs. Slurm does not show that, and missing it costs only a needless copy."""
    script = control.scontrol("write", "batch_script", job, "-", doing="read another user's script")
    head = "".join(re.findall(r"\A(?:[ \t]*(?:#.*)?\n)*", script))
    directives = [line.partition(" #")[0] for line in head.splitlines() if line.startswith("#SBATCH")]
    modes = _OPEN_MODE.findall("\n".join(directives + submit_lines))
    return modes[-1] == "a" if modes else running_config(TIMEOUT).get("JobFileAppend") in (["1"], ["Yes"], ["yes"])


def _step_files(options: list[tuple[str, str]]) -> list[str]:
    named = [value for name, value in options if name in ("o", "output", "e", "error")]
    return [value for value in named if value.lower() not in ("", "all", "none", os.devnull) and not value.isdigit()]


def elsewhere(logs: JobLogs, path: str) -> dict[str, str]:
    """Returns the StdOut and StdErr that would keep the next run off this log. Raises Refused if there are none."""
    if path in logs.steps:
        raise Refused("a step's log cannot be given another name")
    name = re.sub(rf"\.run{logs.run}$", "", path) + f".run{logs.run + 1}"
    moved = {key: name for key, theirs in logs.batch.items() if theirs == path}
    if "StdErr" in moved and version("scontrol", TIMEOUT) < MOVES_STDERR_FROM:
        # scontrol shows StdOut's path for a StdErr that is not set.
        if moved.pop("StdErr") != moved.get("StdOut") or _names_stderr(logs.job):
            raise Refused("this Slurm cannot give its StdErr another name")
    return moved


def _names_stderr(job: str) -> bool:
    script = control.scontrol("write", "batch_script", job, "-", doing="read another user's script")
    lines = re.findall(r"^#SBATCH.*", script, re.M)
    lines += [row["SubmitLine"] for row in sacct.query(("SubmitLine", "State"), ["-X", "-j", job], TIMEOUT)]
    return any(re.search(r"\s(-e|--err)", line) for line in lines)


def redirect(job: str, paths: Mapping[str, str]) -> None:
    """Sets a job's StdOut and StdErr. Slurm allows that only while it waits, as a requeued job does at first."""
    if paths:
        settings = (f"{key}={path}" for key, path in paths.items())
        control.scontrol("update", f"job={job}", *settings, doing="change another user's job")
