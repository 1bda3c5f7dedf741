"""Adds a job's speed to its case, compared with its own start and with its earlier runs, and notes a hang."""

import math
from collections.abc import Sequence
from functools import partial
from statistics import median

from msgspec.structs import replace

from harbor_slurm.analysis import gpu_activity, serving, speed, suspension
from harbor_slurm.analysis.speed_baseline import LEAST_AGREEING
from harbor_slurm.analysis.stall import stall
from harbor_slurm.analysis.time_breakdown import time_breakdown, with_time_breakdown
from harbor_slurm.cases import usage
from harbor_slurm.cases.job_output import LATEST
from harbor_slurm.cases.output.endings import STOPPED
from harbor_slurm.cases.output.speed_events import add_speed_events
from harbor_slurm.cases.unread_work import add_unread_work
from harbor_slurm.model import job_names, locations
from harbor_slurm.model.attempt import Attempt
from harbor_slurm.model.case import JOB, Case, ServingChange
from harbor_slurm.model.job_outcome import Outcome
from harbor_slurm.model.leading import saves
from harbor_slurm.model.progress import Progress, merge
from harbor_slurm.model.records import Event, Gap, Scalar
from harbor_slurm.model.run import Run
from harbor_slurm.model.speed import Speed
from harbor_slurm.store.store import Store
from harbor_slurm.telemetry import inference
from harbor_slurm.telemetry.prometheus import Prometheus

FAR_LESS, BUSY_FABRIC = 100, 1e8  # times; bytes a second
SERVES_AT_LEAST = 30  # seconds; a shorter job is not worth a query


def is_measurable(store: Store, case: Case, attempt: Attempt, prometheus: Prometheus | None) -> bool:
    """Whether anything could show the job's speed. For most jobs nothing does, and no earlier run need be fetched."""
    length = (attempt.end or case.as_of or 0) - (attempt.start or 0)
    watched = length >= gpu_activity.LEAST_BUCKETS * gpu_activity.BUCKET or (prometheus and length >= SERVES_AT_LEAST)
    printed = any(log.tracks for _, _, progress in store.runs.progress(attempt.job_id) for log in progress.logs)
    return bool(attempt.start and (printed or (watched and attempt.gpus)))


def change_of_speed(store: Store, attempt: Attempt) -> float | None:
    """Returns when the speed that the job printed fell, if it did."""
    progress, offset = progress_of(store, attempt)
    assessed = speed.assess(progress, {}, False)
    return assessed.began[1] - offset if assessed and assessed.dated and assessed.began else None


def add_speed(
    store: Store, case: Case, attempt: Attempt, earlier: Sequence[Run], named: bool, prometheus: Prometheus | None
) -> None:
    """Adds the job's speed, from its output, else its inference servers, else its GPUs' activity.

    `named` says that a person chose the `earlier` runs, so they count even if they are unlike this one.
    """
    assert case.job and case.as_of
    run = case.run = _describe(case, attempt)
    length = (attempt.end or case.as_of) - (attempt.start or 0)
    disturbed, case.suspended = suspension.matters(attempt.suspended, length), attempt.suspended
    like = [other for other in earlier if named or not (other.models and run.models) or other.models == run.models]
    must_agree = not named and job_names.may_be_shared(attempt)
    case.earlier_runs = [] if must_agree and len(like) < LEAST_AGREEING else like
    progress, offset = progress_of(store, attempt)
    case.saves = [time - offset for time in saves(progress)]
    gpu_progress = {} if disturbed else gpu_activity.as_progress(case)

    outputs = {run.id: run.output for run in case.earlier_runs if run.output}
    assessed = suspension.assess(
        progress, attempt.suspended, lambda part: speed.assess(part, outputs, named, must_agree)
    )
    run.output = speed.summary(suspension.undisturbed(progress, attempt.suspended, length), assessed)
    case.speed = with_time_breakdown(shifted(assessed, offset), case) if assessed else None
    if run.output:
        run.time_breakdown = (
            time_breakdown(case, until=assessed.began[0] - offset)
            if assessed and assessed.began
            else time_breakdown(case)
        )
    if prometheus and not (run.output or disturbed):
        _add_latency(store, case, attempt, run, prometheus, must_agree)
    by_gpus = None
    if not (case.speed or run.output):
        comparable = [] if job_names.is_nameless(attempt) and not named else case.earlier_runs
        by_gpus = case.speed = gpu_activity.assess(
            gpu_progress, {run.id: run.gpus for run in comparable}, named, must_agree
        )
    run.gpus = {
        name: throughput
        for name, progress_by_gpus in gpu_progress.items()
        if (throughput := speed.summary(progress_by_gpus, by_gpus))
    }
    if named and not (case.speed and case.speed.runs):
        case.gaps.append(Gap(JOB, "speed", 0, 0, "the two runs show no figure of speed that can be compared"))

    _add_stall(case, attempt, progress, offset)
    if case.stall and case.speed and case.speed.basis == "gpus":
        case.speed = None  # the hang is why their activity fell
    add_speed_events(case, progress.sockets and _has_a_fabric(case))
    add_unread_work(store, case, attempt)
    if not disturbed:
        _add_unused_fabric(case, run)
    least = min((run.cpus for run in case.earlier_runs), default=0)
    if 0 < run.cpus <= least * 0.6:
        fields: dict[str, Scalar] = {"cpus": run.cpus, "before": least}
        case.events.append(Event(JOB, "job.fewer_cpus", attempt.start or 0, fields, last=attempt.end or case.as_of))


def _add_unused_fabric(case: Case, run: Run) -> None:
    """Notes adapters that were idle where earlier runs kept them busy.

    That hints at a fall-back to TCP, but does not prove it. NCCL names its transport only on request.
    """
    assert case.job
    run.fabric_rate = usage.fabric_rate(case)
    rates = [other.fabric_rate for other in case.earlier_runs if other.fabric_rate is not None]
    if run.fabric_rate is not None and rates and run.fabric_rate * FAR_LESS < (usual := median(rates)) > BUSY_FABRIC:
        fields: dict[str, Scalar] = {"before": f"{usual / 1e9:.3g} GB/s"}
        start, end = case.job.start or 0, case.job.end or case.as_of
        case.events.append(Event(JOB, "job.fabric_unused", start, fields, last=end, untied=True))


def _describe(case: Case, attempt: Attempt) -> Run:
    """Returns this run as later runs will be compared with it."""
    used = {link.b for link in case.links if link.a == JOB}
    ports = {link.b for link in case.links if link.relation == "cabled_to" and link.a in used}

    def labels(kind: str, key: str) -> list[str]:
        return sorted({str(part.attrs[key]) for part in case.parts if part.kind == kind and key in part.attrs})

    switches = {link.b for link in case.links if link.a in ports and not case.screened}
    models, drivers = labels("gpu", "model"), labels(locations.DRIVER, "version")
    return Run(attempt.id, attempt.nodes, attempt.cpus, models, drivers, len(switches), end=attempt.end or 0)


def progress_of(store: Store, attempt: Attempt) -> tuple[Progress, float]:
    """Returns the attempt's progress, and the offset of the clock that dated it.

    A requeue keeps the job's id, so each record goes to the attempt that is nearest in time.
    """
    namesakes = [
        other for other in store.attempts.with_job_id(attempt.job_id) if other.start and other.start != attempt.start
    ]

    def distance(time: float, attempt: Attempt) -> float:
        return min(abs(time - edge) for edge in (attempt.start, attempt.end) if edge)

    parts, offset = [], 0.0
    for node, time, progress in store.runs.progress(attempt.job_id):
        at = time - store.evidence.clock_offset(node)
        nearest = distance(at, attempt) <= min([LATEST, *(distance(at, other) for other in namesakes)])
        if node in attempt.nodes and nearest:
            parts.append(progress)
            offset = time - at
    return merge(*parts), offset


def shifted(assessed: Speed, offset: float) -> Speed:
    """Returns the speed with its times moved from a node's clock to the scheduler's."""
    if not (offset and assessed.dated):
        return assessed
    return replace(
        assessed,
        began=assessed.began and (assessed.began[0] - offset, assessed.began[1] - offset),
        onset=assessed.onset and (assessed.onset[0] - offset, assessed.onset[1] - offset),
        ended=assessed.ended and assessed.ended - offset,
        curve=[(time - offset, value) for time, value in assessed.curve],
        faint=assessed.faint and shifted(assessed.faint, offset),
    )


def _add_latency(
    store: Store, case: Case, attempt: Attempt, run: Run, prometheus: Prometheus, must_agree: bool
) -> None:
    """Adds the latency of the job's inference servers as its speed."""
    assert case.job and case.as_of
    servers, gaps = inference.read(prometheus, case.job, case.as_of, partial(_other_jobs, store, attempt))
    case.gaps += gaps
    earlier = {other.id: other.latency for other in case.earlier_runs if other.latency}
    if servers and (
        assessed := serving.assess(servers, {} if must_agree and len(earlier) < LEAST_AGREEING else earlier)
    ):
        case.speed, case.serving = (
            assessed.speed,
            ServingChange(assessed.node, assessed.model, assessed.before, assessed.after),
        )
        case.slowed_nodes = assessed.degraded if assessed.unaffected else []
        run.latency = assessed.summary


def _other_jobs(store: Store, attempt: Attempt, node: str) -> list[tuple[float, float]]:
    """Returns the start and end of each other job on the node that could have run an inference server."""
    others = (stored.attempt for stored in store.attempts.on_node(node, attempt.start or 0))
    return [
        (other.start, other.end if other.finished and other.end else math.inf)
        for other in others
        if other.start and other.job_id != attempt.job_id and (other.gpus or other.owner != attempt.owner)
    ]


def _add_stall(case: Case, attempt: Attempt, progress: Progress, offset: float) -> None:
    if attempt.outcome not in (Outcome.RUNNING, *STOPPED) or not attempt.gpus or not case.as_of:
        return
    end = attempt.end if attempt.finished and attempt.end else case.as_of
    steps = [step for step in attempt.steps if step.is_launched]
    running = any(not step.outcome.finished or (step.end or 0) >= end - 5 for step in steps)
    no_script = bool(attempt.steps) and not any(step.is_script for step in attempt.steps)
    rhythm, suspended = suspension.cadence_without_suspension(progress, attempt.suspended)
    if rhythm:
        rhythm = replace(
            rhythm, advanced=rhythm.advanced - offset, looked=rhythm.looked - offset, wrote=rhythm.wrote - offset
        )
    case.stall = stall(case, rhythm, end, not running and (bool(steps) or no_script), suspended)


def _has_a_fabric(case: Case) -> bool:
    """Whether several of the job's nodes have RDMA adapters. Otherwise sockets are the right transport."""
    ports = [part for part in case.parts if part.kind == "nic" and usage.is_fabric(part)]
    return len({part.node for part in ports}) > 1
