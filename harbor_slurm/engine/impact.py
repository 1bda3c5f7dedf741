"""A diagnosis's impact: the speed and GPU-hours lost, what differed from faster runs, and the curves to draw."""

from itertools import pairwise

from harbor_slurm.analysis.gpu_activity import never_used
from harbor_slurm.engine.candidate import Candidate
from harbor_slurm.model.case import Case
from harbor_slurm.model.diagnosis import Cost, Curve, Diagnosis, Hang, IdleGpu, SpeedChange, iso
from harbor_slurm.model.job_outcome import Outcome
from harbor_slurm.model.readings import reading
from harbor_slurm.model.records import Point
from harbor_slurm.model.speed import Speed

HOUR = 3600
CURVE_POINTS = 60
ONE_SAVE = 120  # seconds within which several lines tell of the same checkpoint
MOST_NODES = 6
# The job was stopped from outside, or has not ended. That alone loses no work.
_NOT_A_CRASH = (
    Outcome.TIMED_OUT, Outcome.MISSED_DEADLINE, Outcome.CANCELLED, Outcome.PREEMPTED, Outcome.REQUEUED, Outcome.RUNNING,
)  # fmt: skip


def add_impact(diagnosis: Diagnosis, case: Case, lead: Candidate | None) -> None:
    """Fills in those fields of a job's diagnosis. `lead` is the cause, or the first suspect."""
    if not case.job:
        return
    speed, stall = case.speed, case.stall
    if speed and (speed.slow or speed.basis != "gpus"):
        diagnosis.speed = _speed_change(speed, case)
        diagnosis.slowdown = diagnosis.speed if speed.slow else None
    if speed and speed.slow:
        diagnosis.differences = _differences(case)
        diagnosis.curves = _curves(speed, case, lead)
    if stall:
        diagnosis.hang = Hang(iso(stall.began[0]), round(stall.seconds), stall.node)
    parts = {part.id: part for part in case.parts}
    diagnosis.idle_gpus = [IdleGpu(parts[gpu].node or "", parts[gpu].device or gpu) for gpu in never_used(case)]
    diagnosis.cost = _cost(case, lead)


def _speed_change(speed: Speed, case: Case) -> SpeedChange:
    between = speed.onset_between() if speed.dated else None
    return SpeedChange(
        speed.unit,
        _rounded(speed.baseline),
        _rounded(speed.now),
        round(100 * (speed.now / speed.baseline - 1), 1),
        speed.basis,
        speed.against,
        speed.runs,
        iso(since) if between and (since := speed.since()) else None,
        iso(speed.ended) if between and speed.ended else None,
        speed.step,
        speed.excuse,
        case.serving,
        between and (iso(between[0]), iso(between[1])),
    )


def _rounded(value: float) -> float:
    """Rounds to four digits, or to a whole number if that keeps more."""
    rounded = round(value) if value >= 1000 else float(f"{value:.4g}")
    return int(rounded) if rounded == int(rounded) else rounded


def _cost(case: Case, lead: Candidate | None) -> Cost | None:
    job, speed, stall = case.job, case.speed, case.stall
    end = (job.end or case.as_of) if job else None
    if not (job and job.start and end and job.gpus):
        return None
    hours = max(end - job.start - case.suspended, 0) / HOUR
    killed_by_a_fault = lead and not (stall or lead.signature.fallback or lead.signature.effect == "slows")
    if case.failed and (killed_by_a_fault or case.outcome not in _NOT_A_CRASH):
        return _of_a_failure(case, job.gpus, job.start, end, hours)
    terms: list[tuple[float, str]] = []
    if speed and speed.slow:
        whole = speed.against == "runs" and not speed.began
        slow = hours if whole or speed.slow_seconds is None else min(speed.slow_seconds / HOUR, hours)
        rough = ", estimated from the GPUs' activity" if speed.basis == "gpus" else ""
        terms.append((slow * speed.loss, f"{speed.loss:.0%} of {_span(slow)}{rough}"))
    if stall:
        hung = max(end - stall.began[0] - stall.suspended, 0) / HOUR
        terms.append((hung, f"{_span(hung)} without progress"))
    if not terms:
        return Cost(0, "no lost work or speed was seen")
    return Cost(
        round(job.gpus * sum(lost for lost, _ in terms), 2),
        f"{job.gpus} GPUs for {' and '.join(words for _, words in terms)}",
    )


def _of_a_failure(case: Case, gpus: int, start: float, end: float, hours: float) -> Cost:
    """Returns the work since the last checkpoint. Where a later one may have gone unseen, that is an upper bound."""
    saves = [time for time in case.saves if start <= time <= end]
    if not saves:
        how = f"{gpus} GPUs for the whole {_span(hours)}; no checkpoint was seen in its output"
        return Cost(round(gpus * hours, 2), how, at_most=True)
    unsaved = min((end - saves[-1]) / HOUR, hours)
    intervals = [later - time for time, later in pairwise(saves) if later - time > ONE_SAVE]
    another_was_due = end - saves[-1] > min(intervals, default=0) + ONE_SAVE
    how = f"{gpus} GPUs for the {_span(unsaved)} since the last checkpoint seen in its output"
    return Cost(round(gpus * unsaved, 2), how, at_most=another_was_due or bool(case.suspended))


def _span(hours: float) -> str:
    return f"{hours:.1f} h" if hours >= 1 else f"{hours * 60:.0f} min" if hours >= 1 / 30 else f"{hours * HOUR:.0f} s"


def _differences(case: Case) -> list[str]:
    """Returns how this run's nodes and set-up differ from those of the faster runs."""
    ours, runs = case.run, case.baseline_runs()
    if not (ours and runs):
        return []
    differences = []
    if new := sorted(set(ours.nodes) - {node for run in runs for node in run.nodes}):
        more = f" or {len(new) - MOST_NODES} more" if len(new) > MOST_NODES else ""
        differences.append(f"none of them ran on {', '.join(new[:MOST_NODES])}{more}")
    if new := sorted(set(ours.drivers) - (before := {driver for run in runs for driver in run.drivers})):
        differences += [f"driver {', '.join(new)}, where they had {', '.join(sorted(before))}"] if before else []
    if ours.switches > (most := max(run.switches for run in runs)) > 0:
        differences.append(f"it spans {ours.switches} switches, where they spanned at most {most}")
    if 0 < ours.cpus < (least := min(run.cpus for run in runs)):
        differences.append(f"{ours.cpus} CPUs, where they had at least {least}")
    return differences


def _curves(speed: Speed, case: Case, lead: Candidate | None) -> list[Curve]:
    """Returns the curve of the job's speed, and that of the reading which best shows the lead."""
    curves = (
        [Curve("speed", speed.unit, _thinned(speed.curve), speed.dated, _rounded(speed.baseline))]
        if len(speed.curve) > 1
        else []
    )
    if not (lead and lead.match.evidence):
        return curves
    # A flag says less than the reading beside it, such as the temperature.
    items = sorted(lead.match.evidence, key=lambda item: reading(item.name).unit == "flag")
    part = lead.member_parts[0] if lead.member_parts else lead.part.id
    for item in items:
        matching = [series for series in case.series if series.name == item.name and series.part == part]
        if longest := max((series.points for series in matching), key=len, default=[]):
            points = [(time - lead.clock_offset, value) for time, value in longest]
            if len(points) > 1:
                curves.append(Curve(item.name, reading(item.name).unit, _thinned(points), True, item.expected))
            break
    return curves


def _thinned(points: list[Point]) -> list[Point]:
    step = -(-len(points) // CURVE_POINTS)
    return [(round(time, 1), _rounded(value)) for time, value in dict.fromkeys([*points[::step], points[-1]])]
