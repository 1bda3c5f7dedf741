"""Whether a run was slow, by its own output: against its earlier part, and against like earlier runs."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate, pairwise
from statistics import median

from msgspec.structs import replace

from harbor_slurm.analysis import level_shift
from harbor_slurm.analysis.level_shift import FAINT_ERRORS, LEAST_BEFORE, LEAST_DROP, LEAST_SLOW, Shift
from harbor_slurm.analysis.speed_baseline import Baseline, baseline, is_comparable
from harbor_slurm.model.leading import leading, step_times
from harbor_slurm.model.progress import MOST_COUNT, Progress, Reading
from harbor_slurm.model.speed import Speed, SpeedSummary

LEAST_STEADY = 3  # readings, to tell a level
LASTING, LASTED = 40, 120  # seconds, for a fall that goes on and for one that has ended
LASTING_LINES, LASTED_LINES = 8, 20  # the same where no time is known
LASTING_FRACTION = 0.3  # or this much of a short run
LONGEST_HABIT = 600  # seconds; a shorter dip that keeps coming is the job's own rhythm
AFTER_A_PAUSE = 25  # readings in which a smoothed rate may still show it
PARTLY = 0.15  # of a fall, in a line that already holds some of it
CURVE = 120


@dataclass
class _Phase:
    """A part of a run with one batch size, one sequence length and no restart, less its saves and evaluations."""

    readings: list[Reading]
    clock: list[float] | None  # seconds, from any origin
    pauses: list[int]  # the indices of the readings that follow a pause

    def __post_init__(self) -> None:
        self.values = [math.log(reading.rate) for reading in self.readings]

    def rate(self, start: int = 0, stop: int | None = None) -> float:
        return median(reading.rate for reading in self.readings[start:stop])

    def lines(self, start: int = 0, stop: int | None = None) -> int:
        return sum(reading.lines for reading in self.readings[start:stop])

    def seconds(self, start: int, stop: int) -> float | None:
        return max(self.clock[stop - 1] - self.clock[max(start - 1, 0)], 0) if self.clock else None

    def warm_up(self) -> int:
        """Returns how many readings pass before the run reaches its steady level."""
        steady = median(self.values[len(self.values) // 3 :]) - LEAST_DROP
        return min(next(i for i, value in enumerate(self.values) if value >= steady), len(self.values) // 2)


def assess(
    run: Progress, earlier: Mapping[str, Progress | SpeedSummary], named: bool = False, must_agree: bool = False
) -> Speed | None:
    """Returns the run's speed against its baseline, or None if it has too few readings.

    `named` says that a person chose the earlier runs. `must_agree` says that their name does not show that they did
    the same work, so they count only if they ran at one speed.
    """
    track = leading(run)
    phases = _phases(track.readings) if track else []
    if not track or not phases:
        return None
    summaries = {
        job: summarized
        for job, other in earlier.items()
        if (summarized := other if isinstance(other, SpeedSummary) else summary(other))
    }
    fallen = [(phase, shift) for phase in phases if (shift := _slowdown(phase))]
    phase = fallen[-1][0] if fallen else _main(phases)
    usual = baseline(track.unit, phase.readings[-1], summaries, named, must_agree)
    speed = _against_runs(track.unit, phase, usual) if usual else None
    if fallen:
        speed = _fallen(track.unit, *fallen[-1])
        if usual and named and math.log(usual.rate / speed.now) > usual.margin:
            speed = replace(speed, baseline=usual.rate, against="runs", runs=usual.runs)
    elif speed is None and len(phase.readings) >= LEAST_BEFORE + LEAST_SLOW:
        rate = phase.rate(phase.warm_up())
        speed = Speed(unit=track.unit, basis="output", baseline=rate, now=rate, slow=False, against="itself")
    if speed is None:
        return None
    if not fallen and (faint := _faint_fall(track.unit, phase)):
        # Earlier runs bear it out too, if it began at their speed and has fallen clear of it.
        if usual and abs(math.log(usual.rate / faint.baseline)) < LEAST_DROP < math.log(faint.baseline / faint.now):
            speed = faint if math.log(usual.rate / faint.now) > usual.margin else speed
        if not speed.slow:
            speed.faint = faint
    if not speed.slow:
        speed.excuse = _excuse(phases) or (None if usual else _unlike(track.unit, phase.readings[-1], summaries))
    for result in filter(None, (speed, speed.faint)):
        result.loss = 1 - result.now / result.baseline if result.slow else 0
        result.curve, result.dated = _curve(track.readings), track.readings[0].time is not None
    return speed


def summary(run: Progress, speed: Speed | None = None) -> SpeedSummary | None:
    """Returns what later runs are compared with. Pass its `speed`, so that a slow run is never taken for the norm."""
    track = leading(run)
    if not track or not (phases := _phases(track.readings)):
        return None
    phase = _main(phases)
    shift = _slowdown(phase)
    stop = shift.start if shift else len(phase.values)
    warm_up = _Phase(phase.readings[:stop], None, []).warm_up()
    return SpeedSummary(
        track.unit,
        phase.rate(warm_up, stop),
        level_shift.uncertainty(phase.values[warm_up:stop]),
        *phase.readings[-1].shape,
        min(phase.lines(0, warm_up), MOST_COUNT),
        slow=bool(speed and speed.slow and speed.against == "runs"),
    )


def _phases(readings: list[Reading]) -> list[_Phase]:
    clock = [reading.time for reading in readings if reading.time is not None] or list(
        accumulate(step_times(readings) or ())
    )
    changes = [i for i, (reading, later) in enumerate(pairwise(readings), 1) if reading.shape != later.shape]
    if len(changes) > max(len(readings) // 4, 8):  # batches that vary all the time are part of the noise
        changes, readings = [], [replace(reading, batch=None, length=None) for reading in readings]
    edges = sorted({0, *changes, *(i for i, reading in enumerate(readings) if reading.restarted), len(readings)})
    phases = []
    for start, stop in pairwise(edges):
        kept = [i for i in range(start, stop) if not readings[i].paused]
        if 2 * len(kept) < stop - start:  # so are pauses between most lines
            kept = list(range(start, stop))
        pauses = [index for index, (i, later) in enumerate(pairwise(kept), 1) if later > i + 1]
        if len(kept) >= LEAST_STEADY:
            phases.append(_Phase([readings[i] for i in kept], [clock[i] for i in kept] if clock else None, pauses))
    return phases


def _main(phases: list[_Phase]) -> _Phase:
    """Returns the latest phase that is more than a warm-up."""
    enough = min(max(phase.lines() for phase in phases) / 2, 30)
    return next(phase for phase in reversed(phases) if phase.lines() >= enough)


def _slowdown(phase: _Phase) -> Shift | None:
    """Returns the fall that is still going on, or else the one that cost most."""
    lasting = [shift for shift in level_shift.falls(phase.values) if _lasts(phase, shift)]
    return max(
        lasting,
        key=lambda shift: (shift.stop == len(phase.values), shift.drop * phase.lines(shift.start, shift.stop)),
        default=None,
    )


def _lasts(phase: _Phase, shift: Shift) -> bool:
    """Returns whether a fall lasts long enough to be a slowdown, and is no habit of the job's."""
    lines, seconds = phase.lines(shift.start, shift.stop), phase.seconds(shift.start, shift.stop)
    goes_on = shift.stop == len(phase.values)
    if phase.lines(0, shift.start) < min(phase.lines() / 25, 30) and (phase.seconds(0, shift.start) or 0) < LASTED:
        return False  # a quick start, on full queues and cold GPUs
    if (seconds or 0) < LONGEST_HABIT and level_shift.like_dips(phase.values, shift) >= 2:
        return False
    if goes_on:
        long = lines >= LASTING_LINES if seconds is None else seconds >= LASTING
        climbing = level_shift.is_climbing(phase.values[shift.start :], shift.before)
        return (long or lines >= LASTING_FRACTION * phase.lines()) and not climbing
    if lines <= AFTER_A_PAUSE and any(abs(pause - shift.start) <= 2 for pause in phase.pauses):
        return False
    return lines >= LASTED_LINES if seconds is None else seconds >= LASTED and lines >= LASTING_LINES


def _fallen(unit: str, phase: _Phase, shift: Shift) -> Speed:
    """Returns the speed of a run that fell below its own earlier level."""
    speed = Speed(
        unit=unit,
        basis="output",
        baseline=phase.rate(0, shift.start),
        now=phase.rate(shift.start, shift.stop),
        slow=True,
        against="itself",
        step=phase.readings[shift.start].step,
        slow_seconds=phase.seconds(shift.start, shift.stop),
    )
    # A line tells of the time before it, and the last fast one may already hold a little of the change.
    fast, slow = phase.readings[shift.start - 2], phase.readings[shift.start]
    if fast.time is not None and slow.time is not None:
        since, until = sorted((fast.time - fast.error, slow.time + slow.error))
        speed.began = (since, until)
        speed.onset = _onset(phase.readings, shift.start, speed)
        speed.ended = phase.readings[shift.stop - 1].time if shift.stop < len(phase.readings) else None
    return speed


def _onset(readings: list[Reading], first_slow: int, speed: Speed) -> tuple[float, float] | None:
    """Returns the likeliest and the earliest time of the change, which came just after the last wholly fast line."""
    partly_slow = speed.baseline - readings[first_slow - 1].rate > PARTLY * (speed.baseline - speed.now)
    at = first_slow - 1 - partly_slow
    before, fast, slow, after = readings[at - 1 : at + 3]
    if fast.time is None or not speed.began:
        return None
    # Lines dated by their arrival are least certain at both ends of one read of the file, and none came after it.
    ended_a_read = before.error <= fast.error and slow.error >= after.error
    since, until = speed.began
    likeliest = min(max(fast.time, since), until)
    return likeliest, likeliest if ended_a_read else max(likeliest - fast.error, since)


def _faint_fall(unit: str, phase: _Phase) -> Speed | None:
    """Returns a fall that is too small to count unless a fault came with it."""
    if not (fall := level_shift.faint_fall(phase.values)):
        return None
    shift, first, last = fall
    spans = phase.seconds(0, shift.start), phase.seconds(shift.start, shift.stop)
    if min(span or 0 for span in spans) < LASTED or not _lasts(phase, shift):
        return None
    speed = _fallen(unit, phase, shift)
    earliest, latest = (_fallen(unit, phase, shift._replace(start=at)).began for at in (first, last))
    if not (earliest and latest):
        return None
    return replace(speed, began=(earliest[0], latest[1]), onset=speed.onset and (speed.onset[0], earliest[0]))


def _against_runs(unit: str, phase: _Phase, usual: Baseline) -> Speed | None:
    """Returns the phase's speed against earlier runs, or None if it is too short or is still warming up."""
    passed = accumulate(reading.lines for reading in phase.readings)
    start = max(phase.warm_up(), sum(lines <= usual.warm_up for lines in passed))
    values, level = phase.values[start:], math.log(usual.rate)
    if len(values) < LEAST_STEADY:
        return None
    error, drop = math.hypot(level_shift.uncertainty(values), usual.error), level - median(values)
    margin = max(usual.margin, error * (3.5 + 10 / len(values)))
    faint_margin = max(usual.faint_margin, error * FAINT_ERRORS)

    def is_slow_to_start(margin: float) -> bool:
        return level_shift.is_climbing(values, level) or level - median(values[-len(values) // 3 :]) < margin / 2

    slow = drop > margin
    if slow and is_slow_to_start(margin):
        return None
    speed = Speed(
        unit=unit,
        basis="output",
        baseline=usual.rate,
        now=phase.rate(start),
        slow=slow,
        against="runs",
        runs=usual.runs,
    )
    seconds = phase.seconds(0, len(phase.readings))
    if slow:
        speed.slow_seconds = seconds
    elif drop > faint_margin and not is_slow_to_start(faint_margin):
        speed.faint = replace(speed, slow=True, slow_seconds=seconds)
    return speed


def _excuse(phases: list[_Phase]) -> str | None:
    """Returns the change in the job's own work that accounts for a fall between two phases."""
    for before, after in reversed(list(pairwise(phases))):
        if math.log(before.rate() / after.rate()) >= LEAST_DROP:
            old, new = before.readings[-1], after.readings[0]
            for what, was, now in (("batch size", old.batch, new.batch), ("sequence length", old.length, new.length)):
                if was != now:
                    return f"its {what} changed" + (f" from {was} to {now}" if was and now else "")
            return "it was restarted"
    return None


def _unlike(unit: str, like: Reading, summaries: Mapping[str, SpeedSummary]) -> str | None:
    """Returns why none of the earlier runs can be compared with this one, if that is so."""
    if not summaries or any(is_comparable(other, unit, like) for other in summaries.values()):
        return None
    same_unit = any(other.unit == unit for other in summaries.values())
    return "the earlier runs had another " + ("batch size or sequence length" if same_unit else "measure of speed")


def _curve(readings: list[Reading]) -> list[tuple[float, float]]:
    positions = [reading.time for reading in readings if reading.time is not None]
    if not positions:
        positions = [reading.step for reading in readings if reading.step is not None]
        if len(positions) < len(readings) or positions != sorted(positions):
            positions = list(accumulate(reading.lines for reading in readings))
    edges = sorted({len(readings) * i // CURVE for i in range(CURVE + 1)})
    return [(float(positions[a]), median(reading.rate for reading in readings[a:b])) for a, b in pairwise(edges)]
