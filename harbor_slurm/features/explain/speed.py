"""Assesses speed from loose files: a log against its own earlier part, and the latest job against the others."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from harbor_slurm.analysis.speed import assess, summary
from harbor_slurm.cases.output.speed_events import add_speed_events
from harbor_slurm.features.explain.files_case import job_ids, some_full_date
from harbor_slurm.model.case import JOB, Case
from harbor_slurm.model.job_key import id_parts
from harbor_slurm.model.progress import Progress, merge
from harbor_slurm.model.records import Gap
from harbor_slurm.model.speed import Speed, SpeedSummary
from harbor_slurm.parsers.files.recognise import Contents
from harbor_slurm.parsers.speed import throughput_times


def latest_speed(runs: dict[str, Progress]) -> Speed | None:
    """Returns the speed of the latest run. Times are as the logs give them, like all others in the case."""
    earlier: dict[str, SpeedSummary] = {}
    speed = None
    for job, run in runs.items():
        # The tasks of one array are often a sweep over settings.
        others = {
            other: run_summary
            for other, run_summary in earlier.items()
            if id_parts(other).family != id_parts(job).family
        }
        speed = assess(run, others)
        if run_summary := summary(run, speed):
            earlier[job] = run_summary
    return speed


def runs_by_job(files: Sequence[Contents], now: float) -> dict[str, Progress]:
    """Returns each job's progress by its id, the latest last.

    A log that shows no id is taken to be the latest job's.
    """
    near = some_full_date(files) or now
    by_job: dict[str, list[Progress]] = {}
    for contents in files:
        if contents.digest and contents.progress:
            logs = [
                replace(log, tracks=throughput_times.with_years(log.tracks, near)) for log in contents.progress.logs
            ]
            numbered = re.findall(r"[-_.]([0-9]{3,}(?:_[0-9]+)?)\.(?:out|err)\b", contents.name)
            by_job.setdefault(next(iter(job_ids([contents.digest]) + numbered), ""), []).append(
                replace(contents.progress, logs=logs)
            )
    ids = sorted(filter(None, by_job), key=lambda job: [(len(part), part) for part in job.split("_")])
    if ids and "" in by_job:
        by_job[ids[-1]] += by_job.pop("")
    return {job: merge(*by_job[job]) for job in ids or by_job}


def add_files_speed(case: Case, files: Sequence[Contents], now: float) -> None:
    """Adds the job's speed to the case, or a gap if the output does not show it."""
    if case.job:
        runs = runs_by_job(files, now)
        case.speed = latest_speed(runs)
        sockets = any(run.sockets for run in list(runs.values())[-1:])
        add_speed_events(case, sockets and len(case.job.nodes) > 1 and bool(case.speed and case.speed.slow))
        if not (case.speed or case.failed):
            case.gaps.append(Gap(JOB, "speed", 0, 0, "the output has too few figures of it to compare"))
