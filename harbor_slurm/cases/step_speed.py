"""Compares the speed of one step, or of a log that a person gave, with its own earlier part."""

from msgspec.structs import replace

from harbor_slurm.analysis import speed, suspension
from harbor_slurm.analysis.time_breakdown import with_time_breakdown
from harbor_slurm.cases.job_speed import progress_of, shifted
from harbor_slurm.cases.output import steps
from harbor_slurm.cases.output.speed_events import add_speed_events
from harbor_slurm.cases.step_output import StepOutput
from harbor_slurm.cases.unread_work import add_unread_work
from harbor_slurm.model.attempt import Attempt, Step
from harbor_slurm.model.case import JOB, Case
from harbor_slurm.model.leading import leading, saves
from harbor_slurm.model.progress import Log, Progress, Reading
from harbor_slurm.model.records import Gap
from harbor_slurm.store.store import Store


def add_step_speed(store: Store, case: Case, attempt: Attempt, step: Step, output: StepOutput) -> None:
    """Adds one step's speed to its case, if its lines can be told from those of the other steps."""
    progress, offset = progress_of(store, attempt)
    if not step.start:
        return
    add_unread_work(store, case, attempt, step)
    case.saves = [time - offset for time in saves(progress) if step.start <= time - offset <= (step.end or time)]
    if not step.is_launched:
        return
    writers = {digest.key: output.writer(digest) for digest in output.digests if digest.redirected}
    logs = [log for log in progress.logs if writers.get(log.file) is step and log.tracks]
    if not logs:
        shared = replace(progress, logs=[log for log in progress.logs if not writers.get(log.file)])
        if not (track := leading(shared)):
            return
        file = next(log.file for log in shared.logs if track.name in [track.name for track in log.tracks])
        start, stop, others = _bounds(attempt, step, output, file)
        readings = _readings_of_step(
            [reading for reading in track.readings if start <= reading.offset < stop], step, others, offset
        )
        if readings is None:
            case.gaps.append(Gap(JOB, "speed", 0, 0, "its lines cannot be told from those of the job's other steps"))
        if readings:
            logs = [Log(file, tracks=[replace(track, readings=[replace(readings[0], restarted=False), *readings[1:]])])]
    add_speed_of(case, replace(progress, logs=logs), attempt.suspended, offset)


def add_speed_of(case: Case, progress: Progress, suspended: float, offset: float = 0) -> None:
    """Adds the speed that this progress shows, with no earlier run to compare."""
    if assessed := suspension.assess(progress, suspended, lambda part: speed.assess(part, {})):
        case.speed = with_time_breakdown(shifted(assessed, offset), case)
        add_speed_events(case, False)


def _bounds(attempt: Attempt, step: Step, output: StepOutput, file: int) -> tuple[float, float, list[Step]]:
    """Returns the offsets of the reports of the failed steps around this one, and every step that wrote between."""
    start, stop, among = 0.0, float("inf"), steps.launched(attempt)
    for digest in output.digests:
        if (failed := output.writer(digest)) and digest.span and digest.key == file:
            if steps.is_before(failed, step):
                start = max(start, digest.span[1])
                among = [other for other in among if steps.is_before(failed, other)]
            elif failed is step or steps.is_before(step, failed):
                stop = min(stop, digest.span[1])
                among = [other for other in among if not steps.is_before(failed, other)]
    return start, stop, among


def _readings_of_step(readings: list[Reading], step: Step, among: list[Step], offset: float) -> list[Reading] | None:
    """Returns the readings that this step printed, or None if they cannot be told from the other steps'.

    Lines without timestamps are dated loosely, so a count that starts again is the better sign.
    """
    if not all(other is step or steps.is_before(other, step) or steps.is_before(step, other) for other in among):
        return None
    since, until = (step.start or 0) + offset, (step.end or 1e11) + 1 + offset

    def may_be(reading: Reading) -> bool:
        return reading.time is None or since - reading.error <= reading.time <= until + reading.error

    runs: list[list[Reading]] = []
    for reading in readings:
        if reading.restarted or not runs:
            runs.append([])
        runs[-1].append(reading)
    if len(runs) == len(among) and all(map(may_be, own := runs[among.index(step)])):
        return own
    if len(among) == 1:
        return list(filter(may_be, readings))
    if any(reading.time is None for reading in readings):
        return None
    kept: list[Reading] = []
    for run in runs:  # the edge of a neighbour's run can seem to lie inside
        inside = [reading for reading in run if since <= (reading.time or 0) <= until]
        if 2 * len(inside) > len(run) or any(
            since + reading.error <= (reading.time or 0) <= until - reading.error for reading in inside
        ):
            kept += inside
    return kept
