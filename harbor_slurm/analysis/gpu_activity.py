"""What a job's GPUs show of its work: its speed where it prints none, and the GPUs that it never used."""

from collections import defaultdict
from collections.abc import Mapping
from statistics import fmean

from harbor_slurm.analysis import speed
from harbor_slurm.model.case import DETAIL, JOB, NO_EVIDENCE, NO_HISTORY, NO_HOOKS, Case
from harbor_slurm.model.progress import Log, Progress, Reading, Track
from harbor_slurm.model.readings import GPU_SOURCES
from harbor_slurm.model.records import Point
from harbor_slurm.model.speed import Speed, SpeedSummary

BUCKET = 60
LEAST_BUCKETS = 8
LEAST_LOSS, LEAST_SECONDS = 0.1, 240  # these are coarser than a job's own figures
LEAST_RUNS = 2
EDGE = 1  # seconds; a hook's reading always finds the GPUs idle
AFTER_THE_END = 30
# The best measure first. A rank that waits for another keeps its utilization, and loses the other two.
MEASURES = {"gpu.tensor_activity": "percent tensor activity", "gpu.power": "W a GPU", "gpu.utilization": "percent busy"}


def columns(case: Case, name: str) -> dict[str, list[Point]]:
    """Returns a reading's points between the hooks, by the scheduler's clock, for each GPU that was the job's alone."""
    own = {link.b: link for link in case.links if link.a == JOB and link.relation == "uses"}
    nodes = {part.id: part.node or "" for part in case.parts}
    by_gpu: dict[str, list[Point]] = defaultdict(list)
    for series in case.series:
        if series.name == name and (link := own.get(series.part)) and link.since and link.until:
            since, until = link.since + EDGE, link.until - EDGE * bool(case.job and case.job.end)
            offset = case.clock_offsets.get(nodes[series.part], 0)
            if case.job and case.job.end:  # a job that is cancelled while suspended ended when it was suspended
                until = min(until, case.job.end + offset + AFTER_THE_END)
            by_gpu[series.part] += [(time - offset, value) for time, value in series.points if since <= time <= until]
    return {part: sorted(points) for part, points in by_gpu.items() if points}


def as_progress(case: Case) -> dict[str, Progress]:
    """Returns each measure's mean over the GPUs, minute by minute, in the form of a job's own progress lines."""
    by_measure, start = {}, (case.job and case.job.start) or 0
    for name, unit in MEASURES.items():
        minutes: dict[int, list[float]] = defaultdict(list)
        for points in columns(case, name).values():
            own: dict[int, list[float]] = defaultdict(list)
            for time, value in points:
                own[int((time - start) // BUCKET)].append(value)
            for minute, values in own.items():
                minutes[minute].append(fmean(values))
        levels = [(minute, fmean(values)) for minute, values in sorted(minutes.items())]
        readings = [
            Reading(i, level, start + (minute + 0.5) * BUCKET, BUCKET / 2)
            for i, (minute, level) in enumerate(levels)
            if level >= 1
        ]
        if len(readings) >= LEAST_BUCKETS:
            by_measure[name] = Progress([Log(0, None, [(0, len(levels))], [Track(name, 0, unit, readings)])])
    return by_measure


def assess(
    measures: Mapping[str, Progress], earlier: Mapping[str, Mapping[str, SpeedSummary]], named: bool, must_agree: bool
) -> Speed | None:
    """Assesses the job's speed by the best measure that there is. `earlier` is by job id, then by reading."""
    for name, progress in measures.items():
        like = {job: summaries[name] for job, summaries in earlier.items() if name in summaries}
        if assessed := speed.assess(progress, like if named or len(like) >= LEAST_RUNS else {}, named, must_agree):
            assessed.basis, assessed.excuse, assessed.faint = "gpus", None, None
            assessed.slow &= assessed.loss >= LEAST_LOSS and (assessed.slow_seconds or 0) >= LEAST_SECONDS
            assessed.loss *= assessed.slow
            return assessed
    return None


def never_used(case: Case) -> list[str]:
    """Returns the GPUs that the job held and never used. Only a recorder's full history can show that."""
    if any(gap.name in (NO_HISTORY, NO_HOOKS, NO_EVIDENCE, *GPU_SOURCES) for gap in case.gaps):
        return []
    power, processes = columns(case, "gpu.power"), columns(case, "gpu.processes")
    unread = {gap.part for gap in case.gaps if gap.name == DETAIL}
    return [
        part
        for part, points in columns(case, "gpu.utilization").items()
        if part not in unread
        and not any(value for _, value in (*points, *processes.get(part, ())))
        and all(watts < 1.4 * power[part][0][1] for _, watts in power.get(part, ()))
    ]
